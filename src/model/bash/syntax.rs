//! The programs that a command calls, and how.

use brush_parser::{
    ParseError, Parser, ParserOptions,
    ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound, IoRedirect},
    word::{self, WordPiece, WordPieceWithSource},
};

use super::placeholders::defused;

pub(super) fn parse(text: &str) -> Result<ast::Program, ParseError> {
    Parser::new(defused(text).as_bytes(), &ParserOptions::default()).parse_program()
}

#[derive(Clone, Debug, Default)]
pub struct Syntax {
    /// Every call, at any depth, in the order of the text.
    pub calls: Vec<Call>,
    /// Bash can read it.
    pub is_valid: bool,
}

/// One program with its arguments, without their quotes and with nothing expanded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    /// Without its folder, and without a `sudo` before it. `k` is `kubectl`.
    pub program: String,
    pub arguments: Vec<String>,
    pub as_root: bool,
}

impl Call {
    fn of(mut words: Vec<String>) -> Option<Self> {
        let as_root = words.first()? == "sudo";
        if as_root
            && let Some(at) =
                words.iter().skip(1).position(|word| !word.starts_with('-') && !word.contains('='))
        {
            words.drain(..=at);
        }
        let program = match words.remove(0).rsplit('/').next()? {
            "k" => "kubectl".to_owned(),
            program => program.to_owned(),
        };
        Some(Self { program, arguments: words, as_root })
    }

    /// Its own arguments, without those after `--`, which are another program's.
    pub fn own_arguments(&self) -> impl Iterator<Item = &str> + Clone {
        self.arguments.iter().map(String::as_str).take_while(|word| *word != "--")
    }

    pub fn has_any(&self, wanted: &[&str]) -> bool {
        self.own_arguments().any(|word| wanted.contains(&word.trim_end_matches("=true")))
    }
}

impl Syntax {
    pub fn of(text: &str) -> Self {
        let mut syntax = Self { is_valid: true, ..Self::default() };
        syntax.script(text);
        syntax
    }

    fn script(&mut self, text: &str) {
        match parse(&format!("{text}\n")) {
            Ok(program) => program.complete_commands.iter().for_each(|list| self.list(list)),
            Err(_) => self.is_valid = false,
        }
    }

    fn list(&mut self, list: &ast::CompoundList) {
        for ast::CompoundListItem(chain, _) in &list.0 {
            for (_, pipeline) in chain.iter() {
                pipeline.seq.iter().for_each(|command| self.command(command));
            }
        }
    }

    fn command(&mut self, command: &ast::Command) {
        let redirects = match command {
            ast::Command::Simple(simple) => return self.simple(simple),
            ast::Command::Compound(compound, redirects)
            | ast::Command::Function(ast::FunctionDefinition {
                body: ast::FunctionBody(compound, redirects),
                ..
            }) => {
                self.compound(compound);
                redirects
            }
            ast::Command::ExtendedTest(test, redirects) => {
                self.word(&test.to_string());
                redirects
            }
        };
        redirects.iter().flat_map(|list| &list.0).for_each(|redirect| self.redirect(redirect));
    }

    fn compound(&mut self, compound: &Compound) {
        match compound {
            Compound::Arithmetic(_) => {}
            Compound::ArithmeticForClause(clause) => self.list(&clause.body.list),
            Compound::BraceGroup(group) => self.list(&group.list),
            Compound::Subshell(subshell) => self.list(&subshell.list),
            Compound::ForClause(clause) => {
                clause.values.iter().flatten().for_each(|value| self.word(&value.value));
                self.list(&clause.body.list);
            }
            Compound::CaseClause(clause) => {
                self.word(&clause.value.value);
                clause.cases.iter().flat_map(|case| &case.cmd).for_each(|list| self.list(list));
            }
            Compound::IfClause(clause) => {
                let others = clause
                    .elses
                    .iter()
                    .flatten()
                    .flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then].into_iter().chain(others).for_each(|list| self.list(list));
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                self.list(&clause.0);
                self.list(&clause.1.list);
            }
            Compound::Coprocess(coprocess) => self.command(&coprocess.body),
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand) {
        let (prefix, suffix) =
            (simple.prefix.iter().flat_map(|it| &it.0), simple.suffix.iter().flat_map(|it| &it.0));
        let arguments = suffix.clone().filter_map(|item| match item {
            Item::Word(word) | Item::AssignmentWord(_, word) => Some(word),
            _ => None,
        });
        let words = simple.word_or_name.iter().chain(arguments);
        self.calls.extend(Call::of(words.map(|word| brush_parser::unquote_str(&word.value)).collect()));
        simple.word_or_name.iter().for_each(|name| self.word(&name.value));
        for item in prefix.chain(suffix) {
            match item {
                Item::Word(word) | Item::AssignmentWord(_, word) => self.word(&word.value),
                Item::IoRedirect(redirect) => self.redirect(redirect),
                Item::ProcessSubstitution(_, subshell) => self.list(&subshell.list),
            }
        }
    }

    fn redirect(&mut self, redirect: &IoRedirect) {
        match redirect {
            IoRedirect::File(_, _, ast::IoFileRedirectTarget::ProcessSubstitution(_, subshell)) => {
                self.list(&subshell.list)
            }
            IoRedirect::HereDocument(_, document) if document.requires_expansion => {
                self.pieces(
                    &word::parse_heredoc(&document.doc.value, &ParserOptions::default()).unwrap_or_default(),
                );
            }
            IoRedirect::HereString(_, word) => self.word(&word.value),
            _ => {}
        }
    }

    /// Finds the calls in a word's substitutions.
    fn word(&mut self, word: &str) {
        if word.contains("$(") || word.contains('`') {
            self.pieces(&word::parse(word, &ParserOptions::default()).unwrap_or_default());
        }
    }

    fn pieces(&mut self, pieces: &[WordPieceWithSource]) {
        for piece in pieces {
            match &piece.piece {
                WordPiece::CommandSubstitution(text) | WordPiece::BackquotedCommandSubstitution(text) => {
                    self.script(text)
                }
                WordPiece::DoubleQuotedSequence(inner) => self.pieces(inner),
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_found_at_any_depth_and_not_in_quotes() {
        let text = "A=$(one) sudo -E /bin/two 'no; no' | if three; then k \"`four`\" <(five); fi # no";
        let programs: Vec<String> = Syntax::of(text).calls.into_iter().map(|call| call.program).collect();
        assert_eq!(programs, ["two", "one", "three", "kubectl", "four", "five"]);
    }
}
