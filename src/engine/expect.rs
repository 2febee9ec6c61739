//! Expect: the live storage objects, and every prediction's verdict. labctl itself changes nothing.

use std::{collections::BTreeSet, time::Duration};

use anyhow::Result;
use serde_json::Value;

use super::{Mode, Runner, verdict};
use crate::{
    api::Request,
    base::release::Release,
    claims::{Overview, Row, Snapshot},
    model::{
        exercise::{Exercise, PlannedClaim},
        journal::{Entry, Outcome},
    },
    ui::terminal,
};

/// From this release on, a new default class is given to older claims unless a feature gate says no.
const RETROACTIVE_FROM_MINOR: u16 = 26;

impl Runner<'_> {
    pub async fn expect(&mut self, exercise: &Exercise, mode: Mode) -> Result<Outcome> {
        self.look_up(&exercise.expect.node_variables).await?;
        // These commands show with the table, not as they run.
        self.observer = None;
        let transcript = match mode {
            Mode::Run => self.run_fences(&exercise.expect.actions).await?,
            Mode::Check => {
                self.pass_over_fences(&exercise.expect.actions, "`expect` has not run its commands")?
            }
        };
        let planned = exercise.table_claims(&self.values)?;
        let mut snapshot = self.snapshot(planned.as_deref()).await?;
        if self.await_defaulting(&snapshot, planned.as_deref()).await? {
            snapshot = self.snapshot(planned.as_deref()).await?;
        }
        let storage = arrange(snapshot.overview(), planned.as_deref());

        let mut predictions = Vec::new();
        for step in &exercise.steps {
            let reason = match self.history.done(step.number) {
                Some(_) => format!("it was added after step {} ran", step.number),
                None => format!("step {} has not run", step.number),
            };
            predictions.extend(step.predictions.iter().map(|prediction| {
                let judged = self.history.judgement(step.number, &prediction.id).cloned();
                judged.unwrap_or_else(|| {
                    verdict::not_measured(prediction, Some(step.number), &reason, &self.values)
                })
            }));
        }
        let next_step = self.history.next_step(exercise.steps.len());
        for prediction in &exercise.expect.predictions {
            predictions.push(match next_step {
                Some(step) => {
                    verdict::not_measured(prediction, None, &format!("step {step} has not run"), &self.values)
                }
                None => self.judge(prediction, None, &transcript.answers, &storage.claims).await?,
            });
        }
        let server = self.lab.state.server.clone().unwrap_or_default();
        let outcome = Outcome {
            exercise: exercise.name.clone(),
            server,
            complete: next_step.is_none(),
            storage,
            commands: transcript.records,
            predictions,
        };
        self.record(Entry::Expect(outcome.clone()))?;
        Ok(outcome)
    }

    pub(super) async fn storage(&self, exercise: &Exercise) -> Result<Overview> {
        let planned = exercise.table_claims(&self.values)?;
        Ok(arrange(self.snapshot(planned.as_deref()).await?.overview(), planned.as_deref()))
    }

    async fn snapshot(&self, planned: Option<&[PlannedClaim]>) -> Result<Snapshot> {
        let namespaces: BTreeSet<&str> =
            planned.into_iter().flatten().map(|claim| claim.namespace.as_str()).collect();
        crate::claims::Snapshot::of_cluster(
            &self.cluster,
            namespaces.first().copied().filter(|_| namespaces.len() == 1),
        )
        .await
    }

    /// Waits while the volume controller may still give a claim the default class. True if it waited.
    async fn await_defaulting(&self, snapshot: &Snapshot, planned: Option<&[PlannedClaim]>) -> Result<bool> {
        let mut due = snapshot.awaiting_default();
        due.retain(|(namespace, name)| {
            planned.is_none_or(|planned| planned.iter().any(|claim| claim.is(namespace, name)))
        });
        let resync = self.lab.state.site.abilities().claim_resync;
        let release = self.lab.state.server.as_deref().and_then(Release::of_server);
        let is_promised = release.is_none_or(|release| release.minor >= RETROACTIVE_FROM_MINOR);
        let patience = if is_promised {
            resync * 2 + Duration::from_secs(15)
        } else {
            // That an older server leaves the claim alone is measured too: it gets two resyncs to act.
            let since_last_step = self
                .history
                .last_step_ended
                .map(|at| jiff::Timestamp::now().duration_since(at).unsigned_abs());
            (resync * 2).saturating_sub(since_last_step.unwrap_or(Duration::MAX))
        };
        if due.is_empty() || patience.is_zero() {
            return Ok(false);
        }
        let is_due = |claim: &&Value| {
            let metadata = &claim["metadata"];
            due.iter()
                .any(|(namespace, name)| metadata["namespace"] == **namespace && metadata["name"] == **name)
                && claim["spec"]["storageClassName"].is_null()
                && claim["spec"]["volumeName"].is_null()
        };
        let names = due.iter().map(|(_, name)| name.as_str()).collect::<Vec<_>>().join(", ");
        let what = format!("the server to give {names} the default class");
        let list = Request::get("/api/v1/persistentvolumeclaims");
        if !self.watch(&what, list, patience, |claims| !claims.iter().any(is_due)).await?.met && is_promised {
            terminal::warn(format!(
                "the server did not give {names} the default class within {} s",
                patience.as_secs()
            ));
        }
        Ok(true)
    }
}

/// Keeps the exercise's claims, in its order, with a row for each that does not exist.
fn arrange(mut overview: Overview, planned: Option<&[PlannedClaim]>) -> Overview {
    if let Some(planned) = planned {
        let row = |claim: &PlannedClaim| {
            let live = overview.claims.iter().find(|row| claim.is(&row.namespace, &row.name));
            live.cloned().unwrap_or_else(|| Row::not_made(&claim.namespace, &claim.name, claim.step))
        };
        overview.claims = planned.iter().map(row).collect();
    }
    overview
}
