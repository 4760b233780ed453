//! What is wrong between objects.

use crate::support::{GOLD, Project, config_map, player, resource};

#[test]
fn two_objects_cannot_own_one_config_map() {
    let owning = |name| {
        resource(name, &format!("configMapTemplate: {{name: c, data: {{a.proto: {:?}}}}}", player("")))
    };
    for other in [owning("b"), config_map("c", &player(""))] {
        Project::new().pipe(owning("a") + &other, "check -").expect(1, "ConfigMapConflict");
    }
}

#[test]
fn an_approval_of_one_resource_does_not_release_another_folder() {
    let project = Project::new();
    let deploy = |approval: &str| {
        resource("a", &format!("configMapRef: {{name: a}}, {approval}"))
            + &resource("b", "configMapRef: {name: b}")
    };
    project
        .write("a/game.proto", player(GOLD))
        .write("b/game.proto", player(GOLD))
        .write("all.yaml", deploy(""))
        .commit();
    let plan = "plan --from HEAD a b all.yaml";
    let id = project.write("a/game.proto", player("")).write("b/game.proto", player("")).id(plan);
    project
        .write("all.yaml", deploy(&format!("approvedPlan: {id}")))
        .run(plan)
        .expect(3, "b: needs approval");
}

#[test]
fn a_committed_pack_must_follow_its_files() {
    let project = Project::new();
    let (pack, plan) =
        ("kubectl-tcaplus pack -R proto --name c > deploy/c.yaml", "plan --from HEAD -R proto deploy");
    project
        .write("proto/a/game.proto", player(""))
        .write("deploy/a.yaml", resource("a", "configMapRef: {name: c}"));
    project.sh(pack).commit().write("proto/a/game.proto", player(GOLD));
    project.run(plan).expect(1, "run pack again");
    project.sh(pack).run(plan).expect(0, "Tcaplus a: 1 safe change");
}
