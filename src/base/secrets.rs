//! Masking credentials before text is stored or shown.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use regex::{Captures, Regex};
use serde_json::Value;

pub const MASK: &str = "[redacted]";

/// A shorter value would mask ordinary words wherever they stand.
const SHORTEST_LEARNED: usize = 6;
/// Up to this length, a value of small letters is more often somebody's name than their password.
const LONGEST_EVERYDAY: usize = 12;

struct Knowledge {
    /// Values of the Secrets seen so far, plain and in base64.
    learned: BTreeSet<String>,
    /// The texts of exercises. What they spell out is no secret.
    public: BTreeSet<String>,
}

static KNOWLEDGE: Mutex<Knowledge> =
    Mutex::new(Knowledge { learned: BTreeSet::new(), public: BTreeSet::new() });

fn knowledge() -> MutexGuard<'static, Knowledge> {
    KNOWLEDGE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Knowledge {
    fn is_public(&self, value: &str) -> bool {
        self.public
            .iter()
            .any(|text| text.match_indices(value).any(|(at, _)| stands_alone(text, at, value.len())))
    }
}

/// Credentials that can be told by their shape, or by the `label` before them.
static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?x-u)
          -----BEGIN[A-Z\ ]*PRIVATE\ KEY-----(?su:.*?)(?:-----END[A-Z\ ]*PRIVATE\ KEY-----|\z)
        | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}
        | (?P<label>(?:client-key-data|\btoken)"?:\ *"?|--(?:certificate-key|token)[=\ ]|Authorization:\ Bearer\ )
          (?P<value>[\w+/=.-]{9,})
        | \b[a-z0-9]{6}\.[a-z0-9]{16}\b
        "#,
    )
    .expect("the pattern is valid")
});

/// Masks private keys and tokens. It knows no Secret, so it can change no name.
pub fn mask_shapes(text: &str) -> Cow<'_, str> {
    SHAPES.replace_all(text, |found: &Captures| match (found.name("label"), found.name("value")) {
        // `DATA+OMITTED` is kubectl's own mask.
        (_, Some(value)) if value.as_str() == "DATA+OMITTED" || knowledge().is_public(value.as_str()) => {
            found[0].to_owned()
        }
        (label, _) => format!("{}{MASK}", label.map_or("", |label| label.as_str())),
    })
}

/// Also masks the values of every Secret seen so far, but for everyday words.
pub fn mask(text: &str) -> Cow<'_, str> {
    mask_learned(mask_shapes(text), |value| !is_everyday(value))
}

/// Masks everyday words too, in the output of a command that read a Secret's values.
pub fn mask_revealed(text: &str) -> Cow<'_, str> {
    // A name that is also a value stays: `namespace: default` tells nothing about the Secret.
    let line = |line: &str| match line.trim_start_matches([' ', '"']).starts_with("name") {
        true => line.to_owned(),
        false => mask_learned(line.into(), is_everyday).into_owned(),
    };
    mask(text).split_inclusive('\n').map(line).collect()
}

