//! One check, set against one value.

use serde_json::{Value, json};

use crate::model::exercise::{Matcher, Test, Values, as_text, distinct};

#[derive(Debug, PartialEq)]
pub struct Comparison {
    pub observed: Value,
    /// None when there was nothing to compare with.
    pub passed: Option<bool>,
}

pub fn compare(test: &Test, subject: &Value, values: &Values) -> Comparison {
    let mut found = test.path.as_ref().map_or_else(|| vec![subject], |path| path.find(subject));
    found.retain(|value| !value.is_null());
    // A path to a list stands for the list's items.
    let items: Vec<&Value> = match found[..] {
        [Value::Array(items)] => items.iter().collect(),
        _ => found.clone(),
    };
    let observed = match (&test.matcher, &found[..]) {
        (Some(Matcher::Count(_)), _) => json!(items.len()),
        (Some(Matcher::Set(_)), _) => json!(distinct(items.iter().copied())),
        (_, []) => Value::Null,
        (_, [one]) => (*one).clone(),
        (_, many) => json!(many),
    };
    let any_text = |passes: &dyn Fn(&str) -> bool| items.iter().any(|item| passes(&as_text(item)));
    let expected = test.expected(values);
    let passed = test.matcher.as_ref().map(|matcher| match matcher {
        Matcher::Equals(_) | Matcher::Count(_) | Matcher::Set(_) => same(&expected, &observed),
        Matcher::Present(present) => *present != found.is_empty(),
        Matcher::Contains(part) => any_text(&|text| text.contains(&part.fill(values))),
        Matcher::Lacks(part) => !any_text(&|text| text.contains(&part.fill(values))),
        Matcher::Matches(pattern) => any_text(&|text| pattern.is_match(text)),
    });
    Comparison { observed, passed }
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
    use crate::model::exercise::Template;

    fn compare(path: &str, matcher: Option<Matcher>) -> (Option<bool>, Value) {
        let subject = json!({"empty": "", "flag": "true", "list": ["b", "a", "b"], "node": "w1"});
        let values = Values::from([("worker".to_owned(), "w1".to_owned())]);
        let comparison = super::compare(&Test { path: path.parse().ok(), matcher }, &subject, &values);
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
