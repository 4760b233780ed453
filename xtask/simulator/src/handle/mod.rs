//! What a test does to a running simulator, and sees of it.

mod behaviour;
mod console;
mod quirks;
mod sts;

use std::sync::{Arc, Mutex, MutexGuard};

use crate::cloud::Cloud;

/// Inspects and steers a [`Simulator`](crate::Simulator). Clone it to do so from inside an [`intercept`](Self::intercept) hook.
#[derive(Clone)]
pub struct Handle(Arc<Mutex<Cloud>>);

impl Handle {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Mutex::new(Cloud::new())))
    }

    /// The state as of now. Tasks end when somebody looks, so no timer is needed.
    pub(crate) fn cloud(&self) -> MutexGuard<'_, Cloud> {
        let mut cloud = self.0.lock().expect("nothing has panicked inside the simulator");
        cloud.finish_due_tasks();
        cloud
    }
}
