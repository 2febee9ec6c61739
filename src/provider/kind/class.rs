//! kind's default StorageClass, which pages expect and some exercises refuse.

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use super::record::RecordFile;
use crate::api::{Cluster, Request};

const CLASSES: &str = "/apis/storage.k8s.io/v1/storageclasses";
const STANDARD: &str = "/apis/storage.k8s.io/v1/storageclasses/standard";

pub async fn furnish(cluster: &Cluster, record: &RecordFile, is_wanted: bool) -> Result<()> {
    let present = cluster.find(STANDARD).await?.map(as_written);
    record.update(|record| record.default_class = record.default_class.take().or(present.clone()))?;
    let wanted = record.read()?.default_class.filter(|_| is_wanted);
    if present == wanted {
        return Ok(());
    }
    if present.is_some() {
        cluster.call(Request::new(Method::DELETE, STANDARD)).await?;
    }
    match wanted {
        Some(class) => cluster.call(Request::post(CLASSES, &class)).await.map(drop),
        None => Ok(()),
    }
}

/// Without what the server adds.
fn as_written(mut class: Value) -> Value {
    let metadata = &class["metadata"];
    class["metadata"] = json!({"name": metadata["name"], "annotations": metadata["annotations"]});
    class
}
