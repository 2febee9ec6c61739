//! Amounts as Kubernetes writes them: `1Gi`, `500m`, `1e9`.

pub fn amount(text: &str) -> Option<f64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let suffix = &text[number.len()..];
    let power =
        |suffixes: &[&str]| suffixes.iter().zip(1..).find(|(known, _)| **known == suffix).map(|hit| hit.1);
    let factor = match suffix {
        "" => 1.0,
        "m" => 1e-3,
        "u" => 1e-6,
        "n" => 1e-9,
        _ => match power(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
            Some(power) => 1024_f64.powi(power),
            None => 1000_f64.powi(power(&["k", "M", "G", "T", "P", "E"])?),
        },
    };
    Some(number.parse::<f64>().ok()? * factor)
}
