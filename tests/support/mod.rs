//! Runs the real binary with a state folder of its own, and tears its labs down afterwards.

// Each test binary uses its own share of this.
#![allow(dead_code)]

pub mod authoring;
pub mod expected;
pub mod fixtures;
pub mod isolated;
pub mod kills;
pub mod kubelet;
pub mod markdown;
pub mod scenario;
pub mod tasks;
pub mod typist;

use std::{
    fs,
    io::{Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Once, OnceLock},
};

use serde_json::Value;
use tempfile::TempDir;

/// Downloads are shared between tests and kept between runs.
pub fn cache_dir() -> PathBuf {
    std::env::var_os("LABCTL_CACHE_DIR")
        .map_or_else(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"), PathBuf::from)
}

/// So that a test under `--offline` does not depend on an earlier one's download.
fn fill_cache() {
    static FILLED: Once = Once::new();
    FILLED.call_once(|| {
        let download = Command::new(labctl()).arg("download").env("LABCTL_CACHE_DIR", cache_dir()).output();
        // Without a network, the tests that need no cluster still run.
        drop(download);
    });
}

/// The binary under test. `LABCTL_TEST_BINARY` names another, to see what an earlier release does.
pub fn labctl() -> PathBuf {
    std::env::var_os("LABCTL_TEST_BINARY").map_or_else(|| env!("CARGO_BIN_EXE_labctl").into(), PathBuf::from)
}

/// The last release's binary, which `tests/run` builds. Without it, the calling test is skipped.
pub fn released_labctl() -> Option<PathBuf> {
    let binary = std::env::var_os("LABCTL_TEST_RELEASED").map(PathBuf::from);
    if binary.is_none() {
        skip("LABCTL_TEST_RELEASED names no released binary to upgrade from; tests/run builds one");
    }
    binary
}

/// Writes past the test harness, which hides what a passing test prints. In CI a skip is a failure.
pub fn skip(reason: &str) {
    assert!(std::env::var_os("CI").is_none(), "{reason}");
    std::io::stderr().write_all(format!("SKIPPED: {reason}\n").as_bytes()).unwrap();
}

/// Whether bubblewrap works here. If not, the calling test is skipped.
pub fn can_confine() -> bool {
    let trial = Command::new("bwrap").args(["--unshare-all", "--ro-bind", "/", "/", "true"]).output();
    let works = trial.is_ok_and(|trial| trial.status.success());
    if !works {
        let thread = std::thread::current();
        skip(&format!("{} needs a bubblewrap that works", thread.name().unwrap_or_default()));
    }
    works
}

pub struct Sandbox {
    dir: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        fill_cache();
        Self { dir: tempfile::tempdir().unwrap() }
    }

    /// A sandbox whose path is as long on every computer, so that lines which name it wrap alike.
    pub fn of_fixed_length() -> Self {
        fill_cache();
        Self { dir: tempfile::tempdir_in("/tmp").unwrap() }
    }

    /// A sandbox whose default lab is up on the `local` topology.
    pub fn with_local_lab(arguments: &[&str]) -> Self {
        let sandbox = Self::new();
        sandbox.run(&[&["up"], arguments].concat()).success();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn lab_dir(&self, lab: &str) -> PathBuf {
        self.path("state/labs").join(lab)
    }

    /// Writes a file in the working folder, and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }

    /// `program`, set up so that any labctl that it runs stays in the sandbox.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.dir.path())
            .env("HOME", self.path("home"))
            .env("LABCTL_STATE_DIR", self.path("state"))
            .env("LABCTL_CACHE_DIR", cache_dir())
            // Tests fill the cores anyway, and Go's servers then take less CPU time with one thread.
            .env("GOMAXPROCS", "1")
            // kubectl ends before it has much to collect.
            .env("GOGC", "800")
            .env_remove("LABCTL_LAB")
            .env_remove("KUBECONFIG")
            .stdin(Stdio::null());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(labctl());
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// Kills labctl with SIGKILL once its work has made a file, which is then removed.
    pub fn kill_once_there_is(&self, file: &Path, arguments: &[&str]) {
        let mut labctl = self.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while fs::remove_file(file).is_err() {
            assert_eq!(labctl.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        labctl.kill().unwrap();
        assert!(kills::landed(rustix::process::Signal::KILL, labctl.wait().unwrap()));
    }

    /// labctl on a real terminal, without colour.
    pub fn terminal(&self, line: &str) -> Command {
        self.terminal_under("", line)
    }

    /// The same, through a command that runs its arguments.
    pub fn terminal_under(&self, wrapper: &str, line: &str) -> Command {
        let mut terminal = self.program("script");
        terminal.args([
            "-qec",
            &format!(r#"stty rows 24 cols 80; exec {wrapper} "$LABCTL" {line}"#),
            "/dev/null",
        ]);
        terminal.env("LABCTL", labctl());
        terminal.env("SHELL", "/bin/sh").env("TERM", "xterm").env("NO_COLOR", "1");
        terminal
    }

    /// Runs labctl on a real terminal, and types `keys` once `prompt` shows.
    /// Returns the screen before and after that, and the exit code.
    pub fn answer(&self, line: &str, prompt: &str, keys: &str) -> (String, String, Option<i32>) {
        let mut terminal = self.terminal(line);
        let mut terminal = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut keyboard, mut screen) = (terminal.stdin.take().unwrap(), terminal.stdout.take().unwrap());
        let (mut before, mut after) = (Vec::new(), String::new());
        while !before.ends_with(prompt.as_bytes()) {
            let mut byte = [0];
            let read = screen.read_exact(&mut byte);
            assert!(read.is_ok(), "no prompt came:\n{}", String::from_utf8_lossy(&before));
            before.extend(byte);
        }
        keyboard.write_all(keys.as_bytes()).unwrap();
        screen.read_to_string(&mut after).unwrap();
        (String::from_utf8(before).unwrap(), after, terminal.wait().unwrap().code())
    }

    pub fn kubeconfig(&self) -> String {
        self.run(&["kubeconfig"]).success().stdout.trim().to_owned()
    }

    /// Runs a real kubectl against the default lab, as a learner would.
    pub fn kubectl(&self, arguments: &[&str]) -> Ran {
        static KUBECTL: OnceLock<PathBuf> = OnceLock::new();
        let kubectl = KUBECTL.get_or_init(|| {
            let download = self.run(&["download", "-o", "json"]).success().json();
            Path::new(download["releases"][0]["path"].as_str().unwrap()).join("kubectl")
        });
        Ran::of(self.program(kubectl).arg("--kubeconfig").arg(self.kubeconfig()).args(arguments))
    }

    /// The objects of these kinds, a line each. A kubectl that fails must not pass for an empty cluster.
    #[track_caller]
    pub fn names_of(&self, kinds: &str) -> String {
        self.kubectl(&["get", kinds, "-o", "name"]).success().stdout
    }

    /// Runs `kubectl VERB -f` on a manifest, which must be accepted.
    pub fn kubectl_file(&self, verb: &[&str], manifest: &str) -> Ran {
        let file = self.write("kubectl-input.yaml", manifest);
        self.kubectl(&[verb, &["-f", &file]].concat()).success()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        for lab in fs::read_dir(self.path("state/labs")).into_iter().flatten().flatten() {
            let _ = self.command(&["teardown", "--lab"]).arg(lab.file_name()).output();
        }
    }
}

/// A finished command. Its assertions show both streams when they fail.
pub struct Ran {
    command: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        Self {
            command: format!("{:?}", command.get_args().collect::<Vec<_>>()),
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn success(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Asserts that stdout has these words, however they are wrapped or aligned.
    #[track_caller]
    pub fn prints(self, words: &str) -> Self {
        assert!(flowed(&self.stdout).contains(&flowed(words)), "stdout lacks {words:?}\n{self}");
        self
    }

    /// Asserts that stderr has these words.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(flowed(&self.stderr).contains(&flowed(words)), "stderr lacks {words:?}\n{self}");
        self
    }

    /// Asserts that neither stream has these words.
    #[track_caller]
    pub fn omits(self, words: &str) -> Self {
        let both = flowed(&format!("{} {}", self.stdout, self.stderr));
        assert!(!both.contains(&flowed(words)), "the output has {words:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("stdout is not JSON: {error}\n{self}"))
    }
}

impl std::fmt::Display for Ran {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { command, code, stdout, stderr } = self;
        write!(f, "{command} exited with {code:?}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}

pub fn flowed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
