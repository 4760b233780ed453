//! What `plan --from` knows from the commits before the old version.

use crate::support::{GOLD, Project, RETYPED, config_map, player, resource, table, target};

const PLAN: &str = "plan --from HEAD proto deploy";
const KEEP: &str = "removalPolicy: Keep";
const RECYCLE: &str = "deletionPolicy: Recycle";

fn write<'p>(project: &'p Project, fields: &str, spec: &str) -> &'p Project {
    project
        .write("proto/game.proto", player(fields))
        .write("deploy/a.yaml", resource("a", &format!("configMapRef: {{name: c}}, {spec}")))
}

/// `gold` has been taken out of the files, and is kept. Also returns the id that removes it.
fn keeping() -> (Project, String) {
    let project = Project::new();
    write(&project, GOLD, KEEP).commit();
    let id = write(&project, "", KEEP).id(PLAN);
    project.commit();
    (project, id)
}

#[test]
fn an_approval_in_a_later_change_shows_what_it_drops_and_is_then_spent() {
    let (project, id) = keeping();
    let approving = format!("{KEEP}, approvedPlan: {id}");
    write(&project, "", &approving)
        .run(&format!("{PLAN} --strict"))
        .expect(0, "approved        field player.gold (2) is removed");
    write(project.commit(), GOLD, &approving).run(PLAN).expect(0, "is added");
    write(project.commit(), "", &approving).run(PLAN).expect(0, "is kept").lacks(&id);
}

#[test]
fn a_number_that_an_earlier_commit_freed_is_guarded_also_without_a_resource_and_across_a_move() {
    let project = Project::new();
    project.write("t/game.proto", player(GOLD)).commit().write("t/game.proto", player("")).commit();
    project.sh("git mv t u").commit().sh("git mv u v");
    for (fields, code, rule) in [
        ("string name = 2;", 1, "field-number-reused"),
        ("int64 gems = 2;", 3, "number-repurposed"),
        (GOLD, 0, "field-added"),
    ] {
        project.write("v/game.proto", player(fields)).run("plan --from HEAD v").expect(code, rule);
    }
}

#[test]
fn only_first_parents_count() {
    let project = Project::new();
    write(&project, "", "").commit().sh("git checkout -q -b topic");
    write(write(&project, GOLD, "").commit(), "bool on = 3;", "").commit();
    project.sh("git checkout -q main; git merge -q --no-ff --no-edit topic");
    write(&project, "string gold = 2; bool on = 3;", "").run(PLAN).expect(0, "1 safe change");
    write(&project, "", "").run(PLAN).expect(3, "player.on (3) is removed");
}

#[test]
fn a_shallow_clone_says_how_far_it_saw_and_does_not_pass_an_approval_that_it_cannot_explain() {
    let ((origin, id), clone) = (keeping(), Project::new());
    clone.sh(&format!("git clone -q --depth=1 'file://{}' .", origin.path().display()));
    write(&clone, "", &format!("{KEEP}, approvedPlan: {id}"))
        .run(PLAN)
        .expect(2, "names no plan")
        .expect(2, "read back to commit");
    clone.sh("git fetch -q --unshallow").run(PLAN).expect(0, "field-removed").lacks("read back");
}

#[test]
fn a_commit_that_was_held_or_invalid_never_reached_the_tables() {
    let project = Project::new();
    write(write(&project, GOLD, "").commit(), RETYPED, "").commit();
    write(&project, "broken", "").commit().write("deploy/a.yaml", "a: b: c").commit();
    write(&project, "", "").commit();
    write(&project, GOLD, "").run(PLAN).expect(0, "no changes").expect(0, "1 commit up to");
    write(&project, "bool on = 3;", "").run(PLAN).expect(3, "--since");
    project.run(&format!("{PLAN} --since HEAD")).expect(0, "1 safe change");
}

