//! YAML as users write it. serde-saphyr reads it, because it gives every value a line,
//! expands `<<` merges and bounds aliases, none of which serde_yaml does for typed data.

use anyhow::{Result, bail};
use serde::{Deserialize, de::DeserializeOwned};
use serde_saphyr::{Error, Options, UserMessageFormatter};

use super::{Located, Source};
use crate::base::error::{Failure, suggest};

const MAX_DEPTH: usize = 48;
const MAX_ALIAS_EXPANSION: usize = 100_000;

fn options() -> Options {
    let mut options = serde_saphyr::options! { with_snippet: false, strict_booleans: true };
    options.budget = serde_saphyr::budget! { max_depth: MAX_DEPTH, enforce_alias_anchor_ratio: false };
    options.alias_limits.max_total_replayed_events = MAX_ALIAS_EXPANSION;
    options
}

/// A kind of file with a `version` key.
pub trait Format: DeserializeOwned {
    /// 0 if the file states none.
    fn version(&self) -> u32;
}

impl Source {
    /// Every YAML document that is not empty.
    pub fn documents<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.parse(options())
    }

    /// The same with repeated keys allowed, for text that somebody else is to judge.
    pub fn lenient_documents(&self) -> Result<Vec<serde_json::Value>> {
        let mut options = options();
        options.duplicate_keys = serde_saphyr::DuplicateKeyPolicy::LastWins;
        self.parse(options)
    }

    fn parse<T: DeserializeOwned>(&self, options: Options) -> Result<Vec<T>> {
        let documents = serde_saphyr::from_multiple_with_options(&self.text, options);
        Ok(documents.map_err(|error| self.explain(&error))?)
    }

    /// Like [`Self::documents`], for a program's output, where the file's size is the only limit on values.
    pub fn large_documents<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let mut options = options();
        if let Some(budget) = &mut options.budget {
            (budget.max_events, budget.max_nodes, budget.max_documents) =
                (usize::MAX, usize::MAX, usize::MAX);
            budget.max_total_scalar_bytes += self.text.len();
        }
        Ok(serde_saphyr::from_multiple_with_options(&self.text, options)
            .map_err(|error| self.explain(&error))?)
    }

    /// The file's one document, in a format whose `version` key is at most `known`.
    pub fn versioned<T: Format>(&self, known: u32) -> Result<T> {
        let documents = self.documents::<T>();
        // The version goes first: a newer file's keys would otherwise pass for typing mistakes.
        if !matches!(documents.as_deref(), Ok([only]) if (1..=known).contains(&only.version())) {
            self.check_version(known)?;
        }
        let empty =
            || self.error(1, "the file is empty").hint(format!("it should start with `version: {known}`"));
        Ok(documents?.pop().ok_or_else(empty)?)
    }

    fn check_version(&self, known: u32) -> Result<()> {
        #[derive(Deserialize)]
        struct Header {
            version: Option<Located<u32>>,
        }
        let headers: Vec<Located<Header>> = self.documents()?;
        if let Some(second) = headers.get(1) {
            bail!(
                self.error(second.line, "a second YAML document starts here")
                    .hint("keep one document in this file")
            );
        }
        match headers.first().map(|header| &header.version) {
            Some(Some(version)) if version.value > known => {
                let message = format!(
                    "format version {} is newer than this labctl, which reads {known}",
                    version.value
                );
                bail!(self.error(version.line, message).hint("upgrade labctl"))
            }
            Some(Some(version)) if version.value > 0 => Ok(()),
            Some(_) => {
                bail!(self.error(1, "the format version is missing").hint(format!("add `version: {known}`")))
            }
            None => Ok(()),
        }
    }

    fn explain(&self, error: &Error) -> Failure {
        let line = error.location().map_or(1, |location| location.line() as usize);
        let mut cause = error;
        while let Error::AliasError { error, .. } = cause {
            cause = error;
        }
        match cause {
            Error::SerdeUnknownField { field, expected, .. } => {
                self.error(line, format!("unknown key `{field}`")).hint(suggest(field, expected))
            }
            Error::SerdeUnknownVariant { variant, expected, .. } => {
                self.error(line, format!("`{variant}` is not known here")).hint(suggest(variant, expected))
            }
            Error::SerdeMissingField { field, .. } => {
                self.error(line, format!("the key `{field}` is missing")).hint(format!("add `{field}:` to this block"))
            }
            Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => {
                self.error(line, "the file nests too deeply or expands to too much").hint(format!(
                    "the limits are {MAX_DEPTH} levels, {MAX_ALIAS_EXPANSION} values through aliases, and outside a dump 250000 values"
                ))
            }
            _ => {
                let message = cause.render_with_formatter(&UserMessageFormatter);
                let message = message.split(" at line ").next().unwrap_or_default();
                let text = self.text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
                let text: String = text.trim().chars().take(100).collect();
                self.error(line, message).hint(format!("the line reads: {text}"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::release::Release;

    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(deny_unknown_fields)]
    struct Sample {
        version: u32,
        kubernetes: Release,
    }

    impl Format for Sample {
        fn version(&self) -> u32 {
            self.version
        }
    }

    fn refusal(text: &str) -> (String, String) {
        let failure = Failure::of(&Source::sample(text).versioned::<Sample>(1).unwrap_err());
        (failure.message, failure.hints.concat())
    }

    #[test]
    fn unusual_but_valid_files_read_like_a_clean_one() {
        for text in [
            "version: 1\nkubernetes: 1.30\n",
            "---\n# nothing\n---\nversion: 1\nkubernetes: '1.30' # note\n---\n",
            "<<: &base {version: 1}\nkubernetes: v1.30\n",
        ] {
            let sample: Sample = Source::sample(text).versioned(1).unwrap();
            assert_eq!(sample, Sample { version: 1, kubernetes: Release { minor: 30, patch: None } });
        }
    }

    #[test]
    fn a_mistyped_key_gets_its_line_and_a_suggestion() {
        let (message, hint) = refusal("version: 1\nkubernets: 1.30\n");
        assert_eq!(message, "sample.yaml:2: unknown key `kubernets`");
        assert_eq!(hint, "did you mean `kubernetes`?");
    }

    #[test]
    fn a_bad_value_gets_its_line() {
        let (message, _) = refusal("version: 1\nkubernetes: latest\n");
        assert!(message.starts_with("sample.yaml:2: `latest` is not a Kubernetes release"), "{message}");
    }

    #[test]
    fn a_newer_format_is_named_before_its_unknown_keys() {
        let (message, _) = refusal("novel: true\nversion: 2\n");
        assert_eq!(message, "sample.yaml:2: format version 2 is newer than this labctl, which reads 1");
    }

    #[test]
    fn a_file_whose_keys_all_fit_still_needs_a_known_version_and_one_document() {
        let file = |version: u32| format!("version: {version}\nkubernetes: 1.30\n");
        assert!(refusal(&file(2)).0.contains("version 2 is newer"));
        assert_eq!(refusal(&file(0)).0, "sample.yaml:1: the format version is missing");
        assert_eq!(
            refusal(&[file(1), file(1)].join("---\n")).0,
            "sample.yaml:4: a second YAML document starts here"
        );
    }

    #[test]
    fn alias_bombs_and_deep_nesting_are_refused() {
        let mut bomb = "version: 1\na0: &a0 [x, x]\n".to_owned();
        for level in 1..40 {
            bomb += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
        }
        let deep = format!("version: 1\na: {}{}", "[".repeat(100), "]".repeat(100));
        for text in [bomb, deep] {
            assert!(
                refusal(&text).0.ends_with("nests too deeply or expands to too much"),
                "{:?}",
                refusal(&text)
            );
        }
    }
}
