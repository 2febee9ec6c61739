//! Reading what each check speaks of.

use super::{TableRow, answer::Answers};
use crate::{
    api::Discovery,
    compare::verdict::{self, Reading},
    model::{
        exercise::{Prediction, Subject, Values},
        journal::Judgement,
    },
};
use anyhow::Result;

pub struct Judge<'a> {
    pub discovery: &'a Discovery,
    pub values: &'a Values,
    pub answers: &'a Answers,
    pub rows: &'a [TableRow],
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
        Ok(match subject {
            Subject::Answer { action, part } => {
                let answer = self.answers.get(action);
                let unmeasured = || answer.and_then(|answer| answer.unmeasured.clone()).unwrap_or_default();
                answer.and_then(|answer| answer.parts.get(part)).cloned().ok_or_else(unmeasured)
            }
            Subject::Object(object) => {
                Ok(self.discovery.read(&object.fill(self.values)).await?.unwrap_or_default())
            }
            Subject::Row(name) => {
                let row = self.rows.iter().find(|row| row.name == *name && row.exists);
                row.map(|row| row.value.clone()).ok_or_else(|| format!("the claim {name} does not exist"))
            }
            Subject::Rows => Ok(self.rows.iter().map(|row| row.value.clone()).collect()),
        })
    }
}