#[test]
fn a_dropped_resource_has_the_table_that_it_kept() {
    let project = Project::new();
    let write = |proto: &str, approval: &str| {
        let spec = format!("configMapRef: {{name: c}}, {KEEP}, {}, {approval}", target(1, RECYCLE));
        project.write("deploy/a.yaml", config_map("c", proto) + &resource("a", &spec))
    };
    let (plan, nothing) = ("plan --from HEAD deploy", "syntax = \"proto3\";");
    write(&player(GOLD), "").commit();
    write(nothing, "").commit().write("deploy/a.yaml", "# none");
    project.run(plan).expect(0, "stay live and billed: player");
    write(nothing, &format!("approvedPlan: {}", project.id(plan)))
        .run(plan)
        .expect(0, "approved        table player is removed");
}

#[test]
fn a_pin_that_moves_and_a_resume_show_what_they_let_through() {
    let project = Project::new();
    let pin =
        |fields| format!("checksum: '{}'", write(&project, fields, "").run("digest proto").stdout.trim());
    let (first, second) = (pin(GOLD), pin("int64 gold = 2; bool on = 3;"));
    write(write(&project, GOLD, &first).commit(), "int64 gold = 2; bool on = 3;", &first).commit();
    write(&project, "int64 gold = 2; bool on = 3;", &second).run(PLAN).expect(0, "player.on (3) is added");
    project.run("plan --from HEAD proto deploy --since HEAD").expect(2, "is not in force");

    let all = "int64 gold = 2; bool on = 3; bool off = 4;";
    write(project.commit(), all, "suspend: true")
        .run(PLAN)
        .expect(0, "[suspended]")
        .expect(0, "changes wait");
    write(project.commit(), all, "").run(PLAN).expect(0, "[resumed]").expect(0, "player.off (4) is added");
}

#[test]
fn a_table_stays_in_its_group_when_its_resource_lets_go_of_it() {
    let project = Project::new();
    let realm = |name: &str, proto: &str, more: &str| {
        let objects = config_map(name, proto)
            + &resource(name, &format!("configMapRef: {{name: {name}}}, {}", target(1, more)));
        project.write(&format!("deploy/{name}.yaml"), objects)
    };
    let plan = "plan --from HEAD deploy -n prod";
    realm("a", &player(GOLD), "")
        .commit()
        .sh("rm deploy/a.yaml")
        .write("deploy/none.yaml", "# none")
        .commit();
    realm("a", &player(RETYPED), "").run(plan).expect(1, "field-retyped");
    project.sh("rm deploy/a.yaml");
    realm("b", &player(GOLD), "").run(plan).expect(1, "TableConflict");
    realm("b", &player(RETYPED), "adoptFrom: prod/a").run(plan).expect(1, "field-retyped");
    realm("b", &player(GOLD), "adoptFrom: prod/a").run(plan).expect(0, "tables-adopted");

    project.commit();
    realm("b", &table("guild", ""), "");
    realm("c", &player(GOLD), "").run(plan).expect(1, "Tcaplus prod/b has player");
    realm("c", &player(GOLD), "adoptFrom: prod/b").run(plan).expect(0, "tables-adopted").lacks("removed");
}

fn realm(name: &str, group: u32, spec: &str, more: &str) -> String {
    resource(name, &format!("configMapRef: {{name: c}}, {}, {spec}", target(group, more)))
}

fn deploy<'p>(project: &'p Project, fields: &str, realms: &str) -> &'p Project {
    project.write("proto/game.proto", player(fields)).write("deploy/a.yaml", format!("# realms\n{realms}"))
}

#[test]
fn a_group_keeps_its_tables_while_only_the_files_are_in_git() {
    let project = Project::new();
    deploy(deploy(&project, GOLD, "").commit(), GOLD, &realm("a", 1, "", ""))
        .run(PLAN)
        .expect(0, "[target-added]");
    deploy(deploy(project.commit(), GOLD, "").commit(), "", "").commit();
    deploy(&project, "", &realm("a", 1, "", "")).run(PLAN).expect(3, "player.gold (2) is removed");
    deploy(&project, "", &realm("b", 1, "", "")).run(PLAN).expect(1, "TableConflict");
    deploy(&project, "", &realm("b", 2, "", "adopt: true"))
        .run(PLAN)
        .expect(0, "which tables spec.target.adopt finds");
}

