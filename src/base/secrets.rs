//! Masking credentials before text is stored or shown.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    sync::{LazyLock, Mutex, PoisonError},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use regex::Regex;
use serde_json::Value;

const MASK: &str = "[redacted]";

/// A shorter value would mask ordinary words wherever they stand.
const SHORTEST_LEARNED: usize = 6;

/// Values of the Secrets that this process has seen, plain and in base64.
static LEARNED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Credentials that can be told by their shape. The `keep` group is their label.
static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?x-u)
          -----BEGIN[A-Z\ ]*PRIVATE\ KEY-----(?su:.*?)(?:-----END[A-Z\ ]*PRIVATE\ KEY-----|\z)
        | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}
        | (?P<keep>client-key-data"?:\ *"?|--certificate-key[=\ ]|Authorization:\ Bearer\ )[\w+/=.-]{16,}
        | \b[a-z0-9]{6}\.[a-z0-9]{16}\b
        "#,
    )
    .expect("the pattern is valid")
});

static LITERALS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?:--from-literal[= ]["']?[\w.-]+=|--docker-password[= ])(?:'([^']*)'|"([^"]*)"|([^\s"']+))"#,
    )
    .expect("the pattern is valid")
});

/// Masks private keys, tokens and the values of every Secret seen so far.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut text = SHAPES.replace_all(text, format!("${{keep}}{MASK}"));
    let learned = LEARNED.lock().unwrap_or_else(PoisonError::into_inner);
    let mut found: Vec<&String> = learned.iter().filter(|value| text.contains(*value)).collect();
    // Longest first, so that a value inside another does not leave the rest of that one showing.
    found.sort_by_key(|value| std::cmp::Reverse(value.len()));
    for value in found {
        text = text.replace(value, MASK).into();
    }
    text
}

pub fn mask_in_place(text: &mut String) {
    if let Cow::Owned(masked) = mask(text) {
        *text = masked;
    }
}

/// Masks every string in a JSON value.
pub fn mask_strings(value: &mut Value) {
    match value {
        Value::String(text) => mask_in_place(text),
        Value::Array(items) => items.iter_mut().for_each(mask_strings),
        Value::Object(fields) => fields.values_mut().for_each(mask_strings),
        _ => {}
    }
}

/// Blanks the values in a Secret, a list of them or a patch to one, and learns them for [`mask`].
pub fn blank_secret(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(blank_secret),
        Value::Object(fields) => {
            for (key, field) in fields {
                match (key.as_str(), field) {
                    ("data" | "stringData", Value::Object(data)) => {
                        for (name, value) in data {
                            // A ServiceAccount's Secret holds its namespace, which is no secret.
                            if name == "namespace" { *value = MASK.into() } else { blank_and_learn(value) }
                        }
                    }
                    // A JSON patch's value, and the copy that `kubectl apply` keeps.
                    ("value" | "kubectl.kubernetes.io/last-applied-configuration", copy) => {
                        blank_and_learn(copy);
                    }
                    (_, field) => blank_secret(field),
                }
            }
        }
        _ => {}
    }
}

/// Learns the Secret values that a shell command spells out, in flags or in a here-document.
pub fn learn_from_command(command: &str) {
    if !command.to_lowercase().contains("secret") {
        return;
    }
    for found in LITERALS.captures_iter(command) {
        let value = found.iter().skip(1).flatten().next().map(|value| value.as_str());
        blank_and_learn(&mut value.filter(|value| !value.contains('$')).into());
    }
    let from_opening = command.split_once("<<").and_then(|(_, rest)| rest.split_once('\n'));
    let body = from_opening.and_then(|(_, rest)| rest.rsplit_once('\n')).unwrap_or_default().0;
    let documents = body.split("\n---").filter_map(|document| serde_yaml::from_str::<Value>(document).ok());
    documents
        .filter(|document| document["kind"] == "Secret")
        .for_each(|mut secret| blank_secret(&mut secret));
}

fn blank_and_learn(value: &mut Value) {
    if let Value::String(text) = std::mem::replace(value, MASK.into()) {
        let decoded = BASE64_STANDARD.decode(&text).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let forms = [Some(BASE64_STANDARD.encode(&text)), decoded, Some(text)];
        let forms = forms.into_iter().flatten().map(|form| form.trim().to_owned());
        let mut learned = LEARNED.lock().unwrap_or_else(PoisonError::into_inner);
        learned.extend(forms.filter(|form| form.len() >= SHORTEST_LEARNED));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn credentials_are_masked_by_shape() {
        let key = "a\n-----BEGIN EC PRIVATE KEY-----\nMHcC\n-----END EC PRIVATE KEY-----\nb";
        assert_eq!(mask(key), "a\n[redacted]\nb");
        assert_eq!(mask("join --token abc123.0123456789abcdef x"), "join --token [redacted] x");
        assert_eq!(mask("client-key-data: LS0tLS1CRUdJTiBSU0Eg=="), "client-key-data: [redacted]");
        assert_eq!(mask("eyJhbGciOiJSUzI1.eyJhdWQiOlsi.c2lnbmF0dXJl"), "[redacted]");
        assert_eq!(mask("storage.k8s.io/v1 pair-w1"), "storage.k8s.io/v1 pair-w1");
    }

    #[test]
    fn values_that_a_command_spells_out_are_learned() {
        learn_from_command(
            "kubectl create secret generic s --from-literal=a='first value' --from-literal b=second-1",
        );
        learn_from_command(
            "cat >s <<EOF\nkind: ConfigMap\ndata: {a: harmless}\n---\nkind: Secret\nstringData: {a: third-1}\nEOF",
        );
        assert_eq!(
            mask("first value second-1 third-1 harmless"),
            "[redacted] [redacted] [redacted] harmless"
        );
    }

    #[test]
    fn a_secret_is_blanked_and_its_values_are_masked_from_then_on() {
        let mut list = json!({"items": [{"data": {"password": "dHJvdWJhZG9yLTQy"}}]});
        blank_secret(&mut list);
        assert_eq!(list, json!({"items": [{"data": {"password": MASK}}]}));
        assert_eq!(mask("troubador-42 dHJvdWJhZG9yLTQy"), "[redacted] [redacted]");
    }
}
