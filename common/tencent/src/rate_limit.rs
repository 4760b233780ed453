//! Rate limits for each secret id, on each action and on all together. They slow when the service throttles, and
//! then recover.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::time::{Instant, sleep_until};

const SLOWEST: f64 = 1.0;
/// A slowed rate doubles in this time.
const RECOVERY: Duration = Duration::from_secs(10);
/// Calls are throttled in bunches; those this close to a slowdown do not cause another.
const SETTLING: Duration = Duration::from_millis(500);
/// A limiter that nobody holds is forgotten after this, so rotated keys do not pile up.
const IDLE: Duration = Duration::from_secs(120);

pub(crate) struct Limiters {
    total: u32,
    per_action: Option<u32>,
    by_secret_id: Mutex<HashMap<String, Arc<Limiter>>>,
}

impl Limiters {
    pub(crate) fn new(total: u32, per_action: Option<u32>) -> Self {
        Self { total, per_action, by_secret_id: Mutex::default() }
    }

    pub(crate) fn get(&self, secret_id: &str) -> Arc<Limiter> {
        let mut limiters = lock(&self.by_secret_id);
        if let Some(limiter) = limiters.get(secret_id) {
            return Arc::clone(limiter);
        }
        limiters.retain(|_, limiter| Arc::strong_count(limiter) > 1 || !limiter.total.is_idle());
        let limiter = Arc::new(Limiter {
            total: Pace::new(self.total),
            per_action: self.per_action,
            actions: Mutex::default(),
        });
        limiters.insert(secret_id.to_owned(), Arc::clone(&limiter));
        limiter
    }
}

/// The limits of one secret id.
pub(crate) struct Limiter {
    total: Pace,
    per_action: Option<u32>,
    actions: Mutex<HashMap<&'static str, Arc<Pace>>>,
}

impl Limiter {
    /// Waits for this caller's turn, and returns when it came.
    pub(crate) async fn admit(&self, action: &'static str) -> Instant {
        let Some(pace) = self.pace_of(action) else { return *self.total.turn().await.insert(Instant::now()) };
        // The action's turn is held meanwhile, or a wait for the total would bunch its calls up again.
        let mut last_of_action = pace.turn().await;
        *last_of_action.insert(*self.total.turn().await.insert(Instant::now()))
    }

    /// The service throttled the call that was admitted then. It does not say which limit was passed.
    pub(crate) fn throttled(&self, action: &'static str, admitted: Instant) {
        self.total.slow_down(admitted);
        if let Some(pace) = self.pace_of(action) {
            pace.slow_down(admitted);
        }
    }

    fn pace_of(&self, action: &'static str) -> Option<Arc<Pace>> {
        let ceiling = self.per_action?;
        Some(Arc::clone(lock(&self.actions).entry(action).or_insert_with(|| Pace::new(ceiling).into())))
    }
}

/// Spaces calls evenly. It allows no burst, since the service counts calls in windows of one second.
struct Pace {
    ceiling: f64,
    /// Held while waiting, so callers go in order and a slowdown reaches those already in line.
    last_call: tokio::sync::Mutex<Option<Instant>>,
    slowdown: Mutex<Option<Slowdown>>,
}

#[derive(Clone, Copy)]
struct Slowdown {
    at: Instant,
    to: f64,
}

impl Pace {
    fn new(calls_per_second: u32) -> Self {
        Self {
            ceiling: f64::from(calls_per_second).max(SLOWEST),
            last_call: None.into(),
            slowdown: None.into(),
        }
    }

    /// Waits until a call may go, and gives the place to note when it did.
    async fn turn(&self) -> tokio::sync::MutexGuard<'_, Option<Instant>> {
        let last_call = self.last_call.lock().await;
        let due = last_call.map(|last| last + Duration::from_secs_f64(self.rate().recip()));
        // Even a timer that is due can take a millisecond.
        if let Some(due) = due.filter(|due| *due > Instant::now()) {
            sleep_until(due).await;
        }
        last_call
    }

    /// Halves the rate, unless that was just done.
    fn slow_down(&self, admitted: Instant) {
        let to = (self.rate() / 2.0).max(SLOWEST);
        let mut slowdown = lock(&self.slowdown);
        if slowdown.is_none_or(|last| admitted >= last.at + SETTLING) {
            *slowdown = Some(Slowdown { at: Instant::now(), to });
        }
    }

    fn rate(&self) -> f64 {
        lock(&self.slowdown).map_or(self.ceiling, |Slowdown { at, to }| {
            (to * at.elapsed().div_duration_f64(RECOVERY).exp2()).min(self.ceiling)
        })
    }

    fn is_idle(&self) -> bool {
        self.last_call.try_lock().is_ok_and(|last| last.is_none_or(|last| last.elapsed() > IDLE))
    }
}

/// Each update under these locks is one assignment, so a panic elsewhere leaves nothing half done.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn callers_with_one_secret_id_share_a_pace() {
        let limiters = Limiters::new(10, None);
        let first = limiters.get("a").admit("A").await;
        assert_eq!(limiters.get("b").admit("A").await, first);
        assert_eq!(limiters.get("a").admit("A").await, first + Duration::from_millis(100));
    }

    #[tokio::test(start_paused = true)]
    async fn a_bunch_of_throttled_calls_halves_the_rate_once_and_it_recovers() {
        let limiter = Limiters::new(20, None).get("a");
        let bunch = [limiter.admit("A").await, limiter.admit("A").await];
        bunch.into_iter().for_each(|admitted| limiter.throttled("A", admitted));
        assert_eq!(limiter.total.rate(), 10.0);

        advance(SETTLING).await;
        limiter.throttled("A", limiter.admit("A").await);
        assert_eq!(limiter.total.rate().round(), 5.0);

        advance(RECOVERY * 2).await;
        assert_eq!(limiter.total.rate(), 20.0);
    }

    #[tokio::test(start_paused = true)]
    async fn each_action_has_its_own_pace_and_the_total_still_caps_them() {
        for (total, expected) in [(u32::MAX, [0, 1, 100, 101]), (10, [0, 100, 200, 300])] {
            let (limiter, start) = (Limiters::new(total, Some(10)).get("a"), Instant::now());
            for (action, latest) in ["A", "B", "A", "B"].into_iter().zip(expected) {
                let waited = (limiter.admit(action).await - start).as_millis();
                assert!((latest / 100 * 100..=latest).contains(&waited), "{action} went at {waited} ms");
            }
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_throttled_action_slows_no_other() {
        let limiter = Limiters::new(u32::MAX, Some(18)).get("a");
        limiter.throttled("A", limiter.admit("A").await);
        assert_eq!(["A", "B"].map(|action| limiter.pace_of(action).unwrap().rate()), [9.0, 18.0]);
    }

    #[tokio::test(start_paused = true)]
    async fn only_unused_limiters_are_forgotten() {
        let limiters = Limiters::new(10, None);
        let held = limiters.get("held");
        limiters.get("rotated away").admit("A").await;
        advance(IDLE * 2).await;
        limiters.get("new");
        assert!(!lock(&limiters.by_secret_id).contains_key("rotated away"));
        assert!(Arc::ptr_eq(&held, &limiters.get("held")));
    }
}
