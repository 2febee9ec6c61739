//! Where a lab's ssh connections and host keys are kept.

use super::Workspace;
use std::path::PathBuf;

use anyhow::Result;

use crate::{
    base::text,
    machine::ssh::{HostKeys, Link, Sockets, Target},
};

const KNOWN_HOSTS: &str = "known_hosts";

#[derive(Clone)]
pub struct Dialer {
    sockets: Sockets,
    /// ssh adds new keys to the first.
    known_hosts: Vec<PathBuf>,
    short_lived: bool,
}

impl Dialer {
    /// Its connections stay open between commands.
    pub fn of_lab(workspace: &Workspace) -> Self {
        let known_hosts = vec![workspace.private_dir.join(KNOWN_HOSTS)];
        Self { sockets: Sockets::of_lab(&workspace.id), known_hosts, short_lived: false }
    }

    /// It knows the lab's host keys, and the ones that it learns go when it hangs up.
    pub fn short_lived(workspace: &Workspace) -> Result<Self> {
        let sockets = Sockets::of_lab(&text::random_hex::<8>()?);
        let known_hosts = vec![sockets.file("known_hosts.new")?, workspace.private_dir.join(KNOWN_HOSTS)];
        Ok(Self { sockets, known_hosts, short_lived: true })
    }

    /// A link, which connects when it is first used. A `disposable` host gets a new key each time it is made.
    pub fn link(&self, name: &str, target: Target, disposable: bool) -> Link {
        let keys = HostKeys { files: self.known_hosts.clone(), disposable };
        Link::new(name, target, self.sockets.clone(), keys, self.short_lived)
    }

    pub async fn hang_up(&self) -> Result<()> {
        self.sockets.close_all().await
    }
}
