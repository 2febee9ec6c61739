//! Finding a shown part of YAML, JSON or `describe` in one place of the real document.

use std::{
    cell::{OnceCell, RefCell},
    collections::{HashMap, HashSet},
};

use super::{
    judge::Judge,
    lines::{Line, is_gap},
    outcome::Outcome,
    outline::{Dialect, Id, Outline, Role, Scalar},
    pairing::{pair_off, pair_rest},
    pattern::{Extent, Pattern, Real},
    rows::{self, MoreRows},
    table::{Table, spaced_cells},
    volatile::Place,
};

/// Lists whose order depends on timing or on generated names.
const UNORDERED: [&str; 6] = ["items", "conditions", "addresses", "endpoints", "managedFields", "subsets"];
/// How many times one fragment may move on to another place, which bounds the stack.
const MOST_NESTED: usize = 300;

struct Finder<'a> {
    judge: &'a Judge<'a>,
    shown: &'a Outline<'a>,
    real: &'a Outline<'a>,
    values: Vec<OnceCell<Real>>,
    keys: Vec<OnceCell<Real>>,
    /// With each pair of nodes compared once, nested gaps cannot multiply the work.
    compared: RefCell<HashMap<(Id, Id), Outcome>>,
    nested: std::cell::Cell<usize>,
}

/// `None` if the real document has none of the fragment's outermost keys.
pub fn compare<'a>(judge: &'a Judge<'a>, shown: &'a Outline<'a>, real: &'a Outline<'a>) -> Option<Outcome> {
    let cells = || real.nodes.iter().map(|_| OnceCell::new()).collect();
    let finder = Finder {
        judge,
        shown,
        real,
        values: cells(),
        keys: cells(),
        compared: RefCell::default(),
        nested: 0.into(),
    };
    let documents: Vec<&[Id]> = shown.documents().map(|id| shown[id].children.as_slice()).collect();
    let mut places: Vec<Id> = (0..real.nodes.len()).filter(|&id| !real[id].children.is_empty()).collect();
    places.sort_by_key(|&id| real.ancestors(id).count());
    let at = |document: usize, place: usize| {
        let (entries, place) = (documents[document], places[place]);
        let is_near = entries
            .iter()
            .take_while(|_| judge.spend(1))
            .any(|&entry| finder.has(place, entry, &HashSet::new()));
        is_near.then(|| finder.within(entries, place))
    };
    let holds = |document, place| at(document, place).is_some_and(|outcome| outcome.holds());
    let partners = match documents.len() {
        1 => vec![None],
        count => pair_off(judge, count, places.len(), holds),
    };
    let mut outcome = Outcome::default();
    for (document, partner) in partners.iter().enumerate() {
        let free = (0..places.len()).take_while(|_| judge.spend(partners.len()));
        let tried = free
            .filter(|place| partner.map_or(!partners.contains(&Some(*place)), |partner| partner == *place));
        match Outcome::best(tried.filter_map(|place| Some(((), at(document, place)?)))) {
            Some(((), found)) => outcome.add(found),
            None if documents.len() == 1 => return None,
            None => documents[document].iter().for_each(|&entry| outcome.add(finder.missing(entry, None))),
        }
    }
    Some(outcome)
}

impl<'a> Finder<'a> {
    fn same_key(&self, entry: Id, child: Id) -> Option<Outcome> {
        let (ours, theirs) = (self.shown[entry].key()?, self.real[child].key()?);
        if ours == theirs {
            return Some(Outcome::agreeing());
        }
        let real = self.keys[child].get_or_init(|| Real::new(self.judge, theirs, Place::Field("")));
        let may_vary = !real.spans.is_empty() || ours.contains('<');
        may_vary.then(|| Pattern::new(ours).matches(self.judge, real, Extent::Whole, ""))?
    }

    /// Whether the real node has a child of the entry's sort that no earlier entry has taken.
    fn has(&self, place: Id, entry: Id, taken: &HashSet<Id>) -> bool {
        let mut children = self.real[place].children.iter().take_while(|_| self.judge.spend(1));
        match self.shown[entry].role {
            Role::Key(_) => {
                children.any(|child| !taken.contains(child) && self.same_key(entry, *child).is_some())
            }
            Role::Item => self.real.is_list(place),
            _ => children.any(|&child| self.real[child].is_text()),
        }
    }

