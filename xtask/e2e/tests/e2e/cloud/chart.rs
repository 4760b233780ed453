//! `samples/chart`, as a game's pipeline runs it with the real Helm.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
    thread,
};

use tcaplus_testkit::{repo_root, stdout_of};

use super::*;

/// A copy of the sample, to edit.
struct Game {
    rig: Rig,
    chart: PathBuf,
}

impl Game {
    fn new() -> Self {
        let rig = Rig::new(External, "");
        let chart = rig.lab.dir().join("chart");
        stdout_of(Command::new("cp").arg("-R").arg(repo_root().join("samples/chart")).arg(&chart)).unwrap();
        fs::write(rig.lab.dir().join("realm.json"), spec(json!({})).to_string()).unwrap();
        Self { rig, chart }
    }

    fn helm(&self, line: &str) -> Output {
        let mut helm = self.rig.lab.bed.cluster.helm().unwrap();
        helm.current_dir(self.rig.lab.dir()).args(line.split(' ')).args(["-n", &self.rig.lab.namespace]);
        helm.output().unwrap()
    }

    #[track_caller]
    fn must(&self, line: &str) {
        let output = self.helm(line);
        assert!(output.status.success(), "helm {line}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn edit(&self, old: &str, new: &str) {
        let file = self.chart.join("proto/fighter.proto");
        fs::write(&file, fs::read_to_string(&file).unwrap().replace(old, new)).unwrap();
    }
}

const UPGRADE: &str = "upgrade --install --wait t ./chart -f realm.json";

#[test]
fn an_upgrade_waits_for_the_tables_and_a_rollback_keeps_them() {
    let game = Game::new();
    let Rig { lab, cloud, operator, .. } = &game.rig;
    game.must(UPGRADE);
    assert_eq!(game.rig.fields("Fighter"), ["player_id", "name", "season"]);
    let first = lab.status("t").applied_digest;

    // While the operator is frozen, status still says Ready for the old files.
    game.edit("season = 3;", "season = 3; uint32 rank = 4;");
    operator.process.signal(Signal::Stop).unwrap();
    assert!(!game.helm(&format!("{UPGRADE} --timeout=3s")).status.success());
    assert_eq!(lab.get(Tcaplus, "t")["metadata"]["generation"], 2);
    assert_eq!(ready(&lab.status("t")).0, "Applied");
    cloud.hold_tasks();
    operator.process.signal(Signal::Cont).unwrap();
    thread::scope(|scope| {
        let upgrade = scope.spawn(|| game.must(UPGRADE));
        until("the alter, and Helm's third revision", || {
            cloud.running_tasks() > 0 && lab.find(Secret, "sh.helm.release.v1.t.v3").is_some()
        });
        operator.settle();
        assert!(!upgrade.is_finished());
        cloud.release_tasks();
    });
    assert_eq!(game.rig.fields("Fighter"), ["player_id", "name", "season", "rank"]);

    game.must("rollback --wait t 1");
    let status = lab.status("t");
    assert_eq!((ready(&status).0, &status.applied_digest, status.retained.len()), ("Applied", &first, 1));
    assert_eq!((game.rig.fields("Fighter").len(), game.rig.count("ModifyTables")), (4, 1));

    game.must("uninstall --wait t");
    assert_eq!(game.rig.live(), ["Fighter"]);
}

#[test]
fn a_held_change_fails_the_upgrade_until_it_is_approved() {
    let game = Game::new();
    game.must(UPGRADE);
    game.edit("string name = 2;", "reserved 2;");
    let hold = format!("{UPGRADE} --set removalPolicy=Hold");
    assert!(!game.helm(&format!("{hold} --timeout=3s")).status.success());
    let held = game.rig.lab.await_reason("t", ApprovalRequired);

    game.must(&format!("{hold} --set-string approvedPlan={}", held.plan.unwrap().id.unwrap()));
    assert_eq!(game.rig.fields("Fighter"), ["player_id", "season"]);
}

#[test]
fn a_rollback_to_a_revision_with_an_approval_removes_nothing() {
    let game = Game::new();
    game.must(UPGRADE);
    game.edit("string name = 2;", "/* gone */");
    game.must(UPGRADE);
    let plan = game.rig.lab.status("t").plan.unwrap().id.unwrap();
    game.must(&format!("{UPGRADE} --set-string approvedPlan={plan}"));
    game.must(&format!("{UPGRADE} --set-string approvedPlan="));
    game.edit("/* gone */", "string name = 2;");
    game.must(UPGRADE);

    for revision in [4, 3] {
        game.must(&format!("rollback --wait t {revision}"));
        assert_eq!(game.rig.fields("Fighter"), ["player_id", "name", "season"]);
    }
}

#[test]
fn uninstalling_an_ephemeral_release_bins_its_table() {
    let game = Game::new();
    game.must(&format!("{UPGRADE} --set target.deletionPolicy=Ephemeral"));
    game.must("uninstall --wait t");
    assert_eq!((game.rig.live(), game.rig.cloud.recycled(GROUP).len()), (vec![], 1));
}

#[test]
fn files_as_people_save_them_match_the_pin() {
    let game = Game::new();
    let text = |name| format!("{}{}", proto::HEADER, table(name, "uint32 a = 2;"));
    let utf16 = format!("\u{feff}{}", text("wide")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [
        ("Windows.proto", format!("\u{feff}{}\n\n", text("windows")).replace('\n', "\r\n").into_bytes()),
        (
            "common_.proto",
            format!("// 玩家 🎮 {{{{ .Values }}}} \\ \u{2028}\t\n/*\n---\n*/{}", text("odd")).into_bytes(),
        ),
        ("control.proto", format!("// \u{85}\u{7f}\n{}", proto::HEADER).into_bytes()),
        ("gbk.proto", [b"// \xcd\xe6\xbc\xd2\n", text("gbk").as_bytes()].concat()),
        ("wide.proto", utf16),
    ] {
        fs::write(game.chart.join("proto").join(name), bytes).unwrap();
    }
    game.must(&format!("{UPGRADE} --timeout=2m"));
    assert_eq!(game.rig.live(), ["Fighter", "gbk", "odd", "wide", "windows"]);
}
