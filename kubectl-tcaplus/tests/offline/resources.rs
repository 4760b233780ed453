//! What only the resources in manifests can show.

use crate::support::{GOLD, Project, RETYPED, Run, config_map, player, resource, table, target};

const RECYCLE: &str = "deletionPolicy: Recycle";

/// A resource on the ConfigMap `c`.
fn realm(name: &str, more: &str) -> String {
    resource(name, &format!("configMapRef: {{name: c}}, {more}"))
}

fn files(fields: &str) -> String {
    config_map("c", &player(fields))
}

fn plan(old: &str, new: &str, flags: &str) -> Run {
    Project::new()
        .write("old.yaml", old)
        .write("new.yaml", new)
        .run(&format!("plan --from old.yaml new.yaml{flags}"))
}

#[test]
fn a_prune_recycles_tables_only_if_that_was_approved_beforehand() {
    let old = |spec: &str| files(GOLD) + &realm("a", spec);
    let recycling = target(1, RECYCLE);
    for new in [files(GOLD), "# none".to_owned(), "kind: Secret".to_owned()] {
        let unapproved = plan(&old(&recycling), &new, "").expect(0, "stay live and billed: player");
        let id = &unapproved.stdout[unapproved.stdout.find("plan-").unwrap()..][..21];
        let approving = old(&format!("{recycling}, approvedPlan: {id}"));
        plan(&old(&recycling), &approving, " --strict").expect(0, "will move player to the recycle bin");
        plan(&old(&recycling), &approving.replace(GOLD, "int64 gold = 2; int64 gems = 3;"), "")
            .expect(0, "spends it");
        plan(&approving, &new, " --strict")
            .expect(0, "moves player to the recycle bin")
            .expect(0, "approved");
        plan(&old(&format!("{recycling}, approvedPlan: plan-0")), &new, "").expect(0, "is not approved");
        plan(&old(&target(1, "deletionPolicy: Ephemeral")), &new, "")
            .expect(0, "Ephemeral that needs no approval");
        plan(&old(&target(1, "")), &new, "").expect(0, "only in the old version; under Retain");
    }
    plan(&realm("a", &recycling), "# none", "").expect(2, "its tables are not known");
    let moved =
        |namespace| old(&recycling).replace("metadata: {", &format!("metadata: {{namespace: {namespace}, "));
    plan(&moved("x"), &moved("y"), "").expect(1, "TableConflict");
    plan(&old(&recycling), &moved("y"), "").expect(2, "give -n");
    plan(&old(&recycling), &moved("y"), " -n y").expect(0, "no changes");
    plan(&old(&recycling), &moved("y"), " -n x").expect(1, "TableConflict");
}

#[test]
fn a_render_that_printed_nothing_does_not_pass() {
    let project = Project::new();
    project
        .write("old.yaml", files(GOLD) + &realm("a", ""))
        .pipe("", "plan --from old.yaml -")
        .expect(1, "no key ends in");
    plan(&(files(GOLD) + &realm("a", &target(1, ""))), "", "").gives_up(&["is empty", "comment"]);
}

#[test]
fn a_config_map_that_takes_its_tables_with_it_is_held() {
    let other = config_map("other", &table("guild", ""));
    plan(&(files(GOLD) + &other), &files(GOLD), "").expect(3, "nothing declares its tables any more: guild");
}

#[test]
fn only_the_cluster_knows_whether_a_target_may_move_and_a_resize_is_listed() {
    let with = |spec: &str| files(GOLD) + &realm("a", spec);
    let old = with(&target(1, "capacity: {readCu: 80}"));
    plan(&old, &old.replace("GroupId: '1'", "GroupId: '2'"), "")
        .expect(2, "tableGroupId changes from 1 to 2")
        .expect(2, "plan NAME knows");
    plan(&old, &old.replace("shanghai", "beijing"), "").expect(2, "region changes");
    plan(&old, &with(""), "").expect(2, "spec.target is removed");
    let resized = "table player is resized: readCu from 80 to 200 [table-resized] new.yaml:19";
    plan(&old, &old.replace("80", "200"), "").expect(0, resized);
    plan(&old, &old.replace("80", "80, tables: {player: {volumeGb: 5}}"), "")
        .expect(0, "resized: volumeGb to 5");
    plan(&old, &old.replace("80", "80, tables: {playr: {volumeGb: 5}}"), "")
        .expect(0, "no table of these files: playr");
    plan(&old, &with(&target(1, "")), "").expect(0, "no changes");
}

