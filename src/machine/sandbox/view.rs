//! Which of this computer's files a sandbox sees: the system's and the user's programs, and nothing else.

use std::{
    collections::BTreeSet,
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use crate::base::files;

const SYSTEM: [&str; 12] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/etc",
    "/opt",
    "/nix/store",
    "/gnu/store",
    "/home/linuxbrew/.linuxbrew",
];

/// Nothing runs without these, so they stay in sight even as somebody's home or working folder.
const VITAL: [&str; 8] =
    ["/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/share", "/bin", "/lib", "/etc"];

/// The sandbox has its own of these, or they hold other programs' sockets.
const NEVER_WHOLE: [&str; 7] = ["/tmp", "/var/tmp", "/run/user", "/dev", "/proc", "/lab", "/labctl"];

/// All of it is read-only, and mounted in this order.
#[derive(Debug)]
pub struct View {
    pub system: Vec<PathBuf>,
    /// The user's folders that lie within the system's.
    pub hidden: Vec<PathBuf>,
    /// What PATH leads to besides.
    pub programs: BTreeSet<PathBuf>,
}

impl View {
    pub fn of_this_computer() -> Self {
        let state = files::state_dir().ok();
        let private = [env::home_dir(), env::current_dir().ok(), files::cache_dir().ok(), state.clone()];
        let private: Vec<PathBuf> = private.iter().flatten().filter_map(real).collect();
        let path: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        Self::new(&private, state.and_then(real).as_deref(), &path)
    }

    fn new(private: &[PathBuf], state: Option<&Path>, path: &[PathBuf]) -> Self {
        let system: Vec<PathBuf> = SYSTEM.iter().map(PathBuf::from).filter(|dir| dir.exists()).collect();
        let hidden = private.iter().filter(|dir| is_within(dir, &system) && !holds_any(dir, &VITAL));
        let hidden = outermost(hidden.cloned().collect());
        let is_in_sight = |path: &Path| is_within(path, &system) && !is_within(path, &hidden);
        let may_show = |path: &Path| {
            real(path).is_some_and(|real| {
                !holds_any(&real, private)
                    && !holds_any(&real, &NEVER_WHOLE)
                    && state.is_none_or(|state| !real.starts_with(state))
            })
        };

        let mut programs = BTreeSet::new();
        for dir in path.iter().filter(|dir| dir.is_absolute() && may_show(dir)) {
            // A version manager's shims call on the rest of its folder.
            let manager = dir.parent().filter(|parent| dir.ends_with("shims") && may_show(parent));
            programs.insert(manager.unwrap_or(dir).to_owned());
            programs.extend(real(dir));
            if !is_in_sight(dir) {
                programs.extend(linked_programs(dir).filter(|file| may_show(file)));
            }
        }
        programs.retain(|path| !is_in_sight(path));
        let programs = outermost(programs).into_iter().collect();
        Self { system, hidden, programs }
    }
}

/// The programs that the links in a folder stand for.
fn linked_programs(dir: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    links.filter_map(|link| real(link.path())).filter(|file| {
        file.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
    })
}

fn outermost(paths: BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = paths.into_iter().collect();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}

fn real(path: impl AsRef<Path>) -> Option<PathBuf> {
    fs::canonicalize(path).ok()
}

fn is_within(path: &Path, dirs: &[PathBuf]) -> bool {
    dirs.iter().any(|dir| path.starts_with(dir))
}

fn holds_any(dir: &Path, paths: &[impl AsRef<Path>]) -> bool {
    paths.iter().any(|path| path.as_ref().starts_with(dir))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_private_folder_among_the_systems_is_hidden_unless_nothing_would_run() {
        let private = ["/usr/src/app", "/usr/src/app/state", "/usr", "/", "/srv/me"].map(PathBuf::from);
        assert_eq!(View::new(&private, None, &[]).hidden, [Path::new("/usr/src/app")]);
    }

    #[test]
    fn path_shows_programs_and_never_the_home_or_the_state() {
        let home = tempfile::tempdir().unwrap();
        let home = real(home.path()).unwrap();
        for dir in ["bin", "shims", "state/bin", "manager/shims", "tools"] {
            fs::create_dir_all(home.join(dir)).unwrap();
        }
        for (file, mode) in [("program", 0o755), ("notes", 0o644)] {
            fs::write(home.join("tools").join(file), "").unwrap();
            fs::set_permissions(home.join("tools").join(file), fs::Permissions::from_mode(mode)).unwrap();
            symlink(home.join("tools").join(file), home.join("bin").join(file)).unwrap();
        }
        symlink(&home, home.join("link")).unwrap();
        let path =
            ["", "link", "bin", "shims", "state/bin", "manager/shims", "absent", "/tmp", "/", "/usr/bin"];
        let path = path.map(|dir| home.join(dir));
        let view = View::new(std::slice::from_ref(&home), Some(&home.join("state")), &path);
        assert_eq!(
            view.programs,
            ["bin", "manager", "shims", "tools/program"].map(|it| home.join(it)).into()
        );
    }
}
