//! Failures that carry an exit code and hints.

use std::fmt;

/// What went wrong, as the exit code tells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A requirement failed, or `--strict` met a finding.
    Requirement = 1,
    /// Bad usage or a bad file.
    Usage = 2,
    /// The lab or a tool cannot be reached, or refuses.
    Unavailable = 3,
}

/// An error for the user. Any other error counts as [`Kind::Unavailable`].
#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: Kind,
    pub message: String,
    pub hints: Vec<String>,
}

impl Failure {
    pub fn requirement(message: impl Into<String>) -> Self {
        Self::new(Kind::Requirement, message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Kind::Usage, message)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(Kind::Unavailable, message)
    }

    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hints: Vec::new() }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Flattens any error, with the context that was added to it on the way up.
    pub fn of(error: &anyhow::Error) -> Self {
        let message = format!("{error:#}");
        match error.downcast_ref::<Self>() {
            Some(failure) => Self { message, ..failure.clone() },
            None => Self::unavailable(message),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// A hint for a mistyped word: the nearest known one, or else all of them.
pub fn suggest<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<String> = known.into_iter().map(|word| word.as_ref().to_owned()).collect();
    let nearest = known
        .iter()
        .map(|word| (strsim::jaro_winkler(typed, word), word))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((_, word)) => format!("did you mean `{word}`?"),
        None if known.is_empty() => "none is defined".to_owned(),
        None => format!("choose from: {}", known.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_keeps_the_kind_and_hints() {
        let error = anyhow::Error::from(Failure::usage("inner").hint("fix it")).context("outer");
        let failure = Failure::of(&error);
        assert_eq!((failure.kind, failure.message.as_str()), (Kind::Usage, "outer: inner"));
        assert_eq!(failure.hints, ["fix it"]);
    }

    #[test]
    fn suggests_the_nearest_word_or_lists_all() {
        assert_eq!(suggest("adress", ["name", "address"]), "did you mean `address`?");
        assert_eq!(suggest("zzz", ["name", "address"]), "choose from: name, address");
    }
}
