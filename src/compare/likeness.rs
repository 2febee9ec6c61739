//! Whether an object that a learner made is what a step asked for.

use serde_json::{Value, json};

/// Whether a merge patch would leave the object as it is.
pub fn includes(object: &Value, patch: &Value) -> bool {
    match patch {
        Value::Object(fields) => fields.iter().all(|(key, field)| includes(&object[key], field)),
        _ => object == patch,
    }
}

/// The fields of a manifest that the object lacks or has otherwise. What the server added does not count.
pub fn departures(object: &Value, manifest: &Value) -> Vec<String> {
    // The server folds a Secret's stringData into its data.
    let fields = manifest.as_object().into_iter().flatten().filter(|(key, _)| *key != "stringData");
    fields.flat_map(|(key, field)| departures_at(format!(".{key}"), &object[key], field)).collect()
}

fn departures_at(path: String, found: &Value, wanted: &Value) -> Vec<String> {
    match wanted {
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, field)| departures_at(format!("{path}.{key}"), &found[key], field))
            .collect(),
        Value::Array(items) => (0..)
            .zip(items)
            .flat_map(|(index, item)| departures_at(format!("{path}[{index}]"), &found[index], item))
            .collect(),
        // The server leaves out most fields that are false or zero, and quotes quantities.
        _ if found.is_null() && [json!(false), json!(0)].contains(wanted) => Vec::new(),
        Value::Number(number) if found.as_str() == Some(&number.to_string()) => Vec::new(),
        _ if wanted.is_null() || found == wanted => Vec::new(),
        _ => vec![path],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_server_adds_or_drops_is_no_departure() {
        let manifest =
            json!({"stringData": {"a": "b"}, "spec": {"off": false, "cpu": 1, "list": [{"a": 1}]}});
        let object = json!({"spec": {"cpu": "1", "list": [{"a": 1, "b": 2}, {}], "more": true}});
        assert_eq!(departures(&object, &manifest), [""; 0]);
    }

    #[test]
    fn a_missing_or_other_value_is_named() {
        let manifest = json!({"spec": {"class": "", "modes": ["a"]}});
        let object = json!({"spec": {"modes": ["b"]}});
        assert_eq!(departures(&object, &manifest), [".spec.class", ".spec.modes[0]"]);
    }
}
