//! A realm's pods as they really are, beside the operator's index of them; and when its window is open.

use jiff::Timestamp;
use tcaplus_api::{Window, WindowKind};
use tcaplus_planner::{Pod, Pods};

use crate::{
    files::{self, Shapes},
    story::Server,
};

pub const HOUR: i64 = 3600;

/// The first 40 minutes of each hour, but for minutes 20 to 25.
pub fn windows() -> Vec<Window> {
    let window = |kind, schedule: &str, duration: &str| Window {
        kind,
        schedule: Some(schedule.into()),
        duration: Some(duration.into()),
        time_zone: None,
        from: None,
        until: None,
        reason: None,
    };
    vec![window(WindowKind::Allow, "0 * * * *", "40m"), window(WindowKind::Deny, "20 * * * *", "5m")]
}

pub fn is_open(now: Timestamp) -> bool {
    matches!(now.as_second() % HOUR / 60, 0..20 | 25..40)
}

#[derive(Clone, Copy)]
struct Running {
    built_from: Option<Shapes>,
    ready_since: Option<Timestamp>,
}

#[derive(Clone, Default)]
pub struct Servers {
    pods: [Option<Running>; 2],
    last_unready: Timestamp,
    pub index: Pods,
}

impl Servers {
    pub fn play(&mut self, slot: usize, step: Server, files: Shapes, now: Timestamp) {
        let before = self.pods[slot];
        self.pods[slot] = match step {
            Server::Start => Some(Running { built_from: Some(files), ready_since: None }),
            Server::StartWithoutDigest => Some(Running { built_from: None, ready_since: None }),
            Server::Ready => before.map(|it| Running { ready_since: it.ready_since.or(Some(now)), ..it }),
            Server::Fail => before.map(|it| Running { ready_since: None, ..it }),
            Server::End => None,
        };
        if before.is_some_and(|it| it.ready_since.is_none()) {
            self.last_unready = now;
        }
        self.index(slot, now);
    }

    /// A new process knows only what the pods themselves say.
    pub fn restart(&mut self, now: Timestamp) {
        self.last_unready =
            self.pods.iter().flatten().filter_map(|it| it.ready_since).max().unwrap_or_default();
        self.index = Pods::default();
        (0..self.pods.len()).for_each(|slot| self.index(slot, now));
    }

    /// A deleted resource has no files.
    pub fn has_old(&self, files: Option<Shapes>) -> bool {
        self.pods.iter().flatten().any(|pod| files.is_none() || pod.built_from != files)
    }

    pub fn ready_since(&self) -> Option<Timestamp> {
        self.pods.iter().flatten().all(|pod| pod.ready_since.is_some()).then_some(self.last_unready)
    }

    fn index(&mut self, slot: usize, now: Timestamp) {
        let pod = self.pods[slot].map(|Running { built_from, ready_since }| Pod {
            digest: built_from.map(|it| files::source(it).digest().into()),
            ready_since,
        });
        self.index.set(&format!("server-{slot}"), pod, now);
    }
}
