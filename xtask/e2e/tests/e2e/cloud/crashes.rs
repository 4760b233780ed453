use std::{process::Command, sync::mpsc};

use tcaplus_simulator::Fate;

use super::*;
use crate::leadership::ELECT;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Blow {
    /// The service carries the call out, and the operator dies before it hears so.
    Kill,
    LoseReply,
}

/// Runs a create, an alter and a delete with `blow` at the `nth` call of each, and checks how each ends.
/// Returns whether any of the three got that far.
fn life_cycle(variant: Variant, blow: Blow, nth: usize) -> bool {
    let mut rig = Rig::new(variant, "--tencent-timeout 5s --tencent-request-lifetime 5s");
    let mut struck = false;
    let mut phase = |rig: &mut Rig, act: &dyn Fn(&Rig), done: &dyn Fn(&Rig) -> bool| {
        let (pid, (sender, blows), mut calls) = (rig.operator.process.pid().to_string(), mpsc::channel(), 0);
        rig.cloud.intercept(move |_| {
            calls += 1;
            if calls != nth {
                return Fate::Serve;
            }
            if blow == Blow::Kill {
                Command::new("sh").args(["-c", "kill -KILL $0", &pid]).status().unwrap();
            }
            sender.send(()).unwrap();
            Fate::LoseReply
        });
        act(rig);
        until(&format!("the phase to end after {blow:?} at call {nth}"), || {
            if blows.try_recv().is_ok() {
                struck = true;
                if blow == Blow::Kill {
                    rig.restart();
                }
            }
            done(rig)
        });
        rig.cloud.stop_intercepting();
    };
    let applied = |files: proto::Files| {
        move |rig: &Rig| {
            let status = rig.lab.status("t");
            status.applied_digest == Some(digest(&files)) && !has_leftovers(status.record.as_deref())
        }
    };

    phase(&mut rig, &|rig| rig.add("t", &two_tables(1, 1), ephemeral()), &applied(two_tables(1, 1)));
    phase(&mut rig, &|rig| rig.lab.edit("t", &two_tables(2, 2)), &applied(two_tables(2, 2)));
    rig.assert_no_leftover_files();
    // A kill between recording a delete and sending it leaves that to a person.
    let is_over =
        |rig: &Rig| rig.lab.find(Tcaplus, "t").is_none_or(|it| it.to_string().contains("never sent twice"));
    phase(&mut rig, &|rig| rig.lab.delete(Tcaplus, "t"), &is_over);
    let deletes = usize::from(rig.lab.find(Tcaplus, "t").is_none());
    if deletes == 0 {
        assert_eq!(blow, Blow::Kill);
        rig.live().iter().for_each(|table| rig.cloud.recycle_table(GROUP, table));
        rig.lab.await_gone(Tcaplus, "t");
    }

    assert_eq!(
        (rig.cloud.recycled(GROUP).len(), rig.cloud.all_tables().len()),
        (2, 2),
        "{blow:?} at call {nth}"
    );
    for table in rig.cloud.recycled(GROUP) {
        let counts = rig.cloud.counts(GROUP, &table.name);
        let sent = [counts.creates, counts.alters, counts.deletes].map(|count| count.received);
        assert_eq!((sent, table.fields.len()), ([1, 1, deletes], 3), "{blow:?} at call {nth}");
    }
    struck
}

/// Several at a time, since most of each is waiting.
fn at_every_call(blow: Blow) {
    const AT_ONCE: usize = 6;
    for first in (1..).step_by(AT_ONCE) {
        let struck = std::thread::scope(|scope| {
            let runs: Vec<_> = (first..first + AT_ONCE)
                .map(|nth| scope.spawn(move || life_cycle(Variant::BOTH[nth % 2], blow, nth)))
                .collect();
            Vec::from_iter(runs.into_iter().map(|run| run.join().unwrap()))
        });
        if struck.contains(&false) {
            return assert!(first > AT_ONCE, "a create alone takes more calls than this");
        }
    }
}

#[test]
fn a_kill_at_any_call_ends_with_the_right_tables() {
    at_every_call(Blow::Kill);
}

#[test]
fn a_lost_reply_to_any_call_ends_with_the_right_tables() {
    at_every_call(Blow::LoseReply);
}

for_both!(a_deposed_leader_starts_no_write);

/// The leader has recorded an alter and uploaded its files when it is cut off, or paused.
fn a_deposed_leader_starts_no_write(variant: Variant) {
    for pause in [false, true] {
        let rig = Rig::applied(
            variant,
            &format!("{ELECT} --tencent-timeout 8s --tencent-request-lifetime 8s"),
            json!({}),
        );
        let standby = rig.operator.twin().ready();
        let ((arrived, uploading), (go_on, held)) = (mpsc::channel(), mpsc::channel::<()>());
        rig.cloud.intercept(move |call| {
            if call.action == "CompareIdlFiles" && arrived.send(()).is_ok() {
                held.recv().ok();
            }
            Fate::Serve
        });
        rig.lab.edit("t", &version(2));
        until("the upload", || uploading.try_recv().is_ok());
        if pause {
            rig.operator.process.signal(Signal::Stop).unwrap()
        } else {
            rig.operator.proxy.set_offline(true)
        }

        until("the standby to lead", || standby.leads());
        drop((go_on, uploading));
        until("the reply to be waiting", || {
            rig.cloud.calls().iter().any(|call| call.action == "CompareIdlFiles" && call.reply.is_some())
        });
        if pause {
            rig.operator.process.signal(Signal::Cont).unwrap();
        }
        assert_eq!(rig.operator.exit().code(), Some(1));
        assert_eq!(rig.cloud.counts(GROUP, "player").alters.received, 0);

        rig.lab.await_verdict("t", &version(2), Applied);
        assert_eq!(rig.cloud.counts(GROUP, "player").alters.received, 1);
    }
}
