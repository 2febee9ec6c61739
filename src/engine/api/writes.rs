//! Actions that change objects: apply, create, patch and delete.

use std::time::Duration;

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use super::ApiExecutor;
use crate::{
    api::Request,
    compare::likeness,
    engine::{
        answer::Answer,
        attempt::{Attempt, Effect},
        removal,
    },
    model::{
        Address,
        exercise::{Document, Manifest, ObjectName, Part, Sending, Template},
        journal::Proof,
    },
};

const REHEARSED: &str = "sent as a dry run, since later steps build on this one";

impl ApiExecutor<'_> {
    pub(super) async fn send(&self, how: Sending, manifest: &Manifest, attempt: &Attempt) -> Result<Answer> {
        let mut answer = Answer::default();
        for document in manifest.documents(self.values)? {
            let address = self.discovery.address_of(&document).await?;
            answer = answer.then(match attempt.checks_only() {
                true => self.recognise(&address, &document).await?,
                false => self.send_one(how, &document, &address, attempt).await?,
            });
        }
        Ok(answer)
    }

    async fn send_one(
        &self,
        how: Sending,
        document: &Document,
        address: &Address,
        attempt: &Attempt,
    ) -> Result<Answer> {
        let request = self.request(how, document, address);
        let subject = address.to_string();
        let Some(existing) = self.ledger.find_own(address).await? else {
            self.ledger.own(address, Proof::Sent, &document.content)?;
            let exchange = self.cluster.send(request).await?;
            let mut answer = Answer::of_exchange(&exchange, &subject)?;
            if exchange.succeeded() {
                self.ledger.own_by_uid(address, &exchange.json()?)?;
                answer.effect = Effect::Made;
            } else {
                self.ledger.disown(address)?;
            }
            return Ok(answer);
        };
        self.ledger.own_by_uid(address, &existing)?;
        match how {
            Sending::Create if attempt.is_repeat => {
                let answer = as_it_stands(existing, "the step ran before, so nothing was sent");
                Ok(Answer {
                    effect: Effect::Skipped,
                    ..answer.remark(format!("{address} is there from before"))
                })
            }
            _ => self.change(request, &subject, attempt).await,
        }
    }

    pub(super) fn request(&self, how: Sending, document: &Document, address: &Address) -> Request {
        let request = match how {
            Sending::Create => {
                Request::new(Method::POST, address.collection()).body("application/yaml", &document.text)
            }
            Sending::Apply => Request::new(Method::PATCH, address.path())
                .body("application/apply-patch+yaml", &document.text)
                .query("force", "true"),
        };
        // Strict is what kubectl asks for.
        request.query("fieldManager", self.ledger.field_manager()).query("fieldValidation", "Strict")
    }

    /// Changes an object, or only rehearses that when it would undo later steps.
    async fn change(&self, request: Request, subject: &str, attempt: &Attempt) -> Result<Answer> {
        if attempt.only_rehearses() {
            let exchange = self.cluster.send(request.query("dryRun", "All")).await?;
            return Ok(Answer::of_exchange(&exchange, subject)?.remark(REHEARSED));
        }
        Answer::of_exchange(&self.cluster.send(request).await?, subject)
    }

    /// Takes the object that a learner made for the exercise's own.
    async fn recognise(&self, address: &Address, document: &Document) -> Result<Answer> {
        let Some(object) = self.cluster.find(&address.path()).await? else {
            let missing = Answer::failed(format!("{address} does not exist"));
            return Ok(Answer { unmeasured: Some(NOT_SENT.to_owned()), ..missing });
        };
        self.ledger.own_by_uid(address, &object)?;
        let remark = match likeness::departures(&object, &document.content).join(", ") {
            fields if fields.is_empty() => format!("{address} exists"),
            fields => format!("{address} exists, but DIFFERS from the step's manifest in {fields}"),
        };
        Ok(as_it_stands(object, NOT_SENT).remark(remark))
    }

    pub(super) async fn patch(
        &self,
        object: &ObjectName,
        patch: &Value,
        attempt: &Attempt,
    ) -> Result<Answer> {
        let address = self.address(object).await?;
        let patch = Template::fill_json(patch, self.values);
        let existing = self.ledger.find_own(&address).await?;
        if attempt.checks_only() {
            return Ok(match existing.filter(|object| likeness::includes(object, &patch)) {
                Some(object) => as_it_stands(object, NOT_SENT).remark(format!("{address} has this change")),
                None => Answer::failed(format!("{address} does not have this change")),
            });
        }
        let request =
            Request::merge_patch(address.path(), &patch).query("fieldManager", self.ledger.field_manager());
        self.change(request, &address.to_string(), attempt).await
    }

    pub(super) async fn delete(
        &self,
        object: &ObjectName,
        deadline: Duration,
        attempt: &Attempt,
    ) -> Result<Answer> {
        let address = self.address(object).await?;
        let Some(existing) = self.ledger.find_own(&address).await? else {
            let answer = Answer {
                effect: Effect::Skipped,
                unmeasured: Some(NOT_SENT.to_owned()),
                ..Answer::default()
            };
            return Ok(answer.remark(format!("{address} is gone")));
        };
        if attempt.checks_only() {
            return Ok(Answer::failed(format!("{address} still exists")));
        }
        let request = removal::request(&address, &existing, self.has_kubelet, attempt.only_rehearses());
        let mut answer = Answer::of_exchange(&self.cluster.send(request).await?, &address.to_string())?;
        if attempt.only_rehearses() {
            return Ok(answer.remark(REHEARSED));
        }
        if answer.failure.is_none()
            && let Some(obstacle) =
                removal::await_removal(self.cluster, &address, &existing, deadline).await?
        {
            answer.failure = Some(obstacle.clone());
            answer = answer.remark(obstacle);
        }
        Ok(answer)
    }
}

const NOT_SENT: &str = "labctl did not send the request, so it did not see the answer";

/// The live object in place of an answer that labctl never got.
fn as_it_stands(object: Value, why_no_more: &str) -> Answer {
    let mut answer = Answer { unmeasured: Some(why_no_more.to_owned()), ..Answer::of_body(object) };
    answer.parts.insert(Part::Outcome, json!("accepted"));
    answer
}
