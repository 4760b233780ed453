//! The faults, and the rules that say which request meets which.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use tokio::sync::watch;

use super::Seen;

/// What happens to a request. One that is waiting is dropped if its client hangs up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Answered with this code and a `Status` body, and for 429 with `Retry-After: 1`. Not forwarded.
    Status(u16),
    /// Answered with 429 and a `Retry-After` of this many seconds. Not forwarded.
    RetryAfter(u16),
    /// Answered with 200 and one `ERROR` event of code 410, as a watch from an expired version is.
    GoneInStream,
    /// Answered with 200 and a stream that ends at once.
    EmptyStream,
    /// Forwarded after this long.
    Delay(Duration),
    /// Forwarded once [released](Injection::release).
    Hold,
    /// Forwarded at once; the reply or stream waits until [released](Injection::release).
    HoldReply,
    /// Forwarded at once; the reply's headers wait for its first data or its end, as in a proxy that buffers.
    HoldHeaders,
    /// Neither forwarded nor answered.
    Hang,
    /// Not forwarded; the connection closes.
    Cut,
    /// Forwarded; when the server has answered, the connection closes.
    LoseReply,
}

/// A handle on an injected fault. Dropping it changes nothing.
#[derive(Clone)]
pub struct Injection(Arc<Rule>);

type Matcher = Box<dyn Fn(&Seen) -> bool + Send + Sync>;

struct Rule {
    matcher: Matcher,
    fault: Fault,
    times: usize,
    hits: AtomicUsize,
    removed: AtomicBool,
    released: watch::Sender<bool>,
}

impl Injection {
    /// How many requests have met the fault.
    pub fn hits(&self) -> usize {
        self.0.hits.load(SeqCst)
    }

    /// Spares later requests. Those already held stay held.
    pub fn remove(&self) {
        self.0.removed.store(true, SeqCst);
    }

    /// Lets go of what is held, and holds nothing more.
    pub fn release(&self) {
        self.0.released.send_replace(true);
    }

    pub(crate) fn fault(&self) -> Fault {
        self.0.fault
    }

    pub(crate) async fn released(&self) {
        let mut released = self.0.released.subscribe();
        released.wait_for(|released| *released).await.expect("the rule owns the sender");
    }

    fn applies_to(&self, request: &Seen) -> bool {
        !self.0.removed.load(SeqCst) && self.hits() < self.0.times && (self.0.matcher)(request)
    }
}

#[derive(Default)]
pub(crate) struct Rules(Mutex<Vec<Injection>>);

impl Rules {
    pub(crate) fn add(&self, matcher: Matcher, fault: Fault, times: usize) -> Injection {
        if let Fault::Status(code) = fault {
            assert!((400..600).contains(&code), "{code} is not an HTTP error status");
        }
        let released = watch::Sender::new(false);
        let rule = Rule { matcher, fault, times, hits: 0.into(), removed: false.into(), released };
        let injection = Injection(Arc::new(rule));
        self.0.lock().unwrap().push(injection.clone());
        injection
    }

    pub(crate) fn clear(&self) {
        self.0.lock().unwrap().drain(..).for_each(|injection| injection.release());
    }

    /// Finds the injection that `request` meets, and counts the hit.
    pub(crate) fn hit(&self, request: &Seen) -> Option<Injection> {
        let injections = self.0.lock().unwrap();
        let injection = injections.iter().find(|injection| injection.applies_to(request))?;
        injection.0.hits.fetch_add(1, SeqCst);
        Some(injection.clone())
    }
}
