//! The programs that a command calls, and how.

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound, IoRedirect};

use super::{
    Call,
    parser::{parse, substitutions},
};

const DEEPEST_SUBSTITUTION: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Syntax {
    /// Every call, at any depth, in the order of the text.
    pub calls: Vec<Call>,
    /// Bash can read it.
    pub is_valid: bool,
    /// The programs of the pipeline that it ends with, if it ends with a plain one.
    pub last_pipeline: Vec<String>,
    /// It is one call with no pipe, list or redirection around it.
    pub is_lone_call: bool,
    /// It writes a file, defines a function or starts a job.
    pub has_side_effects: bool,
    pub sets_variables: bool,
    pub is_in_background: bool,
    /// How many substitutions are open, while it is being read.
    depth: usize,
}

impl Syntax {
    pub fn of(text: &str) -> Self {
        let mut syntax = Self { is_valid: true, ..Self::default() };
        let Ok(program) = parse(&format!("{text}\n")) else { return Self::default() };
        program.complete_commands.iter().for_each(|list| syntax.list(list));
        let items: Vec<_> = program.complete_commands.iter().flat_map(|list| &list.0).collect();
        if let Some(ast::CompoundListItem(chain, separator)) = items.last()
            && let Some((_, pipeline)) = chain.iter().last().filter(|(_, pipeline)| !pipeline.bang)
        {
            let program = |command: &ast::Command| match command {
                ast::Command::Simple(simple) => call_of(simple).map(|call| call.program),
                _ => None,
            };
            syntax.last_pipeline =
                pipeline.seq.iter().map(|command| program(command).unwrap_or_default()).collect();
            syntax.is_in_background = matches!(separator, ast::SeparatorOperator::Async);
            syntax.is_lone_call = items.len() == 1
                && chain.additional.is_empty()
                && !syntax.is_in_background
                && matches!(&pipeline.seq[..], [ast::Command::Simple(simple)] if simple.suffix.iter().flat_map(|it| &it.0).all(|item| !matches!(item, Item::IoRedirect(_))));
        }
        syntax
    }

    fn script(&mut self, text: &str) {
        self.depth += 1;
        match (self.depth <= DEEPEST_SUBSTITUTION).then(|| parse(&format!("{text}\n"))) {
            Some(Ok(program)) => program.complete_commands.iter().for_each(|list| self.list(list)),
            _ => self.is_valid = false,
        }
        self.depth -= 1;
    }

    fn list(&mut self, list: &ast::CompoundList) {
        for ast::CompoundListItem(chain, separator) in &list.0 {
            self.has_side_effects |= matches!(separator, ast::SeparatorOperator::Async);
            for (_, pipeline) in chain.iter() {
                pipeline.seq.iter().for_each(|command| self.command(command));
            }
        }
    }

    fn command(&mut self, command: &ast::Command) {
        self.has_side_effects |= matches!(command, ast::Command::Function(_));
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
        self.calls.extend(call_of(simple));
        self.sets_variables |= simple.word_or_name.is_none();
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
                substitutions(&document.doc.value, true).into_iter().for_each(|text| self.script(text));
            }
            IoRedirect::HereString(_, word) => self.word(&word.value),
            IoRedirect::File(_, ast::IoFileRedirectKind::Read, _) => {}
            IoRedirect::File(_, _, ast::IoFileRedirectTarget::Filename(file))
            | IoRedirect::OutputAndError(file, _) => {
                self.has_side_effects |= !file.value.starts_with("/dev/");
            }
            _ => {}
        }
    }

    /// Finds the calls in a word's substitutions.
    fn word(&mut self, word: &str) {
        substitutions(word, false).into_iter().for_each(|text| self.script(text));
    }
}

fn call_of(simple: &ast::SimpleCommand) -> Option<Call> {
    let arguments = simple.suffix.iter().flat_map(|it| &it.0).filter_map(|item| match item {
        Item::Word(word) | Item::AssignmentWord(_, word) => Some(word),
        _ => None,
    });
    let words = simple.word_or_name.iter().chain(arguments);
    Call::of(words.map(|word| brush_parser::unquote_str(&word.value)).collect())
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
