//! Obeys `Retry-After`. It holds back every request, because the server counts them by account.

use std::time::Duration;

use http::{StatusCode, header::RETRY_AFTER, response::Parts};
use tokio::{
    sync::watch,
    time::{Instant, sleep_until},
};

use super::ApiError;

/// For a 429 that does not say, and for a time that has already come.
const LEAST_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default)]
struct Times {
    paused_until: Option<Instant>,
    /// No request waits past this.
    give_up_at: Option<Instant>,
}

pub struct Throttle {
    times: watch::Sender<Times>,
    longest_pause: Duration,
}

impl Throttle {
    pub(super) fn new(longest_pause: Duration) -> Self {
        Self { times: watch::Sender::default(), longest_pause }
    }

    /// When the current pause ends.
    pub fn paused_until(&self) -> Option<Instant> {
        self.times.borrow().paused_until.filter(|end| Instant::now() < *end)
    }

    /// Fails the requests that would wait past `limit`, those that already wait too.
    pub fn give_up_at(&self, limit: Instant) {
        self.times.send_modify(|times| times.give_up_at = Some(limit));
    }

    /// Returns once there is no pause.
    pub async fn wait(&self) -> Result<(), ApiError> {
        while let Some(end) = self.paused_until() {
            let mut changes = self.times.subscribe();
            if changes.borrow().give_up_at.is_some_and(|limit| limit < end) {
                let message = "the API server asks for a longer pause than a shutdown allows".into();
                return Err(ApiError::Refused { code: 429, message });
            }
            tokio::select! { () = sleep_until(end) => {}, _ = changes.changed() => {} }
        }
        Ok(())
    }

    /// Starts or lengthens the pause, if the reply asks for one.
    pub(super) fn note(&self, reply: &Parts) {
        let Some(asked) = asked_pause(reply, jiff::Timestamp::now()) else { return };
        let pause = asked.max(LEAST_PAUSE).min(self.longest_pause);
        if self.paused_until().is_none() {
            tracing::warn!(seconds = pause.as_secs(), "the API server is overloaded; pausing as it asks");
        }
        let end = Some(Instant::now() + pause);
        self.times.send_modify(|times| times.paused_until = times.paused_until.max(end));
    }
}

fn asked_pause(reply: &Parts, now: jiff::Timestamp) -> Option<Duration> {
    let header = reply.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()).map(str::trim);
    let asked = header.and_then(|text| {
        // A gateway may send a date.
        let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
        let until_date = || Some(date()?.duration_since(now).try_into().unwrap_or_default());
        text.parse().ok().map(Duration::from_secs).or_else(until_date)
    });
    match reply.status {
        StatusCode::TOO_MANY_REQUESTS => Some(asked.unwrap_or_default()),
        StatusCode::SERVICE_UNAVAILABLE => asked,
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn retry_after_is_seconds_or_a_date_on_a_429_or_a_503() {
        let now = "2026-01-01T00:00:00Z".parse().unwrap();
        for (code, header, seconds) in [
            (429, "8", Some(8)),
            (429, "soon", Some(0)),
            (429, "Thu, 01 Jan 2026 00:00:30 GMT", Some(30)),
            (503, "Wed, 31 Dec 2025 00:00:00 GMT", Some(0)),
            (503, "", None),
            (500, "8", None),
        ] {
            let reply =
                http::Response::builder().status(code).header("retry-after", header).body(()).unwrap();
            let pause = super::asked_pause(&reply.into_parts().0, now);
            assert_eq!(pause.map(|pause| pause.as_secs()), seconds, "{code} {header}");
        }
    }
}
