//! What a command asked of the API server, without the bodies.

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

/// One command's requests that are kept. Past this, its evidence is not complete.
const MOST_REQUESTS: usize = 200;
/// The objects of one answer that are kept.
const MOST_OBJECTS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub requests: Vec<Access>,
    /// False where a program, such as helm, may have made requests that labctl did not see.
    pub complete: bool,
}

impl Evidence {
    pub fn new(mut requests: Vec<Access>, saw_every_client: bool) -> Self {
        let complete = saw_every_client && requests.len() <= MOST_REQUESTS;
        requests.truncate(MOST_REQUESTS);
        Self { requests, complete }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ApiVerb {
    #[default]
    Get,
    List,
    Watch,
    Create,
    Update,
    Patch,
    Delete,
}

/// One request. Only a path outside the resources, such as `/healthz`, has no `resource`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Access {
    pub verb: ApiVerb,
    pub api_version: String,
    /// Its plural.
    pub resource: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subresource: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dry_run: bool,
    pub status: u16,
    /// The names of those in the answer.
    pub objects: Vec<String>,
    /// Those of the one object in the answer.
    #[serde(skip)]
    pub finalizers: Vec<String>,
    /// It may quote what was sent, so it is never stored.
    #[serde(skip)]
    pub refusal: Option<Refusal>,
}

/// The `Status` with which the server refused a request.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Refusal {
    pub reason: String,
    pub message: String,
    pub details: RefusalDetails,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct RefusalDetails {
    /// Of what was not found, this is the resource.
    pub kind: String,
    pub name: String,
}

/// The names in an object, a list or a table.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    metadata: Metadata,
    items: Option<Vec<Named>>,
    rows: Option<Vec<Named>>,
    object: Option<Box<Named>>,
}

#[derive(Default, Deserialize)]
struct Metadata {
    name: Option<String>,
    finalizers: Option<Vec<String>>,
}

impl Named {
    fn into_names(self) -> Vec<String> {
        let inner = self.items.into_iter().chain(self.rows).flatten().chain(self.object.map(|it| *it));
        let own = self.metadata.name;
        own.map_or_else(|| inner.take(MOST_OBJECTS).flat_map(Self::into_names).collect(), |name| vec![name])
    }
}

impl Access {
    /// None for discovery, which says nothing about a command.
    pub fn of(method: &str, path_and_query: &str) -> Option<Self> {
        let (path, query) = path_and_query.split_once('?').unwrap_or((path_and_query, ""));
        let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        let (api_version, rest) = match parts[..] {
            ["api" | "apis" | "version"] | ["api", _] | ["apis", _] | ["apis", _, _] | ["openapi", ..] => {
                return None;
            }
            ["api", version, ref rest @ ..] => (version.to_owned(), rest),
            ["apis", group, version, ref rest @ ..] => (format!("{group}/{version}"), rest),
            _ => return Some(Self { name: Some(path.to_owned()), ..Self::default() }),
        };
        let (namespace, rest) = match rest {
            ["namespaces", _, "status" | "finalize"] => (None, rest),
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (Some(decoded(namespace)), rest),
            _ => (None, rest),
        };
        let parameter =
            |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let name = rest.get(1).map(|name| decoded(name));
        let verb = match method {
            "POST" => ApiVerb::Create,
            "PUT" => ApiVerb::Update,
            "PATCH" => ApiVerb::Patch,
            "DELETE" => ApiVerb::Delete,
            _ if matches!(parameter("watch"), Some("true" | "1")) => ApiVerb::Watch,
            _ if name.is_none() => ApiVerb::List,
            _ => ApiVerb::Get,
        };
        let selectors: Vec<&str> =
            ["labelSelector", "fieldSelector"].into_iter().filter_map(parameter).collect();
        Some(Self {
            verb,
            api_version,
            resource: decoded(rest.first()?),
            subresource: rest.get(2).map(|it| decoded(it)),
            namespace,
            name,
            selector: (!selectors.is_empty()).then(|| decoded(&selectors.join(",").replace('+', " "))),
            dry_run: parameter("dryRun").is_some(),
            ..Self::default()
        })
    }

    /// `body` is empty where the answer is a stream.
    pub fn answered(self, status: u16, body: &[u8]) -> Self {
        match status {
            400.. => Self { status, refusal: Some(serde_json::from_slice(body).unwrap_or_default()), ..self },
            _ => {
                let mut answer: Named = serde_json::from_slice(body).unwrap_or_default();
                let finalizers = answer.metadata.finalizers.take().unwrap_or_default();
                Self { status, finalizers, objects: answer.into_names(), ..self }
            }
        }
    }

    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn selects_by_phase(&self) -> bool {
        self.selector.as_ref().is_some_and(|it| it.contains("status.phase"))
    }

    /// Whether it asks to change what is stored. A review, a token and an `exec` are posted, and store nothing.
    pub fn writes(&self) -> bool {
        let stores = self
            .subresource
            .as_deref()
            .is_none_or(|it| ["status", "scale", "approval", "eviction", "resize"].contains(&it));
        !matches!(self.verb, ApiVerb::Get | ApiVerb::List | ApiVerb::Watch)
            && stores
            && !self.dry_run
            && !self.resource.ends_with("reviews")
    }

    /// The one object that it is about. A creation has its name only in the answer.
    pub fn object(&self) -> Option<&str> {
        let created = self.objects.first().filter(|_| self.verb == ApiVerb::Create);
        let refused =
            self.refusal.as_ref().map(|it| &it.details.name).filter(|name| self.writes() && !name.is_empty());
        self.name.as_ref().or(created).or(refused).map(String::as_str)
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// One run of the shell's kubectl, wherever in a command it stood.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KubectlRun {
    /// As bash expanded them.
    pub arguments: Vec<String>,
    /// None for one that was stopped, or that was not waited for.
    pub exit: Option<i32>,
    /// It went through the relay, or needs no server.
    pub was_seen: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(method: &str, path: &str) -> String {
        let it = Access::of(method, path).unwrap();
        let parts = [it.namespace, Some(it.resource), it.name, it.subresource, it.selector];
        format!("{:?} {} {}", it.verb, it.api_version, parts.map(|part| part.unwrap_or("-".into())).join(" "))
    }

    #[test]
    fn a_path_gives_the_verb_the_resource_and_the_object() {
        assert_eq!(read("GET", "/api/v1/namespaces/a/pods?labelSelector=k%3Dv"), "List v1 a pods - - k=v");
        assert_eq!(read("GET", "/api/v1/namespaces/pods"), "Get v1 - namespaces pods - -");
        assert_eq!(
            read("PUT", "/apis/apps/v1/namespaces/a/deployments/b/scale"),
            "Update apps/v1 a deployments b scale -"
        );
        assert_eq!(read("GET", "/api/v1/nodes?watch=true"), "Watch v1 - nodes - - -");
        assert_eq!([Access::of("GET", "/apis/apps/v1"), Access::of("GET", "/openapi/v3?x")], [None, None]);
    }

    #[test]
    fn an_answer_leaves_only_its_names() {
        let names = |body: &str| Access::default().answered(200, body.as_bytes()).objects;
        assert_eq!(names(r#"{"metadata": {"name": "a"}, "data": {"k": "v"}}"#), ["a"]);
        assert_eq!(names(r#"{"metadata": {}, "rows": [{"object": {"metadata": {"name": "a"}}}]}"#), ["a"]);
        assert!(names(r#"{"items": null}"#).is_empty() && names("ok").is_empty());
    }
}
