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
    pub fn bears_on_claims(&self) -> bool {
        self.involved_object.kind == "PersistentVolumeClaim"
            || self.is_failed_create()
            || self.is_failed_mount()
    }

    pub fn is_warning(&self) -> bool {
        self.severity == "Warning"
    }

    pub fn is_failed_create(&self) -> bool {
        self.reason == "FailedCreate"
    }

    pub fn is_failed_mount(&self) -> bool {
        ["FailedMount", "FailedAttachVolume", "FailedMapVolume"].contains(&&*self.reason)
    }

    /// Times are often whole seconds, so the order of writing breaks a tie.
    pub fn recency(&self) -> (Option<i64>, Option<u64>) {
        (self.last_seen().map(|time| time.as_second()), self.metadata.resource_version.parse().ok())
    }

    /// The message, to stand inside a sentence.
    pub fn words(&self) -> &str {
        self.message.trim().trim_end_matches('.')
    }

    pub fn last_seen(&self) -> Option<Timestamp> {
        let in_series = self.series.as_ref().and_then(|series| series.last_observed_time);
        in_series.or(self.last_timestamp).or(self.event_time).or(self.metadata.creation_timestamp)
    }
}
