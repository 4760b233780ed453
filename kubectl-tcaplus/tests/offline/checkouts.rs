//! The ways in which a hook or a CI job checks a repository out.

use crate::{
    history::{RETYPE, tables},
    support::{Project, table},
};

/// A clone in the folder `c`, whose last commit retypes a field.
fn cloned(flags: &str) -> (Project, Project) {
    let (origin, project) = (tables(), Project::new());
    origin.sh(&format!("git config uploadpack.allowFilter true; {RETYPE} tables/a.proto"));
    origin.write("tables/sub/c.proto", table("mail", "")).commit();
    project.sh(&format!("git clone -q {flags} 'file://{}' c", origin.path().display()));
    (origin, project)
}

#[test]
fn a_shallow_clone_says_how_to_get_the_revision() {
    let (_origin, project) = cloned("--depth=1");
    project.run("plan -R --from HEAD~ c/tables").gives_up(&["shallow", "git fetch"]);
    project.sh("cd c; git fetch -q --deepen=1; git checkout -q --detach");
    project.run("plan -R --from HEAD~ c/tables").expect(1, "field-retyped");
}

#[test]
fn a_partial_clone_fetches_what_it_lacks_or_says_that_it_cannot() {
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let (_origin, project) = cloned(filter);
        project.run("plan -R --from HEAD~ c/tables").expect(1, "field-retyped");
        let (origin, project) = cloned(filter);
        drop(origin);
        project.run("plan -R --from HEAD~ c/tables").gives_up(&["git fetch"]);
    }
}

#[test]
fn a_sparse_checkout_must_hold_the_paths() {
    let (_origin, project) = cloned("--sparse");
    project.run("plan -R --from HEAD~ c/tables").gives_up(&["sparse-checkout add"]);
    project.sh("git -C c sparse-checkout set --no-cone '/tables/*.proto'");
    project.run("plan -R --from HEAD~ c/tables").gives_up(&["sub/c.proto", "sparse-checkout add"]);
    project.run("plan --from HEAD~ c/tables").gives_up(&["sub/c.proto", "sparse-checkout add"]);
    project.sh("git -C c sparse-checkout set --cone --sparse-index tables");
    project.run("plan -R --from HEAD~ c/tables").expect(1, "field-retyped");
}

#[test]
fn it_runs_from_any_folder() {
    let project = tables();
    project.sh(&format!("{RETYPE} tables/a.proto; mkdir -p new/deep; ln -s . link"));
    for (folder, path) in
        [("tables", "."), ("new/deep", "../../tables"), ("link/tables", "$PWD"), ("/", "~/tables")]
    {
        project
            .try_sh(&format!("cd {folder}; kubectl-tcaplus plan --from main {path}"))
            .expect(1, "field-retyped");
    }
    let in_subfolder = project.try_sh("cd new; kubectl-tcaplus plan --from main ../tables -o github");
    in_subfolder.expect(1, "file=tables/a.proto,line=6");
}

#[test]
fn a_repository_that_only_the_environment_names_is_used() {
    let project = tables();
    project.sh(&format!("mkdir work; mv tables work; mv .git store; {RETYPE} work/tables/a.proto"));
    let named = "cd work; GIT_DIR=$HOME/store GIT_WORK_TREE=$PWD kubectl-tcaplus plan --from main tables";
    project.try_sh(named).expect(1, "field-retyped");
    let bare = "git clone -q --bare store bare; cd bare; GIT_DIR=. kubectl-tcaplus plan --from main:tables ../work/tables";
    project.try_sh(bare).expect(1, "field-retyped");
}

#[test]
fn a_commit_hook_judges_the_commit_in_any_worktree() {
    for hook in ["kubectl-tcaplus plan --from HEAD tables", "cd tables; kubectl-tcaplus plan --from HEAD ."] {
        for folder in [".", "linked"] {
            let project = tables();
            project
                .sh("git worktree add -q linked")
                .write(".git/hooks/pre-commit", format!("#!/bin/sh\n{hook}\n"));
            let commit =
                |script: &str| project.try_sh(&format!("chmod +x .git/hooks/*; cd {folder}; {script}"));
            commit("echo // note >> tables/a.proto; git commit -am note").expect(0, "no changes");
            commit(&format!("{RETYPE} tables/a.proto; git commit -m retype tables/a.proto"))
                .expect(1, "field-retyped");
            let hidden =
                "git add tables; git show HEAD:tables/a.proto > tables/a.proto; git commit -m hidden";
            commit(hidden).expect(1, "a.proto is not staged as it is on disk");
            commit("git reset -q --hard; git rm -q --cached tables/b.proto; git commit -m drop")
                .expect(1, "b.proto is not staged");
            let forgotten = "git reset -q --hard; mv tables/b.proto tables/c.proto; git commit -am rename";
            commit(forgotten).expect(1, "c.proto is not staged");
        }
    }
}