    /// Compares entries that the page shows side by side with the children of `place`.
    fn within(&self, entries: &[Id], place: Id) -> Outcome {
        self.nested.set(self.nested.get() + 1);
        self.judge.spend(if self.nested.get() > MOST_NESTED { usize::MAX } else { 1 });
        let mut outcome = Outcome::default();
        let mut taken = HashSet::new();
        // Some pages do not indent, so a bare heading may own the lines that follow it.
        let mut open = vec![place];
        let mut latest = place;
        let mut rest = entries;
        while let Some(&entry) = rest.first().filter(|_| self.judge.spend(1)) {
            let node = &self.shown[entry];
            let is_outermost = node.parent.is_some_and(|parent| self.shown[parent].role == Role::Document);
            let run = |belongs: &dyn Fn(Id) -> bool| {
                1 + rest[1..].iter().take_while(|&&next| belongs(next)).count()
            };
            let is_in_list = !is_outermost && self.real.is_list(place) && !node.is_text();
            let owner = open.iter().rposition(|&owner| self.has(owner, entry, &taken));
            let mut length = 1;
            if is_in_list {
                length = rest.len();
                outcome.add(self.list(rest, place));
            } else if let Some(depth) = owner {
                open.truncate(depth + 1);
                let owner = open[depth];
                if node.role == Role::Item {
                    length = run(&|next| self.shown[next].role == Role::Item);
                    outcome.add(self.list(&rest[..length], owner));
                } else if node.is_text() {
                    length = run(&|next| self.shown[next].is_text());
                    outcome.add(self.lines(&rest[..length], owner));
                } else if let Some((child, found)) = self.field(entry, owner, &taken) {
                    taken.insert(child);
                    latest = child;
                    if node.value.is_none() && node.children.is_empty() && !node.precedes_gap {
                        open.push(child);
                    }
                    outcome.add(found);
                }
            } else {
                let steps_out = is_outermost
                    && entries.first().is_some_and(|&first| {
                        let first = &self.shown[first];
                        node.column < first.column || (first.role == Role::Item && node.role != Role::Item)
                    });
                let mut places = Vec::new();
                if node.follows_gap && (entry != entries[0] || !is_outermost) {
                    places = self.after_gap(entry, place, latest, is_outermost);
                } else if steps_out {
                    places.extend(
                        self.real.ancestors(place).find(|&outer| self.has(outer, entry, &HashSet::new())),
                    );
                }
                let run =
                    if node.follows_gap { run(&|next| !self.shown[next].follows_gap) } else { rest.len() };
                match Outcome::best(places.into_iter().map(|other| (other, self.within(&rest[..run], other))))
                {
                    Some((other, found)) => {
                        (length, latest) = (run, latest.max(other));
                        taken.extend(&self.real[other].children);
                        outcome.add(found);
                    }
                    None => outcome.add(self.missing(entry, Some(place))),
                }
            }
            rest = &rest[length..];
        }
        self.nested.set(self.nested.get() - 1);
        outcome
    }

    /// Where an entry may stand whose parents were left out.
    fn after_gap(&self, entry: Id, place: Id, latest: Id, is_outermost: bool) -> Vec<Id> {
        let real = self.real;
        let none = HashSet::new();
        let mut places: Vec<Id> = (place + 1..=real[place].last).collect();
        if is_outermost {
            let outer: Vec<Id> = [place].into_iter().chain(real.ancestors(place)).collect();
            // Only a key that comes again may be of the list's next item. Otherwise two would be taken for one.
            let is_repeated = self.has(place, entry, &none);
            let is_other_item = |id: Id| {
                real[id].role == Role::Item
                    && !outer.contains(&id)
                    && real[id].parent.is_some_and(|list| outer.contains(&list))
            };
            let is_apart = |id: Id| [id].into_iter().chain(real.ancestors(id)).any(is_other_item);
            let end = outer.last().map_or(place, |&document| real[document].last);
            let later =
                (real[place].last.max(latest) + 1..=end).take_while(|_| self.judge.spend(outer.len()));
            places.extend(outer[1..].iter().copied().chain(later.filter(|&id| is_repeated || !is_apart(id))));
        }
        self.judge.spend(places.len());
        places.retain(|&other| self.has(other, entry, &none));
        places
    }

    fn field(&self, entry: Id, owner: Id, taken: &HashSet<Id>) -> Option<(Id, Outcome)> {
        let free =
            self.real[owner].children.iter().filter(|child| self.judge.spend(1) && !taken.contains(child));
        Outcome::best(free.filter_map(|&child| {
            let mut outcome = self.same_key(entry, child)?;
            outcome.add(self.node(entry, child));
            Some((child, outcome))
        }))
    }

