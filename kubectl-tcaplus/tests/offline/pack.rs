//! `pack`.

use crate::{
    support::{GOLD, Project, player},
    trees::{item, mail},
};

fn tree() -> Project {
    let project = Project::new();
    project.write("t/mail/mail.proto", mail("common/item.proto")).write("t/common/item.proto", item(GOLD));
    project.write("t/mail/rpc.proto", "service Post {}");
    project
}

#[test]
fn every_form_has_the_digest_of_the_tree() {
    let project = tree();
    let digest = project.run("digest -R t").stdout;
    for flags in ["", " --hash", " --template", " --template --hash -n no"] {
        let yaml = project.run(&format!("pack -R t --name game{flags}")).expect(0, "").lacks("rpc").stdout;
        project.pipe(&yaml, "check - --strict").expect(0, digest.trim());
    }
    let written = project.run("pack -R t --out-dir chart/files").expect(0, "").stdout;
    assert_eq!(written, "chart/files/common__item.proto\nchart/files/mail__mail.proto\n");
    assert_eq!(project.run("digest chart/files").stdout, digest);
}

#[test]
fn a_hashed_name_follows_the_files_and_is_still_the_same_config_map() {
    let project = tree();
    let name = |yaml: &str| yaml.lines().find(|line| line.contains("name: game-")).unwrap().to_owned();
    let old = project.run("pack -R t --name game --hash").stdout;
    project.write("t/mail/rpc.proto", "service Other {}");
    assert_eq!(project.run("pack -R t --name game --hash").stdout, old);
    let new = project.write("t/common/item.proto", item("")).run("pack -R t --name game --hash").stdout;
    assert_ne!(name(&old), name(&new));
    project.write("old.yaml", old).pipe(new, "plan --from old.yaml -").expect(3, "field-removed");
}

#[test]
fn bytes_that_are_not_utf8_go_into_binary_data_and_into_no_template() {
    let project = Project::new();
    project.write("t/game.proto", [player("").as_bytes(), b"// \xcd\xe6\xbc\xd2\n"].concat());
    let yaml = project.run("pack t --name a").expect(0, "binaryData").stdout;
    assert_eq!(project.pipe(yaml, "digest -").stdout, project.run("digest t").stdout);
    project.run("pack t --name a --template").expect(1, "game.proto is not UTF-8").lacks("kind:");
}

#[test]
fn it_warns_near_the_limit_of_apply_and_refuses_past_that_of_a_config_map() {
    let project = Project::new();
    let sized = |kib: usize| project.write("t/game.proto", player(&"// 456789abcdef\n".repeat(kib * 64)));
    sized(150).run("pack t --name a --strict").expect(0, "kind: ConfigMap");
    assert!(sized(240).run("pack t --name a").expect(0, "kind: ConfigMap").stderr.contains("--server-side"));
    project.run("pack t --name a --strict").expect(1, "--server-side").lacks("kind:");
    sized(1025).run("pack t --name a").expect(1, "the limit is 1048576").lacks("kind:");
}

#[test]
fn a_path_that_cannot_become_a_key_is_named() {
    for path in ["t/my mail/a.proto", "t/邮件/a.proto", "t/a_/b.proto", "t/a/b__c.proto", "t/my mail.proto"]
    {
        let project = Project::new();
        project.write(path, player(""));
        for command in ["pack --name a", "check", "digest"] {
            project
                .run(&format!("{command} -R t"))
                .expect(1, &format!("{path} cannot become a ConfigMap key"));
        }
    }
    let project = tree();
    project.write("t/common__item.proto", "message Other {}");
    project.run("pack -R t --name a").expect(1, "would both be the key common__item.proto").lacks("kind:");
}

#[test]
fn nothing_broken_is_packed_and_nothing_is_lost() {
    let project = tree();
    project.run("pack -R t --name Game").gives_up(&["Game", "lower-case"]);
    project.run("pack -R t --out-dir t/out").gives_up(&["t/out", "outside"]);
    project.write("out/mine.proto", "mine").run("pack -R t --out-dir out").gives_up(&["mine.proto"]);
    project.sh("test \"$(ls out)\" = mine.proto; test ! -e t/out");
    project.run("pack t --name a").expect(1, "give -R").lacks("kind:");
    project
        .write("t/common/item.proto", "message {")
        .run("pack -R t --name a")
        .expect(1, "item.proto:1")
        .lacks("kind:");
}
