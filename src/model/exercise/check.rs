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

impl Test {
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

pub fn distinct<'a>(values: impl Iterator<Item = &'a Value>) -> Vec<&'a Value> {
    let mut values: Vec<&Value> = values.collect();
    values.sort_by_cached_key(|value| value.to_string());
    values.dedup();
    values
}

pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