#[test]
fn two_resources_cannot_have_one_table_in_one_group() {
    let both = |group| files(GOLD) + &realm("a", &target(1, "")) + &realm("b", &target(group, ""));
    plan(&both(2), &both(2), "").expect(0, "Tcaplus a, Tcaplus b: no changes");
    plan(&(files(GOLD) + &realm("a", &target(1, ""))), &both(1), "").expect(1, "both declare table player");
    Project::new().pipe(both(1), "check -").expect(1, "TableConflict");
}

#[test]
fn a_table_is_compared_with_its_group_whichever_resource_has_it() {
    let old = files(GOLD) + &realm("a", &target(1, ""));
    plan(&old, &(files(RETYPED) + &realm("b", &target(1, ""))), "").expect(1, "TableConflict");
    plan(&old, &(files(RETYPED) + &realm("b", &target(2, ""))), "").expect(0, "table player is added");
}

#[test]
fn a_field_that_the_api_server_would_refuse_or_drop_is_named() {
    for (manifest, message) in [
        (realm("a", "checkSum: x"), "spec.checkSum is not a known field; write checksum"),
        (realm("a", &target(1, "deletion_policy: Recycle")), "write deletionPolicy"),
        (realm("a", &target(1, "deletionPolicy: recycle")), "must be Retain or Recycle"),
        (
            realm("a", &target(1, "capacity: {tables: {player: {readCU: 1}}}")),
            "tables.player.readCU is not a known",
        ),
        (realm("a", &target(1, "capacity: {readCu: 0}")), "readCu must be at least 1"),
        (realm("a", &target(7, "").replace("'7'", "7")), "tableGroupId must be text"),
        (realm("a", "") + "target: {}\n", "target is not a known field"),
        (realm("a", "").replace("{name: a}", "{name: a, nameSpace: b}"), "metadata.nameSpace"),
        (realm("Realm_1", ""), "\"Realm_1\" cannot be an object's name"),
        (config_map("d", "").replace("\ndata", "\nData"), "write data"),
    ] {
        Project::new().pipe(files(GOLD) + &manifest, "check -").expect(1, message);
    }
    Project::new()
        .pipe(realm("a", "").replace("Tcaplus", "Tcapuls"), "check -")
        .expect(2, "and kind Tcaplus");
}

#[test]
fn environments_with_the_same_names_are_each_checked_and_paired() {
    let project = Project::new();
    let (dev, prod) = (files(GOLD) + &realm("a", ""), files(RETYPED) + &realm("a", ""));
    project.write("old/dev.yaml", &dev).write("old/prod.yaml", &prod).sh("cp -r old new");
    project.run("plan --from old new").expect(0, "Tcaplus a in new/prod.yaml:16: no changes");
    project.write("new/dev.yaml", &prod).run("plan --from old new").expect(1, "field-retyped");
    project.sh("mv new/dev.yaml new/x.yaml; mv new/prod.yaml new/y.yaml");
    project.run("plan --from old new").expect(2, "could be any of");

    let broken = files("Item item = 2;") + &realm("a", "");
    project.write("dev.yaml", &broken).write("prod.yaml", &prod);
    project.run("check dev.yaml prod.yaml").expect(1, "(dev.yaml:12)").expect(1, "prod.yaml:16: 1 table");
    project.pipe(broken + &prod, "check -").expect(1, "type Item is not defined");
    plan(&(dev.clone() + &prod), &(dev.clone() + &prod), "").expect(0, "no changes");
    plan(&dev, &(dev.clone() + &files(RETYPED)), "").expect(1, "field-retyped");
}

#[test]
fn a_second_manifest_that_may_overwrite_a_resource_is_compared_with_it() {
    let owned = |fields| {
        resource("a", &format!("configMapTemplate: {{name: c, data: {{a.proto: {:?}}}}}", player(fields)))
    };
    let project = Project::new();
    project.write("d/a.yaml", owned(GOLD)).commit().write("d/z.yaml", owned(RETYPED));
    project.run("plan --from main d").expect(1, "field-retyped");
}