#[test]
fn a_group_keeps_its_tables_through_a_commit_that_names_another() {
    for (detour, code) in [(realm("a", 2, KEEP, ""), 2), (realm("a", 1, KEEP, "deletionPolicy: Typo"), 1)] {
        let (project, home) = (Project::new(), realm("a", 1, KEEP, ""));
        deploy(deploy(&project, GOLD, &home).commit(), "", &home).commit();
        deploy(&project, "", &detour).run(PLAN).expect(code, "").lacks("deleted");
        deploy(deploy(project.commit(), "", &home).commit(), RETYPED, &home)
            .run(PLAN)
            .expect(1, "field-retyped");
    }
}

#[test]
fn a_rebuild_that_waited_for_a_person_shows_when_the_operator_gets_to_make_it() {
    let (project, rebuild) = (Project::new(), "rebuild: [player]");
    deploy(&project, GOLD, &realm("a", 1, "", "")).commit();
    let approving = format!(
        "{rebuild}, approvedPlan: {}",
        deploy(&project, RETYPED, &realm("a", 1, rebuild, "")).id(PLAN)
    );
    deploy(&project, RETYPED, &realm("a", 1, &approving, "")).run(PLAN).expect(3, "needs a manual step");
    project.commit().run(PLAN).expect(0, "no changes");
    deploy(&project, GOLD, &realm("a", 1, "", "")).run(PLAN).expect(2, "deleted by hand");

    let (recycling, loss) = (realm("a", 1, &approving, RECYCLE), "approved        table player is rebuilt");
    deploy(&project, RETYPED, &recycling).run(PLAN).expect(0, loss);
    project.run(&format!("{PLAN} --since HEAD")).expect(2, "Retain has held back");
    deploy(deploy(&project, RETYPED, &realm("a", 1, "", "")).commit(), RETYPED, &recycling)
        .run(PLAN)
        .expect(0, loss);
    project.commit().run(PLAN).expect(0, "no changes");
}

#[test]
fn a_resume_does_not_pass_unless_the_history_shows_what_is_pending() {
    let (project, since) = (Project::new(), format!("{PLAN} --since HEAD"));
    write(write(&project, GOLD, "").commit(), RETYPED, "suspend: true").commit();
    project.run(&since).expect(0, "no changes");
    write(&project, RETYPED, "").run(PLAN).expect(1, "field-retyped");
    project.run(&since).expect(2, "spec.suspend has held back");
}

/// Realms `a`, `b` and `c`, each after the one before it.
fn waves(specs: [&str; 3]) -> String {
    let all = ["a", "b", "c"].into_iter().zip(specs).zip(1..).map(|((name, spec), wave)| {
        let after = format!("rollout: {{after: {{matchLabels: {{wave: w{}}}}}}}, ", wave - 1);
        realm(name, wave, &format!("{}{KEEP}, {spec}", if wave == 1 { "" } else { &after }), "").replacen(
            "metadata: {",
            &format!("metadata: {{labels: {{wave: w{wave}}}, "),
            1,
        )
    });
    all.collect()
}

#[test]
fn what_an_earlier_wave_held_back_shows_when_it_lets_go() {
    let project = Project::new();
    let id = deploy(deploy(&project, GOLD, &waves([""; 3])).commit(), "", &waves([""; 3])).id(PLAN);
    project.commit().sh("git tag kept");
    let (approving, on) = (&format!("approvedPlan: {id}"), "bool on = 3;");
    for (canary, addition_waits) in [(&*format!("{approving}, suspend: true"), true), ("", false)] {
        project.sh("git reset -q --hard kept");
        deploy(&project, on, &waves([canary, approving, approving]))
            .run(PLAN)
            .expect(0, "it waits for Tcaplus a");
        let run = deploy(project.commit(), on, &waves([approving; 3].map(String::as_str)))
            .run(&format!("{PLAN} -o markdown"))
            .expect(0, "is removed` in `a`, `b`, `c`\n")
            .lacks("it waits");
        assert_eq!(run.stdout.contains("player.on (3) is added"), addition_waits, "{run:#?}");
        project
            .commit()
            .run(&format!("{PLAN} --strict"))
            .expect(0, "Tcaplus a, Tcaplus b, Tcaplus c: no changes");
    }
}