    fn node(&self, entry: Id, child: Id) -> Outcome {
        let known = self.compared.borrow().get(&(entry, child)).cloned();
        let outcome = known.unwrap_or_else(|| {
            let mut outcome = self.value(entry, child);
            if outcome.holds() || self.shown.dialect == Dialect::Describe {
                outcome.add(self.within(&self.shown[entry].children, child));
            }
            self.compared.borrow_mut().insert((entry, child), outcome.clone());
            outcome
        });
        self.judge.spend(8 * (4 + outcome.differences.len() + outcome.ignored.len() + outcome.names.len()));
        outcome
    }

    fn value(&self, entry: Id, child: Id) -> Outcome {
        let (ours, theirs) = (&self.shown[entry], &self.real[child]);
        let key = theirs.key().or(theirs.parent.and_then(|list| self.real[list].key())).unwrap_or("");
        let text = theirs.value.as_ref().map_or("", |value| &value.text);
        let real = self.values[child].get_or_init(|| Real::new(self.judge, text, Place::Field(key)));
        let shown = ours.value.as_ref().map_or("", |value| &value.text);
        let pattern = Pattern::new(shown);
        let path = self.real.path(child);
        let fit = match (&ours.value, &theirs.value) {
            (None, None) => Some(Outcome::default()),
            (Some(_), _) if is_gap(shown) => Some(Outcome::default()),
            (None, Some(_)) => {
                let is_nothing = ["", "<none>", "{}", "[]", "null"].contains(&text);
                (ours.children.is_empty() && (is_nothing || ours.precedes_gap)).then(Outcome::default)
            }
            (Some(_), None) => {
                (pattern.is_placeholder() && !theirs.children.is_empty()).then(Outcome::default)
            }
            (Some(_), Some(_)) => pattern
                .matches(self.judge, real, Extent::Whole, &path)
                .or_else(|| self.listed(entry, child, &path)),
        };
        fit.unwrap_or_else(|| {
            let mut outcome = Outcome::default();
            let (line, shown, observed) = self.first_to_differ(entry, child);
            outcome.differ(line, &path, shown, Some(observed));
            self.mend(entry, child, real, &mut outcome);
            outcome
        })
    }

    /// `describe` has a line for each label or toleration. Their order is no claim, and a gap may follow.
    fn listed(&self, entry: Id, child: Id, path: &str) -> Option<Outcome> {
        let (ours, theirs) = (&self.shown[entry], &self.real[child]);
        let (shown, real) = (&ours.value.as_ref()?.text, &theirs.value.as_ref()?.text);
        let is_file = real.starts_with('\n');
        if self.real.dialect != Dialect::Describe || is_file || !real.contains('\n') {
            return None;
        }
        let real: Vec<Real> =
            real.lines().map(|line| Real::new(self.judge, line, Place::Field(path))).collect();
        let more = if ours.precedes_gap { MoreRows::Allowed } else { MoreRows::OnlyAfterGap };
        Some(rows::compare_lines(self.judge, &super::lines::lines(shown), &real, Extent::Whole, more))
            .filter(Outcome::holds)
    }

    /// Of a value of several lines, the first line that differs.
    fn first_to_differ(&self, entry: Id, child: Id) -> (usize, &'a str, &'a str) {
        let text = |outline: &'a Outline<'a>, id: Id| match (&outline[id].value, outline[id].children.first())
        {
            (Some(value), _) => value.text.as_str(),
            (None, Some(&first)) => &outline.source[outline[first].range.start..outline[id].range.end],
            (None, None) => "",
        };
        let (shown, real) = (text(self.shown, entry), text(self.real, child));
        let node = &self.shown[entry];
        let mut pairs = shown.lines().zip(real.lines());
        let is_block = shown.starts_with('\n') && real.starts_with('\n');
        let Some((shown, real)) = pairs.find(|(ours, theirs)| is_block && ours != theirs) else {
            return (node.line.number, shown, real);
        };
        let below = self.shown.source[node.range.clone()].lines().position(|line| line.trim() == shown);
        (node.line.number + below.unwrap_or(0), shown, real)
    }

    fn mend(&self, entry: Id, child: Id, real: &Real, outcome: &mut Outcome) {
        let (ours, theirs) = (&self.shown[entry], &self.real[child]);
        let one_line = |source: &str, value: &&Scalar| !source[value.range.clone()].contains('\n');
        let old = ours.value.as_ref().filter(|value| one_line(self.shown.source, value));
        let new = theirs.value.as_ref().filter(|value| one_line(self.real.source, value));
        if let (Some(old), Some(new)) = (old, new) {
            let reworded = Pattern::new(&old.text).reworded(self.judge, real);
            return outcome.replace(
                old.range.clone(),
                self.real.source[new.range.clone()].replacen(&real.text, &reworded, 1),
            );
        }
        let old_lines: Vec<&str> = self.shown.source[ours.range.clone()].lines().collect();
        let mut text = String::new();
        for (index, line) in self.real.source[theirs.range.clone()].lines().enumerate() {
            let content = line.trim_start();
            if index > 0 {
                let indent = (line.len() - content.len() + ours.column).saturating_sub(theirs.column);
                text += &format!("\n{}", " ".repeat(if content.is_empty() { 0 } else { indent }));
            }
            let real = Real::new(self.judge, content, Place::Text);
            let old = Pattern::new(old_lines.get(index).copied().unwrap_or(""));
            let is_true = old.matches(self.judge, &real, Extent::Whole, "").is_some() && old.is_plain();
            text += &if is_true { old.text.to_owned() } else { old.reworded(self.judge, &real) };
        }
        outcome.replace(ours.range.clone(), text);
    }