#[test]
fn files_that_are_set_against_manifests_drop_no_resource() {
    let project = Project::new();
    let realms = files(GOLD) + &realm("a", &target(1, RECYCLE)) + &realm("b", &target(2, RECYCLE));
    let other = config_map("d", &table("guild", "")) + &resource("g", "configMapRef: {name: d}");
    project.write("old.yaml", realms + &other).write("t/a.proto", player(GOLD));
    project.run("plan --from old.yaml t").expect(0, "t: no changes").lacks("Tcaplus");
    project
        .write("t/a.proto", table("renamed", GOLD))
        .run("plan --from old.yaml t")
        .expect(2, "could be any of");
}

#[test]
fn an_object_without_a_namespace_gets_that_of_the_flag() {
    let stream =
        files(GOLD).replace("{name: c}", "{name: c, namespace: game}") + &realm("a", "checksum: 'sha256:00'");
    for args in ["check - -n game", "check -"] {
        Project::new().pipe(&stream, args).expect(1, "spec.checksum pins");
    }
    Project::new().pipe(&stream, "check - -n other").expect(0, "ConfigMap other/c is not in the manifests");
}

#[test]
fn a_missing_config_map_is_a_warning_for_check_and_stops_a_plan() {
    let (alone, whole) = (realm("a", ""), files(GOLD) + &realm("a", ""));
    Project::new().pipe(&alone, "check -").expect(0, "is not in the manifests").lacks("no key");
    for (old, new) in [(&alone, &alone), (&whole, &alone), (&alone, &whole)] {
        plan(old, new, "").expect(2, "manifests lack ConfigMap c").lacks("no key");
    }
    assert!(plan(&whole, &alone, " -o json").expect(2, "").json()["verdict"].is_null());
}

#[test]
fn resources_beside_a_folder_are_each_judged_on_its_files() {
    let project = Project::new();
    let realms = |a: &str, b: &str| realm("a", &(target(1, "") + a)) + &realm("b", &(target(2, "") + b));
    project.write("t/game.proto", player(GOLD)).write("t/all.yaml", realms("", "")).commit();
    let plan =
        project.write("t/game.proto", player("")).run("plan --from main t t/all.yaml -o json").expect(3, "");
    let approval = format!(", approvedPlan: {}", plan.json()["id"]);
    project.write("t/all.yaml", realms(&approval, "")).run("plan --from main t t/all.yaml").expect(3, "");
    project
        .write("t/all.yaml", realms(&approval, &approval))
        .run("plan --from main t t/all.yaml")
        .expect(0, "approved");
    project.run("plan --from main t").gives_up(&["t/all.yaml", "name it too"]);

    project.write("t/game.proto", player(GOLD)).write("t/all.yaml", realms("", "").replace("'2'", "'3'"));
    project.run("plan --from main t").gives_up(&["t/all.yaml", "name it too"]);
    project.run("plan --from main t t/all.yaml").expect(2, "tableGroupId changes");
}

#[test]
fn a_folder_gets_the_verdict_of_the_config_map_that_it_stands_for() {
    let project = Project::new();
    let first = realm("a", &target(1, ""));
    project.write("t/game.proto", player(GOLD)).write("deploy/a.yaml", &first).commit();
    let plan =
        |manifest: &str| project.write("deploy/a.yaml", manifest).run("plan --from main t deploy --strict");
    plan(&first).expect(0, "Tcaplus a: no changes");
    plan(&(first.clone() + &realm("b", &target(2, "")))).expect(0, "");
    plan(&(first.clone() + &realm("b", &target(1, "")))).expect(1, "both declare table player");

    let pinned = |digest: &str| realm("a", &format!("checksum: '{}', {}", digest.trim(), target(1, "")));
    plan(&pinned(&project.run("digest t").stdout)).expect(0, "no changes");
    plan(&pinned(&format!("sha256:{:064}", 0))).expect(1, "spec.checksum pins");
    project.run("check t deploy").expect(1, "spec.checksum pins");
}

