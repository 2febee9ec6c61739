//! A block of shell commands from a Markdown exercise, and what can be told from its text.

use std::{net::IpAddr, sync::LazyLock, time::Duration};

use regex::Regex;

use super::{Template, Values, template::is_plain};
use crate::base::error::Failure;

const USUAL_PATIENCE: Duration = Duration::from_secs(120);

/// A command that says it waits longer than this means for ever.
const LONGEST_STATED_WAIT: Duration = Duration::from_secs(15 * 60);
const WATCH_PATIENCE: Duration = Duration::from_secs(10);

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static WATCH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^\s*(sudo\s+)?(watch\s|(kubectl|k)\s[^|;&\n]*\s(-w|--watch|--watch-only)(=true)?(\s|$)|((kubectl|k|crictl)\s([^|;&\n]*\s)?logs|journalctl|tail)\s([^|;&\n]*\s)?(-f|--follow)(\s|$))",
    )
});

static STATED_WAIT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(sleep|timeout)[= ](?<count>[0-9]{1,6})(?<unit>[sm]?)\b"));

static LOGIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^ssh( +-\w+)* +([\w.-]+@)?(?<host>\w[\w.-]*) *(#.*)?\n\s*\S"));

static DOWNLOAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(\b(curl|wget|git\s+clone)\b[^|;\n]*?|\s(-[fk]|--filename)[\s=]+["']?)https?://(?<host>[\w.-]+)"#,
    )
});

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(<|:-|\?P?)?<[A-Za-z]([\w '’.,/-]*\w)?>"));

/// What kubectl prints for a missing value, and scripts therefore look for.
const KUBECTL_WORDS: [&str; 7] =
    ["<none>", "<nil>", "<no value>", "<unknown>", "<unset>", "<invalid>", "<pending>"];

#[derive(Clone, Debug, Default)]
pub struct Fence {
    pub script: String,
    /// Where its first line stands, as `file:line`.
    pub file: String,
    pub line: usize,
    /// The prose that follows it. It often gives the answer away, so it shows after the commands.
    pub afterword: String,
    /// What to put for each placeholder.
    pub fillings: Vec<(String, Template)>,
    pub marks: Vec<Mark>,
}

/// What the file beside the Markdown says of the one command that has some words.
#[derive(Clone, Debug)]
pub struct Mark {
    pub words: String,
    pub name: Option<String>,
    pub patience: Option<Duration>,
}

impl Fence {
    /// The script with the placeholders filled that can be.
    pub fn shown(&self, values: &Values) -> String {
        self.fill(&self.script, values)
    }

    /// The script, ready to run.
    pub fn filled(&self, values: &Values) -> Result<String, Failure> {
        if let Some((line, placeholder)) = self.unfilled().next() {
            let failure = format!("{}:{line}: the placeholder `{placeholder}` is not filled", self.file);
            let beside = std::path::Path::new(&self.file).with_extension("labctl.yaml").display().to_string();
            return Err(Failure::requirement(failure).hint(format!(
                "give it a value under `placeholders:` in {beside}; if it is no placeholder, give it itself"
            )));
        }
        // No quoting is right both inside and outside quotes and here-documents.
        let used = self.fillings.iter().flat_map(|(_, filling)| filling.variables());
        let mut used = used.filter_map(|(_, name)| values.get_key_value(name));
        if let Some((name, value)) = used.find(|(_, value)| !is_plain(&value.replace([':', '@', '='], "-"))) {
            let failure =
                Failure::usage(format!("`{value}`, the value of {name}, cannot fill a placeholder"));
            return Err(failure.hint("such a value is one word of letters, digits and _ - . / : @ ="));
        }
        Ok(self.shown(values))
    }

    /// Each placeholder that has no filling, with its line in the file.
    pub fn unfilled(&self) -> impl Iterator<Item = (usize, &str)> {
        let code =
            self.script.lines().zip(self.line..).filter(|(line, _)| !line.trim_start().starts_with('#'));
        code.flat_map(|(line, number)| PLACEHOLDER.captures_iter(line).map(move |found| (number, found)))
            .filter(|(_, found)| found.get(1).is_none())
            .map(|(number, found)| (number, found.get_match().as_str()))
            .filter(|(_, text)| {
                !KUBECTL_WORDS.contains(text) && !self.script.contains(&format!("</{}", &text[1..]))
            })
            .filter(|(_, text)| !self.fillings.iter().any(|(placeholder, _)| placeholder.contains(text)))
    }

    pub fn marks_of(&self, command: &str, values: &Values) -> Vec<&Mark> {
        self.marks.iter().filter(|mark| command.contains(&self.fill(&mark.words, values))).collect()
    }

    fn fill(&self, text: &str, values: &Values) -> String {
        let fill = |text: String, (placeholder, filling): &(String, Template)| {
            text.replace(placeholder, &filling.fill(values))
        };
        self.fillings.iter().fold(text.to_owned(), fill)
    }
}

/// Whether a command runs until somebody presses Ctrl-C.
pub fn is_watch(command: &str) -> bool {
    matches!(code_lines(command).lines().collect::<Vec<_>>()[..], [line] if WATCH.is_match(line))
}

/// How long a command may run, unless its author or the user says otherwise.
pub fn usual_patience(command: &str) -> Duration {
    let stated = STATED_WAIT.captures_iter(command).filter_map(|found| {
        let seconds = found["count"].parse::<u64>().ok()? * if &found["unit"] == "m" { 60 } else { 1 };
        Some(Duration::from_secs(seconds)).filter(|wait| *wait <= LONGEST_STATED_WAIT)
    });
    if is_watch(command) { WATCH_PATIENCE } else { USUAL_PATIENCE + stated.max().unwrap_or_default() }
}

/// The hosts that a script logs in to, for its next lines to be typed there.
pub fn logins(script: &str) -> impl Iterator<Item = &str> {
    LOGIN.captures_iter(script).filter_map(|found| Some(found.name("host")?.as_str()))
}

/// A host outside the lab from which a command plainly downloads.
pub fn downloads_from(command: &str) -> Option<String> {
    let is_in_lab = |host: &str| match host.parse() {
        Ok(IpAddr::V4(address)) => address.is_loopback() || address.is_private(),
        _ => !host.contains('.') || [".svc", ".local", ".localhost"].iter().any(|end| host.ends_with(end)),
    };
    let code = code_lines(command);
    DOWNLOAD.captures_iter(&code).map(|found| found["host"].to_owned()).find(|host| !is_in_lab(host))
}

/// Without comments, and with continued lines joined.
fn code_lines(command: &str) -> String {
    let code = command.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    code.collect::<Vec<_>>().join("\n").replace("\\\n", " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fence(script: &str) -> Fence {
        Fence { script: script.to_owned(), line: 10, ..Fence::default() }
    }

    #[test]
    fn placeholders_are_told_from_other_angle_brackets() {
        let script = "cat <<EOF>out\n# <a comment>\nsort <in >out; grep '<none>' ${x:-<empty>}\n\
                      echo '<b>x</b>' '(?P<name>.)'\nvalues: [\"<the worker's node name>\"] <pod>";
        assert_eq!(
            fence(script).unfilled().collect::<Vec<_>>(),
            [(14, "<the worker's node name>"), (14, "<pod>")]
        );
    }

    #[test]
    fn a_value_that_bash_could_interpret_fills_nothing() {
        let fillings = vec![("<x>".to_owned(), Template("${{ v }}".to_owned()))];
        let fence = Fence { fillings, ..fence("echo '<x>'") };
        let filled = |value: &str| fence.filled(&Values::from([("v".to_owned(), value.to_owned())])).ok();
        assert_eq!(filled("http://127.0.0.1:80/a").as_deref(), Some("echo 'http://127.0.0.1:80/a'"));
        for awkward in ["a b", "$(id)", "a'b", "-rf", "a\nb", ""] {
            assert_eq!(filled(awkward), None, "{awkward}");
        }
    }

    #[test]
    fn only_a_command_that_watches_gets_the_short_deadline() {
        for watch in
            ["# see\nkubectl get pvc \\\n a -w", "kubectl logs -f x | head", "sudo journalctl -f", "watch ls"]
        {
            assert_eq!(usual_patience(watch), WATCH_PATIENCE, "{watch}");
        }
        for other in
            ["kubectl apply -f x", "kubectl get pods | grep -w a", "sleep 3600", "kubectl rollout status x"]
        {
            assert_eq!(usual_patience(other), USUAL_PATIENCE, "{other}");
        }
    }

    #[test]
    fn a_command_gets_the_time_that_it_says_it_needs() {
        assert_eq!(
            usual_patience("kubectl wait pod/a --timeout=5m"),
            USUAL_PATIENCE + Duration::from_secs(300)
        );
        assert_eq!(usual_patience("sleep 180"), USUAL_PATIENCE + Duration::from_secs(180));
    }

    #[test]
    fn only_a_login_with_lines_after_it_counts() {
        assert_eq!(logins("ssh w1 true\nssh -t me@w2\nsudo reboot\nssh w3\n").collect::<Vec<_>>(), ["w2"]);
    }

    #[test]
    fn downloads_are_told_from_requests_inside_the_lab() {
        assert_eq!(
            downloads_from("curl -s \\\n https://docs.invalid/a | grep b").as_deref(),
            Some("docs.invalid")
        );
        assert_eq!(downloads_from("kubectl apply -f 'https://a.invalid/b'").as_deref(), Some("a.invalid"));
        for inside in ["curl http://127.0.0.1:8001/", "wget http://web.default.svc", "echo https://a.invalid"]
        {
            assert_eq!(downloads_from(inside), None, "{inside}");
        }
    }
}
