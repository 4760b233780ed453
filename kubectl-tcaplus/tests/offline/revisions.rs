//! What `--from` names.

use crate::{
    history::{RETYPE, tables},
    support::{GOLD, Project, player},
};

#[test]
fn a_name_that_is_a_path_and_a_revision_is_refused() {
    let project = tables();
    project.sh("git branch tables; git tag old.proto; git update-ref refs/remotes/origin/prod HEAD");
    project.sh(&format!("mkdir -p origin/prod; cp tables/a.proto old.proto; {RETYPE} tables/a.proto"));
    for name in ["tables", "old.proto", "origin/prod"] {
        project
            .run(&format!("plan --from {name} tables"))
            .gives_up(&[&format!("./{name}"), &format!("{name}^0")]);
        project.run(&format!("plan --from {name}^0 tables")).expect(1, "field-retyped");
    }
    project.run("plan --from ./old.proto tables").expect(1, "field-retyped");
}

#[test]
fn files_are_never_compared_with_themselves() {
    let project = tables();
    project.sh(&format!("{RETYPE} tables/a.proto; ln -s tables link"));
    for paths in ["tables tables", "./tables tables/", "link tables", "tables tables/a.proto", "tables -R ."]
    {
        project.run(&format!("plan --from {paths}")).gives_up(&["compared with themselves"]);
    }
}

#[test]
fn three_dots_are_the_merge_base() {
    let project = tables();
    project
        .sh("git branch topic")
        .write("tables/a.proto", player(&format!("{GOLD} int32 gems = 3;")))
        .commit();
    project.sh("git checkout -q topic");
    for from in ["main...", "...main", "main...topic", "main...:tables", "main^{commit}...HEAD"] {
        project.run(&format!("plan --from {from} tables")).expect(0, "no changes").lacks("note");
    }
    project.run("plan --from main tables").expect(3, "--from main...");
    project
        .sh(&format!("{RETYPE} tables/a.proto"))
        .run("plan --from main... tables")
        .expect(1, "field-retyped");
    project.run("plan --from mian... tables").gives_up(&["mian is neither"]);
}

#[test]
fn a_merge_base_that_is_missing_is_never_guessed() {
    let (origin, project) = (tables(), Project::new());
    origin.sh("git branch topic; git commit -qm a --allow-empty; git checkout -q topic; git commit -qm b --allow-empty");
    project.sh(&format!("git clone -q --depth=1 --no-single-branch 'file://{}' .", origin.path().display()));
    project.run("plan --from origin/main... tables").gives_up(&["no merge base", "--unshallow"]);
    project.sh("git fetch -q --unshallow").run("plan --from origin/main... tables").expect(0, "no changes");
    origin.sh("git checkout -q --orphan other; git commit -qm other");
    origin.run("plan --from main... tables").gives_up(&["no merge base"]);
}

#[test]
fn before_the_first_commit_every_table_is_new() {
    let project = Project::new();
    project.write("tables/a.proto", player(GOLD)).sh("git init -q -b main; git add -A");
    project.run("plan --from HEAD tables").expect(0, "table-added");
    project.run("plan --from mian tables").gives_up(&["mian is neither"]);
}

#[test]
fn a_tag_and_a_branch_of_one_name_are_refused_even_if_git_does_not_warn() {
    let project = tables();
    project.sh("git config core.warnAmbiguousRefs false; git commit -qm more --allow-empty; git tag both; git branch both");
    for from in ["both", "both~", "both...", "both:tables"] {
        project.run(&format!("plan --from {from} tables")).gives_up(&["refs/heads/both"]);
    }
    project.sh("git tag main/1").run("plan --from main tables").expect(0, "no changes");
}

/// As on Windows, where git prints `C:/repo` and does not take the canonical `\\?\C:\repo`.
#[test]
fn git_gets_its_paths_as_it_spells_them() {
    let project = tables();
    let git = r#"#!/bin/sh
        for path in $GIT_DIR $GIT_WORK_TREE; do case $path in /./*) ;; *) exit 128;; esac; done
        case $2 in --absolute-git-dir|--show-toplevel) printf /.;; esac
        exec "$GIT" "$@""#;
    project.write("bin/git", git).sh(&format!("chmod +x bin/git; {RETYPE} tables/a.proto"));
    let plan = "export GIT=$(command -v git); PATH=~/bin:$PATH kubectl-tcaplus plan --from main tables";
    project.try_sh(plan).expect(1, "field-retyped");
}
