//! What lies in a tree and is no part of it.

use crate::{
    history::{RETYPE, tables},
    support::{Project, table},
};

/// Every command takes the tree as it did before the script, and a change in it is still seen.
#[track_caller]
fn changes_nothing(project: &Project, script: &str) {
    let lines =
        ["check -R .", "digest -R .", "pack -R . --name t", "check tables", "plan -R --from main . --strict"];
    let outputs = || lines.map(|line| project.run(line).expect(0, "")).map(|run| run.stdout + &run.stderr);
    let before = outputs();
    project.sh(script);
    assert_eq!(outputs(), before);
    project.sh(&format!("{RETYPE} tables/a.proto")).run("plan -R --from main .").expect(1, "field-retyped");
}

#[test]
fn what_git_ignores_is_no_part_of_a_tree() {
    let project = tables();
    project
        .write(".gitignore", "/build\nnode_modules/\n")
        .write("tables/.gitignore", "*.local.proto")
        .commit();
    project.write(".git/info/exclude", "scratch").write(".config/git/ignore", "bazel-*");
    changes_nothing(
        &project,
        "for copy in build new/node_modules/x scratch; do mkdir -p $copy; cp tables/*.proto $copy; done\n\
         touch new/README; cp tables/a.proto tables/a.local.proto; ln -s . bazel-loop",
    );
}

#[test]
fn a_submodule_ignores_by_its_own_rules() {
    let (project, inner) = (Project::new(), tables());
    inner.sh("mv tables/* .; echo out > .gitignore").commit();
    let add =
        format!("git -c protocol.file.allow=always submodule -q add '{}' tables", inner.path().display());
    project.sh(&format!("git init -q -b main; {add}")).commit();
    changes_nothing(&project, "mkdir tables/out; cp tables/*.proto tables/out");
}

#[test]
fn what_editors_and_systems_leave_is_no_part_of_a_tree() {
    changes_nothing(
        &tables(),
        r"for copy in .history __MACOSX .Trash-1000 .idea; do mkdir $copy; cp tables/*.proto $copy; done
          printf '\0\5\26\7' > tables/._a.proto; git add -A; git commit -qm litter
          ln -s me@host.1 'tables/.#a.proto'; cp tables/a.proto tables/a_LOCAL_4711.proto",
    );
}

#[test]
fn a_file_that_git_tracks_counts_whatever_the_patterns_say() {
    let project = tables();
    project.write(".gitignore", "tables").commit().sh(&format!("{RETYPE} tables/a.proto"));
    project.run("plan -R --from main .").expect(1, "field-retyped").lacks("table-removed");
}

#[test]
fn an_ignored_folder_is_read_when_it_is_named() {
    let project = tables();
    project.write("build/gen/deep/a.proto", table("mail", ""));
    for pattern in ["build", "gen/", "/build/**/*.proto"] {
        project.write(".gitignore", pattern).run("check -R build/gen").expect(0, "mail");
    }
}
