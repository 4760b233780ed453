//! `plan --from` on a history of commits, beside the operator that is given each of them.

use std::process::Command;

use super::*;

#[derive(Clone, Copy)]
enum Edit {
    /// The fields of `player`, and of `guild` if there is one.
    Files(&'static str, Option<&'static str>),
    /// Sets the id that status shows.
    Approve,
}

use Edit::{Approve, Files};

const GOLD: &str = "int64 gold = 2;";

/// Requires each exit status, and the operator's verdict and id to be the same. Returns how many fields `player` has.
fn live_through(spec: Value, history: &[(Edit, i32)]) -> usize {
    let (lab, cloud, _operator) = with_cloud(Owned);
    let mut resource = json!({ "apiVersion": "example.blazehu.com/v1", "kind": "Tcaplus", "metadata": { "name": "t" }, "spec": spec });
    resource["spec"]["target"] = target("1");
    let commit = "git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m t";
    for (step, &(edit, code)) in history.iter().enumerate() {
        ended(Command::new("sh").args(["-c", commit]).current_dir(lab.dir()).output().unwrap(), 0);
        match edit {
            Files(player, guild) => {
                let tables =
                    table("player", player) + &guild.map(|it| table("guild", it)).unwrap_or_default();
                resource["spec"]["configMapTemplate"] = json!({ "name": "t", "data": file(tables) });
            }
            Approve => resource["spec"]["approvedPlan"] = json!(lab.status("t").plan.unwrap().id),
        }
        fs::write(lab.dir().join("t.json"), resource.to_string()).unwrap();
        plugin(&lab, "plan --from HEAD t.json", code);
        let planned = plugin_json(&lab, "plan --from HEAD t.json");

        ended(lab.try_kubectl("apply -f -", &resource.to_string()), 0);
        let reason = [Applied, IncompatibleChange, Applying, ApprovalRequired][code as usize];
        let shown = lab.await_reason("t", reason).plan.and_then(|plan| plan.id);
        assert_eq!(planned[if code == 0 { "removalId" } else { "id" }], json!(shown), "step {step}");
        assert_eq!(planned["approved"], matches!(edit, Approve), "step {step}");
    }
    cloud.table("1", "player").unwrap().fields.len()
}

#[test]
fn under_keep_a_later_approval_drops_a_field_once() {
    let (with, without) = ((Files(GOLD, None), 0), (Files("", None), 0));
    let history = [
        with,
        without,
        (Approve, 0),
        with,
        without,
        (Files("bool on = 3;", None), 0),
        (Approve, 0),
        (Files("string name = 2;", None), 1),
    ];
    assert_eq!(live_through(json!({ "removalPolicy": "Keep" }), &history), 2);
}

#[test]
fn under_hold_freed_numbers_and_a_released_table_are_remembered() {
    let history = [
        (Files(GOLD, Some(GOLD)), 0),
        (Files("", None), 3),
        (Approve, 0),
        (Files("", Some("string gold = 2;")), 1),
        (Files("int64 gems = 2;", Some(GOLD)), 3),
        (Approve, 0),
    ];
    assert_eq!(live_through(json!({}), &history), 2);
}
