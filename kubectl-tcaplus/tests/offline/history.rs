//! The forms in which Git may hold or hide the old version of a path.

use crate::{
    support::{GOLD, Project, RETYPED, config_map, player, resource, table, target},
    trees::{item, mail},
};

pub const RETYPE: &str = "sed -i 's/int64 gold/string gold/'";

pub fn tables() -> Project {
    let project = Project::new();
    project.write("tables/a.proto", player(GOLD)).write("tables/b.proto", table("guild", GOLD)).commit();
    project
}

#[test]
fn folders_are_paired_by_path() {
    let project = Project::new();
    project.write("eu/a.proto", player(GOLD)).write("us/a.proto", player(RETYPED)).commit();
    project.run("plan --from main eu us").expect(0, "us: no changes");
    project.write("us/a.proto", player("")).run("plan --from main eu us").expect(3, "eu: no changes");
    project
        .write("asia/a.proto", player("bool gold = 2;"))
        .run("plan --from main asia eu")
        .expect(0, "asia is not in main");
    project.run("plan --from main asia eu --strict").expect(1, "asia is not in main");
}

#[test]
fn a_move_is_followed_if_git_knows_of_it_and_never_passes_otherwise() {
    for (moving, is_known) in [
        ("mkdir db; git mv tables db/", true),
        ("mkdir db; mv tables db/; ln -s db/tables tables; git add -A", true),
        (
            "mkdir -p db/tables; mv tables/a.proto db/tables/x.proto; mv tables/b.proto db/tables/y.proto; rmdir tables; git add -A",
            true,
        ),
        ("mkdir db; git mv tables db/; git commit -qm move", true),
        ("mkdir db; mv tables db/", false),
    ] {
        let project = tables();
        project.sh("git branch base").sh(moving).sh(&format!("{RETYPE} db/tables/*"));
        let plan = |paths| project.try_sh(&format!("kubectl-tcaplus plan --from base {paths}"));
        for paths in ["db/tables", "db/tables/*.proto"] {
            let (code, text) = if is_known { (1, "field-retyped") } else { (2, "stage the move") };
            plan(paths).expect(code, text);
        }
        plan("-R db").gives_up(&["tables/a.proto", "REVISION:PATH"]);
    }
}

#[test]
fn a_moved_tree_keeps_its_imports_and_a_renamed_table_is_a_removal() {
    let project = Project::new();
    project
        .write("proto/mail/mail.proto", mail("common/item.proto"))
        .write("proto/common/item.proto", item(GOLD));
    project
        .commit()
        .sh("mkdir db; git mv proto db")
        .run("plan -R --from main db/proto")
        .expect(0, "no changes");
    project
        .write("db/proto/common/item.proto", item(RETYPED))
        .run("plan -R --from main db/proto")
        .expect(1, "field-retyped");
    project.sh("sed -i 's/message mail/message post/' db/proto/mail/mail.proto");
    project.run("plan -R --from main db/proto").expect(3, "table mail is removed");
}

#[test]
fn folders_that_move_together_are_told_apart_by_git() {
    let project = Project::new();
    project.write("eu/a.proto", player(GOLD)).write("us/a.proto", player(RETYPED)).commit();
    project
        .sh("git mv eu y; git mv us x")
        .run("plan --from main x y")
        .expect(0, "x: no changes\ny: no changes");
}

#[test]
fn a_table_that_comes_from_outside_the_paths_does_not_pass_as_new() {
    let project = tables();
    project.write("other/c.proto", table("mail", GOLD)).commit().sh("mv other/c.proto tables; rmdir other");
    project.run("plan --from main tables").gives_up(&["other/c.proto", "name the old place too"]);
    project.run("plan --from main tables other").expect(3, "table mail is removed");
}

