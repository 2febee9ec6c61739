//! Finding the pages under some paths, without reading any.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{markdown, tree::Tree, yaml};
use crate::base::error::Failure;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FoundPage {
    /// As the user would write it. A scenario's is that of its `index.json`.
    pub path: String,
    pub reference: String,
}

/// Markdown pages, scenarios and YAML exercises, sorted. A file that is named outright is never ignored.
pub fn find_pages(paths: &[PathBuf]) -> Result<Vec<FoundPage>> {
    let mut pages = Vec::new();
    for path in paths {
        let name = path.to_string_lossy();
        match path.canonicalize().ok().filter(|real| real.is_dir()) {
            Some(real) => {
                let above = real.parent().filter(|_| !real.join(".git").exists()).map(Tree::above);
                walk(path, &real, above.and_then(Result::ok).unwrap_or_default(), &mut pages)?;
            }
            // A pattern such as `docs/*` brings these along with their pages.
            None if path.exists() && (name.ends_with("labctl.yaml") || name.ends_with(".labctl.out")) => {}
            None => pages.push(FoundPage { reference: super::reference(&name)?, path: name.into_owned() }),
        }
    }
    pages.sort();
    let mut seen = HashSet::new();
    pages.retain(|page| seen.insert(page.reference.clone()));
    Ok(pages)
}

/// Links to folders are not followed, so there are no loops.
fn walk(written: &Path, real: &Path, above: Tree, pages: &mut Vec<FoundPage>) -> Result<()> {
    let found = |name: &Path| {
        let (path, file) = (written.join(name), real.join(name));
        FoundPage {
            path: path.strip_prefix(".").unwrap_or(&path).to_string_lossy().into_owned(),
            reference: file.canonicalize().unwrap_or(file).to_string_lossy().into_owned(),
        }
    };
    // A broken labctl.yaml is reported with each page that it bears on.
    let tree = above.clone().descend(real).unwrap_or(above);
    if markdown::is_scenario(real) {
        pages.extend(
            (!tree.ignores(&real.join(markdown::INDEX_NAME))).then(|| found(markdown::INDEX_NAME.as_ref())),
        );
        return Ok(());
    }
    let unreadable = |error| {
        let failure = Failure::usage(format!("cannot read the folder {}: {error}", written.display()));
        failure.hint("list it under `ignore` in labctl.yaml")
    };
    for entry in real.read_dir().map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let (name, path) = (entry.file_name(), entry.path());
        let text = name.to_string_lossy();
        if text.starts_with('.') || text == "node_modules" || tree.ignores(&path) {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            walk(&written.join(&name), &path, tree.clone(), pages)?;
        } else if (markdown::is_markdown(&text) || text == yaml::FILE_NAME)
            && (path.is_file() || !path.exists())
        {
            pages.push(found(name.as_ref()));
        }
    }
    Ok(())
}
