//! Paths in kubectl's JSONPath dialect, evaluated as RFC 9535.

use std::{fmt, str::FromStr};

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct JsonPath {
    written: String,
    query: serde_json_path::JsonPath,
}

impl JsonPath {
    pub fn find<'a>(&self, value: &'a Value) -> Vec<&'a Value> {
        self.query.query(value).all()
    }

    pub fn is_whole(&self) -> bool {
        self.written == "."
    }
}

impl FromStr for JsonPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let written = text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(text);
        let query = serde_json_path::JsonPath::parse(&standard_form(written.trim_start_matches('$')))
            .map_err(|_| format!("`{text}` is not a path such as `.spec.volumes[0].name`"))?;
        Ok(Self { written: written.to_owned(), query })
    }
}

/// Brackets every `.key`, since kubectl's keys may hold `-`, `/`, `:` and `\.`.
fn standard_form(path: &str) -> String {
    let mut standard = String::from("$");
    let mut chars = path.chars().peekable();
    let mut quote = None;
    while let Some(c) = chars.next() {
        let in_number = standard.ends_with(|c: char| c.is_ascii_digit());
        if quote.is_some() || c != '.' || in_number {
            quote = match (quote, c) {
                (None, '\'' | '"') => Some(c),
                (Some(open), _) if open == c => None,
                _ => quote,
            };
            standard.push(c);
            continue;
        }
        if chars.next_if_eq(&'.').is_some() {
            standard += "..";
        }
        let mut key = String::new();
        while let Some(c) = chars.next_if(|c| !".[]()=!<> ".contains(*c)) {
            key.extend(if c == '\\' { chars.next() } else { Some(c) });
        }
        match key.as_str() {
            "" => {}
            "*" => standard += "[*]",
            _ => standard += &format!("[{}]", Value::from(key)),
        }
    }
    standard
}

impl fmt::Display for JsonPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

crate::base::input::serde_as_text!(JsonPath);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn kubectl_paths_find_what_kubectl_would() {
        let object = json!({
            "metadata": {"annotations": {"a.io/b-c": "x"}},
            "items": [{"k": "a.b", "n": 1, "f:v": true}, {"k": "c", "n": 2}],
        });
        for (path, expected) in [
            (r".metadata.annotations.a\.io/b-c", json!(["x"])),
            ("{.items[*].n}", json!([1, 2])),
            (r#".items[?(@.k=="a.b")].n"#, json!([1])),
            (".items[?(@.n > 1.5)].k", json!(["c"])),
            (".items[?(@.f:v)].k", json!(["a.b"])),
            ("..n", json!([1, 2])),
            (".spec.absent", json!([])),
            (".", json!([object])),
        ] {
            assert_eq!(json!(path.parse::<JsonPath>().unwrap().find(&object)), expected, "{path}");
        }
        assert!("spec.x".parse::<JsonPath>().is_err());
    }
}
