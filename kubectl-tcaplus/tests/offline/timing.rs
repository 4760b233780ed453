//! `spec.servers` and `spec.windows`.

use crate::support::{GOLD, Project, config_map, player, resource};

const NIGHTLY: &str = "{kind: Allow, schedule: '0 4 * * *', duration: 2h, timeZone: Asia/Shanghai}";

/// Fifty realms on one ConfigMap. `REALM` in `spec` is each one's name.
fn fleet(fields: &str, spec: &str) -> String {
    let realm = |index| {
        let name = format!("r{index}");
        resource(&name, &format!("configMapRef: {{name: c}}, {}", spec.replace("REALM", &name)))
    };
    config_map("c", &player(fields)) + &String::from_iter((0..50).map(realm))
}

fn servers(label: &str) -> String {
    format!("servers: {{selector: {{matchLabels: {{{label}: REALM}}}}}}")
}

#[test]
fn a_bad_window_is_refused_once_at_its_line() {
    let project = Project::new();
    let manifest = |window: &str| {
        format!(
            "apiVersion: example.blazehu.com/v1\nkind: Tcaplus\nmetadata: {{name: a}}\nspec:\n  configMapRef: {{name: c}}\n  \
             windows:\n  - {NIGHTLY}\n  - kind: Deny\n    {}\n{}",
            window.replace("; ", "\n    "),
            config_map("c", &player(""))
        )
    };
    project
        .write("a.yaml", manifest("from: '2027-02-05T00:00:00+08:00'; until: '2027-02-12T00:00:00Z'"))
        .commit();
    project.run("check a.yaml").expect(0, "1 table");
    for (window, error) in [
        (
            "duration: 1h; schedule: '0 25 * * *'",
            "a.yaml:10: spec.windows[1].schedule \"0 25 * * *\" is no cron",
        ),
        (
            "schedule: '0 4 * * *'; duration: 1h; timeZone: Asia/Beijing",
            "a.yaml:11: spec.windows[1].timeZone",
        ),
        ("schedule: '0 4 * * *'; duration: 1d", "a.yaml:10: spec.windows[1].duration must be a duration"),
        ("from: tomorrow; until: '2027-02-12T00:00:00Z'", "a.yaml:9: spec.windows[1].from"),
        ("schedule: '0 4 * * *'", "a.yaml:8: spec.windows[1]: set either"),
    ] {
        project.write("a.yaml", manifest(window));
        for command in ["check a.yaml", "plan --from HEAD a.yaml"] {
            let run = project.run(command).expect(1, error);
            assert_eq!(run.stdout.matches("error: a.yaml").count(), 1, "{run:#?}");
        }
    }
}

#[test]
fn a_bad_selector_of_servers_is_refused_in_words() {
    let manifest = fleet("", "servers: {selector: {matchLabels: {app: 'a b'}}}");
    Project::new()
        .pipe(manifest, "check -")
        .expect(1, "spec.servers.selector.matchLabels.app must be a label value");
}

#[test]
fn one_change_in_fifty_realms_is_one_line() {
    let project = Project::new();
    project.write("all.yaml", fleet("", "")).commit();
    for (spec, changes) in [
        (format!("{}, windows: [{NIGHTLY}]", servers("realm")), ["spec.servers is set", "gains Allow at \"0 4 * * *\" Asia/Shanghai for 2h"]),
        (servers("zone"), ["selects other pods", "loses Allow"]),
        ("windows: [{kind: Deny, from: '2027-02-05T00:00:00Z', until: '2027-02-06T00:00:00Z', reason: New Year}]".into(), ["spec.servers is removed", "(New Year)"]),
    ] {
        let run = project.write("all.yaml", fleet("", &spec)).run("plan --from HEAD --strict all.yaml");
        let run = run.expect(0, changes[0]).expect(0, changes[1]);
        for rule in ["[servers-changed]", "[windows-changed]"] {
            assert_eq!(run.stdout.matches(rule).count(), 1, "{run:#?}");
        }
        project.commit();
    }
}

#[test]
fn an_approved_loss_says_what_it_waits_for_and_may_still_wait_at_the_next_commit() {
    let (project, plan) = (Project::new(), "plan --from HEAD --strict all.yaml");
    let spec = format!("{}, windows: [{NIGHTLY}]", servers("realm"));
    project.write("all.yaml", fleet(GOLD, &spec)).commit();
    let approved = format!("{spec}, approvedPlan: {}", project.write("all.yaml", fleet("", &spec)).id(plan));
    project.write("all.yaml", fleet("", &approved));
    for format in ["text", "markdown", "github"] {
        project
            .run(&format!("{plan} -o {format}"))
            .expect(0, "the loss waits for the last old pod, and for a window");
    }

    project.commit().write("all.yaml", fleet("bool on = 3;", &approved));
    project.run(plan).expect(0, "1 safe change").lacks("waits");
    project.write("all.yaml", fleet("", &spec)).run(plan).expect(0, "this change holds it again");
}

#[test]
fn files_that_give_no_one_build_are_refused_before_a_cluster_is_asked() {
    let project = Project::new();
    project
        .write("broken/game.proto", player("Item item = 2;"))
        .write("types/item.proto", "syntax = \"proto3\"; message Item {}")
        .write("tree/a/game.proto", player(""))
        .write("two.yaml", config_map("a", &player("")) + &config_map("b", &player(GOLD)));
    for command in ["wait --all", "status"] {
        project
            .run(&format!("{command} --files broken"))
            .expect(1, "game.proto:6:3: type Item is not defined");
        project.run(&format!("{command} --files types")).expect(1, "found no table in types");
        project.run(&format!("{command} --files tree")).expect(2, "-R");
        project.run(&format!("{command} --files two.yaml")).expect(2, "several schemas");
        project.run(&format!("{command} --files nothing")).expect(2, "nothing");
        project.run(&format!("{command} -R")).expect(2, "--files");
    }
}
