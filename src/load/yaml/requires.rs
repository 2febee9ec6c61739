//! What an exercise asks of its cluster and its machines.

use std::path::Path;

use anyhow::{Result, bail};

use super::{Loader, format};
use crate::{
    base::input::Located,
    load::{assets::is_inward, folder::Folder},
    model::{
        exercise::{FolderCopy, Preconditions},
        tuning::{Component, Tuning, is_setting_name},
    },
};

impl Loader<'_> {
    pub fn preconditions(&self, requires: Option<format::Requires>) -> Result<Preconditions> {
        let Some(requires) = requires else { return Ok(Preconditions::default()) };
        Ok(Preconditions {
            no_default_class: requires.no_default_class,
            workers: requires.workers,
            kubernetes: requires.kubernetes,
            programs: self.names(requires.programs, "program")?,
            packages: self.names(requires.packages, "package")?,
            folders: requires.folders.iter().map(|copy| self.folder_copy(copy)).collect::<Result<_>>()?,
            control_plane: self.tuning(requires.control_plane.unwrap_or_default())?,
            absent: requires
                .absent
                .iter()
                .map(|object| self.one_object(object, None))
                .collect::<Result<_>>()?,
        })
    }

    fn tuning(&self, asked: format::ControlPlane) -> Result<Tuning> {
        let mut tuning = Tuning::default();
        let checked = |name: String, line| match is_setting_name(&name) {
            true => Ok(name),
            false => Err(self
                .source
                .error(line, format!("`{name}` is not the name of a flag or a feature gate"))
                .hint("write it as `name: value`, without leading dashes")),
        };
        let flags = [asked.api_server_args, asked.controller_manager_args, asked.scheduler_args];
        for (component, flags) in Component::CONTROL_PLANE.into_iter().zip(flags) {
            for (name, Located { value, line }) in flags {
                tuning.flags.entry(component).or_default().insert(checked(name, line)?, value);
            }
        }
        for (name, Located { value, line }) in asked.feature_gates {
            tuning.feature_gates.insert(checked(name, line)?, value);
        }
        Ok(tuning)
    }

    /// To apt, a last `-` would mean removal.
    fn names(&self, names: Vec<Located<String>>, what: &str) -> Result<Vec<String>> {
        let checked = names.into_iter().map(|Located { value: name, line }| {
            let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c));
            if !is_plain || !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || name.ends_with('-') {
                bail!(
                    self.source
                        .error(line, format!("`{name}` is not the name of a {what}"))
                        .hint("write one name for each item")
                );
            }
            Ok(name)
        });
        checked.collect()
    }

    fn folder_copy(&self, format::FolderCopy { from, to }: &format::FolderCopy) -> Result<FolderCopy> {
        let inside = to.trim_start_matches("~/").trim_end_matches('/');
        if inside.starts_with(['.', '~']) || inside.is_empty() || !is_inward(Path::new(inside)) {
            let failure = self.source.error(to.line, format!("a folder cannot be copied to `{}`", to.value));
            bail!(
                failure
                    .hint("name a place in the home folder that is not hidden, such as `~/src/kubernetes`")
            );
        }
        let Folder::Disk(base) = self.folder else { bail!("a shipped exercise has no folders to copy") };
        Ok(FolderCopy { base: base.clone(), from: self.template(from)?, to: inside.to_owned() })
    }
}
