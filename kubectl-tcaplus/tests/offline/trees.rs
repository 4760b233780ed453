//! `-R` and `-I`, and what is skipped without them.

use std::os::unix::{fs::MetadataExt, process::CommandExt};

use crate::support::{GOLD, PLUGIN, Project, RETYPED, Run, config_map, player, table};

pub fn item(fields: &str) -> String {
    format!("syntax = \"proto3\";\nmessage Item {{ {fields} }}\n")
}

/// The table `mail`, which holds an `Item` from that import.
pub fn mail(import: &str) -> String {
    table("mail", "Item item = 2;") + &format!("import \"{import}\";\n")
}

#[test]
fn a_tree_is_its_table_files_and_their_imports() {
    let project = Project::new();
    project.write("t/mail/mail.proto", mail("common/item.proto")).write("t/common/item.proto", item(GOLD));
    project.write("t/mail/item.proto", "not protobuf at all").write("t/rpc 2/服务.proto", "service S {}");
    project
        .write("flat/mail__mail.proto", mail("common/item.proto"))
        .write("flat/common__item.proto", item(GOLD));
    let digest = project.run("digest flat").stdout;
    project.run("check -R t --strict").expect(0, digest.trim());
    assert_eq!(project.run("digest -R flat").stdout, digest);

    project.write("t/common/item.proto", item("Nothing n = 1;"));
    let run = project.run("check -R t -o json").expect(1, "");
    assert_eq!(run.json()["diagnostics"][0]["file"], "common/item.proto");
    project.run("check -R t").expect(1, "t/common/item.proto:2:16: type Nothing");
}

#[test]
fn a_change_that_is_skipped_never_passes() {
    let project = Project::new();
    project
        .write("t/top.proto", table("top", ""))
        .write("t/game/p.proto", player(GOLD))
        .commit()
        .sh("cp -r t old");
    project.run("check t").expect(0, "t/game/p.proto; give -R");
    project.run("plan --from main t --strict").expect(0, "no changes");
    for (edit, with_recursive) in [
        ("sed -i s/int64.gold/string\\ gold/ t/game/p.proto", 1),
        ("rm -r t/game", 3),
        ("sed s/player/other/ t/game/p.proto > t/game/q.proto", 0),
    ] {
        project.sh("git checkout -q t; git clean -qf t").sh(edit);
        for from in ["main", "main:t", "old"] {
            project.run(&format!("plan --from {from} t")).gives_up(&["game/", "-R"]);
            project.run(&format!("plan --from {from} -R t")).expect(with_recursive, "");
        }
    }
    project.write("old.yaml", config_map("a", &table("top", "")));
    project.run("plan --from old.yaml t").gives_up(&["declares a table", "-R"]);
    project.run("plan --from main t t/game").expect(0, "table other is added");
}

#[test]
fn a_file_that_is_taken_for_its_name_alone_is_named() {
    let project = Project::new();
    project.write("mail/mail.proto", mail("common/item.proto")).write("common/item.proto", item(GOLD));
    project.write("mail/item.proto", "message Other {}");
    project.run("check mail").expect(1, "\"common/item.proto\" takes mail/item.proto");
    project.run("check mail -I . --strict").expect(0, "1 table");
    project.run("check -R . --strict").expect(0, "1 table");
    project.run("check mail -I comon").gives_up(&["-I comon"]);
}

#[test]
fn an_import_root_above_the_tree_brings_no_file_twice() {
    let project = Project::new();
    project.write("mail/mail.proto", mail("mail/sub/item.proto"));
    project
        .write("mail/sub/item.proto", item(GOLD) + &table("extra", "").replace("syntax = \"proto3\";", ""));
    project.run("check -R mail -I . --strict").expect(0, "2 tables");
    project.run("pack -R mail -I . --name a").expect(0, "mail__sub__item.proto");
}

