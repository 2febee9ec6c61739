//! Saving and restoring the files that the hosts' servers run from.

use anyhow::Result;
use async_trait::async_trait;
use futures::future::{join_all, try_join_all};
use std::time::Duration;

use super::Hosts;
use crate::{
    base::files,
    kubeadm::{self, Inspection, NodeFiles, Restoration, SavedCopy},
    machine::{Machine, Nodes, ssh::Link},
    provider::{Contact, Occasion, Plan, Upkeep},
    ui::terminal,
};

/// For the controllers, before a step and after a restoration.
const STEP_DEADLINE: Duration = Duration::from_secs(60);
const RESTORE_DEADLINE: Duration = Duration::from_secs(180);

#[async_trait(?Send)]
impl Upkeep for Hosts {
    async fn save(&self, renew: bool) -> Result<()> {
        let saved = self.record.read()?.saved_on;
        let due: Vec<&Link> =
            self.fleet.links().filter(|link| renew || !saved.contains(link.name())).collect();
        if due.is_empty() || self.tunnel.probe().await?.is_none() {
            return Ok(());
        }
        try_join_all(due.into_iter().map(|link| self.save_on(link, renew))).await.map(drop)
    }

    async fn plan_restore(&self, occasion: Occasion) -> Result<Plan<'_>> {
        let found = self.inspect_all(occasion).await?;
        if !found.iter().any(|(_, found)| found.needs_restoring()) {
            let is_warming_up = found.iter().any(|(_, found)| found.is_as_saved() && found.is_warming_up());
            let wait = async move { if is_warming_up { self.await_work(false).await } else { Ok(()) } };
            return Ok(Plan::default().then([], wait));
        }
        let cluster = self.tunnel.probe().await?;
        if occasion.only_if_down && cluster.is_some() {
            for (link, found) in found.iter().filter(|_| occasion.is_last) {
                let left = |faults| {
                    format!(
                        "{} is left as it is, as no step is known to have done this; {faults}",
                        link.name()
                    )
                };
                found.faults().map(left).iter().for_each(terminal::warn);
            }
            return Ok(Plan::default());
        }
        let planned = found
            .into_iter()
            .map(|(link, found)| Restoration::plan(self.files(), link, found, cluster.as_ref()));
        let mut restorations = join_all(planned).await;
        for spared in restorations.iter().filter(|it| it.spares_encryption && occasion.is_last) {
            terminal::warn(spared.why_spared());
        }
        restorations.retain(Restoration::has_work);
        if restorations.is_empty() {
            return Ok(Plan::default());
        }
        let mut lines: Vec<String> = restorations.iter().flat_map(Restoration::lines).collect();
        lines.push("wait for the API server and the controllers".to_owned());
        let moment =
            if self.site.adopted { "as labctl saved it before the first step" } else { "as `up` left it" };
        Ok(Plan::default().then(lines, async move {
            join_all(restorations.iter().map(|it| it.run(moment)))
                .await
                .into_iter()
                .collect::<Result<()>>()?;
            self.await_work(true).await
        }))
    }

    async fn contact(&self) -> Result<Contact> {
        let (contact, found) = self.tunnel.contact().await?;
        if contact.outage.is_none() && found.is_some_and(|found| found.is_as_saved() && found.is_warming_up())
        {
            // The exercise may be about a controller that does not come back.
            let waited = kubeadm::await_controllers(&contact.cluster, &[], false, STEP_DEADLINE).await;
            waited.unwrap_or_else(|error| terminal::warn(format!("{error:#}")));
        }
        Ok(contact)
    }
}

impl Hosts {
    fn files(&self) -> NodeFiles<'_> {
        NodeFiles { lab_id: &self.workspace.id, recorder: &self.recorder }
    }

    async fn save_on(&self, link: &Link, renew: bool) -> Result<()> {
        let name = link.name();
        let saved = async {
            // A host on which labctl cannot be root gets no folder, and must not hold up a teardown.
            if self.site.adopted && !self.record.read()?.copies_on.contains(name) {
                self.files().inspect(link).await?;
                self.record.update(|record| record.copies_on.extend([name.to_owned()]))?;
            }
            self.files().save(link, renew).await
        };
        let why = match saved.await {
            Ok(true) => return self.record.update(|record| record.saved_on.extend([name.to_owned()])),
            Ok(false) => "its kubelet or one of its servers is not at work".to_owned(),
            Err(error) => format!("{error:#}"),
        };
        terminal::warn(format!("labctl has no copy of the Kubernetes files on {name} to restore: {why}"));
        Ok(())
    }

    /// A host that cannot be read is left out. What follows says so if that is the control plane.
    async fn inspect_all(&self, occasion: Occasion) -> Result<Vec<(&Link, Inspection)>> {
        let saved = self.record.read()?.saved_on;
        let links = self.fleet.links().filter(|link| !self.site.adopted || saved.contains(link.name()));
        let inspected = join_all(links.map(async |link| (link, self.files().inspect(link).await))).await;
        let mut found = Vec::new();
        for (link, inspection) in inspected {
            let name = link.name();
            match inspection {
                Ok(inspection) => {
                    if inspection.copy == SavedCopy::Outdated && saved.contains(name) {
                        terminal::warn(format!(
                            "kubeadm on {name} was replaced, so its earlier files are not restored"
                        ));
                    }
                    if inspection.copy != SavedCopy::Usable && !self.workspace.dry_run {
                        self.record.update(|record| record.saved_on.retain(|node| node != name))?;
                    }
                    found.push((link, inspection));
                }
                Err(error) if occasion.is_last && name != self.fleet.control_plane().name() => {
                    terminal::warn(format!("the files on {name} are not restored: {error:#}"));
                }
                Err(_) => {}
            }
        }
        Ok(found)
    }

    async fn await_work(&self, after_restart: bool) -> Result<()> {
        // An adopted cluster's nodes may have other names, and need never have been Ready.
        let is_due = after_restart && !self.site.adopted;
        let names: Vec<&str> = self.fleet.links().map(Link::name).filter(|_| is_due).collect();
        kubeadm::await_controllers(&self.tunnel.connect().await?, &names, after_restart, RESTORE_DEADLINE)
            .await
    }

    /// Takes labctl's copies off an adopted cluster's hosts. The edited files come to this computer first.
    pub(super) async fn discard_copies(&self) -> Result<()> {
        let discarded = self.record.read()?.copies_on.into_iter().map(async |name| {
            let link = self.fleet.named(&name)?;
            if let Some(archive) = self.files().fetch_edited(link).await? {
                let file = self.workspace.lab.edited_files(&self.workspace.id, &name);
                files::write_private(&file, archive)?;
                terminal::note(format!("{name}: the edited files are now in {}", file.display()));
            }
            self.files().discard(link).await?;
            self.record.update(|record| {
                record.copies_on.remove(&name);
                record.saved_on.remove(&name);
            })
        });
        join_all(discarded).await.into_iter().collect()
    }
}
