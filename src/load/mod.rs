//! Reading exercises from files, with errors that name the line.

mod digest;
mod folder;
pub mod markdown;
pub mod yaml;

use std::path::Path;

use anyhow::{Result, bail};

use self::folder::Folder;
use crate::{
    base::error::{Failure, suggest},
    model::exercise::Exercise,
};

pub fn default_name() -> &'static str {
    include_str!("../../exercises/default").trim()
}

pub fn shipped_names() -> Vec<&'static str> {
    folder::shipped_names()
}

/// How a lab refers to an exercise from any folder: a shipped name, or an absolute path.
pub fn reference(name_or_path: &str) -> Result<String> {
    if shipped_names().contains(&name_or_path) {
        return Ok(name_or_path.to_owned());
    }
    let Ok(path) = Path::new(name_or_path).canonicalize() else {
        let failure = Failure::usage(format!("`{name_or_path}` is neither a shipped exercise nor a file"));
        bail!(failure.hint(suggest(name_or_path, shipped_names())));
    };
    let file = if path.is_dir() { path.join(yaml::FILE_NAME) } else { path };
    if !file.exists() {
        let failure = Failure::usage(format!("the folder `{name_or_path}` has no {}", yaml::FILE_NAME));
        bail!(failure.hint("for a Markdown exercise, name its file"));
    }
    if let Some(stem) = name_or_path.strip_suffix(".labctl.yaml") {
        let failure = Failure::usage(format!("`{name_or_path}` only adds to a Markdown exercise"));
        bail!(failure.hint(format!("name `{stem}.md`, which is read with it")));
    }
    let unnamed = |_| Failure::usage(format!("the path of `{name_or_path}` is not UTF-8")).hint("rename it");
    Ok(file.into_os_string().into_string().map_err(unnamed)?)
}

/// Loads and checks an exercise by its [`reference`].
pub fn exercise(reference: &str) -> Result<Exercise> {
    let path = Path::new(reference);
    match (path.parent().filter(|_| path.is_absolute()), path.file_name()) {
        (Some(dir), Some(file)) => {
            let load = if markdown::is_markdown(reference) { markdown::load } else { yaml::load };
            load(&Folder::Disk(dir.to_owned()), &file.to_string_lossy())
        }
        _ => yaml::load(&Folder::Shipped(reference.to_owned()), yaml::FILE_NAME),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shipped_exercises_load_under_their_own_names() {
        assert!(shipped_names().contains(&default_name()));
        for name in shipped_names() {
            assert_eq!(exercise(name).unwrap().name, name);
        }
    }
}
