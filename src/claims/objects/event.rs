//! An event of either API group.

use jiff::Timestamp;
use serde::Deserialize;

use super::{Metadata, Reference};

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    pub metadata: Metadata,
    #[serde(alias = "regarding")]
    pub involved_object: Reference,
    #[serde(rename = "type")]
    pub severity: String,
    pub reason: String,
    #[serde(alias = "note")]
    pub message: String,
    #[serde(alias = "deprecatedLastTimestamp")]
    last_timestamp: Option<Timestamp>,
    event_time: Option<Timestamp>,
    series: Option<Series>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Series {
    last_observed_time: Option<Timestamp>,
}

impl Event {
    pub fn is_about_a_claim(&self) -> bool {
        self.involved_object.kind == "PersistentVolumeClaim"
    }

    pub fn last_seen(&self) -> Option<Timestamp> {
        let in_series = self.series.as_ref().and_then(|series| series.last_observed_time);
        in_series.or(self.last_timestamp).or(self.event_time).or(self.metadata.creation_timestamp)
    }
}
