//! Undoing `up`.

use anyhow::{Result, bail};
use futures::future::join_all;

use super::{
    BRIEF, Hosts, LONG,
    host::{Host, Report},
    phases::hooks,
};
use crate::{
    base::error::Failure,
    ui::{progress::Line, terminal},
};

const DESTROY: &str = "the destroy hook";

impl Hosts {
    pub async fn plan_teardown(&self) -> Result<Vec<String>> {
        let mut plan = Vec::new();
        match self.destroy_hook() {
            _ if !self.has_changed_anything()? => {}
            Some(hook) => plan.push(hooks::describe(DESTROY, hook)),
            None => {
                for name in self.record()?.touched {
                    plan.push(format!("{name}: run kubeadm reset, if the cluster there is still the lab's"));
                    plan.push(format!(
                        "{name}: remove the pod network; restore containerd's config, sysctls and swap"
                    ));
                }
            }
        }
        plan.push("close the ssh connections".to_owned());
        Ok(plan)
    }

    /// Undoes `up`, closes the connections, and says whether a hook destroyed the guests.
    /// When a host is unreachable it cleans the rest, and fails with what remains.
    pub async fn teardown(&self) -> Result<bool> {
        let undone = match self.destroy_hook() {
            _ if !self.has_changed_anything()? => Ok(false),
            Some(hook) if !self.guests_serve_others().await? => {
                // While the guests are still there to see the connections off.
                self.disconnect().await?;
                hooks::run(self, DESTROY, hook).await.map(|()| true)
            }
            _ => {
                let closed = self.close_shell().await;
                self.clean_hosts().await.and(closed).map(|()| false)
            }
        };
        let closed = self.disconnect().await;
        undone.and_then(|destroyed| closed.map(|()| destroyed))
    }

    /// A create hook succeeds on guests that exist already, so having run it does not make them the lab's.
    async fn guests_serve_others(&self) -> Result<bool> {
        let script = self.root_script("checking the owner", &[include_str!("claimed.sh")], BRIEF)?;
        let lines = self.lines();
        let reports =
            join_all(self.hosts.iter().zip(&lines).map(|(host, line)| host.perform(&script, line))).await;
        let is_claimed =
            |report: &Result<Report>| report.as_ref().is_ok_and(|it| it.text("claimed").is_some());
        let claimed = self.hosts.iter().zip(&reports).find(|(_, report)| is_claimed(report));
        if let Some((host, _)) = claimed {
            terminal::warn(format!("{} is in somebody else's use, so {DESTROY} does not run", host.name()));
        }
        Ok(claimed.is_some())
    }

    async fn clean_hosts(&self) -> Result<()> {
        let touched = self.record()?.touched;
        let hosts: Vec<&Host> = self.hosts.iter().filter(|host| touched.contains(host.name())).collect();
        let outcomes = join_all(hosts.iter().map(|host| self.clean(host))).await;
        let failed =
            hosts.iter().zip(outcomes).filter_map(|(host, outcome)| Some((host.name(), outcome.err()?)));
        let (names, failures): (Vec<&str>, Vec<Failure>) =
            failed.map(|(name, error)| (name, Failure::of(&error))).unzip();
        if failures.is_empty() {
            return Ok(());
        }
        let causes: Vec<&str> = failures.iter().map(|failure| failure.message.as_str()).collect();
        let message =
            format!("the lab's cluster and settings remain on {}\n{}", names.join(", "), causes.join("\n"));
        let hints = failures.iter().flat_map(|failure| failure.hints.clone()).collect();
        bail!(Failure { hints, ..Failure::unavailable(message) }.hint(format!(
            "the lab is kept, and {} finishes the job",
            self.workspace.lab.command("teardown")
        )))
    }

    async fn clean(&self, host: &Host) -> Result<()> {
        let line = Line::new(host.name());
        let script = self.root_script(
            "teardown",
            &[crate::provider::hosts::RESET, include_str!("teardown.sh")],
            LONG,
        )?;
        match host.perform(&script, &line).await?.text("outcome").as_deref() {
            Some("cleaned") => line.finish("cleaned; the installed packages and pulled images stay"),
            Some("spared") => terminal::warn(format!(
                "{} holds a cluster that labctl did not build, so it is left as it is",
                host.name()
            )),
            _ => line.finish("nothing of this lab is there"),
        }
        self.update_record(|record| {
            record.touched.remove(host.name());
        })
    }
}
