//! Reading the files that users write, with errors that name the file and the line.

mod located;
mod yaml;

use std::{fs::File, io::Read, path::Path};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

pub use self::{located::Located, yaml::Format};
use crate::base::error::Failure;

/// The most that an exercise, a topology or a manifest may hold.
pub const MAX_FILE_BYTES: u64 = 4 << 20;

/// A file's text, under the name that errors give it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file =
            File::open(path).map_err(|error| Failure::usage(format!("cannot read {name}: {error}")))?;
        Self::from_file(&name, file, MAX_FILE_BYTES)
    }

    /// Refuses a file that is too large without reading it. A pipe's size shows only in the reading.
    pub fn from_file(name: &str, file: File, max_bytes: u64) -> Result<Self> {
        if file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > max_bytes) {
            bail!(too_large(name, max_bytes));
        }
        Self::from_reader(name, file, max_bytes)
    }

    fn from_reader(name: &str, reader: impl Read, max_bytes: u64) -> Result<Self> {
        let mut bytes = Vec::new();
        let read = reader.take(max_bytes + 1).read_to_end(&mut bytes);
        if read.map_err(|error| Failure::usage(format!("cannot read {name}: {error}")))? as u64 > max_bytes {
            bail!(too_large(name, max_bytes));
        }
        Self::from_bytes(name, &bytes)
    }

    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        // YAML and Markdown both take a lone CR for a line break.
        let source = Self { name: name.to_owned(), text: text.replace("\r\n", "\n").replace('\r', "\n") };
        if malformed {
            let line = source.line_at(source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
            bail!(source.error(line, "this is not UTF-8 text").hint("save the file as UTF-8"));
        }
        Ok(source)
    }

    /// The line, counted from 1, that holds a byte offset.
    pub fn line_at(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
    }

    pub fn error(&self, line: usize, message: impl std::fmt::Display) -> Failure {
        Failure::usage(format!("{}:{line}: {message}", self.name))
    }
}

fn too_large(name: &str, max_bytes: u64) -> Failure {
    Failure::usage(format!("{name} is larger than the limit of {} MiB", max_bytes >> 20))
        .hint("check that this is the right file, or save a part of it")
}

/// Gives a type with `FromStr` and `Display` what `#[serde(try_from = "String", into = "String")]`
/// and the JSON Schema need.
macro_rules! serde_as_text {
    ($type:ident) => {
        impl TryFrom<String> for $type {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }

        impl schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            // An unquoted `1.30` is a number to an editor, and labctl reads it as text.
            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": ["string", "number"]})
            }
        }
    };
}
pub(crate) use serde_as_text;

#[cfg(test)]
impl Source {
    pub fn sample(text: &str) -> Self {
        Self::from_bytes("sample.yaml", text.as_bytes()).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bom_and_other_line_endings_leave_no_trace() {
        assert_eq!(Source::sample("\u{feff}a: 1\r\nb: 2\r\n").text, "a: 1\nb: 2\n");
        assert_eq!(Source::sample("a: 1\r\rb: 2\r").text, "a: 1\n\nb: 2\n");
    }

    #[test]
    fn other_encodings_are_refused_with_the_line() {
        let error = Source::from_bytes("f", b"a: 1\nb: caf\xe9\n").unwrap_err();
        assert_eq!(error.to_string(), "f:2: this is not UTF-8 text");
    }

    #[test]
    fn an_endless_file_is_refused() {
        let error = Source::from_reader("f", std::io::repeat(b' '), MAX_FILE_BYTES).unwrap_err();
        assert_eq!(error.to_string(), "f is larger than the limit of 4 MiB");
    }
}
