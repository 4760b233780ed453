//! `-k` and `--render`, with the real kubectl and helm, on the samples.

use tcaplus_testkit::Program;

use crate::{
    jobs::checkout,
    support::{GOLD, Project, RETYPED, config_map, player, resource},
};

const PLAN: &str = "plan --from HEAD -k fleet";

fn sample(name: &str, program: Program) -> Project {
    let project = Project::new().with(program);
    project.sh(&format!("cp -r '{}/samples/{name}' .", checkout().display())).commit();
    project
}

#[test]
fn a_field_is_taken_out_then_approved_and_a_realm_is_retired() {
    let project = sample("fleet", Program::Kubectl);
    project.sh("echo '    deletionPolicy: Recycle' >> fleet/realm/tcaplus.yaml").commit();
    project.sh("sed -i '/string name/d' fleet/champion.proto");
    project
        .run(PLAN)
        .expect(0, "is kept, although the files lack `string name = 2;` in message Champion [kept] fleet/champion.proto:5");
    let id = project.id(PLAN);

    project.commit().sh(&format!("echo '  approvedPlan: {id}' >> fleet/realm/tcaplus.yaml"));
    let comment = project.run(&format!("{PLAN} --strict -o markdown")).expect(0, "").stdout;
    let lead = "### TcaplusDB tables: approved\n\n**This change approves a loss of data:**\n\n- `field Champion.name (2) is \
                removed` in `realm-canary`, `realm-eu-1`, `realm-eu-2`, `realm-us-1`, `realm-us-2`\n";
    assert!(comment.starts_with(lead), "{comment}");

    project.commit().sh("rm -r fleet/realms/us-2; sed -i /us-2/d fleet/kustomization.yaml");
    project
        .run("plan --from HEAD fleet")
        .expect(0, "stay live and billed: Champion")
        .expect(0, "realm-us-2 at HEAD: deleted");
}

#[test]
fn whatever_renames_a_resource_shows() {
    let project = sample("fleet", Program::Kubectl);
    let rename = "- {op: replace, path: /metadata/name, value: other}";
    for edit in [
        format!("echo '{rename}' > p.yaml; echo '  - {{target: {{kind: Tcaplus}}, path: p.yaml}}' >> kustomization.yaml"),
        format!("echo \"  - {{target: {{name: realm}}, patch: '{rename}'}}\" >> kustomization.yaml"),
        "mkdir c; echo '{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, namePrefix: x-}' > c/Kustomization
         sed -i 's|^components:|&\\n  - c|' kustomization.yaml"
            .into(),
    ] {
        project.sh(&format!("git reset -q --hard; cd fleet/realms/us-2; {edit}"));
        project.run(PLAN).expect(1, "Tcaplus realm-us-2 has Champion in this table group");
    }
}

#[test]
fn findings_point_into_the_repository_and_one_cause_is_one_finding() {
    let project = sample("fleet", Program::Kubectl);
    let edit = |script: &str| project.sh(&format!("git reset -q --hard; git clean -qfd; cd fleet; {script}"));
    edit("sed -i 's/string name/Item name/' champion.proto")
        .run("check fleet")
        .expect(1, "fleet/champion.proto:8:3");
    let run = edit("sed -i 's/name: tencent-cloud/name: Tencent_Keys/' realm/tcaplus.yaml").run(PLAN);
    let found = project.try_sh("grep -Hn Tencent_Keys fleet/realm/tcaplus.yaml").stdout;
    assert_eq!(run.expect(1, found.split(' ').next().unwrap()).stdout.matches("error").count(), 1);
    edit("cp -r realms/us-2 realms/us-3; sed -i s/-us-2/-us-3/ realms/us-3/*; sed -i 's|.*realms/us-2|&\\n  - realms/us-3|' kustomization.yaml")
        .run(PLAN)
        .expect(1, "both declare table Champion in table group 1015")
        .expect(1, "kustomization.yaml:11");
    edit("sed -i 's/{wave: early}/{wave: erly}/' waves/rest/*")
        .run(PLAN)
        .expect(1, "No other resource in this namespace matches");
    edit("sed -i 's/{wave: canary}/{wave: rest}/' waves/early/*")
        .run(PLAN)
        .expect(1, "resources that wait for it");
    edit("sed -i -E 's#waves/(early|rest)#waves/canary#' realms/*/*")
        .run(&format!("{PLAN} --strict"))
        .expect(1, "there is no canary")
        .expect(1, "[rollout-changed]");
}

