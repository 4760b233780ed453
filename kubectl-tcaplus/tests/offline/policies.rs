//! `removalPolicy`, `rebuild`, `adoptFrom`, `rollout` and approvals that are spent, in manifests.

use crate::support::{GOLD, Project, RETYPED, Run, config_map, player, resource, table, target};

const KEEP: &str = "removalPolicy: Keep";
const RECYCLE: &str = "deletionPolicy: Recycle";

fn realm(name: &str, more: &str) -> String {
    resource(&format!("{name}, namespace: prod"), &format!("configMapRef: {{name: c}}, {more}"))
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

fn id(old: &str, new: &str, member: &str) -> String {
    plan(old, new, " -o json").json()[member].as_str().unwrap().into()
}

#[test]
fn keep_passes_a_revert_and_the_release_after_it() {
    let (old, new) =
        (files(GOLD) + &realm("a", KEEP), |fields, spec: &str| files(fields) + &realm("a", spec));
    plan(&old, &new("", KEEP), " --strict").expect(0, "the files lack `int64 gold = 2;`");
    plan(&old, &new("int64 gems = 3;", KEEP), "").expect(0, "player.gems (3) is added").expect(0, "is kept");
    plan(&old, &new(RETYPED, KEEP), "").expect(1, "field-retyped");
    plan(&old, &new("", ""), "").expect(3, "no longer Keep");

    let removal = id(&old, &new("", KEEP), "removalId");
    assert_eq!(removal, id(&old, &new("", ""), "id"));
    let approving = format!("{KEEP}, approvedPlan: {removal}");
    plan(&old, &new("", &approving), "")
        .expect(0, "[field-removed]")
        .lacks("warning")
        .lacks("needs approval");
    plan(&new("", KEEP), &new("", &approving), "").expect(2, "names no plan");
}

#[test]
fn resources_that_share_files_each_have_tadopter_own_policy() {
    let both = |fields| files(fields) + &realm("a", KEEP) + &realm("b", "");
    plan(&both(GOLD), &both(""), "").expect(3, "prod/a: safe").expect(3, "prod/b: needs approval");
}

#[test]
fn a_folder_is_kept_only_if_every_resource_on_it_keeps() {
    for (second, code) in [(KEEP, 0), ("", 3)] {
        let project = Project::new();
        project
            .write("tables/game.proto", player(GOLD))
            .write("deploy/r.yaml", realm("a", KEEP) + &realm("b", second));
        project.commit().write("tables/game.proto", player(""));
        project.run("plan --from HEAD tables deploy").expect(code, "gold");
        project.run("plan --from HEAD tables").expect(3, "field-removed");
    }
}

#[test]
fn a_listed_table_is_rebuilt_once_that_is_approved() {
    let (old, new) = (files(GOLD) + &realm("a", ""), |spec: &str| files(RETYPED) + &realm("a", spec));
    plan(&old, &new("rebuild: [player]"), "").expect(3, "records are lost");
    plan(&old, &new("rebuild: [playr]"), "").expect(1, "no table of these files: playr");
    let id = id(&old, &new("rebuild: [player]"), "id");
    plan(&old, &new(&format!("rebuild: [player], approvedPlan: {id}")), "").expect(0, "approved");
    plan(&old, &new(&format!("approvedPlan: {id}")), "").expect(1, "field-retyped");
}

#[test]
fn an_approval_that_the_old_version_has_too_may_be_spent() {
    let id = id(&files(GOLD), &files(""), "id");
    let approving = realm("a", &format!("approvedPlan: {id}"));
    plan(&(files(GOLD) + &realm("a", "")), &(files("") + &approving), "").expect(0, "approved");
    plan(&(files(GOLD) + &approving), &(files("") + &approving), "")
        .expect(2, "may be spent")
        .lacks("  approved");
}

#[test]
fn adopt_from_answers_a_prune_only_for_that_resource_in_that_group() {
    let old = files(GOLD) + &realm("a", &target(1, RECYCLE));
    let adopter = |group, from: &str| realm("b", &target(group, &format!("{RECYCLE}, adoptFrom: {from}")));
    plan(&old, &(files(GOLD) + &adopter(1, "prod/a")), " --strict").expect(0, "[tables-adopted]");
    plan(&old, &(files(GOLD) + &adopter(1, "prod/a")).replace("namespace: prod", "namespace: live"), "")
        .expect(0, "adopted");
    for (group, from, code) in [(2, "prod/a", 0), (1, "dev/a", 1), (1, "prod/c", 1)] {
        plan(&old, &(files(GOLD) + &adopter(group, from)), "")
            .expect(code, "stay live and billed")
            .expect(code, "cannot know which tables");
    }
    plan(&old.replace(", namespace: prod", ""), &(files(GOLD) + &adopter(1, "prod/a")), "")
        .expect(2, "give -n");

    plan(&old, &(files(RETYPED) + &adopter(1, "prod/a")), "").expect(1, "field-retyped");
    plan(&old, &(config_map("c", &table("guild", "")) + &adopter(1, "prod/a")), "")
        .expect(0, "guild is added")
        .lacks("removed");
    let both = old.clone() + &adopter(1, "prod/a");
    plan(&old, &both, "").expect(0, "delete that one");
    plan(&both, &(files(GOLD) + &adopter(1, "prod/a")), " --strict").expect(0, "no changes");
}

#[test]
fn a_resource_that_has_tables_of_its_own_is_judged_on_those_that_it_adopts_too() {
    let other = |tables: &str, more: &str| {
        config_map("d", tables) + &realm("b", &target(1, more)).replace("name: c", "name: d")
    };
    let old = files(GOLD) + &realm("a", &target(1, RECYCLE)) + &other(&table("guild", ""), "");
    plan(&old, &other(&table("guild", ""), "adoptFrom: prod/a"), "").expect(0, "stay live").lacks("removed");
    let merged = table("guild", "") + player(GOLD).splitn(3, '\n').last().unwrap();
    plan(&old, &other(&merged, "adoptFrom: prod/a"), "").expect(0, "adopted");
    plan(&old, &other(&merged.replace(GOLD, RETYPED), "adoptFrom: prod/a"), "").expect(1, "field-retyped");
}

#[test]
fn a_bad_value_of_these_fields_is_named() {
    for (spec, code, message) in [
        (
            format!("{KEEP}, rebuild: [player], {}", target(1, "adoptFrom: x/y, tableGroupName: 一区_1")),
            0,
            "1 table",
        ),
        ("removalPolicy: keep".into(), 1, "must be Hold or Keep"),
        ("rebuild: player".into(), 1, "must be a list"),
        ("rebuild: [game.player]".into(), 1, "without its package"),
        ("rebuild: [guild]".into(), 1, "no table of these files: guild"),
        (target(1, "adoptFrom: b"), 1, "must be NAMESPACE/NAME"),
        (target(1, "adoptFrom: prod/a"), 1, "names this resource itself"),
        (target(1, "tableGroupName: realm one"), 1, "tableGroupName must match"),
    ] {
        Project::new().pipe(files(GOLD) + &realm("a", &spec), "check - --strict").expect(code, message);
    }
    let named = |name| files(GOLD) + &realm("a", &target(1, &format!("tableGroupName: {name}")));
    plan(&named("east"), &named("west"), "").expect(0, "rename it in the console too");
}

#[test]
fn a_malformed_selector_or_soak_is_named() {
    let expression = |fields: &str| format!("after: {{matchExpressions: [{{{fields}}}]}}");
    for (rollout, code, message) in [
        ("after: {matchLabels: {example.com/wave: a.b}}, soak: 1h30m".into(), 0, "1 table"),
        (expression("key: wave, operator: In, values: [a, '']"), 0, "1 table"),
        (expression("key: wave, operator: Exists"), 0, "1 table"),
        ("after: {}, soak: 10 minutes".into(), 1, "soak must be a duration"),
        ("after: {}, soak: 1d".into(), 1, "soak must be a duration"),
        ("after: {}, soak: ''".into(), 1, "soak must be a duration"),
        ("soak: 10m".into(), 1, "after is missing"),
        ("after: wave=canary".into(), 1, "after must be a map"),
        ("after: {wave: canary}".into(), 1, "matchLabels"),
        ("after: {matchLabels: {wave: 1}}".into(), 1, "put it in quotes"),
        ("after: {matchLabels: {wave: a b}}".into(), 1, "must be a label value"),
        ("after: {matchLabels: {wave=a: b}}".into(), 1, "must be label keys"),
        (expression("key: a b, operator: Exists"), 1, "must be a label key"),
        (expression("key: wave, operator: in, values: [a]"), 1, "must be In or NotIn"),
        (expression("key: wave, operator: In"), 1, "In and NotIn need values"),
        (expression("key: wave, operator: In, values: ['a b']"), 1, "must be a label value"),
        (expression("key: wave, operator: Exists, values: [a]"), 1, "take none"),
    ] {
        let manifests = files(GOLD) + &realm("a", &format!("rollout: {{{rollout}}}"));
        Project::new().pipe(manifests, "check -").expect(code, message);
    }
}

#[test]
fn under_keep_an_approval_that_may_be_unspent_does_not_pass_as_a_rollback() {
    let id = id(&files(GOLD), &files(""), "id");
    let approving = realm("a", &format!("{KEEP}, approvedPlan: {id}"));
    let old = files(GOLD) + &approving;
    plan(&old, &(files("") + &approving), "").expect(2, "[field-removed]").expect(2, "may be spent");
    plan(&old, &(files("") + &realm("a", KEEP)), "").expect(0, "is kept");

    let other = realm("a", &format!("{KEEP}, approvedPlan: plan-0"));
    plan(&(files(GOLD) + &other), &(files("") + &other), "").expect(0, "is kept");
}

#[test]
fn a_resource_that_adopts_is_warned_of_what_the_other_may_have_kept() {
    let on = |name, spec: &str, more| files("") + &realm(name, &format!("{}, {spec}", target(1, more)));
    let rename = |old, new| plan(&on("a", old, ""), &on("b", new, "adoptFrom: prod/a"), " --strict");
    rename(KEEP, KEEP).expect(0, "adopted");
    rename(KEEP, "").expect(1, "no longer Keep");
}

#[test]
fn a_reserved_number_is_refused_unless_its_table_is_rebuilt() {
    let old = files("reserved 5; int64 gold = 2;") + &realm("a", "");
    plan(&old, &(files("int64 gold = 2; int64 gems = 5;") + &realm("a", "")), "")
        .expect(1, "field-number-reused");
    let rebuilt = files("string gold = 2; int64 gems = 5;") + &realm("a", "rebuild: [player]");
    let approving =
        rebuilt.replace("rebuild:", &format!("approvedPlan: {}, rebuild:", id(&old, &rebuilt, "id")));
    plan(&old, &approving, "").expect(0, "[table-rebuilt]");
}

#[test]
fn an_approved_rebuild_under_retain_waits_for_a_person() {
    let spec = |policy, approval: &str| format!("rebuild: [player], {}, {approval}", target(1, policy));
    let old = files(GOLD) + &realm("a", &spec("", ""));
    let approval =
        format!("approvedPlan: {}", id(&old, &(files(RETYPED) + &realm("a", &spec("", ""))), "id"));
    for (policy, code, text) in [
        ("", 3, "needs a manual step"),
        (RECYCLE, 0, "approved"),
        ("deletionPolicy: Ephemeral", 0, "approved"),
    ] {
        plan(&old, &(files(RETYPED) + &realm("a", &spec(policy, &approval))), "").expect(code, text);
    }
}

#[test]
fn what_the_crd_or_the_operator_would_refuse_is_refused() {
    let check = |manifests: String| Project::new().pipe(manifests, "check -");
    let with = |from: &str, to: &str| files(GOLD) + &realm("a", &target(1, "").replace(from, to));
    check(with("name: s", "name: Tencent_Keys")).expect(1, "credentialsSecretRef.name must be lower-case");
    check(with("ap-shanghai", "''")).expect(1, "region must match");
    check(with("region: ap-shanghai,", "")).expect(1, "region is missing");
    check(with("clusterId: '1'", "clusterId: a b")).expect(1, "clusterId must match");
    check(with("GroupId: '1'", &format!("GroupId: {}", "a".repeat(65)))).expect(1, "at most 64 characters");
    check(resource("a", "configMapRef: {name: Tables}")).expect(1, "configMapRef.name must be lower-case");
    check(resource("a", "configMapTemplate: {name: c, data: {a b: x}}")).expect(1, "keys are file names");
    check(realm("a", &format!("rebuild: [{}]", "t,".repeat(1001)))).expect(1, "at most 1000 items");

    let more = |n| table(&format!("t{n}"), "").splitn(3, '\n').last().unwrap().to_owned();
    let many = config_map("c", &(player("") + &String::from_iter((0..1000).map(more))));
    check(many.clone() + &realm("a", &target(1, ""))).expect(1, "1001 tables");
    check(many + &realm("a", "")).expect(0, "1001 tables");
}

#[test]
fn a_warning_that_many_realms_share_is_printed_once() {
    let fleet = |spec: &str| {
        files(GOLD)
            + &String::from_iter(
                (0..9).map(|n| realm(&format!("r{n}"), &format!("{}, {spec}", target(n, RECYCLE)))),
            )
    };
    for format in ["text", "markdown", "github", "gitlab"] {
        for (new, warning) in [(fleet(""), "no longer Keep"), (files(GOLD), "stay live")] {
            let run = plan(&fleet(KEEP), &new, &format!(" -o {format}"));
            assert_eq!(run.stdout.matches(warning).count(), 1, "{run:#?}");
        }
    }
}
