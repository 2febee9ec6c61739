//! What becomes of a command that was written for a reader at a terminal. Pure.

use std::{sync::LazyLock, time::Duration};

use regex::Regex;

use crate::model::exercise::Releases;
use crate::{
    base::release::Release,
    engine::commands::Typed,
    model::{
        Abilities, ShellPlace,
        bash::{self, Login, Syntax},
        exercise::{Command, Purpose, Seat, Stated},
        journal::Lack,
    },
};

/// With no kubelet, all that a watch will show comes at once.
const IDLE_WATCH: Duration = Duration::from_secs(2);

static WATCH_PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^\s*watch(\s+(-n|--interval)[ =]?[\d.]+|\s+-[a-z]+)*\s+(?:'(?<a>.*)'|"(?<b>.*)"|(?<c>.*))\s*$"#).expect("the pattern is valid")
});

pub enum Prepared<'a> {
    Run(Typed<'a>),
    Skip(String, Option<Lack>),
}

/// Why the author means a command for other releases, if they do.
pub fn out_of_range(stated: &Stated, release: Option<Release>) -> Option<String> {
    Releases { since: stated.since, until: stated.until }.exclude(release?)
}

pub fn prepare<'a>(
    text: String,
    syntax: &Syntax,
    command: &'a Command,
    abilities: Abilities,
) -> Prepared<'a> {
    let skip = |why: String, lack| Prepared::Skip(why, lack);
    let is_filled = |placeholder: &str| command.fillings.iter().any(|(known, _)| known.contains(placeholder));
    if command.stated.purpose == Purpose::Shown
        && let Some((_, placeholder)) =
            bash::placeholders(&text, &command.fence.script).find(|(_, it)| !is_filled(it))
    {
        return skip(format!("nothing on the page says what `{placeholder}` is"), None);
    }
    let session = match &command.seat {
        Seat::Lab => None,
        Seat::Opens(session) | Seat::Inside(session) | Seat::Leaves(session) => Some(&session.login),
    };
    if !abilities.kubelet && (syntax.needs_running_pods() || session == Some(&Login::Pod)) {
        return skip("it needs a running pod".to_owned(), Some(Lack::Nodes));
    }
    if abilities.shell == ShellPlace::ThisComputer {
        if matches!(session, Some(Login::Host(_))) || command.stated.on.is_some() {
            return skip("it needs a node to log in to".to_owned(), Some(Lack::Nodes));
        }
        if let Some(program) = syntax.machine_program().filter(|_| session != Some(&Login::Pod)) {
            return skip(
                format!("`{program}` works on a machine, and this lab has none of its own"),
                Some(Lack::Nodes),
            );
        }
    }
    if syntax.opens_an_editor() {
        return skip("it opens an editor".to_owned(), None);
    }
    let is_watch_program = syntax.calls.first().is_some_and(|call| call.program == "watch");
    // `watch` needs a terminal, and what it shows is one run of its command.
    let text = if is_watch_program { WATCH_PROGRAM.replace(&text, "$a$b$c").into_owned() } else { text };
    let is_idle_watch = syntax.is_watch() && !is_watch_program && !abilities.kubelet;
    let stop_after = command.deadline.or(is_idle_watch.then_some(IDLE_WATCH));
    Prepared::Run(Typed {
        text,
        seat: &command.seat,
        stop_after,
        is_server: syntax.serves() && !syntax.is_in_background,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_of_releases_includes_both_its_ends() {
        let stated = Stated { since: "1.30".parse().ok(), until: "1.32".parse().ok(), ..Stated::default() };
        let runs = ["1.29.9", "1.30.0", "1.32.9", "1.33.0"]
            .map(|release| out_of_range(&stated, release.parse().ok()).is_none());
        assert_eq!(runs, [false, true, true, false]);
    }

    #[test]
    fn watch_is_taken_off_its_command() {
        for watched in
            ["watch kubectl get pods", "watch -n 1 -d 'kubectl get pods'", "watch -n2 \"kubectl get pods\""]
        {
            assert_eq!(WATCH_PROGRAM.replace(watched, "$a$b$c"), "kubectl get pods");
        }
    }
}
