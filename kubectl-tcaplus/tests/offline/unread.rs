//! What lies in the paths and decides a table, but is not read as a schema.

use crate::{
    support::{GOLD, Project, RETYPED, config_map, player, resource, table},
    trees::{item, mail},
};

#[test]
fn a_schema_that_arrives_in_a_skipped_manifest_is_named() {
    let project = Project::new();
    project.write("t/game.proto", player(GOLD)).commit();
    project.write("deploy/a.yaml", resource("a", "configMapRef: {name: c}"));
    project.run("plan -R --from main . --strict").expect(0, "no changes");
    project.run("check -R . --strict").expect(0, "1 table");

    project.write("deploy/c.yaml", config_map("c", "broken"));
    project.run("plan -R --from main .").gives_up(&["deploy/c.yaml", "name it too"]);
    project.run("check -R . --strict").expect(1, "skipped the .proto keys in deploy/c.yaml");
    project.run("check -R . deploy").expect(1, "invalid").lacks("skipped");
    project
        .write("deploy/c.yaml", config_map("c", &player(GOLD)))
        .write("deploy/eu/d.yaml", config_map("d", "x"));
    project.run("check deploy").expect(0, "skipped the .proto keys in deploy/eu/d.yaml");
}

#[test]
fn a_manifest_that_is_named_beside_proto_files_is_read_whatever_its_name() {
    let project = Project::new();
    project
        .write("game.proto", table("guild", ""))
        .write("rendered", config_map("c", &player(GOLD)))
        .commit();
    project.write("rendered", config_map("c", &player(RETYPED)));
    project.run("plan --from main game.proto rendered").expect(1, "field-retyped");
}

#[test]
fn changed_types_do_not_pass_without_the_tables_that_use_them() {
    let project = Project::new();
    project.write("mail.proto", mail("common/item.proto")).write("common/item.proto", item(GOLD)).commit();
    project.run("plan --from main common").expect(0, "no changes");
    project.write("common/item.proto", item(RETYPED));
    for path in ["common", "common/item.proto"] {
        project.run(&format!("plan --from main {path}")).expect(2, "declares no table");
    }
    project.run("plan --from main -R .").expect(1, "field-retyped");
}

#[test]
fn a_kustomization_that_is_not_rendered_must_not_change() {
    let project = Project::new();
    project.write("k/game.proto", player(GOLD)).write("k/a.yaml", resource("a", "configMapRef: {name: c}"));
    project.write("k/Kustomization", "resources: [a.yaml]").write("other/kustomization.yaml", "").commit();
    project.run("plan --from main -R .").expect(0, "no changes");
    for (file, text) in [("k/Kustomization", "namePrefix: x-"), ("k/patch.yaml", "- {op: remove}")] {
        project.sh("git reset -q --hard").write(file, text);
        project.run("plan --from main -R .").gives_up(&[file, "give -k"]);
    }
}

#[test]
fn a_skipped_resource_must_not_let_anything_through() {
    let (project, plan) = (Project::new(), "plan --from HEAD t");
    let write =
        |spec: &str| project.write("t/a.yaml", resource("a", &format!("configMapRef: {{name: c}}, {spec}")));
    let pin = |fields| {
        format!("checksum: '{}'", project.write("t/game.proto", player(fields)).run("digest t").stdout.trim())
    };
    let (first, second) = (pin(""), pin(GOLD));
    for (old, new) in [
        ("removalPolicy: Keep", "removalPolicy: Keep, approvedPlan: plan-0123456789abcdef"),
        ("removalPolicy: Keep", ""),
        ("suspend: true", ""),
        (&first, &second),
    ] {
        write(old).commit().sh("date +%N > t/note");
        write(new).run(plan).gives_up(&["t/a.yaml changes a resource", "name it too"]);
    }
    write(&second).commit();
    write(&pin("int64 gold = 2; bool on = 3;")).run(plan).expect(0, "1 safe change");
}
