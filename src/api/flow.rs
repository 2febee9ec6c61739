//! Sparing the server: few requests at once, and the pauses that it asks for.

use std::time::Duration;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use http::{HeaderMap, StatusCode, header::RETRY_AFTER};

/// Each request or watch holds a connection, and so a file descriptor.
const MOST_IN_FLIGHT: usize = 16;
const USUAL_PAUSE: Duration = Duration::from_secs(1);
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

/// Runs the tasks a few at a time, up to the first that fails. The results are in the tasks' order.
pub async fn in_flight<T>(
    tasks: impl IntoIterator<Item = impl Future<Output = Result<T>>>,
) -> Result<Vec<T>> {
    let numbered =
        tasks.into_iter().enumerate().map(async |(number, task)| anyhow::Ok((number, task.await?)));
    let mut ended: Vec<(usize, T)> =
        stream::iter(numbered).buffer_unordered(MOST_IN_FLIGHT).try_collect().await?;
    ended.sort_by_key(|(number, _)| *number);
    Ok(ended.into_iter().map(|(_, result)| result).collect())
}

/// A 429 means that the server did nothing with the request, so any request may be sent again.
pub(super) fn asked_pause(status: StatusCode, headers: &HeaderMap) -> Option<Duration> {
    let seconds = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.trim().parse::<u32>().ok());
    let pause = seconds.map_or(USUAL_PAUSE, |seconds| Duration::from_secs(seconds.into()));
    (status == StatusCode::TOO_MANY_REQUESTS).then_some(pause.max(SHORTEST_PAUSE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_429_asks_for_a_pause() {
        let pause = |status, value: &str| {
            asked_pause(status, &HeaderMap::from_iter([(RETRY_AFTER, value.parse().unwrap())]))
        };
        assert_eq!(pause(StatusCode::TOO_MANY_REQUESTS, "3"), Some(Duration::from_secs(3)));
        assert_eq!(pause(StatusCode::TOO_MANY_REQUESTS, "0"), Some(SHORTEST_PAUSE));
        assert_eq!(pause(StatusCode::TOO_MANY_REQUESTS, "soon"), Some(USUAL_PAUSE));
        assert_eq!(pause(StatusCode::SERVICE_UNAVAILABLE, "3"), None);
    }
}
