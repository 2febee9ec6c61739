//! Views of the journal and of live objects. Nothing here does I/O.

pub mod claims;
mod page;

pub use page::{Page, Tone};
