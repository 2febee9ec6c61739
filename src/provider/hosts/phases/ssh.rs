//! Waits until a host lets labctl in and has finished setting itself up.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::Phase;
use crate::{
    machine::{script::Script, ssh::Cause},
    provider::hosts::{LONG, host::Host},
    ui::progress::Line,
};

/// For a guest that a hook has just made, and for a host that may have just been switched on.
const NEW_GUEST_PATIENCE: Duration = Duration::from_secs(300);
const USUAL_PATIENCE: Duration = Duration::from_secs(10);

pub async fn reach(host: &Host, new_guest: bool, line: &Line) -> Result<()> {
    let deadline = Instant::now() + if new_guest { NEW_GUEST_PATIENCE } else { USUAL_PATIENCE };
    line.say(format!("connecting to {}", host.link.target.host));
    while let Err(refusal) = host.link.open().await? {
        // sshd locks out an address whose logins fail often.
        let (pause, awaited) = match refusal.cause {
            Cause::Network => (1, "waiting for ssh"),
            Cause::Login if new_guest => (6, "waiting for the login to be accepted"),
            Cause::Login | Cause::HostKey => bail!(refusal.failure),
        };
        if Instant::now() > deadline {
            bail!(refusal.failure);
        }
        line.say(awaited);
        tokio::time::sleep(Duration::from_secs(pause)).await;
    }
    host.perform(&Script::as_root(Phase::Ssh, &[include_str!("ssh.sh")], LONG), line).await.map(drop)
}