#[test]
fn a_realm_waits_for_a_change_that_the_files_of_its_canary_lack() {
    let (project, plan) = (Project::new(), "plan --from HEAD deploy");
    let release = |canary: &str, rest: &str| {
        let realms = waves([""; 3]).replacen("{name: c}", "{name: first}", 1);
        project.write(
            "deploy/a.yaml",
            config_map("first", &player(canary)) + &config_map("c", &player(rest)) + &realms,
        )
    };
    release("", "").commit();
    release("", GOLD).run(plan).expect(0, "it waits for Tcaplus a");
    project.commit();
    release(GOLD, GOLD).run(plan).expect(0, "Tcaplus b, Tcaplus c: 1 safe change").lacks("it waits");
}

#[test]
fn a_comment_leads_with_the_tables_that_a_test_realm_takes_with_it() {
    let project = Project::new();
    deploy(deploy(&project, GOLD, &realm("a", 1, "", "deletionPolicy: Ephemeral")).commit(), GOLD, "")
        .run(&format!("{PLAN} -o markdown"))
        .expect(0, "a loss of data:**\n\n- `a prune moves to the recycle bin those of its tables that it created: player`");
}

#[test]
fn the_last_resource_goes_with_what_it_kept_and_leaves_its_files_unchanged() {
    let (project, _) = keeping();
    deploy(&project, "", "").run(PLAN).expect(0, "proto: no changes").expect(0, "deleted");
}

#[test]
fn an_approval_does_not_pass_on_tables_that_only_the_service_knows() {
    for taking in ["adopt: true", "adoptFrom: other/a"] {
        let (project, approving) = (Project::new(), "approvedPlan: plan-0123456789abcdef");
        deploy(&project, GOLD, "").commit();
        deploy(&project, GOLD, &realm("a", 1, approving, taking))
            .run(PLAN)
            .expect(2, "adopt them without it");
        deploy(&project, GOLD, &realm("a", 1, &format!("{approving}, suspend: true"), taking)).commit();
        deploy(&project, GOLD, &realm("a", 1, approving, taking))
            .run(PLAN)
            .expect(2, "adopt them without it");
        deploy(&project, GOLD, &realm("a", 1, "", taking)).run(PLAN).expect(0, "table-added");
    }
}

#[test]
fn a_suspended_resource_keeps_its_tables_through_a_prune_for_now() {
    let project = Project::new();
    let realm = |spec| realm("a", 1, spec, "deletionPolicy: Ephemeral");
    deploy(deploy(&project, GOLD, &realm("")).commit(), GOLD, &realm("suspend: true")).commit();
    deploy(&project, GOLD, "").run(PLAN).expect(0, "its deletion waits");
}

#[test]
fn the_additions_before_one_that_is_held_have_reached_the_tables() {
    let (project, _) = keeping();
    for fields in ["bool a = 3;", "bool a = 3; bool b = 4;", "bool a = 3; bool b = 4; string gold = 2;"] {
        write(&project, fields, KEEP).commit();
    }
    write(&project, "bool a = 3; string b = 4;", KEEP).run(PLAN).expect(1, "player.b (4) changes from bool");
}

#[test]
fn what_was_added_between_two_rollbacks_is_kept() {
    let (project, _) = keeping();
    for fields in
        ["bool a = 3;", "bool a = 3; bool b = 4;", "bool a = 3;", "", "bool c = 5;", "", "bool d = 6;"]
    {
        write(&project, fields, KEEP).commit();
    }
    for kept in ["int64 gold = 2;", "bool a = 3;", "bool b = 4;", "bool c = 5;"] {
        project.run(PLAN).expect(0, &format!("although the files lack `{kept}`"));
    }
}

#[test]
fn an_approval_that_stands_meets_its_loss_between_two_additions() {
    let (project, id) = keeping();
    let (on, approving) = ("bool on = 3;", format!("{KEEP}, approvedPlan: {id}"));
    write(write(&project, on, KEEP).commit(), "", KEEP).commit();
    write(write(&project, "", &approving).commit(), on, &approving).commit();
    write(&project, "bool on = 3; int64 gold = 2;", &approving).commit();
    write(&project, on, &approving).run(PLAN).expect(0, "is kept").lacks(&id);
}