#[test]
fn what_git_never_holds_does_not_count_as_new() {
    let project = tables();
    project.write(".gitignore", "gen\n*.out").write("gen/a.proto", table("mail", ""));
    project.write("new.out", config_map("a", &player(""))).write("new.yaml", config_map("a", &player("")));
    for paths in ["gen", "-R gen", "new.out"] {
        project.run(&format!("plan --from main {paths}")).gives_up(&["git ignores", "give --from its path"]);
    }
    project.run("plan --from main new.yaml").expect(0, "warning: new.yaml is not in main");
    project.sh("mv gen tables/fetched; git init -q tables/fetched");
    project
        .run("plan -R --from main tables")
        .gives_up(&["tables/fetched/a.proto", "a repository of its own"]);
}

#[test]
fn what_is_deleted_is_named_though_no_pattern_can_name_it() {
    let project = tables();
    let plan = |paths| project.try_sh(&format!("kubectl-tcaplus plan --from main {paths}"));
    project.write("tables/c.proto", table("mail", "")).write("realms/eu/a.proto", player(""));
    project.write("realms/us/a.proto", table("us", "")).commit().sh("rm -r tables/b.proto realms/us");
    for paths in ["tables/*.proto", "tables/*", "tables", "tables/a.proto", "tables/b.proto"] {
        plan(paths).expect(3, "table guild is removed [table-removed] tables/b.proto:3");
    }
    plan("realms/eu realms/us").expect(3, "table us is removed");
    plan("tables/c.proto realms/*/*.proto").gives_up(&["realms/us/a.proto is gone"]);
    plan("realms/asia").gives_up(&["realms/asia"]);
    project.sh("git checkout -q tables");
    plan("tables").expect(0, "gone too, but outside the paths: realms/us/a.proto");
    project.sh("rm tables/*; touch tables/README");
    plan("tables").expect(1, "table guild is removed");
}

#[test]
fn a_manifest_is_followed_and_missed_in_the_same_way() {
    let project = Project::new();
    let realm = |group, fields| {
        let spec = format!("configMapRef: {{name: c{group}}}, {}", target(group, "deletionPolicy: Recycle"));
        config_map(&format!("c{group}"), &player(fields)) + &resource(&format!("r{group}"), &spec)
    };
    project.write("realms/1.yaml", realm(1, GOLD)).write("realms/2.yaml", realm(2, GOLD)).commit();
    let plan = |paths| project.try_sh(&format!("kubectl-tcaplus plan --from main {paths}"));
    project.sh("rm realms/2.yaml");
    for paths in ["realms", "realms/*.yaml", "realms/2.yaml", "-R ."] {
        plan(paths).expect(0, "Tcaplus r2 at main").expect(0, "stay live and billed: player");
    }
    project.sh("git checkout -q .; mkdir deploy; git mv realms/* deploy");
    plan("deploy").expect(0, "no changes");
    project.write("deploy/2.yaml", realm(2, RETYPED));
    plan("deploy").expect(1, "field-retyped");
    project.sh("git reset -q");
    plan("deploy").gives_up(&["stage the move"]);
}

#[test]
fn a_link_leads_where_it_led_then() {
    let project = Project::new();
    project
        .write("v1/a.proto", player(GOLD))
        .write("v1/b.proto", table("guild", ""))
        .write("v2/a.proto", player(RETYPED));
    project
        .write("t/top.proto", table("top", ""))
        .sh("ln -s v1 current; ln -s ../current/a.proto t/a.proto")
        .commit();
    project.run("plan --from main current").expect(0, "no changes");
    project.sh("ln -sfn v2 current");
    for paths in ["current", "current/", "t/a.proto", "-R t"] {
        project.run(&format!("plan --from main {paths}")).expect(1, "field-retyped");
    }
    project.run("plan --from main t").gives_up(&["t/a.proto", "-R"]);
}

