//! Carrying generated names from a page's shown output into its later commands. Pure.

use std::collections::BTreeMap;

use crate::model::{
    bash::{self, Syntax},
    exercise::{Command, Purpose},
};

const KINDS: [(&str, [&str; 3]); 4] = [
    ("pod", ["po", "pod", "pods"]),
    ("node", ["no", "node", "nodes"]),
    ("replicaset", ["rs", "replicaset", "replicasets"]),
    ("job", ["job", "jobs", "job.batch"]),
];

/// Each value as the page shows it, and as it is here. `<pod>` stands for the one pod that was last shown.
#[derive(Default)]
pub struct Names(BTreeMap<String, String>);

impl Names {
    pub fn learn(&mut self, pairs: &[(String, String)]) {
        self.0.extend(pairs.iter().cloned());
    }

    pub fn put_in(&self, text: &str, command: &Command) -> String {
        if self.0.is_empty() || command.stated.purpose != Purpose::Shown {
            return text.to_owned();
        }
        let mut text = text.to_owned();
        let placeholders: Vec<String> =
            bash::placeholders(&text, &command.fence.script).map(|(_, it)| it.to_owned()).collect();
        for placeholder in placeholders {
            if let Some(real) = self.real(&placeholder).or_else(|| self.real(&kind_of(&placeholder)?)) {
                text = text.replace(&placeholder, real);
            }
        }
        let is_part = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        let word = |piece: &str| {
            let word = piece.trim_end_matches(|c| !is_part(c));
            // A plain word may be a node's name in an output, and a program's in a command.
            let real = self.real(word).filter(|_| !word.chars().all(char::is_alphabetic));
            format!("{}{}", real.unwrap_or(word), &piece[word.len()..])
        };
        text.split_inclusive(|c| !is_part(c)).map(word).collect()
    }

    /// What the server printed goes into a command only if bash reads it as a plain word.
    fn real(&self, shown: &str) -> Option<&str> {
        let is_plain = |real: &&String| {
            !real.is_empty() && real.chars().all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c))
        };
        self.0.get(shown).filter(is_plain).map(String::as_str)
    }
}

/// `<pod>` for `<your-pod-name>`, and nothing for `<name of the first pod>`.
fn kind_of(placeholder: &str) -> Option<String> {
    let lower = placeholder.to_lowercase();
    let mut words = lower
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !["", "name", "your", "the", "of", "s"].contains(word));
    let word = words.next().filter(|_| words.next().is_none())?;
    Some(format!("<{}>", word.strip_suffix("name").unwrap_or(word)))
}

/// What a listing settles: its one row's name, or an empty one if it has several.
pub fn sole_object(syntax: &Syntax, stdout: &str) -> Option<(String, String)> {
    let ["get", resource, ..] = syntax.calls.first()?.kubectl()[..] else { return None };
    let (kind, _) = KINDS.iter().find(|(_, spellings)| spellings.contains(&resource))?;
    let name = match stdout.strip_prefix("NAME ")?.lines().collect::<Vec<_>>()[..] {
        [_, row] => row.split(' ').next()?,
        _ => "",
    };
    Some((format!("<{kind}>"), name.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put_in(pairs: &[(&str, &str)], text: &str) -> String {
        Names(pairs.iter().map(|(a, b)| (a.to_string(), b.to_string())).collect())
            .put_in(text, &Command::default())
    }

    #[test]
    fn only_whole_names_are_replaced_and_only_by_plain_words() {
        let pairs = [("web-a1b2c", "web-zzzzz"), ("minikube", "w1"), ("10.0.0.1", "$(id)")];
        assert_eq!(
            put_in(&pairs, "minikube pod/web-a1b2c web-a1b2c-x 10.0.0.1"),
            "minikube pod/web-zzzzz web-a1b2c-x 10.0.0.1"
        );
    }

    #[test]
    fn a_placeholder_takes_the_one_object_that_was_listed() {
        let listed = |stdout| sole_object(&Syntax::of("kubectl get po -l a=b"), stdout).unwrap().1;
        let (one, two) = (listed("NAME  AGE\na-1   1s\n"), listed("NAME  AGE\na-1   1s\na-2   1s\n"));
        assert_eq!(
            put_in(&[("<pod>", &one)], "x <your-pod-name> <other-pod> <node-name>"),
            "x a-1 <other-pod> <node-name>"
        );
        assert_eq!(put_in(&[("<pod>", &two)], "x <pod-name>"), "x <pod-name>");
    }
}
