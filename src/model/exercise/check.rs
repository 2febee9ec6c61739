//! Tests on a JSON value: the heart of a prediction or a wait.

use regex::Regex;
use serde_json::{Value, json};

use super::{JsonPath, Template, Values};

#[derive(Debug, Default)]
pub struct Test {
    pub path: Option<JsonPath>,
    /// None when the text only asks.
    pub matcher: Option<Matcher>,
}

#[derive(Debug)]
pub enum Matcher {
    Equals(Value),
    Present(bool),
    Contains(Template),
    Lacks(Template),
    Matches(Regex),
    Count(usize),
    /// The distinct values found, in any order.
    Set(Vec<Value>),
}

#[derive(Debug, PartialEq)]
pub struct Comparison {
    pub observed: Value,
    /// None when there was nothing to compare with.
    pub passed: Option<bool>,
}

impl Test {
    pub fn compare(&self, subject: &Value, values: &Values) -> Comparison {
        let mut found = self.path.as_ref().map_or_else(|| vec![subject], |path| path.find(subject));
        found.retain(|value| !value.is_null());
        // A path to a list stands for the list's items.
        let items: Vec<&Value> = match found[..] {
            [Value::Array(items)] => items.iter().collect(),
            _ => found.clone(),
        };
        let observed = match (&self.matcher, &found[..]) {
            (Some(Matcher::Count(_)), _) => json!(items.len()),
            (Some(Matcher::Set(_)), _) => json!(distinct(items.iter().copied())),
            (_, []) => Value::Null,
            (_, [one]) => (*one).clone(),
            (_, many) => json!(many),
        };
        let any_text = |test: &dyn Fn(&str) -> bool| items.iter().any(|item| test(&as_text(item)));
        let expected = self.expected(values);
        let passed = self.matcher.as_ref().map(|matcher| match matcher {
            Matcher::Equals(_) | Matcher::Count(_) | Matcher::Set(_) => same(&expected, &observed),
            Matcher::Present(present) => *present != found.is_empty(),
            Matcher::Contains(part) => any_text(&|text| text.contains(&part.fill(values))),
            Matcher::Lacks(part) => !any_text(&|text| text.contains(&part.fill(values))),
            Matcher::Matches(pattern) => any_text(&|text| pattern.is_match(text)),
        });
        Comparison { observed, passed }
    }

    /// What a wait waits for, in words.
    pub fn wanted(&self, values: &Values) -> String {
        match self.matcher {
            Some(Matcher::Present(true)) => "set".to_owned(),
            Some(Matcher::Present(false)) => "absent".to_owned(),
            _ => as_text(&self.expected(values)),
        }
    }

    /// What the matcher asks for: a value, or words where it allows many.
    pub fn expected(&self, values: &Values) -> Value {
        match &self.matcher {
            None | Some(Matcher::Present(false)) => Value::Null,
            Some(Matcher::Present(true)) => json!("any value"),
            Some(Matcher::Equals(value)) => Template::fill_json(value, values),
            Some(Matcher::Contains(part)) => json!(format!("with \"{}\"", part.fill(values))),
            Some(Matcher::Lacks(part)) => json!(format!("without \"{}\"", part.fill(values))),
            Some(Matcher::Matches(pattern)) => json!(format!("matching /{pattern}/")),
            Some(Matcher::Count(count)) => json!(count),
            Some(Matcher::Set(set)) => {
                let filled: Vec<Value> = set.iter().map(|value| Template::fill_json(value, values)).collect();
                json!(distinct(filled.iter()))
            }
        }
    }
}

fn distinct<'a>(values: impl Iterator<Item = &'a Value>) -> Vec<&'a Value> {
    let mut values: Vec<&Value> = values.collect();
    values.sort_by_cached_key(|value| value.to_string());
    values.dedup();
    values
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// An author's unquoted `true` or `3` equals an annotation's or a command's "true" or "3".
fn same(expected: &Value, observed: &Value) -> bool {
    match (expected, observed) {
        (Value::Bool(_) | Value::Number(_), Value::String(text)) => as_text(expected) == *text,
        _ => expected == observed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(path: &str, matcher: Option<Matcher>) -> (Option<bool>, Value) {
        let subject = json!({"empty": "", "flag": "true", "list": ["b", "a", "b"], "node": "w1"});
        let values = Values::from([("worker".to_owned(), "w1".to_owned())]);
        let comparison = Test { path: path.parse().ok(), matcher }.compare(&subject, &values);
        (comparison.passed, comparison.observed)
    }

    #[test]
    fn absent_is_not_empty() {
        assert_eq!(compare(".nothing", Some(Matcher::Equals(json!("")))), (Some(false), Value::Null));
        assert_eq!(compare(".empty", Some(Matcher::Present(false))), (Some(false), json!("")));
        assert_eq!(compare(".nothing", Some(Matcher::Present(false))), (Some(true), Value::Null));
    }

    #[test]
    fn lists_are_counted_and_compared_as_sets() {
        assert_eq!(compare(".list", Some(Matcher::Count(3))), (Some(true), json!(3)));
        let set = Matcher::Set(vec![json!("b"), json!("a")]);
        assert_eq!(compare(".list[*]", Some(set)), (Some(true), json!(["a", "b"])));
        assert_eq!(compare(".list", Some(Matcher::Lacks(Template("a".to_owned())))).0, Some(false));
    }

    #[test]
    fn expectations_take_variables_and_unquoted_scalars() {
        assert_eq!(compare(".node", Some(Matcher::Equals(json!("${{ worker }}")))).0, Some(true));
        assert_eq!(compare(".flag", Some(Matcher::Equals(json!(true)))).0, Some(true));
    }

    #[test]
    fn a_question_is_only_observed() {
        assert_eq!(compare(".node", None), (None, json!("w1")));
    }
}
