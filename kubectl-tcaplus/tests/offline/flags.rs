//! Command lines as a user of kubectl types them.

use crate::support::{GOLD, Project, player};

#[test]
fn every_global_flag_of_kubectl_is_taken() {
    let project = Project::new();
    project.write("a.proto", player(GOLD));
    let others = "--vmodule=a=1 --log-flush-frequency 5s --profile none --profile-output p --cache-dir c --kuberc k \
                  --match-server-version --warnings-as-errors=false --disable-compression";
    for flags in ["-v=2", "-v 2", "-v2", "--v=2 -v=9", others] {
        project.run(&format!("check {flags} a.proto")).expect(0, "1 table");
        project.run(&format!("{flags} check a.proto")).expect(0, "1 table");
    }
    project.run("check -v a.proto").expect(2, "invalid value");
}

#[test]
fn resources_are_chosen_by_names_by_labels_or_all_at_once() {
    let project = Project::new();
    project.write("a.proto", player(GOLD));
    for line in [
        "wait a b",
        "status a tcaplus/b",
        "approve a b",
        "status --all",
        "approve --all",
        "plan --all a.proto",
    ] {
        project.run(line).gives_up(&["no cluster is configured"]);
    }
    for line in ["wait a --all", "wait a -A", "plan --all --from old a.proto", "approve"] {
        project.run(line).expect(2, "Usage:");
    }
}
