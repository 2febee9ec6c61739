//! Where a claim's class came from and why the claim is not bound, as pure functions of objects.

mod advice;
mod bound;
mod cause;
mod details;
pub mod explained;
mod explanation;
mod files;
mod forecast;
mod index;
mod listing;
mod makers;
mod matching;
mod objects;
mod origin;
mod overview;
mod provisioning;
mod quantity;
mod reason;
mod row;
mod selector;
mod snapshot;
mod summary;
#[cfg(test)]
mod table_tests;
pub mod tables;
#[cfg(test)]
mod tests;

pub use self::{
    details::NOT_DESCRIBED,
    explanation::{Consumer, Explanation},
    files::{DUMP_COMMAND, Files, MAX_DUMP_BYTES},
    makers::Missing,
    objects::{ALPHA_ANNOTATION, BETA_ANNOTATION, Condition, Pod},
    origin::Origin,
    overview::Overview,
    row::{Phase, Row},
    snapshot::{Gap, Kind, Listing, Snapshot},
};

/// A few names in a sentence, such as `a, b, c and 7 more`.
pub fn some_of<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 3;
    let mut names = names.into_iter();
    let mut parts: Vec<String> = names.by_ref().take(SHOWN).map(|name| name.as_ref().to_owned()).collect();
    match names.count() {
        0 => {}
        more => parts.push(format!("{more} more")),
    }
    match parts.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => parts.concat(),
    }
}
