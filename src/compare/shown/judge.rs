//! What every part of one comparison shares: the page's own values, and a limit on work.

use std::{
    cell::{Cell, OnceCell},
    collections::HashSet,
};

use super::{
    Context,
    command::{Command, sets_nothing},
};

pub const MOST_STEPS: usize = 20_000_000;

pub struct Judge<'a> {
    pub context: &'a Context<'a>,
    pub command: Command<'a>,
    page_words: OnceCell<HashSet<String>>,
    steps: Cell<usize>,
    most_steps: usize,
}

impl<'a> Judge<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Judge {
            context,
            command: Command::read(context.command),
            page_words: OnceCell::new(),
            steps: Cell::new(0),
            most_steps: MOST_STEPS,
        }
    }

    /// For work that searches nothing, and so cannot run away.
    pub fn unlimited(context: &'a Context<'a>) -> Self {
        Judge { most_steps: usize::MAX, ..Judge::new(context) }
    }

    /// Counts work, and says whether to go on. Past the limit the outcome is thrown away.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        !self.is_exhausted()
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps.get() > self.most_steps
    }

    pub fn page_set(&self, value: &str) -> bool {
        let page = self.context.set_by_page;
        let parts_words = |c: char| !c.is_alphanumeric() && !"._-".contains(c);
        if value.contains(parts_words) {
            return self.spend(page.len() / 256) && page.contains(value);
        }
        let words = self.page_words.get_or_init(|| {
            let lines = page.lines().filter(|line| !sets_nothing(line));
            lines
                .flat_map(|line| line.split(parts_words))
                .map(|word| word.trim_end_matches('.').to_owned())
                .collect()
        });
        words.contains(value)
    }
}
