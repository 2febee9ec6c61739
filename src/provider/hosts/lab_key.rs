//! A key of the lab's own, with which an exercise's commands log in from the control plane to any node.

use std::{collections::BTreeSet, net::IpAddr};

use anyhow::Result;
use futures::future::{join_all, try_join_all};

use super::{BRIEF, Hosts, host::Report};
use crate::{machine::Script, shell, ui::progress::Line};

/// The private half never leaves the control plane.
const MAKE: &str = r#"set -e; umask 077; mkdir -p ~/"$FOLDER"; cd ~/"$FOLDER"
[[ -s id.pub ]] || { rm -f id; ssh-keygen -q -t ed25519 -N '' -C "labctl-$LAB_ID" -f id; }
echo "key $(<id.pub)""#;

const CONFIGURE: &str = r#"set -e; umask 077; cd ~/"$FOLDER"
printf %s "$KNOWN_HOSTS" >known_hosts
printf %s "$CONFIG" >ssh_config"#;

impl Hosts {
    pub fn control_plane_name(&self) -> &str {
        self.control_plane().name()
    }

    /// Makes the key and has every node accept it, unless that is done.
    pub async fn lend_key(&self) -> Result<()> {
        if self.record()?.key_works {
            return Ok(());
        }
        let names: BTreeSet<String> = self.hosts.iter().map(|host| host.name().to_owned()).collect();
        self.update_record(|record| record.key_lent_to = names)?;
        let (plane, line) = (self.control_plane(), Line::new("the lab's ssh key"));
        let folder = shell::folder_on_node(&self.workspace.id);
        let make = Script::as_user("making the lab's key", MAKE, BRIEF);
        let made =
            plane.perform(&make.set("FOLDER", &folder).set("LAB_ID", &self.workspace.id), &line).await?;
        let lend = Script::as_user("lending the lab's key", include_str!("lend-key.sh"), BRIEF)
            .set("PUBLIC_KEY", made.required::<String>("key")?);
        let reports = try_join_all(self.hosts.iter().map(|host| host.perform(&lend, &line))).await?;

        let (mut config, mut known_hosts) = (String::new(), String::new());
        for (node, report) in self.topology.nodes.iter().zip(&reports) {
            let stated = node.address.as_ref().and_then(|address| address.parse().ok());
            config += &entry(&node.name, stated, &folder, report)?;
            known_hosts.extend(report.all("host-key").map(|key| format!("{} {key}\n", *node.name)));
        }
        config += "Host *\nInclude ~/.ssh/config /etc/ssh/ssh_config\n";
        let configure = Script::as_user("configuring ssh", CONFIGURE, BRIEF).set("FOLDER", &folder);
        plane.perform(&configure.set("CONFIG", config).set("KNOWN_HOSTS", known_hosts), &line).await?;
        self.update_record(|record| record.key_works = true)
    }

    /// Ends the lab's shell and takes its key back, on each host that can be reached.
    pub async fn close_shell(&self) -> Result<()> {
        self.update_record(|record| record.key_works = false)?;
        let closed = self.record()?.key_lent_to.into_iter().map(async |name| {
            let script =
                shell::Shell::on_node(&self.control_plane().link, &self.workspace.id).closing_script();
            let script = Script::as_user("ending the lab's shell", &script, BRIEF);
            self.named(&name)?.perform(&script, &Line::new(&name)).await?;
            self.update_record(|record| {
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
