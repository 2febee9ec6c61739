//! Undoing the phases on one machine.

use anyhow::Result;

use super::{Kubeadm, RESET};
use crate::{
    machine::{BRIEF, LONG, Machine},
    ui::{progress::Line, terminal},
};

/// What [`Kubeadm::clean`] does.
pub fn describe_cleaning(node: &str) -> [String; 2] {
    [
        format!("{node}: run kubeadm reset, if the cluster there is still the lab's"),
        format!("{node}: remove the pod network; restore containerd's config, sysctls and swap"),
    ]
}

impl Kubeadm<'_> {
    pub async fn clean(&self, machine: &dyn Machine) -> Result<()> {
        let line = Line::new(machine.name());
        let script = self.script("teardown", &[RESET, include_str!("teardown.sh")], LONG)?;
        match self.recorder.perform(machine, &script, &line).await?.text("outcome").as_deref() {
            Some("cleaned") => line.finish("cleaned; the installed packages and pulled images stay"),
            Some("spared") => terminal::warn(format!(
                "{} holds a cluster that labctl did not build, so it is left as it is",
                machine.name()
            )),
            _ => line.finish("nothing of this lab is there"),
        }
        Ok(())
    }

    /// Whether another lab or cluster is on the machine. One that does not answer shows none.
    pub async fn serves_others(&self, machine: &dyn Machine) -> Result<bool> {
        let script = self.script("checking the owner", &[include_str!("claimed.sh")], BRIEF)?;
        let report = self.recorder.perform(machine, &script, &Line::new(machine.name())).await;
        Ok(report.is_ok_and(|report| report.text("claimed").is_some()))
    }
}