fn mask_learned(mut text: Cow<'_, str>, applies: impl Fn(&str) -> bool) -> Cow<'_, str> {
    let knowledge = knowledge();
    let mut found: Vec<&String> =
        knowledge.learned.iter().filter(|value| applies(value) && text.contains(*value)).collect();
    // Longest first, so that a value inside another does not leave the rest of that one showing.
    found.sort_by_key(|value| std::cmp::Reverse(value.len()));
    for value in found {
        let could_be_a_name = value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
        let (mut masked, mut copied) = (String::new(), 0);
        for (at, _) in text
            .match_indices(value.as_str())
            .filter(|(at, _)| !could_be_a_name || stands_alone(&text, *at, value.len()))
        {
            masked += &text[copied..at];
            masked += MASK;
            copied = at + value.len();
        }
        text = (masked + &text[copied..]).into();
    }
    text
}

fn is_everyday(value: &str) -> bool {
    value.len() <= LONGEST_EVERYDAY && value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
}

/// Whether the text at a place is no part of a longer name.
fn stands_alone(text: &str, at: usize, length: usize) -> bool {
    let continues = |c: char| c.is_ascii_alphanumeric() || c == '-';
    !text[..at].ends_with(continues) && !text[at + length..].starts_with(continues)
}

pub fn mask_in_place(text: &mut String) {
    if let Cow::Owned(masked) = mask(text) {
        *text = masked;
    }
}

/// Masks every string in a JSON value.
pub fn mask_strings(value: &mut Value, mask: fn(&str) -> Cow<'_, str>) {
    match value {
        Value::String(text) => *text = mask(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_strings(item, mask)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mask_strings(field, mask)),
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

/// The object or list, without its values if it is a Secret or a list of them.
pub fn concealed(object: &Value) -> Cow<'_, Value> {
    let mut object = Cow::Borrowed(object);
    if object["kind"] == "Secret" || object["kind"] == "SecretList" || object["items"][0]["kind"] == "Secret"
    {
        blank_secret(object.to_mut());
    }
    object
}

fn blank_and_learn(value: &mut Value) {
    std::mem::replace(value, MASK.into()).as_str().into_iter().for_each(learn);
}

/// Learns the credentials of a kubeconfig's users.
pub fn learn_from_kubeconfig(text: &str) {
    let config: Value = serde_yaml::from_str(text).unwrap_or_default();
    for user in config["users"].as_array().into_iter().flatten().map(|named| &named["user"]) {
        let provided = user["auth-provider"]["config"].as_object().into_iter().flatten();
        let provided = provided
            .filter(|(key, _)| key.contains("token") || key.contains("secret"))
            .map(|(_, value)| value);
        ["client-key-data", "token", "password"]
            .iter()
            .map(|key| &user[key])
            .chain(provided)
            .filter_map(Value::as_str)
            .for_each(learn);
    }
}

fn learn(text: &str) {
    let decoded = BASE64_STANDARD.decode(text).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    let forms = [Some(BASE64_STANDARD.encode(text)), decoded, Some(text.to_owned())];
    let mut forms: Vec<String> = forms
        .into_iter()
        .flatten()
        .map(|form| form.trim().to_owned())
        .filter(|form| !form.is_empty())
        .collect();
    let mut knowledge = knowledge();
    if text != MASK && !forms.iter().any(|form| knowledge.is_public(form)) {
        forms.retain(|form| form.len() >= SHORTEST_LEARNED);
        knowledge.learned.extend(forms);
    }
}

/// Says that anybody who reads the exercise has this text.
pub fn publish(text: &str) {
    knowledge().public.insert(text.to_owned());
}

/// For the next command, which would otherwise print what this one has hidden.
pub fn learned() -> BTreeSet<String> {
    knowledge().learned.clone()
}

pub fn remember(values: BTreeSet<String>) {
    knowledge().learned.extend(values);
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
        assert_eq!(mask("  token: A1b2C3d4e5 --token=Z9y8X7w6v5"), "  token: [redacted] --token=[redacted]");
        assert_eq!(mask("storage.k8s.io/v1 pair-w1"), "storage.k8s.io/v1 pair-w1");
    }

    #[test]
    fn a_secret_is_blanked_and_its_values_are_masked_from_then_on() {
        let mut list = json!({"items": [{"data": {"password": "dHJvdWJhZG9yLTQy"}}]});
        blank_secret(&mut list);
        assert_eq!(list, json!({"items": [{"data": {"password": MASK}}]}));
        assert_eq!(mask("troubador-42 dHJvdWJhZG9yLTQy"), "[redacted] [redacted]");
    }

    #[test]
    fn a_value_that_the_text_spells_out_is_no_secret() {
        publish("--from-literal=a=Spelled1 --from-literal=b=Half2$RANDOM");
        blank_secret(&mut json!({"data": {"a": "U3BlbGxlZDE=", "b": "SGFsZjI5OTk="}}));
        assert_eq!(mask("Spelled1 U3BlbGxlZDE= Half2999"), "Spelled1 U3BlbGxlZDE= [redacted]");
    }

    #[test]
    fn an_everyday_word_is_masked_only_where_a_secret_is_read_and_never_in_a_name() {
        blank_secret(&mut json!({"stringData": {"user": "mariadb"}}));
        assert_eq!(mask("pod mariadb"), "pod mariadb");
        assert_eq!(
            mask_revealed("mariadb\n  name: mariadb\nmariadb-0"),
            "[redacted]\n  name: mariadb\nmariadb-0"
        );
    }
}
