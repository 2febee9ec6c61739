//! Names of labs, nodes, exercises and predictions.

use std::{fmt, ops::Deref, str::FromStr};

use serde::{Deserialize, Serialize};

/// Lower-case letters, digits, `-` and `.`: safe as a file name, a node name and an argument.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Name(String);

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let edge = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        let part = |part: &str| {
            part.starts_with(edge) && part.ends_with(edge) && part.chars().all(|c| edge(c) || c == '-')
        };
        if text.len() <= 63 && text.split('.').all(part) {
            Ok(Self(text.to_owned()))
        } else {
            Err(format!(
                "`{text}` is not a valid name: use up to 63 lower-case letters and digits, \
                 with `-` or `.` between them"
            ))
        }
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

crate::base::input::serde_as_text!(Name);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_what_could_leave_a_folder_or_pass_for_a_flag() {
        for bad in ["", "..", "a/b", "-a", "a b", "A", "$(x)", "a..b"] {
            assert!(bad.parse::<Name>().is_err(), "{bad}");
        }
        assert!("k8s-1.34".parse::<Name>().is_ok());
    }
}
