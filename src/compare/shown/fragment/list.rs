//! Pairing the shown items of a list with the real ones.

use super::Finder;
use crate::compare::shown::{
    outcome::Outcome,
    outline::{Id, Role},
    pairing::{pair_off, pair_rest},
};

/// Lists whose order depends on timing or on generated names.
const UNORDERED: [&str; 6] = ["items", "conditions", "addresses", "endpoints", "managedFields", "subsets"];

impl Finder<'_> {
    pub fn list(&self, entries: &[Id], list: Id) -> Outcome {
        let items = &self.real[list].children;
        let elements = self.elements(entries);
        let fit = |element: usize, item: usize| match elements[element].as_slice() {
            &[entry] if self.shown[entry].role == Role::Item => self.node(entry, items[item]),
            fields => self.within(fields, items[item]),
        };
        let mut partners = Vec::new();
        if self.real[list].key().is_some_and(|key| UNORDERED.contains(&key)) {
            partners =
                pair_off(self.judge, elements.len(), items.len(), |element, item| fit(element, item).holds());
        } else {
            let mut next = 0;
            for element in 0..elements.len() {
                let found = (next..items.len())
                    .take_while(|_| self.judge.spend(1))
                    .find(|&item| fit(element, item).holds());
                next = found.map_or(next, |item| item + 1);
                partners.push(found);
            }
        }
        let paired = partners.clone();
        pair_rest(self.judge, &mut partners, items.len(), |element, item| {
            1 + 2 * fit(element, item).agreed + usize::from(element == item)
        });
        let mut outcome = Outcome::default();
        for (element, partner) in partners.into_iter().enumerate() {
            let first = elements[element][0];
            match partner.map(|item| fit(element, item)) {
                Some(found) if found.holds() && paired[element].is_none() => {
                    let line = &self.shown[first].line;
                    outcome.differ(
                        line.number,
                        &self.real.path(list),
                        line.text,
                        Some("it earlier in the list"),
                    );
                }
                Some(found) => outcome.add(found),
                None => {
                    let item =
                        self.shown[first].parent.filter(|&parent| self.shown[parent].role == Role::Item);
                    outcome.add(self.missing(item.unwrap_or(first), Some(list)));
                }
            }
        }
        outcome
    }

    /// What the page shows of each item. A gap may have swallowed a dash, so a key that comes again starts the next.
    fn elements(&self, entries: &[Id]) -> Vec<Vec<Id>> {
        let mut elements: Vec<Vec<Id>> = Vec::new();
        for run in entries
            .chunk_by(|&one, &other| self.shown[one].key().is_some() && self.shown[other].key().is_some())
        {
            let first = &self.shown[run[0]];
            let has_fields = first.children.iter().any(|&child| self.shown[child].key().is_some());
            let fields = if first.role == Role::Item && has_fields { &first.children } else { run };
            let mut element: Vec<Id> = Vec::new();
            for &field in fields.iter().take_while(|_| self.judge.spend(fields.len())) {
                let key = self.shown[field].key();
                element.push(field);
                let earlier =
                    element[..element.len() - 1].iter().rposition(|&other| self.shown[other].key() == key);
                let gap = element.iter().rposition(|&other| self.shown[other].follows_gap);
                if let Some(gap) = gap.filter(|&gap| earlier.is_some_and(|earlier| earlier < gap)) {
                    let next = element.split_off(gap);
                    elements.push(std::mem::replace(&mut element, next));
                }
            }
            elements.extend((!element.is_empty()).then_some(element));
        }
        elements
    }
}
