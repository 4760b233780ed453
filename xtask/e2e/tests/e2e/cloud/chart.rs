//! `samples/chart`, as a game's pipeline runs it with the real Helm.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
    thread,
};

use tcaplus_testkit::{repo_root, stdout_of};

use super::*;
use crate::manual;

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
        ("control.proto", format!("// \u{85}\u{7f}\n{}", text("control")).into_bytes()),
        ("gbk.proto", [b"// \xcd\xe6\xbc\xd2\n", text("gbk").as_bytes()].concat()),
        ("wide.proto", utf16),
    ] {
        fs::write(game.chart.join("proto").join(name), bytes).unwrap();
    }
    game.must(&format!("{UPGRADE} --timeout=2m"));
    assert_eq!(game.rig.live(), ["Fighter", "control", "gbk", "odd", "wide", "windows"]);
}

#[test]
fn it_takes_the_files_that_the_plugin_takes_or_names_the_one_that_it_cannot() {
    let game = Game::new();
    let put = |path: &str, text: &str| {
        let file = game.chart.join("proto").join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    };
    let plain = |body: &str| format!("syntax = \"proto3\";\n{body}");
    let imports =
        "import public 'mail/' \"types.proto\"; import \"elsewhere/base.proto\"; // import \"rpc.proto\";
        import \"google/protobuf/any.proto\"; /* import \"rpc.proto\"; */";
    put("mail/tables.proto", &format!("{}{imports}\n{}", proto::HEADER, table("mail", "")));
    put("mail/types.proto", &plain("import \"common/deep.proto\";"));
    put("common/deep.proto", &plain(""));
    put("base.proto", &plain(""));
    put("guild/types.proto", &plain(""));
    put("google/protobuf/any.proto", "vendored");
    put("rpc.proto", &plain("// No tcaplus_primary_key here.\nimport \"google/api/annotations.proto\";"));
    put("rpc 2.proto", "not even a schema");
    for litter in ["._fighter.proto", ".history/old.proto", "fighter_BASE_1234.proto"] {
        put(litter, &table("Fighter", ""));
    }
    game.must(UPGRADE);
    let of_tree = manual::run(&game.rig.lab, "kubectl tcaplus digest -R chart/proto");
    assert_eq!(game.rig.lab.status("t").applied_digest.as_deref(), Some(of_tree.trim()));
    assert_eq!(game.rig.lab.get(ConfigMap, "t-tables")["data"].as_object().unwrap().len(), 6);

    for path in ["new table.proto", "a__b/c.proto", "mail__tables.proto"] {
        put(path, &format!("{}{}", proto::HEADER, table("more", "")));
        assert_has!(String::from_utf8_lossy(&game.helm(UPGRADE).stderr), format!("proto/{path}"));
        fs::remove_file(game.chart.join("proto").join(path)).unwrap();
    }
}

#[test]
fn an_install_waits_for_a_secret_that_comes_later_and_the_command_in_its_notes_runs() {
    let game = Game::new();
    let lab = &game.rig.lab;
    thread::scope(|scope| {
        let install =
            scope.spawn(|| game.must(&format!("{UPGRADE} --set target.credentialsSecretRef.name=late")));
        until("the resource", || lab.find(Tcaplus, "t").is_some());
        lab.await_reason("t", CloudRejected);
        game.rig.operator.await_reconciles(3);
        lab.add_credentials_named("late");
        install.join().unwrap();
    });
    assert_has!(manual::run(lab, "helm get notes t | grep kubectl | sh -e"), "Fighter");
}

#[test]
fn a_mistyped_cluster_is_rolled_back_and_then_corrected() {
    let game = Game::new();
    game.must("install --wait t ./chart");
    assert!(!game.helm(&format!("{UPGRADE} --set target.clusterId=9")).status.success());
    game.must("rollback --wait t 1");
    assert!(!game.helm(&format!("{UPGRADE} --set target.clusterId=9")).status.success());
    game.must(UPGRADE);
    assert_eq!(game.rig.live(), ["Fighter"]);
}

#[test]
fn the_guide_takes_twenty_realms_and_a_server_through_a_release_a_rollback_and_a_removal() {
    let Rig { lab, cloud, .. } = &Rig::new(External, "");
    lab.allow_pods(External);
    let identity = "export GIT_{AUTHOR,COMMITTER}_NAME=a GIT_{AUTHOR,COMMITTER}_EMAIL=a@example.com";
    let step = |heading: &str, folder: &str| {
        // A line that says it fails has to, with that status.
        let checked = |line: &str| match line.split_once("# exits with ") {
            Some((command, code)) => format!("status=0; {command} || status=$?; test $status = {code}\n"),
            None => format!("{line}\n"),
        };
        let script =
            String::from_iter(manual::blocks("docs/guide.md", heading).concat().lines().map(checked));
        manual::run(lab, &format!("{identity}\ncd {folder}\n{script}"))
    };
    let ranked = || {
        let tables = cloud.all_tables();
        (tables.len(), tables.iter().filter(|table| table.fields.contains(&"rank".into())).count())
    };
    manual::run(lab, r#"ln -s "$CHECKOUT/samples" ."#);
    step("2.", ".");
    assert_eq!(ranked(), (20, 0));

    assert_has!(step("3.", "my-game"), "rank");
    assert_eq!(ranked(), (20, 20));
    let alters = cloud.calls().into_iter().filter(|call| call.action == "ModifyTables");
    let waves = Vec::from_iter(alters.map(|call| {
        match call.body["SelectedTables"][0]["TableGroupId"].as_str().unwrap() {
            "2001" => 0,
            "2002" | "2003" | "2004" | "2005" => 1,
            _ => 2,
        }
    }));
    assert!(waves.len() == 20 && waves.is_sorted(), "{waves:?}");

    assert_has!(step("4.", "my-game"), "field-retyped");
    step("5.", "my-game");
    assert_eq!((ranked(), lab.status("realm20").retained.len()), ((20, 20), 1));

    step("6.", "my-game");
    let printed = step("7.", "my-game");
    let approved = lab.get(Tcaplus, "realm20")["spec"]["approvedPlan"].take();
    assert_has!(printed, format!("to remove it, set spec.approvedPlan: {}", approved.as_str().unwrap()));
    lab.await_status("realm20", |status| ready(status).1.contains("to end: game-1."));
    until("the realms without a server to drop the fields", || ranked() == (20, 1));
    let fields = || cloud.table("2020", "Fighter").unwrap().fields;
    assert_eq!(ready(&lab.status("realm20")).0, "RemovalPending");
    assert_eq!(fields(), ["player_id", "name", "season", "rank"]);

    step("8.", "my-game");
    lab.await_reason("realm20", Applied);
    assert_eq!(fields(), ["player_id", "season"]);

    step("9.", "my-game");
    assert_eq!((ranked(), ready(&lab.status("realm21")).0), ((21, 0), "Applied"));
}
