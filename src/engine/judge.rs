//! Reading what each check speaks of.

use anyhow::Result;
use serde_json::Value;

use super::{TableRow, answer::Answers};
use crate::{
    api::{Discovery, Unserved},
    compare::{Reading, Shadow, verdict},
    model::{
        exercise::{Prediction, Subject, Values},
        journal::Judgement,
    },
};

pub struct Judge<'a> {
    pub discovery: &'a Discovery,
    pub values: &'a Values,
    pub answers: &'a Answers,
    pub rows: &'a [TableRow],
    pub shadow: &'a Shadow,
}

impl Judge<'_> {
    pub async fn judge(&self, prediction: &Prediction, step: Option<usize>) -> Result<Judgement> {
        let mut readings = Vec::new();
        for check in &prediction.checks {
            readings.push(self.read(&check.subject).await?);
        }
        Ok(verdict::judge(prediction, step, readings, self.values))
    }

    async fn read(&self, subject: &Subject) -> Result<Reading> {
        let reading = match (subject, self.shadow) {
            (Subject::Answer { action, part }, _) => {
                let found =
                    self.answers.get(action).map(|(answer, shadow)| answer.reading(*part).under(shadow));
                return Ok(found.unwrap_or_else(|| Reading::Unmeasured(format!("`{action}` did not run"))));
            }
            (_, Shadow::Void(why)) => Reading::Unmeasured(why.clone()),
            (Subject::Object(object), _) => {
                let object = object.fill(self.values);
                match self.discovery.read(&object).await {
                    Ok(found) => found
                        .map_or_else(|| Reading::Missing(format!("{object} does not exist")), Reading::Whole),
                    Err(error) if error.is::<Unserved>() => {
                        Reading::Doubtful(Value::Null, error.root_cause().to_string())
                    }
                    Err(error) => return Err(error),
                }
            }
            (Subject::Row(name), _) => match self.rows.iter().find(|row| row.name == *name && row.exists) {
                Some(row) => Reading::Whole(row.value.clone()),
                None => Reading::Unmeasured(format!("the claim {name} does not exist")),
            },
            (Subject::Rows, _) => Reading::Whole(self.rows.iter().map(|row| row.value.clone()).collect()),
        };
        Ok(reading.under(self.shadow))
    }
}
