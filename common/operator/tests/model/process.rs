//! The operator's process: its memory, and the reconciles that it is in the middle of.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    rc::Rc,
    task::{Context, Poll, Waker},
};

use futures::{FutureExt, future::LocalBoxFuture};
use jiff::{SignedDuration, Timestamp};
use tcaplus_api::Reason;
use tcaplus_operator::steps::{self, Cluster, Memory};
use tcaplus_planner::Requeue;

use crate::{
    api::{Key, reason, uid},
    ports::{Kubernetes, Wire},
    state::State,
    story::Fault,
    tally::Count,
};

/// A call that takes longer has timed out.
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(2);

struct Reconcile {
    future: LocalBoxFuture<'static, ()>,
    wire: Rc<Wire>,
    began: Timestamp,
}

/// To replace it is to restart the operator.
#[derive(Default)]
pub struct Process {
    /// By uid.
    memories: BTreeMap<String, Rc<Memory>>,
    paused: BTreeMap<Key, Reconcile>,
}

impl Process {
    /// One name has one reconcile at a time, so one that is paused ends first.
    pub fn reconcile(&mut self, state: &Rc<RefCell<State>>, key: Key, is_resync: bool, fault: Option<Fault>) {
        if let Some(paused) = self.paused.remove(&key) {
            self.drive(key, paused);
        }
        let Some(object) = state.borrow().api.get(key).cloned() else { return };
        let check_drift = is_resync || !self.memories.contains_key(&uid(&object));
        let memory = self.memories.entry(uid(&object)).or_default().clone();
        let wire = Wire::new(state, key, object, fault);
        let (mut cluster, began) = (Kubernetes::new(wire.clone(), memory), state.borrow().now);
        state.borrow_mut().tally.add(Count::Reconciles);
        let state = state.clone();
        let future = async move {
            let requeue = steps::reconcile(&mut cluster, check_drift).await;
            let is_at_work = matches!(
                cluster.resource().status.as_ref().and_then(reason),
                Some(Reason::Applying | Reason::CloudUnavailable)
            );
            let mut state = state.borrow_mut();
            if matches!(requeue, Ok(Requeue::No))
                && is_at_work
                && state.api.is_current(key, cluster.resource())
            {
                state.note(Err("it is at work, and asks for no further reconcile".into()));
            }
        };
        self.drive(key, Reconcile { future: future.boxed_local(), wire, began });
    }

    /// Goes on with the reconciles that cannot stay paused until then.
    pub fn resume(&mut self, until: Timestamp) {
        for (key, paused) in
            Vec::from_iter(self.paused.extract_if(.., |_, it| it.began + LONGEST_PAUSE < until))
        {
            self.drive(key, paused);
        }
    }

    fn drive(&mut self, key: Key, mut reconcile: Reconcile) {
        match reconcile.future.poll_unpin(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(()) => {}
            Poll::Pending if reconcile.wire.has_crashed.get() => *self = Self::default(),
            Poll::Pending => drop(self.paused.insert(key, reconcile)),
        }
    }
}