#[test]
fn each_version_has_its_own_import_roots() {
    let project = Project::new();
    project.write("new/t/mail.proto", mail("item.proto")).write("new/lib/item.proto", item(GOLD)).commit();
    project.sh("cp -r new old").write("new/lib/item.proto", item(RETYPED));
    for from in ["main", "main:new/t", "old/t"] {
        project
            .run(&format!("plan --from {from} new/t -I new/lib"))
            .expect(1, "[field-retyped] new/lib/item.proto:2");
    }
    let moved = "plan --from main new/t -I new/moved";
    project
        .sh("git mv new/lib new/moved")
        .run(moved)
        .gives_up(&["new/moved/item.proto is imported but not in main"]);
    project.write("new/moved/item.proto", item(GOLD) + "\n").run(moved).expect(0, "no changes");
    project
        .sh("cp -r new/t new/u")
        .run("plan --from new/u new/t -I new/moved")
        .expect(0, "both versions import");
}

#[test]
fn an_import_that_git_does_not_hold_may_bring_options_but_no_types() {
    let project = Project::new();
    let rules = "import \"google/protobuf/descriptor.proto\"; message Rules { optional int32 min = 1; }\n\
                 extend google.protobuf.FieldOptions { optional Rules rules = 5000; }";
    project
        .write(".gitignore", "vendor")
        .write("vendor/rules.proto", rules)
        .write("vendor/item.proto", item(GOLD));
    project.write("a/a.proto", player("int32 n = 2 [(rules).min = 1];") + "import \"rules.proto\";");
    project.write("b/mail.proto", mail("item.proto")).commit();
    project.run("plan --from main a -I vendor").expect(0, "no changes");
    project.run("plan --from main b -I vendor").gives_up(&["vendor/item.proto", "commit it"]);
}

#[test]
fn a_tree_that_loses_its_last_table_needs_approval() {
    let project = Project::new();
    project.write("t/a/game.proto", player("")).commit().write("t/a/game.proto", item(""));
    project.run("plan -R --from main t").expect(3, "table player is removed");
    project.run("check -R t").expect(1, "there is no table");
    project.commit().run("plan -R --from main t").expect(1, "there is no table");
}

#[test]
fn a_file_that_cannot_be_read_as_text_is_not_taken_for_one_without_tables() {
    let project = Project::new();
    project.write("t/top.proto", table("top", ""));
    let unmarked = Vec::from_iter(player("").encode_utf16().flat_map(u16::to_le_bytes));
    project.write("t/a/p.proto", unmarked).run("check -R t").expect(1, "save the file as UTF-8");
    project.write("t/a/p.proto", b"\0GITCRYPT\0\x81\x92").run("check -R t").expect(1, "t/a/p.proto");
    project.write("t/a/p.proto", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n");
    project.run("check -R t").gives_up(&["t/a/p.proto", "git lfs pull"]);
}

#[test]
fn links_are_followed_but_not_in_a_loop() {
    let project = Project::new();
    project.write("t/top.proto", table("top", "")).write("shared/p.proto", player(""));
    project.sh("ln -s ../shared t/shared").run("check -R t").expect(0, "2 tables");
    for (link, cause) in [("..", "loop"), (".", "loop"), ("x.proto", "loop"), ("absent", "leads nowhere")] {
        project.sh(&format!("ln -sfn {link} t/x.proto"));
        project.run("check -R t").gives_up(&["t/x.proto", cause, "remove"]);
        project.run("check t").expect(0, "1 table");
    }
}

#[test]
fn an_unreadable_folder_is_named() {
    let project = Project::new();
    project.write("t/top.proto", table("top", "")).write("t/closed/p.proto", player(""));
    project.sh(&format!("cp -r t old; cp '{PLUGIN}' plugin; chmod -R a+rX .; chmod 0 t/closed"));
    let run = |args| {
        let mut command = project.command("./plugin", args);
        // Root reads everything.
        if project.path().metadata().unwrap().uid() == 0 {
            command.uid(65534);
        }
        Run::of(&mut command)
    };
    for args in ["check -R t", "plan --from old t", "plan --from t old", "check t/closed"] {
        run(args).gives_up(&["t/closed", "permission denied; let this user read it"]);
    }
    run("check t").expect(0, "warning: cannot list t/closed");
    project.sh("chmod 700 t/closed");
}
