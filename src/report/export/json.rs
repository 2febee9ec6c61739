//! JSON, with the keys of `expect -o json` and more.

use super::Format;
use crate::ui::terminal::{document, json_text};

pub const FORMAT: Format = Format {
    name: "json",
    extension: "json",
    run: |report| json_text(&document(report)),
    matrix: |matrix| json_text(&document(matrix)),
};
