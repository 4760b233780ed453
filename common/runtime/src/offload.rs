//! Keeps work on large inputs away from the thread that serves everyone else.

use std::cell::Cell;

use tokio::sync::Semaphore;

/// Below this, work takes less time than a call to the API server.
const INLINE_BYTES: usize = 16 << 10;
/// Each job that waits holds a worker and its files.
const MOST_JOBS: usize = 4;

pub struct Offload {
    /// One job at a time: compiling, not watching, sets the pod's memory limit.
    turn: Semaphore,
    jobs: Cell<usize>,
}

impl Default for Offload {
    fn default() -> Self {
        Self { turn: Semaphore::new(1), jobs: Cell::new(0) }
    }
}

impl Offload {
    /// Whether a reconcile with this much input should give its worker back and come again later.
    pub fn is_crowded(&self, bytes: usize) -> bool {
        bytes >= INLINE_BYTES && self.jobs.get() >= MOST_JOBS
    }

    pub async fn run<T: Send + 'static>(&self, bytes: usize, job: impl FnOnce() -> T + Send + 'static) -> T {
        if bytes < INLINE_BYTES {
            return job();
        }
        self.jobs.update(|jobs| jobs + 1);
        let _turn = self.turn.acquire().await;
        let result = tokio::task::spawn_blocking(job).await;
        self.jobs.update(|jobs| jobs - 1);
        result.unwrap_or_else(|failure| std::panic::resume_unwind(failure.into_panic()))
    }
}
