//! One watch request, from its start to its end.

use std::time::Duration;

use http_body_util::BodyExt;
use kube::{api::WatchParams, core::Status};
use serde::Deserialize;
use tokio::time::{Instant, sleep, timeout};

use super::{
    Feed,
    lines::Lines,
    position::{Position, Rewritten},
};
use crate::{
    api_server::{
        ApiError, ApiServer,
        wire::{EventKind, WatchEvent},
    },
    event::EventType,
};

/// How long past its own timeout the server may stay silent before the connection counts as dead.
const STALL_MARGIN: Duration = Duration::from_secs(3);
/// A server repeats an event from its cache, at once.
const REPEAT_WITHIN: Duration = Duration::from_secs(3);
/// Data that is already on its way comes sooner than this.
const DRY_AFTER: Duration = Duration::from_millis(1);

/// Why a watch cannot simply be renewed.
pub(super) enum Break {
    Failed(ApiError),
    Rewritten,
}

impl From<ApiError> for Break {
    fn from(error: ApiError) -> Self {
        Self::Failed(error)
    }
}

/// How far a request got, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reached {
    None,
    Connected,
    /// The server repeated the last event.
    Confirmed,
    /// It sent a new event or a bookmark.
    Advanced,
}

pub(super) struct Stream<'a, F> {
    pub feed: &'a F,
    pub position: &'a mut Position,
    pub reached: &'a mut Reached,
}

impl<F: Feed> Stream<'_, F> {
    /// The headers have no deadline of their own, since some proxies hold them until the first event.
    pub async fn run(
        mut self,
        api: &ApiServer,
        period: Duration,
        connected: impl FnOnce(),
    ) -> Result<(), Break> {
        let patience = period + STALL_MARGIN;
        timeout(patience, self.read(api, period, connected)).await.unwrap_or_else(|_| {
            api.reconnect();
            Err(ApiError::TimedOut(patience).into())
        })
    }

    async fn read(
        &mut self,
        api: &ApiServer,
        period: Duration,
        connected: impl FnOnce(),
    ) -> Result<(), Break> {
        let params = WatchParams::default().timeout(period.as_secs() as u32);
        let mut body = api.stream(self.feed.request(params, self.position.start())).await?;
        *self.reached = Reached::Connected;
        connected();

        let (mut lines, mut last_read) = (Lines::default(), Instant::now());
        loop {
            let frame = match self.position.awaits_repeat() {
                true => timeout(REPEAT_WITHIN, body.frame()).await.map_err(|_| Break::Rewritten)?,
                false => body.frame().await,
            };
            let Some(frame) = frame else { return Ok(()) };
            let ran_dry = last_read.elapsed() > DRY_AFTER;
            let Ok(chunk) = frame.map_err(|error| ApiError::transport(&error))?.into_data() else { continue };
            lines.feed(&chunk, |line| self.dispatch(line))?;
            if ran_dry && !F::PAUSE.is_zero() {
                sleep(F::PAUSE).await;
            }
            last_read = Instant::now();
        }
    }

    fn dispatch(&mut self, line: &[u8]) -> Result<(), Break> {
        let WatchEvent { kind, object } = serde_json::from_slice(line).map_err(ApiError::from)?;
        let change = match kind {
            EventKind::Added => EventType::Added,
            EventKind::Modified => EventType::Modified,
            EventKind::Deleted => EventType::Deleted,
            EventKind::Bookmark => {
                self.position.on_bookmark(&object.metadata.resource_version);
                *self.reached = Reached::Advanced;
                return Ok(());
            }
            EventKind::Error => {
                #[derive(Deserialize)]
                struct Failure {
                    object: Status,
                }
                let failure: Failure = serde_json::from_slice(line).map_err(ApiError::from)?;
                let Status { code, message, .. } = failure.object;
                return Err(ApiError::Refused { code, message }.into());
            }
        };
        if self.position.on_event(&object).map_err(|Rewritten| Break::Rewritten)? {
            self.feed.deliver(change, &object);
            *self.reached = Reached::Advanced;
        } else {
            *self.reached = Reached::Confirmed;
        }
        Ok(())
    }
}
