//! Two replicas of each operator, and what can happen to them.

use std::time::Duration;

use fastrand::Rng;
use tcaplus_simulator::{Fate, Simulator};
use tcaplus_testkit::Signal;
use tcaplus_testkit::proxy::{Fault, Seen};

use super::model::TABLES;
use crate::{Lab, Operator, Variant};

const FLAGS: &str = "--leader-elect --lease-duration 6s --watch-timeout 3s --request-timeout 3s --tencent-timeout 3s \
     --tencent-request-lifetime 10s";

pub struct Fleet {
    /// Owned, external, owned, external.
    replicas: Vec<Operator>,
}

impl Fleet {
    pub fn start(lab: &Lab, cloud: &Simulator) -> Self {
        let flags = format!("{FLAGS} --tencent-endpoint {}", cloud.endpoint());
        Self { replicas: (0..4).map(|n| lab.start(Variant::BOTH[n % 2], &flags)).collect() }
    }

    /// As the kubelet would.
    pub fn restart_exited(&mut self) {
        for replica in &mut self.replicas {
            if let Some(exit) = replica.process.try_wait().unwrap() {
                let log = replica.log_text();
                assert!(!log.contains("panicked"), "an operator panicked and ended with {exit}:\n{log}");
                *replica = replica.twin();
            }
        }
    }

    pub fn replicas(&self) -> &[Operator] {
        &self.replicas
    }

    pub fn strike(&self, cloud: &Simulator, with_crashes: bool, rng: &mut Rng) -> String {
        let n = rng.usize(..self.replicas.len());
        let Operator { proxy, process, .. } = &self.replicas[n];
        let not_a_lease = |seen: &Seen| !seen.path.contains("/leases");
        let what = match rng.u8(..if with_crashes { 19 } else { 14 }) {
            0 => {
                proxy.cut();
                "cut".into()
            }
            1 => {
                proxy.stall();
                "stall".into()
            }
            2..=5 => {
                let gone = rng.choice([Fault::GoneInStream, Fault::Status(410)]).unwrap();
                proxy.inject(Seen::is_watch, Fault::Status(429), 2);
                proxy.inject(Seen::is_watch, gone, 2);
                proxy.cut();
                format!("a gap, then {gone:?}")
            }
            6..=8 => {
                let delay = Fault::Delay(Duration::from_millis(rng.u64(50..1500)));
                let fault = rng.choice([Fault::Status(429), Fault::Status(500), Fault::Cut, delay]).unwrap();
                proxy.inject(not_a_lease, fault, rng.usize(1..6));
                format!("{fault:?}")
            }
            9..=10 => {
                proxy.inject(
                    move |seen| seen.is_write() && not_a_lease(seen),
                    Fault::LoseReply,
                    rng.usize(1..4),
                );
                "lose replies".into()
            }
            11..=12 => {
                let fates = [
                    Fate::LoseReply,
                    Fate::LoseRequest,
                    Fate::Fail("RequestLimitExceeded"),
                    Fate::ServeThenFail("InternalError"),
                ];
                let (fate, mut left) = (rng.choice(fates).unwrap(), rng.usize(1..3));
                let what = format!("the service: {fate:?}");
                cloud.intercept(move |call| {
                    let struck = call.changes_tables() && left > 0;
                    left -= usize::from(struck);
                    if struck { fate.clone() } else { Fate::Serve }
                });
                return what;
            }
            13 => {
                let (group, table) = (rng.u8(1..12).to_string(), rng.choice(TABLES).unwrap());
                if rng.u8(..4) == 0 {
                    cloud.stick_next_task(&group, table, true);
                    return format!("the service: never end the next task of {table} in group {group}");
                }
                cloud.fail_next_task(&group, table);
                return format!("the service: fail the next task of {table} in group {group}");
            }
            14 => {
                let offline = rng.bool();
                proxy.set_offline(offline);
                format!("offline: {offline}")
            }
            _ => {
                let signal = rng
                    .choice([Signal::Kill, Signal::Kill, Signal::Term, Signal::Stop, Signal::Cont])
                    .unwrap();
                // It may have exited this moment.
                process.signal(signal).ok();
                format!("{signal:?}")
            }
        };
        format!("replica {n}: {what}")
    }

    /// Makes `changes` where no watch sees them, and then lets every watch find its resourceVersion expired.
    pub fn in_a_gap(&self, changes: impl FnOnce()) {
        let refusals = Vec::from_iter(self.replicas.iter().map(|Operator { proxy, .. }| {
            let refusal = proxy.inject(Seen::is_watch, Fault::Status(429), usize::MAX);
            for kind in ["/tcaplus", "/configmaps"] {
                proxy.inject(
                    move |seen| seen.is_watch() && seen.path.ends_with(kind),
                    Fault::GoneInStream,
                    1,
                );
            }
            proxy.cut();
            refusal
        }));
        changes();
        refusals.iter().for_each(|refusal| refusal.remove());
    }

    /// Ends the faults. Stalled connections stay stalled: noticing them is the operators' job.
    pub fn calm(&self, cloud: &Simulator) {
        cloud.stop_intercepting();
        for replica in &self.replicas {
            replica.proxy.clear();
            replica.proxy.set_offline(false);
            replica.process.signal(Signal::Cont).ok();
        }
    }
}