#[test]
fn a_folder_is_neither_new_nor_gone_when_its_config_map_enters_or_leaves_the_manifests() {
    let project = Project::new();
    let plan = || project.run("plan --from main t deploy");
    project.write("t/game.proto", player(GOLD)).write("deploy/a.yaml", realm("a", "")).commit();
    project.write("deploy/a.yaml", realm("a", "") + &files(GOLD));
    plan().expect(0, "no changes").lacks("is added").lacks("count as new");
    project.write("t/game.proto", player(RETYPED));
    plan().expect(1, "field-retyped");

    project.write("t/game.proto", player(GOLD)).commit().write("deploy/a.yaml", realm("a", ""));
    plan().expect(0, "no changes").lacks("is removed");

    let hotfix = resource("a", "configMapRef: {name: hotfix}") + &config_map("hotfix", &player(""));
    project.write("deploy/a.yaml", hotfix).commit().write("deploy/a.yaml", realm("a", ""));
    plan().expect(2, "lack ConfigMap c").lacks("table-removed");
    project.write("t/game.proto", player(RETYPED));
    plan().expect(1, "field-retyped");
}

#[test]
fn a_folder_does_not_excuse_a_turn_to_another_config_map() {
    let project = Project::new();
    project.write("c/game.proto", player(GOLD)).write("d/game.proto", player(RETYPED));
    project
        .write("a.yaml", realm("a", ""))
        .commit()
        .write("a.yaml", resource("a", "configMapRef: {name: d}"));
    for folders in ["c d", "d"] {
        project.run(&format!("plan --from main {folders} a.yaml")).expect(2, "lack ConfigMap d");
    }
    project.run("plan --from main .").expect(2, "");
    project.write("a.yaml", resource("a", "configMapRef: {name: c-2456789bcd}"));
    project.run("plan --from main c a.yaml").expect(0, "no changes");
}

#[test]
fn a_config_map_that_may_overwrite_one_in_an_unnamed_namespace_is_compared_with_it() {
    let named = |fields| config_map("c, namespace: default", &player(fields));
    plan(&files(GOLD), &(files(GOLD) + &named(RETYPED)), "").expect(1, "field-retyped");
    plan(&named(GOLD), &(named(GOLD) + &files(RETYPED)), "").expect(1, "field-retyped");
    plan(&files(GOLD), &(files(GOLD) + &named(RETYPED)), " -n game").expect(0, "table player is added");
}

#[test]
fn table_files_under_a_misspelt_kind_are_not_passed_over() {
    let check = |kind| {
        Project::new().pipe(files(GOLD) + &config_map("d", "x").replace("kind: ConfigMap", kind), "check -")
    };
    for kind in ["", "Kind: ConfigMap", "kind: ConfigMpa"] {
        check(kind).gives_up(&["ConfigMap d", "kind ConfigMap"]);
    }
    check("kind: Secret").expect(0, "1 table");
}

#[test]
fn what_resources_share_is_said_once() {
    let realms: String = (0..50).map(|n| realm(&format!("r{n}"), &target(n, ""))).collect();
    let run = plan(&(files(GOLD) + &realms), &(files("Item item = 2;") + &realms), "")
        .expect(1, "and 45 more: invalid");
    assert_eq!(run.stdout.matches("is not defined").count(), 1);
    let report = plan(&(files(GOLD) + &realms), &(files("") + &realms), " -o json").expect(3, "").json();
    assert_eq!([&report["changes"], &report["schemas"]].map(|list| list.as_array().unwrap().len()), [1, 50]);
    assert_eq!(report["schemas"][49]["changes"], report["changes"]);
}

#[test]
fn bytes_that_are_not_utf8_do_no_harm_in_a_manifest_unless_they_reach_the_schema() {
    let gbk = |fields: &str| {
        let text = files(fields).replace("proto3", "proto2").replace("int64 id", "required int64 id");
        Vec::from_iter(text.split('@').map(str::as_bytes)).join(&b"\xcd\xe6\xbc\xd2"[..])
    };
    Project::new().pipe(gbk("// @"), "check -").expect(0, "1 table");
    let default = gbk("optional string s = 2 [default = \"@\"];");
    Project::new().pipe(default, "check -").expect(1, "game.proto:6:").expect(1, "save the file as UTF-8");
    let unmarked = Vec::from_iter(files("").encode_utf16().flat_map(u16::to_le_bytes));
    Project::new().pipe(unmarked, "check -").gives_up(&["save the file as UTF-8"]);
}
