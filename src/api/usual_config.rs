//! The kubeconfig that kubectl would use.

use std::{env, path::PathBuf};

use kube::config::{Kubeconfig, KubeconfigError};

/// Merges the files of `KUBECONFIG`. Like kubectl, it skips those that do not exist.
pub(super) fn read() -> Result<Kubeconfig, KubeconfigError> {
    let list = env::var_os("KUBECONFIG").unwrap_or_default();
    let files: Vec<PathBuf> = env::split_paths(&list).filter(|file| file.exists()).collect();
    if files.is_empty() {
        // It reads the file in the home folder, or names the first of the list that is missing.
        return Kubeconfig::read();
    }
    files.iter().try_fold(Kubeconfig::default(), |merged, file| merged.merge(Kubeconfig::read_from(file)?))
}
