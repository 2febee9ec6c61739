//! Shell text, read with a bash parser and never run.

mod habits;
mod placeholders;
mod split;
mod syntax;

pub use self::{
    habits::{downloads_from, usual_deadline},
    placeholders::placeholders,
    split::split,
    syntax::Syntax,
};

fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("the pattern is valid")
}
