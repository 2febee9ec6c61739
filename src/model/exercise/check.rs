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
    OneOf(Vec<Value>),
    /// Numbers or amounts such as `1Gi`. Either end may be open.
    Within {
        least: Option<Value>,
        most: Option<Value>,
    },
    Beside(Box<Earlier>),
}

/// An earlier answer, of which the same part and path are read.
#[derive(Debug)]
pub struct Earlier {
    /// None for the check's own step.
    pub step: Option<usize>,
    pub action: String,
    pub relation: Relation,
}

#[derive(Debug)]
pub enum Relation {
    Same,
    Other,
    /// The earlier number is taken off, and the rest is tested.
    Minus(Test),
}

impl Test {
    pub fn earlier(&self) -> Option<&Earlier> {
        if let Some(Matcher::Beside(earlier)) = &self.matcher { Some(earlier) } else { None }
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
            Some(Matcher::OneOf(choices)) => {
                let words = choices.iter().map(|choice| as_text(&Template::fill_json(choice, values)));
                json!(format!("one of {}", words.collect::<Vec<_>>().join(", ")))
            }
            Some(Matcher::Within { least, most }) => {
                let ends = [("at least", least), ("at most", most)].into_iter().filter_map(|(words, end)| {
                    Some(format!("{words} {}", as_text(&Template::fill_json(end.as_ref()?, values))))
                });
                json!(ends.collect::<Vec<_>>().join(" and "))
            }
            Some(Matcher::Beside(earlier)) => match &earlier.relation {
                Relation::Same => json!(format!("the same as in `{}`", earlier.action)),
                Relation::Other => json!(format!("other than in `{}`", earlier.action)),
                Relation::Minus(rest) => rest.expected(values),
            },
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
