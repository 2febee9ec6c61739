//! A request to the API server.

use http::Method;
use serde_json::Value;

use crate::model::Address;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: Method,
    /// The path and query, already encoded.
    pub path: String,
    pub accept: &'static str,
    pub body: Option<Payload>,
}

#[derive(Clone, Debug)]
pub struct Payload {
    pub content_type: &'static str,
    pub text: String,
}

impl Request {
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        Self { method, path: path.into(), accept: "application/json", body: None }
    }

    pub fn get(path: impl Into<String>) -> Self {
        Self::new(Method::GET, path)
    }

    /// A list that holds this object alone, which is what a watch needs.
    pub fn list_of(address: &Address) -> Self {
        let name = address.name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        Self::get(address.collection()).query("fieldSelector", &format!("metadata.name={name}"))
    }

    pub fn post(path: impl Into<String>, object: &Value) -> Self {
        Self::new(Method::POST, path).body("application/json", object.to_string())
    }

    pub fn merge_patch(path: impl Into<String>, patch: &Value) -> Self {
        Self::new(Method::PATCH, path).body("application/merge-patch+json", patch.to_string())
    }

    pub fn body(self, content_type: &'static str, text: impl Into<String>) -> Self {
        Self { body: Some(Payload { content_type, text: text.into() }), ..self }
    }

    pub fn query(mut self, key: &str, value: &str) -> Self {
        let separator = if self.path.contains('?') { '&' } else { '?' };
        self.path += &format!("{separator}{key}={}", crate::base::text::url_part(value));
        self
    }
}

pub(super) fn warnings(headers: &http::HeaderMap) -> Vec<String> {
    let warnings = headers.get_all(http::header::WARNING).iter();
    warnings.map(|header| warning_text(&String::from_utf8_lossy(header.as_bytes()))).collect()
}

/// The text inside a header such as `299 - "text"`.
fn warning_text(header: &str) -> String {
    let quoted = header.find('"').map_or(header, |start| &header[start..]);
    serde_json::from_str(quoted).unwrap_or_else(|_| header.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_loses_its_code_and_quoting() {
        assert_eq!(
            warning_text(r#"299 - "use \"storageClassName\" instead""#),
            r#"use "storageClassName" instead"#
        );
    }
}
