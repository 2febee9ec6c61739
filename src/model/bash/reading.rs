//! Which commands only read. In doubt a command writes, so it is never repeated.

use super::{Call, Syntax};

const READERS: [&str; 45] = [
    "[", "base64", "basename", "cat", "column", "cut", "date", "df", "diff", "dig", "dirname", "du", "echo",
    "egrep", "false", "fgrep", "free", "grep", "head", "hostname", "id", "jq", "json_pp", "less", "ll", "ls",
    "more", "nslookup", "printenv", "printf", "ps", "pwd", "seq", "sleep", "sort", "stat", "tail", "test",
    "tr", "true", "uname", "uniq", "wc", "which", "whoami",
];

impl Call {
    pub fn only_reads(&self) -> bool {
        let mentions =
            |parts: &[&str]| self.arguments.iter().any(|word| parts.iter().any(|part| word.contains(part)));
        let starts = |flags: &[&str]| {
            self.arguments.iter().any(|word| flags.iter().any(|flag| word.starts_with(flag)))
        };
        let has_short = |letters: &[char]| {
            self.arguments
                .iter()
                .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letters))
        };
        match self.program.as_str() {
            "kubectl" => match self.kubectl()[..] {
                [
                    "get" | "describe" | "logs" | "explain" | "version" | "api-resources" | "api-versions",
                    ..,
                ]
                | ["create", "token", ..]
                | ["top" | "events" | "diff" | "wait" | "kustomize" | "help" | "options", ..]
                | ["cluster-info"]
                | ["auth", "can-i" | "whoami", ..]
                | ["rollout", "status" | "history", ..]
                | [
                    "config",
                    "view" | "current-context" | "get-contexts" | "get-clusters" | "get-users",
                    ..,
                ] => true,
                ["exec", ..] => self.inner().is_some_and(|inner| inner.only_reads()),
                _ => self.has_any(&["--dry-run", "--dry-run=client", "--dry-run=server", "--help", "-h"]),
            },
            "curl" => {
                !has_short(&['X', 'd', 'F', 'T', 'o', 'O'])
                    && !starts(&[
                        "--request",
                        "--data",
                        "--json",
                        "--form",
                        "--upload",
                        "--output",
                        "--remote-name",
                    ])
            }
            "wget" => (mentions(&["O-"]) || self.has_any(&["-"])) && !starts(&["--post", "--method"]),
            "sed" | "yq" => !has_short(&['i']) && !starts(&["--in"]),
            "awk" => !mentions(&["system", ">", "|"]),
            "sort" => !has_short(&['o']) && !starts(&["--output"]),
            "env" | "mount" => self.arguments.is_empty(),
            program => READERS.contains(&program),
        }
    }
}

impl Syntax {
    /// Whether running the command again, or not at all, would change nothing for the next.
    pub fn only_reads(&self) -> bool {
        self.leaves_the_machine_alone() && !self.sets_variables
    }

    /// Whether it changes nothing but its shell's variables.
    pub(super) fn leaves_the_machine_alone(&self) -> bool {
        self.is_valid && !self.has_side_effects && self.calls.iter().all(Call::only_reads)
    }

    /// Whether it has a `test`, so that a value may decide what it prints or whether it fails.
    pub fn tests_a_value(&self) -> bool {
        self.calls.iter().any(|call| ["test", "["].contains(&&*call.program))
    }

    /// Whether nothing in it but the shell's own kubectl could ask the API server anything.
    pub fn has_no_other_client(&self) -> bool {
        const LOCAL: [&str; 14] = [
            "awk", "cd", "chmod", "cp", "envsubst", "export", "mkdir", "mv", "openssl", "rm", "sed", "tee",
            "touch", "yq",
        ];
        let is_known = |call: &Call| {
            READERS.contains(&&*call.program)
                || LOCAL.contains(&&*call.program)
                || (call.program == "kubectl" && !call.as_root)
        };
        self.is_valid && self.calls.iter().all(is_known)
    }

    /// The program that failed and its status, from the command's exit code and its last pipeline's statuses.
    /// `grep` that finds nothing has not failed, nor has a program whose reader stopped reading.
    pub fn failure(&self, exit: i32, statuses: &[i32]) -> Option<Fault<'_>> {
        const CLOSED_PIPE: i32 = 141;
        if statuses.len() != self.last_pipeline.len() || (exit != 0 && !statuses.contains(&exit)) {
            let is_empty_grep = exit == 1
                && self.calls.len() == self.last_pipeline.len()
                && self.last_pipeline.last().is_some_and(|last| last.ends_with("grep"));
            return (exit != 0 && !is_empty_grep).then_some(Fault { status: exit, upstream: None });
        }
        let is_only_grep = self.calls.len() > statuses.len() && statuses.len() == 1;
        let has_failed = |(program, status): &(&String, &i32)| match **status {
            0 | CLOSED_PIPE => false,
            1 => !program.ends_with("grep") || is_only_grep,
            _ => true,
        };
        let (at, (program, status)) =
            self.last_pipeline.iter().zip(statuses).enumerate().find(|(_, it)| has_failed(it))?;
        Some(Fault { status: *status, upstream: (at + 1 < statuses.len()).then_some(program) })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault<'a> {
    pub status: i32,
    /// The program, if it stands before a pipe.
    pub upstream: Option<&'a str>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_surely_reads_counts_as_reading() {
        for reader in [
            "kubectl -n create get pods | grep -c x 2>/dev/null",
            "k describe pod $(kubectl get pod -o name)",
            "kubectl exec a -c b -- cat /x",
            "kubectl create cm a --dry-run=client -o yaml",
            "curl -s 127.0.0.1",
        ] {
            assert!(Syntax::of(reader).only_reads(), "{reader}");
        }
        for writer in [
            "kubectl -n get delete pod a",
            "echo $(kubectl create cm a)",
            "cat <<EOF\n$(rm x)\nEOF",
            "kubectl get cm > file",
            "kubectl exec a -- sh -c 'cat /x'",
            "kubectl run a --image b -- c --help",
            "curl -sXPOST 127.0.0.1",
            "A=1",
            "sed -i s/a/b/ f",
            "sed -Ei.bak s/a/b/ f",
            "sort -uo f f",
            "unknown",
            "echo )",
        ] {
            assert!(!Syntax::of(writer).only_reads(), "{writer}");
        }
    }

    #[test]
    fn a_failure_before_a_pipe_counts_but_not_an_empty_grep_or_a_closed_pipe() {
        let failure = |text, exit, statuses: &[i32]| {
            Syntax::of(text).failure(exit, statuses).map(|it| (it.status, it.upstream.is_some()))
        };
        assert_eq!(failure("kubectl get x | wc -l", 0, &[1, 0]), Some((1, true)));
        assert_eq!(failure("kubectl get x | grep y", 1, &[1, 1]), Some((1, true)));
        assert_eq!(failure("kubectl get x | grep y", 1, &[0, 1]), None);
        assert_eq!(failure("grep y missing", 2, &[2]), Some((2, false)));
        assert_eq!(failure("yes | head", 0, &[141, 0]), None);
        assert_eq!(failure("false && grep x y", 1, &[1]), Some((1, false)));
        assert_eq!(failure("if a | b; then c; fi", 0, &[1, 1]), None);
    }
}
