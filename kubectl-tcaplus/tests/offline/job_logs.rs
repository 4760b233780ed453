//! What a CI runner makes of the output.

use crate::support::{GOLD, Project, RETYPED, player};

#[test]
fn the_worst_verdict_is_the_first_annotation() {
    let project = Project::new();
    let fields = |type_: &str| player(&String::from_iter((2..14).map(|n| format!("{type_} f{n} = {n};\n"))));
    project.write("eu/a.proto", player(GOLD)).write("us/a.proto", fields("int64")).commit();
    project.write("eu/a.proto", player("")).write("us/a.proto", fields("string"));
    let run = project.run("plan --from main eu us -o github").expect(1, "");
    let errors = Vec::from_iter(run.stdout.lines().filter(|line| line.starts_with("::error")));
    assert!(errors[0].starts_with("::error::us: incompatible"), "{errors:#?}");
    assert!(errors[1].starts_with("::error::eu: needs approval"), "{errors:#?}");
    assert_eq!(errors.len(), 14);
}

#[test]
fn no_name_becomes_a_command_to_the_runner() {
    for folder in ["::error::x", "\u{a0}::stop-commands::x", "a##[error]x", "##vso[task.complete]"] {
        let project = Project::new();
        project.write("old/a.proto", player(GOLD)).write(&format!("{folder}/a.proto"), player(RETYPED));
        for line in ["check", "digest old", "plan --from old", "plan --from old -o markdown", "check -o json"]
        {
            let absent = project.run(&format!("{line} {folder}/absent")).expect(2, "absent");
            let run = project.run(&format!("{line} {folder}"));
            assert!(!run.stdout.is_empty(), "{run:#?}");
            for line in run.stdout.lines().chain(absent.stderr.lines()) {
                let has_marker = line.contains("##[") || line.contains("##vso[");
                assert!(!line.trim_start().starts_with("::") && !has_marker, "{line}");
            }
        }
        assert_eq!(project.run(&format!("check -o json {folder}")).json()["name"], folder);
    }
}

#[test]
fn packed_files_stay_as_they_are() {
    let project = Project::new();
    project.write("t/a.proto", player("/*\n::x ##[y] */"));
    project.run("pack t --name t").expect(0, " ::x ##[y] */");
}
