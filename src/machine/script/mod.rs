//! Bash scripts, and how they travel: over stdin, whatever the login shell is.

mod output;
mod stream;

use std::{fmt::Display, time::Duration};

use anyhow::{Result, ensure};

pub use self::{
    output::Output,
    stream::{Event, Mark, Stream},
};
use crate::base::text::shell_word;

/// The same words in every login shell, fish included.
pub const SHELL: &str = "bash -s";

/// Deadlines for a script that only reads or writes a few files, and for one that installs or waits.
pub const BRIEF: Duration = Duration::from_secs(3 * 60);
pub const LONG: Duration = Duration::from_secs(30 * 60);

/// A machine stops a framed script at its deadline. This is for one that does not.
pub const GRACE: Duration = Duration::from_secs(10);

/// What sets one script's output apart from all else on its streams.
pub fn new_mark() -> Result<String> {
    Ok(format!("labctl:{}", crate::base::text::random_hex::<8>()?))
}

#[derive(Clone)]
pub struct Script {
    /// What the script is for, such as `baseline`.
    pub name: String,
    pub deadline: Duration,
    pub as_root: bool,
    /// Its standard output holds credentials, and is not recorded.
    pub confidential: bool,
    /// Its latest line of output is shown while it runs.
    pub watched: bool,
    variables: Vec<Variable>,
    library: &'static str,
    body: String,
}

#[derive(Clone)]
struct Variable {
    name: &'static str,
    value: String,
    recorded: bool,
}

impl Script {
    /// Runs as root, with the functions of `root.sh`.
    pub fn as_root(name: impl Display, parts: &[&str], deadline: Duration) -> Self {
        Self { as_root: true, ..Self::as_user(name, &parts.join("\n"), deadline) }
    }

    pub fn as_user(name: impl Display, body: &str, deadline: Duration) -> Self {
        let (name, body) = (name.to_string(), body.to_owned());
        Self {
            name,
            deadline,
            as_root: false,
            confidential: false,
            watched: false,
            variables: Vec::new(),
            library: "",
            body,
        }
    }

    pub fn set(mut self, name: &'static str, value: impl Display) -> Self {
        self.variables.push(Variable { name, value: value.to_string(), recorded: true });
        self
    }

    /// Sets a variable whose value stays out of the journal.
    pub fn set_unrecorded(mut self, name: &'static str, value: impl Display) -> Self {
        self.variables.push(Variable { name, value: value.to_string(), recorded: false });
        self
    }

    pub fn confidential(self) -> Self {
        Self { confidential: true, ..self }
    }

    pub fn watched(self) -> Self {
        Self { watched: true, ..self }
    }

    /// Gives it functions that many scripts share, and that the journal need not repeat.
    pub fn using(self, library: &'static str) -> Self {
        Self { library, ..self }
    }

    /// The script as the journal keeps it.
    pub fn recorded(&self) -> String {
        let variables = self.variables.iter().map(|variable| {
            assignment(variable.name, if variable.recorded { &variable.value } else { "[redacted]" })
        });
        variables.chain([self.body.clone()]).collect()
    }

    /// The text for a bash on this computer, whose output needs no marks since no login prints around it.
    pub fn unframed(&self) -> Result<String> {
        ensure!(!self.as_root, "labctl runs nothing as root on this computer");
        Ok(self.assignments().chain([self.library.to_owned(), self.body.clone()]).collect())
    }

    fn assignments(&self) -> impl Iterator<Item = String> {
        self.variables.iter().map(|variable| assignment(variable.name, &variable.value))
    }

    /// What to send to [`SHELL`]. The braces keep bash from running a text that was cut short.
    pub fn framed(&self, mark: &str) -> String {
        let mut script = assignment("MARK", mark);
        script.extend(self.assignments());
        if self.as_root {
            script += include_str!("root.sh");
        }
        script += self.library;
        // Evaluated apart, so that bash counts the body's lines from its own first.
        script += &format!("eval {}", shell_word(&self.body));
        [
            "{\n",
            &assignment("MARK", mark),
            &assignment("PRIVILEGE", if self.as_root { "root" } else { "user" }),
            &assignment("DEADLINE", &format!("{:.3}", self.deadline.as_secs_f64().max(0.001))),
            &assignment("SCRIPT", &script),
            include_str!("frame.sh"),
            "}\n",
        ]
        .concat()
    }
}

fn assignment(name: &str, value: &str) -> String {
    format!("{name}={}\n", shell_word(value))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::{
        io::Write,
        process::{Command, Stdio},
    };

    use proptest::prelude::*;

    use super::*;

    /// The standard output and exit code that a reader finds when bash is given `sent`.
    fn received(sent: &str) -> (String, Option<i32>) {
        let mut bash = Command::new("bash");
        let mut bash = bash
            .arg("-s")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        bash.stdin.take().unwrap().write_all(sent.as_bytes()).unwrap();
        let mut stream = Stream::new("m4rk");
        stream.feed(b"a banner, with no line break");
        stream.feed(&bash.wait_with_output().unwrap().stdout);
        (stream.text(), stream.exit)
    }

    fn framed(body: &str) -> String {
        Script::as_user("test", body, Duration::from_secs(60)).framed("m4rk")
    }

    #[test]
    fn exit_codes_that_ssh_uses_itself_come_through() {
        assert_eq!(received(&framed("printf a; cat; no-such-command")), ("a".into(), Some(127)));
        assert_eq!(received(&framed("echo b; exit 255")), ("b\n".into(), Some(255)));
    }

    #[test]
    fn a_script_that_is_cut_short_does_not_start() {
        let whole = framed("echo ran");
        assert_eq!(received(&whole[..whole.len() - 2]), (String::new(), None));
    }

    proptest! {
        #![proptest_config(crate::seeded(32))]

        #[test]
        fn a_value_arrives_as_it_was_set(value in r#"([ -~]|\n|\$\(id\)|'|"|`|é){0,24}"#) {
            let script = Script::as_user("test", r#"printf %s "$VALUE""#, Duration::from_secs(60));
            prop_assert_eq!(received(&script.set("VALUE", &value).framed("m4rk")), (value, Some(0)));
        }
    }
}
