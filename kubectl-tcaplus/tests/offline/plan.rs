//! `plan --from`.

use serde_json::json;

use crate::support::{Project, config_map, player, resource};

const OLD: &str = "int32 gold = 2;";

#[test]
fn the_exit_status_is_the_verdict() {
    let project = Project::new();
    project.write("old/game.proto", player(OLD));
    for (fields, code, text) in [
        (OLD, 0, "new: no changes"),
        ("int32 gold = 2; int32 gems = 3;", 0, "new: 1 safe change\n"),
        ("", 3, "needs approval; set spec.approvedPlan: plan-"),
        ("int64 gold = 2;", 1, "changes from int32 to int64 [field-retyped]"),
        ("int32 gold;", 1, "new/renamed.proto:6:13"),
    ] {
        project.write("new/renamed.proto", player(fields)).run("plan --from old new").expect(code, text);
    }
    project.run("plan --from new old").expect(1, "the old version does not compile");
}

#[test]
fn a_plan_is_printed_as_json_and_for_github() {
    let project = Project::new();
    project.write("old.proto", player(OLD)).write("new.proto", player("int32 gems = 3;"));
    let plan = project.run("plan --from old.proto new.proto -o json").expect(3, "").json();
    assert_eq!(
        plan["changes"],
        json!([
            { "rule": "field-removed", "table": "player", "verdict": "needsApproval", "message": "field player.gold (2) is removed",
              "file": "new.proto", "line": 3, "path": "new.proto", "pathLine": 3 },
            { "rule": "field-added", "table": "player", "verdict": "safe", "message": "field player.gems (3) is added",
              "file": "new.proto", "line": 6, "path": "new.proto", "pathLine": 6 },
        ])
    );
    assert_eq!(
        project.run("plan --from old.proto new.proto -o github").expect(3, "").stdout,
        format!(
            "::error::new.proto: needs approval; set spec.approvedPlan: {}\n\
             ::warning title=field-removed,file=new.proto,line=3::field player.gold (2) is removed\n\
             ::notice title=field-added,file=new.proto,line=6::field player.gems (3) is added\n",
            plan["id"].as_str().unwrap()
        )
    );
}

#[test]
fn a_committed_approval_releases_its_own_plan_only() {
    let project = Project::new();
    project.write("old/game.proto", player("int32 gold = 2; int32 gems = 3;"));
    let plan = |fields: &str, id: &str| {
        let resource = resource("game", &format!("configMapRef: {{name: a}}, approvedPlan: {id}"));
        project.pipe(config_map("a", &player(fields)) + &resource, "plan --from old - -o json")
    };
    let id = plan(OLD, "none").expect(3, "").json()["id"].as_str().unwrap().to_owned();
    assert_eq!(plan(OLD, &id).expect(0, "").json()["approved"], true);
    assert_eq!(plan("", &id).expect(3, "").json()["approved"], false);
}

#[test]
fn schemas_are_matched_by_name_and_then_by_their_tables() {
    let project = Project::new();
    let named = |table: &str, fields: &str| player(fields).replace("player", table);
    let old =
        [("a-5hb7f2c9gk", named("one", OLD)), ("before", named("two", OLD)), ("gone", named("three", ""))];
    let new =
        [("a-8d4mt6bk2f", named("uno", OLD)), ("after", named("two", "")), ("fresh", named("four", ""))];
    for (file, maps) in [("old.yaml", old), ("new.yaml", new)] {
        project.write(file, maps.map(|(name, proto)| config_map(name, &proto)).concat());
    }
    let plan =
        project.run("plan --from old.yaml new.yaml -o json").expect(3, "only in the old version").json();
    let rules: Vec<_> = plan["changes"].as_array().unwrap().iter().map(|change| &change["rule"]).collect();
    assert_eq!(rules, ["table-removed", "table-added", "field-removed", "table-added"]);
    assert_eq!((&plan["id"], &plan["verdict"]), (&json!(null), &json!("needsApproval")));
}

#[test]
fn old_files_can_come_from_git() {
    let project = Project::new();
    project.write("db/tables/game.proto", player(OLD)).write("db/all.yaml", config_map("a", &player(OLD)));
    project.run("plan --from main db/tables").expect(2, "not a git repository");
    for args in ["init -b main", "add .", "-c user.name=test -c user.email=test@example.com commit -m tables"]
    {
        assert!(project.command("git", args).output().unwrap().status.success(), "{args}");
    }
    project.write("db/tables/game.proto", player("")).write("db/all.yaml", config_map("a", &player("")));

    for args in
        ["main db/tables", "HEAD db/tables/game.proto", "main db/all.yaml", "main:db/all.yaml db/tables"]
    {
        project.run(&format!("plan --from {args}")).expect(3, "field-removed");
    }
    for args in ["plan --from main .", "plan --from main game.proto"] {
        project
            .run_with(args, |command| command.current_dir(project.path().join("db/tables")))
            .expect(3, "field-removed");
    }
    project
        .write("later/game.proto", player(""))
        .run("plan --from main later")
        .expect(0, "later is not in main");
    project.run("plan --from mian db/tables").expect(2, "mian is neither a path nor a git revision");
    project.run("plan --from main:absent db/tables").expect(2, "neither a path nor a git revision");
    project.run("plan --from main -").expect(2, "give REVISION:PATH");
}
