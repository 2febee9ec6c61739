//! A labctl that runs in the background, and things that go wrong meanwhile.

use std::{
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::rig::{on, rig};

const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Kill,
    CtrlC,
    CutLink,
}

pub struct Running {
    child: Child,
    lines: Receiver<String>,
    said: String,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        // In a group of its own, as a shell would start it.
        let mut child =
            command.process_group(0).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines, said: String::new() }
    }

    #[track_caller]
    pub fn until_it_says(mut self, words: &str) -> Self {
        while !self.said.contains(words) {
            let line = self.lines.recv_timeout(PATIENCE);
            self.said += &line.unwrap_or_else(|_| panic!("labctl never said {words:?}:\n{}", self.said));
            self.said.push('\n');
        }
        self
    }

    /// Returns the exit code, and all that was printed on stderr.
    pub fn end(mut self) -> (Option<i32>, String) {
        while let Ok(line) = self.lines.recv_timeout(PATIENCE) {
            self.said += &format!("{line}\n");
        }
        (self.child.wait().unwrap().code(), std::mem::take(&mut self.said))
    }

    #[track_caller]
    pub fn success(self) -> String {
        let (code, said) = self.end();
        assert_eq!(code, Some(0), "{said}");
        said
    }

    /// The child is not reaped before `end`, so its id is its own even if it has just exited.
    pub fn suffer(self, fault: Fault, guests: &[&str]) -> (Option<i32>, String) {
        let pid = Pid::from_child(&self.child);
        match fault {
            Fault::Kill => kill_process(pid, Signal::KILL).unwrap(),
            Fault::CtrlC => kill_process_group(pid, Signal::INT).unwrap(),
            Fault::CutLink => {
                // Held still, since cutting takes longer than some commands do.
                kill_process(pid, Signal::STOP).unwrap();
                thread::scope(|scope| {
                    for guest in guests {
                        scope.spawn(|| drop_connections(guest));
                    }
                });
                kill_process(pid, Signal::CONT).unwrap();
            }
        }
        self.end()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Pulls the cable until the guest has given up its ssh connections, which is made to happen at once.
pub fn drop_connections(guest: &str) {
    rig(&["link", guest, "down"]);
    on(
        guest,
        r"kill -9 $(ss -Htnp state established | grep sshd | grep -oP 'pid=\K\d+') 2>/dev/null || true",
    );
    rig(&["link", guest, "up"]);
}