#[test]
fn a_renderer_that_is_missing_or_fails_gives_no_verdict() {
    let project = sample("kustomize", Program::Kubectl);
    project.run("plan --from HEAD -k kustomize --strict").expect(0, "no changes");
    project.run("check -k .").gives_up(&["has no kustomization"]);
    project
        .run_with("check kustomize", |command| command.env("PATH", "/nowhere"))
        .gives_up(&["kubectl is not on the PATH"]);
    project
        .sh("rm kustomize/progress.proto")
        .run("plan --from HEAD kustomize")
        .gives_up(&["cannot render", "progress.proto"]);
    project
        .try_sh("kubectl-tcaplus plan --from HEAD --render 'echo no chart >&2; exit 7'")
        .gives_up(&["7", "no chart"]);
    project.run("plan --from HEAD --render true").gives_up(&["printed nothing"]);
}

#[test]
fn a_command_renders_every_version_in_its_own_tree() {
    let project = sample("chart", Program::Helm);
    let plan = || {
        project.try_sh("cd chart; kubectl-tcaplus plan --from HEAD --render 'helm template game . --set removalPolicy=Keep'")
    };
    project.sh("sed -i 's/^}/  bool extra = 99;\\n}/' chart/proto/fighter.proto");
    plan().expect(0, "extra (99) is added [field-added] proto/fighter.proto:");
    project.commit().sh("sed -i /extra/d chart/proto/fighter.proto").commit();
    project.sh("sed -i 's/^}/  string extra = 99;\\n}/' chart/proto/fighter.proto");
    plan().expect(1, "field-retyped");
    project.sh("git diff --quiet --cached; test $(git status --porcelain | wc -l) = 1");
}

#[test]
fn the_history_of_a_base_outside_the_folder_counts() {
    let project = sample("kustomize", Program::Kubectl);
    project.write("overlays/prod/kustomization.yaml", "resources: [../../kustomize]").commit();
    project.sh("sed -i 's/^}/  bool extra = 99;\\n}/' kustomize/progress.proto").commit();
    project.sh("git revert --no-edit HEAD; sed -i 's/^}/  string extra = 99;\\n}/' kustomize/progress.proto");
    project.run("plan --from HEAD overlays/prod").expect(1, "[field-retyped] kustomize/progress.proto:");
}

#[test]
fn the_history_of_a_base_counts_from_before_it_moved() {
    let project = sample("kustomize", Program::Kubectl);
    project.write("overlays/prod/kustomization.yaml", "resources: [../../kustomize]").commit();
    project.sh("sed -i 's/^}/  bool extra = 99;\\n}/' kustomize/progress.proto").commit();
    project
        .sh("git revert --no-edit HEAD; git mv kustomize base; sed -i s/kustomize/base/ overlays/prod/*")
        .commit();
    project.sh("sed -i 's/^}/  string extra = 99;\\n}/' base/progress.proto");
    project.run("plan --from HEAD overlays/prod").expect(1, "[field-retyped] base/progress.proto:");
}

#[test]
fn an_edit_of_a_file_is_not_deployed_until_its_packed_copy_follows() {
    let (project, pack) =
        (Project::new().with(Program::Kubectl), "kubectl-tcaplus pack proto --name c > c.yaml");
    project
        .write("kustomization.yaml", "resources: [a.yaml, c.yaml]")
        .write("a.yaml", resource("a", "configMapRef: {name: c}, removalPolicy: Keep"));
    project.write("proto/game.proto", player("")).sh(pack).commit();
    project.write("proto/game.proto", player(GOLD)).commit().sh(pack);
    project.run("plan --from HEAD -k .").expect(0, "player.gold (2) is added");
}

#[test]
fn a_command_sees_the_past_of_the_files_that_it_names_and_says_where_it_no_longer_fits() {
    let project = Project::new();
    let write = |fields| {
        let spec = "configMapRef: {name: c}, removalPolicy: Keep";
        project.write("old.txt", config_map("c", &player(fields)) + &resource("a", spec))
    };
    let plan = |file: &str| {
        project.try_sh(&format!("kubectl-tcaplus plan --from HEAD --render 'cat {file}' -o markdown"))
    };
    write(GOLD).write("game.proto", "").commit();
    write("").commit();
    write(RETYPED);
    plan("old.txt").expect(1, "field-retyped");
    project.sh("git mv old.txt new.txt").commit();
    let comment = plan("new.txt").stdout;
    assert!(comment.contains("only, since those before it cannot be read or rendered"), "{comment}");
}
