//! The ways in which a test can make the service awkward. All are off at the start.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use http::request::Parts;
use serde_json::Value;

use crate::{Call, Fate, table::Place};

pub(crate) type Hook = Arc<Mutex<dyn FnMut(&Call) -> Fate + Send>>;

#[derive(Default)]
pub(crate) struct Behaviour {
    pub(crate) latency: Duration,
    pub(crate) task_duration: Duration,
    pub(crate) tasks_held: bool,
    /// Tables whose next task fails.
    pub(crate) doomed: HashSet<Place>,
    pub(crate) rejected: HashMap<Place, String>,
    pub(crate) page_size: Option<usize>,
    pub(crate) largest_limit: Option<usize>,
    pub(crate) null_members: bool,
    pub(crate) blank_errors: bool,
    pub(crate) percent_encoded_files: bool,
    pub(crate) lists_tables_being_created: bool,
    pub(crate) approval: bool,
    pub(crate) outage: bool,
    pub(crate) hook: Option<Hook>,
    /// The requests that are still on their way.
    pub(crate) late: Vec<(Parts, Value)>,
    pub(crate) drops_replies: bool,
    pub(crate) calls_per_second: Option<usize>,
    admitted: Window,
    pub(crate) calls_per_action: Option<usize>,
    /// By secret id and action.
    admitted_by_action: HashMap<(String, String), Window>,
}

/// When the calls of the last second came.
#[derive(Default)]
struct Window(VecDeque<Instant>);

impl Window {
    fn has_room(&mut self, limit: Option<usize>, now: Instant) -> bool {
        self.0.retain(|at| now - *at < Duration::from_secs(1));
        limit.is_none_or(|limit| self.0.len() < limit)
    }
}

impl Behaviour {
    /// Whether a call is within the rate limits. Throttled calls do not count against them.
    pub(crate) fn admit(&mut self, call: &Call) -> bool {
        let of_action =
            self.admitted_by_action.entry((call.secret_id.clone(), call.action.clone())).or_default();
        let mut windows = [(&mut self.admitted, self.calls_per_second), (of_action, self.calls_per_action)];
        let admitted = windows.iter_mut().all(|(window, limit)| window.has_room(*limit, call.at));
        for (window, _) in windows.into_iter().filter(|(_, limit)| admitted && limit.is_some()) {
            window.0.push_back(call.at);
        }
        admitted
    }
}
