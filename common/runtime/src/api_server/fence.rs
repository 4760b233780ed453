use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

/// Says whether this process may start a write. It is asked just before each one, and closes by the clock,
/// so a process that was paused past its lease finds it closed without having run any code in between.
#[derive(Clone, Debug)]
pub struct Fence {
    /// `None` while there is no election.
    closes_at: Arc<Mutex<Option<Instant>>>,
}

impl Fence {
    pub fn open() -> Self {
        Self { closes_at: Arc::default() }
    }

    pub fn is_open(&self) -> bool {
        self.closes_at.lock().unwrap_or_else(PoisonError::into_inner).is_none_or(|end| Instant::now() < end)
    }

    pub fn close_at(&self, end: Instant) {
        *self.closes_at.lock().unwrap_or_else(PoisonError::into_inner) = Some(end);
    }
}
