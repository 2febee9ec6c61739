//! A key of the lab's own, with which an exercise's commands log in from the control plane to any node.

use std::{net::IpAddr, rc::Rc};

use anyhow::Result;
use futures::future::{join_all, try_join_all};

use super::{fleet::Fleet, record::RecordFile};
use crate::{
    machine::{BRIEF, Machine, Nodes, Recorder, Report, Script},
    shell,
    ui::progress::Line,
};

/// The private half never leaves the control plane.
const MAKE: &str = r#"set -e; umask 077; mkdir -p ~/"$FOLDER"; cd ~/"$FOLDER"
[[ -s id.pub ]] || { rm -f id; ssh-keygen -q -t ed25519 -N '' -C "labctl-$LAB_ID" -f id; }
echo "key $(<id.pub)""#;

const CONFIGURE: &str = r#"set -e; umask 077; cd ~/"$FOLDER"
printf %s "$KNOWN_HOSTS" >known_hosts
printf %s "$CONFIG" >ssh_config"#;

pub struct LabKey {
    lab_id: String,
    fleet: Rc<Fleet>,
    recorder: Recorder,
    record: RecordFile,
}

impl LabKey {
    pub fn new(lab_id: &str, fleet: &Rc<Fleet>, recorder: &Recorder, record: &RecordFile) -> Self {
        Self {
            lab_id: lab_id.to_owned(),
            fleet: Rc::clone(fleet),
            recorder: recorder.clone(),
            record: record.clone(),
        }
    }

    /// Makes the key and has every node accept it, unless that is done.
    pub async fn lend(&self) -> Result<()> {
        if self.record.read()?.key_works {
            return Ok(());
        }

        self.record.update(|record| record.key_lent_to = self.fleet.names().collect())?;
        let (plane, line) = (self.fleet.control_plane(), Line::new("the lab's ssh key"));
        let folder = shell::folder_on_node(&self.lab_id);
        let make = Script::as_user("making the lab's key", MAKE, BRIEF).set("FOLDER", &folder);
        let made = self.recorder.perform(plane, &make.set("LAB_ID", &self.lab_id), &line).await?;
        let lend = Script::as_user("lending the lab's key", include_str!("lend-key.sh"), BRIEF)
            .set("PUBLIC_KEY", made.required::<String>("key")?);
        let reports =
            try_join_all(self.fleet.links().map(|link| self.recorder.perform(link, &lend, &line))).await?;

        let (mut config, mut known_hosts) = (String::new(), String::new());
        for (host, report) in self.fleet.hosts().iter().zip(&reports) {
            let name = host.link.name();
            let stated = host.address.as_ref().and_then(|address| address.parse().ok());
            config += &entry(name, stated, &folder, report)?;
            known_hosts.extend(report.all("host-key").map(|key| format!("{name} {key}\n")));
        }
        config += "Host *\nInclude ~/.ssh/config /etc/ssh/ssh_config\n";
        let configure = Script::as_user("configuring ssh", CONFIGURE, BRIEF).set("FOLDER", &folder);
        let configure = configure.set("CONFIG", config).set("KNOWN_HOSTS", known_hosts);
        self.recorder.perform(plane, &configure, &line).await?;
        self.record.update(|record| record.key_works = true)
    }

    /// Runs the shell's closing script, which also removes the key, on each host that can be reached.
    pub async fn take_back(&self, closing_script: &str) -> Result<()> {
        self.record.update(|record| record.key_works = false)?;
        let script = Script::as_user("ending the lab's shell", closing_script, BRIEF);
        let closed = self.record.read()?.key_lent_to.into_iter().map(async |name| {
            self.recorder.perform(self.fleet.named(&name)?, &script, &Line::new(&name)).await?;
            self.record.update(|record| {
                record.key_lent_to.remove(&name);
            })
        });
        join_all(closed).await.into_iter().collect()
    }
}

/// The node's entry in an ssh config.
fn entry(name: &str, stated: Option<IpAddr>, folder: &str, report: &Report) -> Result<String> {
    let address = stated.map_or_else(|| report.required("address"), Ok)?;
    let (port, user) = (report.required::<u16>("port")?, report.required::<String>("user")?);
    Ok(format!(
        "Host {name} {address}\nHostName {address}\nPort {port}\nUser {user}\nHostKeyAlias {name}\n\
         IdentityFile ~/{folder}/id\nUserKnownHostsFile ~/{folder}/known_hosts\n"
    ))
}
