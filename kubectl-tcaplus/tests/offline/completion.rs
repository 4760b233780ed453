//! What a shell is offered.

use crate::support::Project;

#[test]
fn kubectl_is_told_what_the_last_word_may_become() {
    let project = Project::new();
    project.write("tables/a.proto", "");
    let complete = |words: &str| {
        let answer = project.try_sh(&format!("kubectl_complete-tcaplus {words}")).expect(0, "").stdout;
        Vec::from_iter(answer.lines().map(|line| line.split('\t').next().unwrap())).join(" ")
    };
    assert_eq!(complete("p"), "plan pack :4");
    assert!(!complete("''").contains("__complete"));
    assert_eq!(complete("plan --str"), "--strict :4");
    assert_eq!(complete("plan -o gi"), "github gitlab :4");
    assert_eq!(complete("plan --output=m"), "markdown :4");
    assert_eq!(complete("check -R ta"), "tables/ :6");
}
