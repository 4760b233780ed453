//! `check`, `digest` and `completions` on files and folders.

use serde_json::json;

use crate::support::{Project, player};

#[test]
fn a_folder_is_its_regular_proto_files() {
    let project = Project::new();
    project.write("tables/game.proto", player("")).write("tables/item.proto", "message Item {}");
    let by_shell =
        project.command("sh", "-c").arg("cd tables; sha256sum game.proto item.proto | sha256sum").output();
    let digest = format!("sha256:{}", &String::from_utf8(by_shell.unwrap().stdout).unwrap()[..64]);
    project.write("tables/README.md", "a: b: c").write("tables/old/game.proto", "broken");
    std::os::unix::fs::symlink("old/game.proto", project.path().join("tables/link.proto")).unwrap();

    project
        .run("check tables")
        .expect(0, "link.proto is left out")
        .expect(0, "tables/old/game.proto; give -R");
    for paths in ["tables", "tables/item.proto tables/README.md tables/game.proto"] {
        assert_eq!(project.run(&format!("digest {paths}")).stdout, format!("{digest}\n"));
    }
    project.sh("rm -r tables/old tables/link.proto");
    assert_eq!(
        project.run("check tables").stdout,
        format!("tables: 1 table, {digest}\n  player  GENERIC  id\n")
    );
    assert_eq!(
        project.run("check tables -o json").json(),
        json!({
            "name": "tables", "digest": digest, "diagnostics": [],
            "tables": [{ "name": "player", "type": "GENERIC", "primaryKey": ["id"] }],
        })
    );
}

#[test]
fn an_error_shows_its_place_in_each_format() {
    let project = Project::new();
    project.write("a,b/game.proto", player("/* 道具 */ Item item = 2;"));
    assert_eq!(
        project.run("check a,b").expect(1, "").stdout,
        "error: a,b/game.proto:6:12: type Item is not defined\n  |\n6 |   /* 道具 */ Item item = 2;\n  |              ^^^^\n\
         a,b: invalid\n"
    );
    assert_eq!(
        project.run("check a,b -o json").expect(1, "").json()["diagnostics"],
        json!([{ "severity": "error", "file": "game.proto", "line": 6, "column": 12, "message": "type Item is not defined" }])
    );
    assert_eq!(
        project.run("check ./a,b -o github").expect(1, "").stdout,
        "::error::./a,b: invalid\n::error file=a%2Cb/game.proto,line=6,col=12,endColumn=16::type Item is not defined\n"
    );
}

#[test]
fn colour_comes_only_from_the_command_and_only_on_request() {
    let project = Project::new();
    project.write("game.proto", player("Item item = 2; // \x1b[2J"));
    assert!(!project.run("check game.proto").expect(1, r"\u{1b}[2J").stdout.contains('\x1b'));
    let coloured = project.run_with("check game.proto", |command| command.env("CLICOLOR_FORCE", "1")).stdout;
    assert!(coloured.contains("\x1b[31m") && !coloured.contains("\x1b[2J"), "{coloured:?}");
}

#[test]
fn a_snippet_never_shows_the_hash_of_a_cipher_password() {
    let project = Project::new();
    project.write("game.proto", player("option (tcaplus_cipher_md5) = \"5ec2e7\";"));
    assert!(!project.run("check game.proto").expect(1, "game.proto:6:11").stdout.contains("5ec2e7"));
}

#[test]
fn warnings_fail_the_check_only_if_it_is_strict() {
    let project = Project::new();
    project
        .write("big.proto", player(&"// <note>\n".repeat(12_000)))
        .write("my items.proto", "message Item {}");
    project.run("check big.proto").expect(0, "--server-side");
    project.run("check big.proto --strict").expect(1, "with --strict, a warning fails");
    project.run("check .").expect(0, "my items.proto cannot be a ConfigMap key");
    project.write("plain.proto", "message Plain {}").run("check plain.proto").expect(0, "there is no table");
}

#[test]
fn nothing_to_check_is_a_failure() {
    let project = Project::new();
    project.write("empty/notes.txt", "").run("check empty").expect(1, "no key ends in .proto");
    project.run("check -").expect(1, "no key ends in .proto");
    project.run("digest empty").expect(1, "found no .proto file");
}

#[test]
fn usage_and_io_errors_exit_with_2() {
    let project = Project::new();
    project.write("a/game.proto", player("")).write("b/game.proto", player(""));
    project.run("check").expect(2, "Usage");
    project.run("check absent.proto").expect(2, "cannot read absent.proto");
    project.run("check a/game.proto b/game.proto").expect(2, "the same ConfigMap key");
    project.run("plan a").expect(2, "give --from OLD NEW");
    project.run("status game --kubeconfig absent").expect(2, "cannot load the kubeconfig");
}

#[test]
fn completions_name_the_subcommands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Project::new().run(&format!("completions {shell}")).expect(0, "approve");
    }
}
