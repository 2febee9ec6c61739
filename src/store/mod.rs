//! A lab's files: its folder, its lock and its journal.

mod folder;
mod journal;
mod lock;

pub use self::{
    folder::{DEFAULT, Folder},
    journal::Journal,
    lock::Lock,
};
