//! From a check's keys to its one subject and its one comparison.

use anyhow::{Result, bail};
use regex::Regex;

use super::{Loader, format};
use crate::{
    base::{error::suggest, input::Located},
    model::exercise::{Action, Check, Matcher, Operation, Part, Prediction, Subject, Test, Verb},
};

impl Loader<'_> {
    pub fn predictions(
        &mut self,
        specs: Vec<format::Prediction>,
        actions: &[Action],
    ) -> Result<Vec<Prediction>> {
        specs.into_iter().map(|spec| self.prediction(spec, actions)).collect()
    }

    fn prediction(&mut self, spec: format::Prediction, actions: &[Action]) -> Result<Prediction> {
        let id = spec.id.to_string();
        if let Some(first) = self.prediction_lines.insert(id.clone(), spec.id.line) {
            let failure =
                self.source.error(spec.id.line, format!("the id `{id}` is already used on line {first}"));
            bail!(failure.hint("give each prediction its own id"));
        }
        if spec.checks.is_empty() {
            bail!(self.source.error(spec.checks.line, "this prediction checks nothing").hint("add a check"));
        }
        let mut checks: Vec<Check> = Vec::new();
        for check in spec.checks.iter() {
            let subject = self.subject(check, actions)?;
            self.refuse_unknown_outcome(&subject, check)?;
            let mut label = check.label.clone().unwrap_or_else(|| default_label(&subject, check));
            // Labels are the keys of `observed`, so none may repeat.
            if checks.iter().any(|earlier| earlier.label == label) {
                label = format!("{label} ({})", checks.len() + 1);
            }
            let check_line = check.line;
            let check = Check { label, subject, test: self.test(check)? };
            if check.cannot_fail() {
                self.warnings.push(format!(
                    "{}:{check_line}: this check of `{id}` cannot fail, so it measures nothing",
                    self.source.name
                ));
            }
            checks.push(check);
        }
        Ok(Prediction { id, says: spec.says, checks })
    }

    /// A mistyped outcome would be reported as a finding.
    fn refuse_unknown_outcome(&self, subject: &Subject, check: &format::Check) -> Result<()> {
        const OUTCOMES: [&str; 2] = ["accepted", "refused"];
        if let (Subject::Answer { part: Part::Outcome, .. }, Some(given)) = (subject, &check.equals) {
            let word = given.as_str().map_or_else(|| given.value.to_string(), str::to_owned);
            if !OUTCOMES.contains(&word.as_str()) && !word.contains("${{") {
                let failure = self.source.error(given.line, format!("an outcome is never `{word}`"));
                bail!(failure.hint("it is `accepted` or `refused`"));
            }
        }
        Ok(())
    }

    fn subject(&mut self, check: &Located<format::Check>, actions: &[Action]) -> Result<Subject> {
        if let (Some(part), None) = (&check.part, &check.answer) {
            bail!(
                self.source
                    .error(part.line, "only an answer has parts")
                    .hint("add `answer:`, or remove `part`")
            );
        }
        Ok(match (&check.answer, &check.object, &check.claim, check.claims) {
            (Some(name), None, None, false) => self.answer(name, check.part.as_deref().copied(), actions)?,
            (None, Some(object), None, false) => {
                Subject::Object(self.objects(object, check.namespace.as_ref())?)
            }
            (None, None, Some(claim), false) => {
                self.claims_named.push(claim.clone());
                Subject::Row(claim.value.clone())
            }
            (None, None, None, true) => Subject::Rows,
            _ => {
                let failure = self.source.error(check.line, "a check has exactly one subject");
                bail!(failure.hint("give it one of `answer`, `object`, `claim` and `claims: true`"))
            }
        })
    }

    fn answer(&self, name: &Located<String>, part: Option<Part>, actions: &[Action]) -> Result<Subject> {
        let Some(action) = actions.iter().find(|action| action.names.contains(name)) else {
            let failure =
                self.source.error(name.line, format!("no action of this step is called `{}`", name.value));
            bail!(failure.hint(suggest(name, actions.iter().flat_map(|action| &action.names))));
        };
        let parts: &[Part] = match action.verb {
            Verb::Script { .. } | Verb::Command(_) => &[Part::Stdout, Part::Stderr, Part::ExitCode],
            Verb::Api(Operation::Wait { .. } | Operation::Discover { .. } | Operation::Fetch { .. }) => {
                &[Part::Body]
            }
            _ => &[Part::Body, Part::Outcome, Part::Status, Part::Warnings],
        };
        let part = part.unwrap_or(parts[0]);
        if !parts.contains(&part) {
            let failure =
                self.source.error(name.line, format!("the answer `{}` has no {}", name.value, part.name()));
            let has: Vec<_> = parts.iter().map(|part| part.name().replace(' ', "-")).collect();
            bail!(failure.hint(format!("its parts are: {}", has.join(", "))));
        }
        Ok(Subject::Answer { action: name.value.clone(), part })
    }

    /// The test of a wait, which has its subject already and must compare.
    pub(super) fn until(&self, check: &Located<format::Check>) -> Result<Test> {
        let test = self.test(check)?;
        let has_subject =
            check.answer.is_some() || check.object.is_some() || check.claim.is_some() || check.claims;
        if has_subject || test.matcher.is_none() {
            let failure = self.source.error(check.line, "`until` takes a path and one comparison");
            bail!(failure.hint("for example: until: {path: .status.phase, equals: Bound}"));
        }
        Ok(test)
    }

    /// YAML reads an unquoted `1.10` as 1.1, which is another version.
    fn as_written(&self, value: serde_json::Value, line: usize) -> serde_json::Value {
        let text = self.source.text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        let after_key = text.split("equals:").skip(1).filter_map(|rest| rest.split([',', '}', '#']).next());
        let written =
            after_key.map(str::trim).find(|word| value.is_f64() && word.parse().ok() == value.as_f64());
        let as_read = value.to_string();
        written.filter(|word| *word != as_read).map_or(value.clone(), Into::into)
    }

    fn test(&self, check: &Located<format::Check>) -> Result<Test> {
        let pattern = |text: &Located<String>| {
            Regex::new(text).map_err(|error| {
                let failure = self.source.error(text.line, "this is not a regular expression");
                failure.hint(error.to_string()).into()
            })
        };
        let set = |set: &Located<Vec<serde_json::Value>>| {
            self.json(&Located { value: set.value.clone().into(), line: set.line }).map(|_| set.value.clone())
        };
        let given = [
            check
                .equals
                .as_ref()
                .map(|value| self.json(value).map(|json| Matcher::Equals(self.as_written(json, value.line)))),
            check.present.map(|present| Ok(Matcher::Present(present))),
            check.contains.as_ref().map(|text| self.template(text).map(Matcher::Contains)),
            check.lacks.as_ref().map(|text| self.template(text).map(Matcher::Lacks)),
            check.matches.as_ref().map(|text| pattern(text).map(Matcher::Matches)),
            check.count.map(|count| Ok(Matcher::Count(count))),
            check.set.as_ref().map(|values| set(values).map(Matcher::Set)),
        ];
        let mut matchers = given.into_iter().flatten().collect::<Result<Vec<_>>>()?;
        if matchers.len() > 1 {
            bail!(
                self.source
                    .error(check.line, "a check makes one comparison")
                    .hint("split it into several checks")
            );
        }
        Ok(Test { path: check.path.clone(), matcher: matchers.pop() })
    }
}

fn default_label(subject: &Subject, check: &format::Check) -> String {
    let path = check.path.as_ref().map(ToString::to_string);
    let of = match subject {
        Subject::Answer { part: Part::Body, .. } if path.is_some() => None,
        Subject::Answer { part, .. } => Some(part.name().to_owned()),
        Subject::Object(object) => Some(object.to_string()),
        Subject::Row(name) => Some(name.clone()),
        Subject::Rows => Some("claims".to_owned()),
    };
    of.into_iter().chain(path).collect::<Vec<_>>().join(" ")
}
