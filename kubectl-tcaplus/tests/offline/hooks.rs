//! The hooks for pre-commit, run by pre-commit from the configuration in docs/gitops.md.

use crate::{
    jobs::{DROP_FIELD, checkout, documented, studio},
    support::Project,
};

const RETYPE: &str = "sed -i 's/[a-z0-9]* unread/string unread/' proto/mail/tables.proto";

/// This project's repository, and a studio's with the hooks committed and installed.
fn hooked() -> (Project, Project) {
    let (hooks, project) = (Project::new(), studio());
    let files = ".pre-commit-hooks.yaml kubectl-tcaplus/pre-commit-hook";
    hooks.sh(&format!("cd '{}'; tar -c {files} | tar -xC ~", checkout().display())).commit();
    let config = documented(".pre-commit-config.yaml").replace("URL", &hooks.path().to_string_lossy());
    let config = config.replace("REVISION", hooks.try_sh("git rev-parse HEAD").stdout.trim());
    project.write(".pre-commit-config.yaml", config).write(".gitignore", ".cache\n/remote\n").commit();
    project.sh("git init -q --bare remote; git remote add origin ~/remote; pre-commit install -t pre-commit -t pre-push");
    (hooks, project)
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_stops_what_the_guard_would_hold() {
    let (_hooks, project) = hooked();
    let commit = |edit: &str| project.try_sh(&format!("git reset -q --hard; {edit}; git commit -m edit"));

    commit("echo // note >> proto/mail/types.proto; git add -u").expect(0, "Passed");
    commit("echo junk >> proto/mail/types.proto; git add -u").expect(1, "proto/mail/types.proto:");
    commit("git rm -q proto/guild/tables.proto").expect(1, "table GuildHall is removed");
    let staged_only =
        format!("{DROP_FIELD}; git add -u; git show HEAD:proto/mail/tables.proto > proto/mail/tables.proto");
    commit(&staged_only).expect(1, "field-removed");
    project.sh("git commit -q --no-verify -m drop; git reset -q --hard");
    project.try_sh("pre-commit run --from-ref HEAD~ --to-ref HEAD").expect(1, "field-removed");
}

#[test]
#[ignore = "needs pre-commit"]
fn the_first_commit_and_its_push_pass_with_every_table_new() {
    let (_hooks, project) = hooked();
    project.sh("git checkout -q --orphan first; git branch -D main");
    project.try_sh("pre-commit run --all-files --verbose").expect(0, "table-added");
    project.try_sh("git commit -m first").expect(0, "Passed");
    project.sh("git checkout -q -b broken; echo junk >> proto/mail/types.proto; git commit -qnam junk");
    project.try_sh("git checkout -q first; git push origin broken").expect(1, "proto/mail/types.proto:");
    project.try_sh("git push origin first").expect(0, "Passed");
}

#[test]
#[ignore = "needs pre-commit"]
fn a_push_is_judged_by_the_commit_that_goes_and_not_by_the_disk() {
    let (_hooks, project) = hooked();
    project.sh("git push -q origin main; git checkout -q -b fine; git commit -qnm fine --allow-empty");
    project.sh(&format!("git checkout -q -b retyped main; {RETYPE}; git commit -qnam retype"));
    project.try_sh("git push origin fine").expect(0, "Passed");
    project.try_sh("git checkout -q main proto; git push origin retyped").expect(1, "field-retyped");
    project.sh("git checkout -qf main");
    for pushed in ["retyped", "retyped:main"] {
        project.try_sh(&format!("git push origin {pushed}")).expect(1, "field-retyped");
    }
    project.sh("test $(git worktree list | wc -l) = 1");
}

#[test]
#[ignore = "needs pre-commit"]
fn a_pushed_branch_is_judged_with_its_own_commit_of_a_submodule() {
    let ((_hooks, project), mail) = (hooked(), Project::new());
    mail.sh(&format!("cp '{}'/proto/mail/* .", project.path().display())).commit();
    let add =
        format!("git -c protocol.file.allow=always submodule -q add '{}' proto/mail", mail.path().display());
    project.sh(&format!(
        "git rm -qr proto/mail; {add}; git commit -qnm move; git push -q --no-verify origin main"
    ));
    project.sh(&format!(
        "git checkout -q -b topic; {RETYPE}; git -C proto/mail commit -qam retype; git commit -qnam bump"
    ));
    project.sh("git checkout -q main; git submodule -q update");
    project.try_sh("git push origin topic").expect(1, "field-retyped");
    project.sh("test $(git worktree list | wc -l) = 1");
}

#[test]
#[ignore = "needs pre-commit"]
fn a_run_by_hand_judges_the_branch_from_its_merge_base() {
    let (_hooks, project) = hooked();
    project.sh("git branch topic; sed -i 's/count = 2;/& bool bound = 3;/' proto/common/item.proto");
    project.sh("git commit -qnam more; git push -q origin main; git checkout -q topic");
    let runs = ["pre-commit run --all-files", "pre-commit run --from-ref main --to-ref topic"];
    for run in runs {
        project.try_sh(run).expect(0, "Passed");
    }
    project.sh(&format!("{RETYPE}; git commit -qnam retype"));
    for run in runs {
        project.try_sh(run).expect(1, "field-retyped");
    }
}
