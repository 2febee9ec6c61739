//! Running a script at the far end of a link.

use std::{fs, net::Ipv4Addr, time::Instant};

use anyhow::{Result, bail};
use async_trait::async_trait;
use openssh::{ForwardType, Stdio};
use tokio::{io::AsyncWriteExt, time::timeout};

use super::Link;
use crate::{
    base::error::Failure,
    machine::{
        Listener, Machine, Script,
        script::{self, Output},
    },
    model::journal::CommandRun,
};

#[async_trait(?Send)]
impl Machine for Link {
    fn name(&self) -> &str {
        &self.name
    }

    async fn expose(&self, port: u16) -> Result<u16> {
        let session = self.session().await?;
        // The forward of a labctl that was killed leads to a port that anything may take.
        let record = self.socket()?.with_extension("exposed");
        let left = fs::read_to_string(&record).unwrap_or_default();
        if let Some((Ok(port), Ok(exposed))) =
            left.split_once(' ').map(|(near, far)| (near.parse(), far.parse()))
        {
            self.withdraw(port, exposed).await;
        }
        // Below the ports that Linux hands out, and those of Kubernetes's services.
        for exposed in (0..3).map(|attempt| 20_000 + (port % 3000) * 3 + attempt) {
            let (far, near) = ((Ipv4Addr::LOCALHOST, exposed), (Ipv4Addr::LOCALHOST, port));
            if session.request_port_forward(ForwardType::Remote, far, near).await.is_ok() {
                fs::write(record, format!("{port} {exposed}"))?;
                return Ok(exposed);
            }
        }
        bail!("sshd on {} forwards no port to this computer", self.name)
    }

    async fn withdraw(&self, port: u16, exposed: u16) {
        if let Ok(session) = self.session().await {
            let (far, near) = ((Ipv4Addr::LOCALHOST, exposed), (Ipv4Addr::LOCALHOST, port));
            let _ = session.close_port_forward(ForwardType::Remote, far, near).await;
            let _ = self.socket().map(|socket| fs::remove_file(socket.with_extension("exposed")));
        }
    }

    async fn execute(&self, script: &Script, listener: Listener<'_>) -> Result<CommandRun> {
        let session = self.session().await?;
        let mark = script::new_mark()?;
        let mut output = Output::framed(&mark);
        let started = Instant::now();
        let conversation = async {
            let mut shell = session.raw_command(script::SHELL);
            shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let mut child = shell.spawn().await.map_err(|_| self.lost())?;
            let pipes = (child.stdin().take(), child.stdout().take(), child.stderr().take());
            let (Some(mut stdin), Some(mut stdout), Some(mut stderr)) = pipes else {
                bail!("ssh gave no pipes")
            };
            // If the text does not arrive, the missing marks say so.
            let _ = stdin.write_all(script.framed(&mark).as_bytes()).await;
            drop(stdin);
            output.read(&mut stdout, &mut stderr, script, listener).await?;
            if output.out.exit.is_some() {
                return Ok(());
            }
            match child.wait().await {
                Ok(_) | Err(openssh::Error::Remote(_)) if !output.out.begun => {
                    let words = format!("{} {}", output.out.preamble.trim(), output.err.preamble.trim());
                    let message = format!("the login on {} cannot run bash: {}", self.name, words.trim());
                    bail!(Failure::unavailable(message).hint(format!("try {}", self.target.by_hand())))
                }
                _ => bail!(self.lost()),
            }
        };
        timeout(script.deadline + script::GRACE, conversation).await.map_err(|_| self.lost())??;
        Ok(output.into_framed_run(&self.name, script, started.elapsed()))
    }
}
