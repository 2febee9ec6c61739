//! What the lab's shell is given for a command, wherever that is to run.

use crate::{base::text::shell_word, model::bash::Syntax};

/// Saves the statuses before anything can change them. It also gives the file a status of 0, which would
/// otherwise trip `set -e` after a line such as `false && true`.
const EPILOGUE: &str = r#"{ LABCTL_STATUSES="$? ${PIPESTATUS[*]}"; } 2>/dev/null"#;

/// A shell that a command opened in a pod or on another host.
#[derive(Clone, Copy)]
pub struct SessionId {
    /// The session that was opened from the lab's shell, which may be this one.
    pub outermost: usize,
    pub own: usize,
}

pub enum Input {
    Command(String),
    /// A server, which goes to the background once it has said that it listens.
    Serve(String),
    Open(SessionId, String),
    Inside(SessionId, String),
    Leave(SessionId),
}

impl Input {
    pub(super) fn may_oversleep(&self) -> bool {
        matches!(self, Self::Command(text) if text.contains("sleep") && Syntax::of(text).sleeps_for_a_variable())
    }

    pub(super) fn text(&self) -> String {
        let session = |action: &str, id: &SessionId, text: &str| {
            format!(
                "labctl-session {action} {} {} {} && :\n{EPILOGUE}",
                id.outermost,
                id.own,
                shell_word(text)
            )
        };
        match self {
            Self::Command(text) => match Syntax::of(text) {
                // An unclosed quote or here-document would swallow the epilogue.
                syntax if !syntax.is_valid => text.clone(),
                syntax => format!("{text}\n\n{EPILOGUE}{}", report_empty(&syntax)),
            },
            Self::Serve(text) => format!("{{ {text}\n}} &\nlabctl_await_server $! && :\n{EPILOGUE}"),
            Self::Open(id, text) if id.own == id.outermost => {
                format!("labctl_login {} {} && :\n{EPILOGUE}", id.own, shell_word(text))
            }
            Self::Open(id, text) => session("open-inside", id, &format!("eval {}", shell_word(text))),
            Self::Inside(id, text) => session("run", id, text),
            Self::Leave(id) => session("leave", id, ""),
        }
    }
}

/// A line that names those of the variables that a program was to fill, and that are empty.
fn report_empty(syntax: &Syntax) -> String {
    if syntax.assigned.is_empty() || syntax.calls.iter().all(|call| call.program == "export") {
        return String::new();
    }
    let tests = syntax.assigned.iter().map(|name| format!("[[ -n ${{{name}:-}} ]] || printf '{name} '; "));
    format!("\n{{ {}}} >|\"$LABCTL_SHELL/empty\" 2>/dev/null", tests.collect::<String>())
}
