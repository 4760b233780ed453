//! What a reviewer reads.

use std::collections::HashSet;

use serde_json::json;

use crate::support::{GOLD, Project, RETYPED, config_map, player, table};

#[test]
fn a_change_has_its_file_and_line_in_every_format() {
    let project = Project::new();
    project.write("t/a/game.proto", player(GOLD)).write("all.yaml", config_map("a", &player(GOLD))).commit();
    project.write("t/a/game.proto", player(RETYPED)).write("all.yaml", config_map("a", &player(RETYPED)));
    for (paths, file, path, line) in
        [("-R t", "a/game.proto", "t/a/game.proto", 6), ("all.yaml", "game.proto", "all.yaml", 12)]
    {
        let plan = |format| project.run(&format!("plan --from main {paths} -o {format}"));
        plan("text").expect(1, &format!("[field-retyped] {path}:{line}\n"));
        plan("markdown").expect(1, &format!("| `{path}:{line}` |"));
        plan("github").expect(1, &format!("::error title=field-retyped,file={path},line={line}::"));
        assert_eq!(plan("gitlab").json()[0]["location"], json!({ "path": path, "lines": { "begin": line } }));
        let change = &plan("json").json()["changes"][0];
        assert_eq!(
            json!(["file", "line", "path", "pathLine"].map(|name| &change[name])),
            json!([file, 6, path, line])
        );
    }
}

#[test]
fn a_comment_has_the_verdict_then_the_changes_then_how_to_approve() {
    let project = Project::new();
    project.write("old.proto", player(GOLD)).write("new.proto", player("int32 gems = 3;"));
    let id = project.run("plan --from old.proto new.proto -o json").json()["id"].as_str().unwrap().to_owned();
    assert_eq!(
        project.run("plan --from old.proto new.proto -o markdown").expect(3, "").stdout,
        format!(
            "### TcaplusDB tables: needs approval\n\n\
             | Verdict | In | What | Rule | Where |\n|---|---|---|---|---|\n\
             | needs approval | `new.proto` | `field player.gold (2) is removed` | `field-removed` | `new.proto:3` |\n\
             | safe | `new.proto` | `field player.gems (3) is added` | `field-added` | `new.proto:6` |\n\n\
             - `new.proto`: **needs approval** `set spec.approvedPlan: {id}`\n\n\
             To approve, commit that id as `spec.approvedPlan` of the `Tcaplus` resource in this pull request. \
             It releases these changes and no others.\n"
        )
    );
    project.run("check new.proto -o markdown").expect(0, "### TcaplusDB tables: valid\n");
}

#[test]
fn a_long_comment_is_cut_and_keeps_the_worst_and_the_id() {
    let project = Project::new();
    let added: String = (3..200).map(|n| format!("int32 f{n} = {n};\n")).collect();
    for name in (0..10).map(|n| format!("a{n}")) {
        project
            .write(&format!("old/{name}.proto"), table(&name, ""))
            .write(&format!("new/{name}.proto"), table(&name, &added));
    }
    project.write("old/z.proto", table("zone", GOLD)).write("new/z.proto", table("zone", ""));
    let run = project.run("plan --from old new -o markdown").expect(3, "zone.gold (2) is removed");
    let run = run.expect(3, "Left out for size").expect(3, "approvedPlan: plan-");
    assert!((60_000..65_536).contains(&run.stdout.len()), "{}", run.stdout.len());
}

#[test]
fn users_text_stays_text() {
    let project = Project::new();
    let folder = "a|`@all`<b>\\|\n#1\u{202e}";
    project.write("old/a.proto", player(GOLD)).write(&format!("{folder}/a.proto"), player(RETYPED));
    let plan = |format| {
        project.run(&format!("plan --from old {folder} -o {format}")).expect(1, "").lacks("\u{202e}")
    };
    let comment = plan("markdown").stdout;
    let row = comment.lines().nth(4).unwrap();
    assert!(row.starts_with(r"| incompatible | `` a\|`@all`<b>\ \|\n#1\u{202e} `` | `the type"), "{row}");
    assert_eq!(comment.lines().count(), 7, "{comment}");
    assert!(plan("github").stdout.lines().all(|line| line.starts_with("::error")));
    assert!(plan("gitlab").json()[0]["description"].as_str().unwrap().starts_with(r"a|`@all`<b>\|\n#1"));
    plan("json");
}

#[test]
fn a_code_quality_report_has_one_lasting_fingerprint_for_each_issue() {
    let project = Project::new();
    let issues = |text: String| project.write("a.proto", text).run("check a.proto -o gitlab").json();
    assert_eq!(issues(player("")), json!([]));
    let twice = player("Item a = 2;\nItem b = 3;");
    let fingerprints = |issues: serde_json::Value| {
        HashSet::<_>::from_iter(
            issues.as_array().unwrap().iter().map(|issue| issue["fingerprint"].to_string()),
        )
    };
    let first = issues(twice.clone());
    assert_eq!([&first[0]["severity"], &first[0]["check_name"]], ["blocker", "error"]);
    assert_eq!(fingerprints(first.clone()).len(), 2);
    assert_eq!(fingerprints(issues(format!("// moved down\n{twice}"))), fingerprints(first));
}