#[test]
fn a_submodule_is_read_at_the_commit_that_the_revision_records() {
    let (library, project) = (tables(), Project::new());
    let add = format!(
        "git -c protocol.file.allow=always submodule -q add '{}' proto/lib",
        library.path().display()
    );
    project.sh("git init -q -b main").sh(&add).commit();
    project.run("plan -R --from main proto").expect(0, "no changes");
    project.sh(&format!("cd proto/lib; {RETYPE} tables/a.proto; git commit -qam retype"));
    for paths in ["-R proto", "proto/lib/tables", "proto/lib/tables/a.proto"] {
        project.run(&format!("plan --from main {paths}")).expect(1, "field-retyped");
    }
    project
        .sh("git -C proto/lib mv tables moved")
        .run("plan --from main proto/lib/moved")
        .gives_up(&["within its submodule"]);
    project.sh("git submodule -q deinit -f proto/lib");
    project.run("plan -R --from main proto").gives_up(&["proto/lib", "git submodule update --init"]);
}

#[test]
fn a_filter_is_applied_as_the_revision_had_it() {
    let project = Project::new();
    project
        .sh("git init -q -b main; git config filter.b.clean base64; git config filter.b.smudge 'base64 -d'");
    project
        .write(".gitattributes", "b.proto filter=b")
        .write("t/a.proto", table("top", ""))
        .write("t/b.proto", player(GOLD));
    project.commit().sh("rm .gitattributes").write("t/b.proto", player(RETYPED));
    project.run("plan -R --from main t").expect(1, "field-retyped");
    project.sh("git config filter.b.smudge false; git config filter.b.required true");
    project.run("plan -R --from main t").gives_up(&["t/b.proto", "filter"]);
}

#[test]
#[ignore = "needs git-lfs"]
fn git_lfs_gives_the_file_and_never_its_pointer() {
    let project = Project::new();
    project.sh("git init -q -b main; git lfs install --local; git lfs track b.proto");
    project.write("t/a.proto", table("top", "")).write("t/b.proto", player(GOLD)).commit();
    project.write("t/b.proto", player(RETYPED)).run("plan -R --from main t").expect(1, "field-retyped");
    project.sh("rm -r .git/lfs/objects").run("plan -R --from main t").gives_up(&["t/b.proto", "filter"]);
    project
        .sh("git lfs uninstall --local")
        .run("plan -R --from main t")
        .gives_up(&["t/b.proto", "LFS pointer"]);
}

#[test]
fn attributes_and_replacements_hide_nothing() {
    let project = Project::new();
    let utf16 =
        |text: String| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    project.write(
        ".gitattributes",
        "t export-ignore\n*.proto text eol=crlf -diff\na.proto working-tree-encoding=UTF-16",
    );
    project
        .write("t/a.proto", utf16(player(GOLD)))
        .write("t/sub/b.proto", item("").replace('\n', "\r\n"))
        .commit();
    project.run("plan --from main t").expect(0, "no changes");
    project
        .write("t/a.proto", utf16(player(RETYPED)))
        .commit()
        .sh("git replace $(git rev-parse HEAD~:t HEAD:t)");
    project.run("plan --from HEAD~ t").expect(1, "field-retyped");
}

#[test]
fn odd_names_are_only_names() {
    for name in [r"$'a\nb'", r"$'\xcd\xe6'", "'玩家 表'", "':(top)x'", "'[a]*'", "-x", "a:b", r#"'"q"'"#] {
        let project = Project::new();
        project.write("t/a.proto", player(GOLD)).sh(&format!("mv t ./{name}")).commit();
        let plan = format!("kubectl-tcaplus plan --from main -- {name}");
        project.try_sh(&plan).expect(0, "no changes");
        project.try_sh(&format!("{RETYPE} ./{name}/a.proto; {plan}")).expect(1, "field-retyped");
    }
}

#[test]
fn a_revision_must_be_one_thing() {
    let project = tables();
    project.sh("git tag both; git branch both; git branch tables").write("tables/a.proto", player(RETYPED));
    project.run("plan --from both tables").gives_up(&["both", "refs/heads/both"]);
    for from in ["mian", "main..HEAD", "^main", "main~3", "mian:tables"] {
        project.run(&format!("plan --from {from} tables")).gives_up(&["git fetch"]);
    }
    for from in ["main@{0}", ":/change", ":tables", "main:./tables/"] {
        project.run(&format!("plan --from {from} tables")).expect(1, "field-retyped");
    }
}
