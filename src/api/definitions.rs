//! Kinds that a CustomResourceDefinition promises, and that the server may not serve yet.

use anyhow::Result;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResource;
use serde_json::Value;

use super::{Cluster, Request, in_flight};

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
/// Definitions are large, and only one that has just come can be unserved.
const NEWEST_READ: usize = 16;

/// Each API version that a definition in `group`, or in any, is going to serve, with its resource.
pub(super) async fn promised(cluster: &Cluster, group: Option<&str>) -> Result<Vec<(String, APIResource)>> {
    // A user who may not list definitions is promised nothing.
    let listed = cluster.metadata_in(DEFINITIONS).await.unwrap_or_default();
    let mut names: Vec<(&str, &str)> = listed
        .iter()
        .filter_map(|it| it["metadata"]["creationTimestamp"].as_str().zip(it["metadata"]["name"].as_str()))
        .filter(|(_, name)| {
            group.is_none_or(|group| name.split_once('.').is_some_and(|(_, its)| its == group))
        })
        .collect();
    names.sort_unstable();
    let read = names
        .iter()
        .rev()
        .take(NEWEST_READ)
        .map(|(_, name)| cluster.send(Request::get(format!("{DEFINITIONS}/{name}"))));
    Ok(in_flight(read)
        .await?
        .iter()
        .flat_map(|answer| promises(&answer.json().unwrap_or_default()))
        .collect())
}

fn promises(definition: &Value) -> Vec<(String, APIResource)> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let is_refusal =
        |condition: &Value| condition["type"] == "NamesAccepted" && condition["status"] == "False";
    if items(&definition["status"]["conditions"]).iter().any(is_refusal)
        || !definition["metadata"]["deletionTimestamp"].is_null()
    {
        return Vec::new();
    }
    let (spec, names) = (&definition["spec"], &definition["spec"]["names"]);
    let resource = APIResource {
        name: text(&names["plural"]),
        kind: text(&names["kind"]),
        short_names: Some(items(&names["shortNames"]).iter().map(text).collect()),
        ..APIResource::default()
    };
    let served = items(&spec["versions"]).into_iter().filter(|version| version["served"] == true);
    served
        .map(|version| (format!("{}/{}", text(&spec["group"]), text(&version["name"])), resource.clone()))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_served_versions_of_an_accepted_definition_are_promised() {
        let versions = json!([{"name": "v1", "served": true}, {"name": "v2", "served": false}]);
        let mut definition = json!({"spec": {"group": "a.io", "versions": versions}});
        assert_eq!(
            Vec::from_iter(promises(&definition).into_iter().map(|(version, _)| version)),
            ["a.io/v1"]
        );
        definition["status"] = json!({"conditions": [{"type": "NamesAccepted", "status": "False"}]});
        assert_eq!(promises(&definition), []);
    }
}