    fn missing(&self, entry: Id, place: Option<Id>) -> Outcome {
        let node = &self.shown[entry];
        let source = self.shown.source;
        let mut outcome = Outcome::default();
        let field = place.map_or(String::new(), |place| self.real.path(place));
        let (before, after) = (&source[node.line.start..node.range.start], &source[node.range.end..]);
        let shown = &source[node.range.start..node.range.end.min(node.range.start.max(node.line.end()))];
        outcome.differ(node.line.number, &field, shown, None);
        if self.shown.dialect == Dialect::Json && !after.starts_with(',') {
            let earlier = source[..node.range.start].trim_end();
            outcome.replace(earlier.strip_suffix(',').unwrap_or(earlier).len()..node.range.end, "");
        } else if before.trim().is_empty()
            && !after.trim_start_matches([',', ' ']).starts_with(['"', '}', ']'])
        {
            let end = after.find('\n').map_or(source.len(), |at| node.range.end + at + 1);
            outcome.replace(node.line.start..end, "");
        } else if let Some(next) =
            self.shown.nodes.get(node.last + 1).filter(|next| next.parent == node.parent)
        {
            // The next entry moves up behind the dash.
            outcome.replace(node.range.start..next.range.start, "");
        }
        outcome
    }

    fn list(&self, entries: &[Id], list: Id) -> Outcome {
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

    /// The tables and loose lines of a section of `describe`. A page picks the events that it cares about.
    fn lines(&self, entries: &[Id], owner: Id) -> Outcome {
        let texts: Vec<Id> =
            self.real[owner].children.iter().copied().filter(|&id| self.real[id].is_text()).collect();
        let (loose, tables) = tables_of(self.shown, entries);
        let (_, real_tables) = tables_of(self.real, &texts);
        let mut outcome = Outcome::default();
        for table in &tables {
            let tried = real_tables
                .iter()
                .map(|real| ((), rows::compare_table(self.judge, table, real, MoreRows::Allowed)));
            match Outcome::best(tried) {
                Some(((), found)) => outcome.add(found),
                None => outcome.differ(table.header.number, &self.real.path(owner), table.header.text, None),
            }
        }
        if !loose.is_empty() {
            let real: Vec<Real> =
                texts.iter().map(|&id| Real::new(self.judge, self.real[id].line.text, Place::Text)).collect();
            outcome.add(rows::compare_lines(self.judge, &loose, &real, Extent::Whole, MoreRows::Allowed));
        }
        outcome.ignored.retain(|part| part != "other rows" || !tables.is_empty());
        outcome
    }
}

/// Parts lines of `describe` into loose ones and tables.
fn tables_of<'a>(outline: &Outline<'a>, ids: &[Id]) -> (Vec<Line<'a>>, Vec<Table<'a>>) {
    let (mut loose, mut tables): (_, Vec<Table>) = (Vec::new(), Vec::new());
    let mut is_open = false;
    for (index, &id) in ids.iter().enumerate().filter(|(_, id)| outline[**id].role != Role::Rule) {
        let node = &outline[id];
        let rule = ids.get(index + 1).map(|&next| &outline[next]).filter(|next| next.role == Role::Rule);
        let is_row = spaced_cells(node.line.text).len() > 1;
        if (rule.is_some() && node.line.content().contains(char::is_whitespace))
            || node.line.content().split_whitespace().take(2).eq(["Type", "Status"])
        {
            tables.push(Table { header: node.line, rule: rule.map(|rule| rule.line), rows: Vec::new() });
            is_open = true;
            continue;
        }
        let is_adjacent = index > 0 && outline[ids[index - 1]].line.number + 1 == node.line.number;
        is_open &= is_row || is_adjacent || node.follows_gap;
        match tables.last_mut().filter(|_| is_open) {
            Some(table) => table.rows.push(node.line),
            None => loose.push(node.line),
        }
    }
    (loose, tables)
}
