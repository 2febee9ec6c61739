//! Actions that wait. Each has a deadline, and says what it waits for.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use super::{Runner, answer::Answer, ownership::uid, step::Attempt, verdict::in_words};
use crate::{
    api::{Request, Watched},
    base::secrets,
    model::{
        Address,
        exercise::{Manifest, ObjectName, Part, Sending, Test, Until},
        journal::Line,
    },
    ui::progress,
};

/// No watch reports on admission's caches, so dry runs must poll.
const DRY_RUN_INTERVAL: Duration = Duration::from_millis(20);

impl Runner<'_> {
    pub(super) async fn wait(
        &self,
        object: &ObjectName,
        until: &Until,
        patience: Duration,
        attempt: &Attempt,
    ) -> Result<Answer> {
        let address = self.address(object).await?;
        let patience = attempt.patience(patience);
        match until {
            Until::Passes(test) => self.await_test(&address, test, patience, attempt.started).await,
            Until::Event { reason } => self.await_event(&address, reason, patience).await,
            Until::Gone => {
                let watched = self
                    .watch(&format!("{address} to go"), Request::list_of(&address), patience, |found| {
                        found.is_empty()
                    })
                    .await?;
                let answer = Answer::of_body(readable(&address, watched.objects));
                Ok(if watched.met {
                    answer.remark(format!("{address} is gone"))
                } else {
                    late(answer, &format!("{address} is still there"), patience)
                })
            }
        }
    }

    pub(super) async fn watch(
        &self,
        what: &str,
        list: Request,
        patience: Duration,
        condition: impl FnMut(&[&Value]) -> bool,
    ) -> Result<Watched> {
        let what = format!("up to {} s for {what}", patience.as_secs_f32().ceil());
        progress::waiting_for(&what, self.cluster.watch_until(list, patience, condition)).await
    }

    /// Shows each value that the tested path takes, with its time since the step began.
    async fn await_test(
        &self,
        address: &Address,
        test: &Test,
        patience: Duration,
        since: Instant,
    ) -> Result<Answer> {
        let path = test.path.as_ref().map_or_else(|| ".".to_owned(), ToString::to_string);
        let wanted = format!("{path} of {address} to be {}", test.wanted(&self.values));
        let mut seen: Vec<(Duration, String)> = Vec::new();
        let condition = |found: &[&Value]| {
            let comparison = found.first().map(|object| test.compare(object, &self.values));
            let state =
                comparison.as_ref().map_or("(no such object)".to_owned(), |it| in_words(&it.observed));
            if seen.last().is_none_or(|(_, last)| *last != state) {
                seen.push((since.elapsed(), state));
            }
            comparison.is_some_and(|comparison| comparison.passed == Some(true))
        };
        let watched = self.watch(&wanted, Request::list_of(&address), patience, condition).await?;
        let mut answer = Answer::of_body(readable(address, watched.objects));
        let timed = |(at, state): (Duration, String)| {
            Line::Output(format!("+{:.2} s  {path}: {state}", at.as_secs_f32()))
        };
        answer.lines.extend(seen.into_iter().map(timed));
        Ok(if watched.met { answer } else { late(answer, &format!("still waiting for {wanted}"), patience) })
    }

    async fn await_event(&self, address: &Address, reason: &str, patience: Duration) -> Result<Answer> {
        let Some(object) = self.cluster.find(&address.path()).await? else {
            return Ok(Answer::failed(format!("{address} does not exist")));
        };
        // By UID, since the events of an earlier object of this name linger.
        let selector = format!("involvedObject.uid={}", uid(&object).unwrap_or_default());
        let list = Request::get("/api/v1/events").query("fieldSelector", &selector);
        let wanted = format!("the event {reason} on {address}");
        let watched = self
            .watch(&wanted, list, patience, |events| events.iter().any(|event| event["reason"] == reason))
            .await?;
        let told = |event: &Value| {
            Line::Status(format!("{}: {}", in_words(&event["reason"]), in_words(&event["message"])))
        };
        let lines = watched.objects.iter().map(told).collect();
        let answer = Answer { lines, ..Answer::of_body(json!(watched.objects)) };
        Ok(if watched.met { answer } else { late(answer, &format!("still waiting for {wanted}"), patience) })
    }

    pub(super) async fn dry_run(
        &self,
        manifest: &Manifest,
        until: &Test,
        patience: Duration,
        attempt: &Attempt,
    ) -> Result<Answer> {
        let patience = attempt.patience(patience);
        let deadline = Instant::now() + patience;
        let mut answers = Answer::default();
        for document in manifest.documents(&self.values)? {
            let address = self.address_of(&document).await?;
            let request = self.request(Sending::Create, &document, &address).query("dryRun", "All");
            let repeat = async {
                loop {
                    let exchange = self.cluster.send(request.clone()).await?;
                    if exchange.status == 409 {
                        return Ok(Answer::not_measured(format!("{address} exists already")));
                    }
                    let answer = Answer::of_exchange(&exchange, &format!("{address} (dry run)"))?;
                    if answer.failure.is_some()
                        || until.compare(&answer.parts[&Part::Body], &self.values).passed != Some(false)
                    {
                        return anyhow::Ok(answer);
                    }
                    if Instant::now() >= deadline {
                        return Ok(late(
                            answer,
                            &format!("no dry run of {address} gave what was awaited"),
                            patience,
                        ));
                    }
                    tokio::time::sleep(DRY_RUN_INTERVAL).await;
                }
            };
            answers = answers
                .then(progress::waiting_for(&format!("for admission's answer on {address}"), repeat).await?);
        }
        Ok(answers)
    }

    /// Waits for a deleted object to go. If it stays, the result says what holds it.
    pub(super) async fn await_removal(
        &self,
        address: &Address,
        object: &Value,
        patience: Duration,
    ) -> Result<Option<String>> {
        let is_gone = |found: &[&Value]| found.iter().all(|other| uid(other) != uid(object));
        let watched =
            self.watch(&format!("{address} to go"), Request::list_of(&address), patience, is_gone).await?;
        Ok(watched.objects.first().filter(|_| !watched.met).map(|object| {
            let holder = match &object["metadata"]["finalizers"] {
                Value::Null => String::new(),
                finalizers => format!(", held by the finalizer {}", in_words(finalizers)),
            };
            format!("{address} is still there after {} s{holder}", patience.as_secs())
        }))
    }
}

fn late(answer: Answer, what: &str, patience: Duration) -> Answer {
    let failure = format!("{what} after {} s", patience.as_secs());
    Answer { failure: Some(failure.clone()), ..answer.remark(failure) }
}

/// The one watched object, fit to be shown and judged.
fn readable(address: &Address, mut found: Vec<Value>) -> Value {
    let mut object = found.pop().unwrap_or_default();
    if address.resource.plural == "secrets" {
        secrets::blank_secret(&mut object);
    }
    object
}
