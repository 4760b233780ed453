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
fn a_move_is_followed_whether_or_not_git_knows_of_it() {
    for moving in [
        "mkdir db; git mv tables db/",
        "mkdir db; mv tables db/",
        "mkdir db; mv tables db/; ln -s db/tables tables",
        "mkdir -p db/tables; mv tables/a.proto db/tables/x.proto; mv tables/b.proto db/tables/y.proto",
        "mkdir -p db/tables; cp tables/a.proto db/tables; echo > tables/a.proto",
        "mkdir db; git mv tables db/; git commit -qm move",
    ] {
        let project = tables();
        project.sh("git branch base").sh(moving);
        let plan = |paths| project.try_sh(&format!("kubectl-tcaplus plan --from base {paths}"));
        plan("db/tables").expect(0, "no changes");
        project.sh(&format!("{RETYPE} db/tables/*"));
        for paths in ["db/tables", "db/tables/*.proto", "-R db"] {
            plan(paths).expect(1, "field-retyped");
        }
    }
}

#[test]
fn a_moved_tree_keeps_its_imports_and_a_renamed_table_is_a_removal() {
    let project = Project::new();
    project
        .write("proto/mail/mail.proto", mail("common/item.proto"))
        .write("proto/common/item.proto", item(GOLD));
    project.commit().sh("mkdir db; mv proto db").run("plan -R --from main db/proto").expect(0, "no changes");
    project
        .write("db/proto/common/item.proto", item(RETYPED))
        .run("plan -R --from main db/proto")
        .expect(1, "field-retyped");
    project.sh("sed -i 's/message mail/message post/' db/proto/mail/mail.proto");
    project.run("plan -R --from main db/proto").expect(3, "table mail is removed");
}

#[test]
fn folders_that_move_together_are_told_apart_by_name_or_not_at_all() {
    let project = Project::new();
    project.write("eu/a.proto", player(GOLD)).write("us/a.proto", player(RETYPED)).commit();
    project.sh("mkdir db; mv eu us db").run("plan --from main db/eu db/us").expect(0, "db/us: no changes");
    project
        .sh("mv db/eu db/x; mv db/us db/y")
        .run("plan --from main db/x db/y")
        .expect(2, "could be any of eu at main, us");
}

#[test]
fn a_table_that_comes_from_outside_the_paths_is_compared() {
    let project = tables();
    project.write("other/c.proto", table("mail", GOLD)).commit().sh("mv other/c.proto tables");
    project.run("plan --from main tables").expect(0, "no changes");
    project.sh(&format!("{RETYPE} tables/c.proto")).run("plan --from main tables").expect(1, "field-retyped");
    project.write("other/c.proto", table("stays", "") + "// message mail has moved");
    project.run("plan --from main tables").expect(1, "field-retyped");
}

#[test]
fn a_table_that_comes_from_files_that_do_not_compile_does_not_pass() {
    let project = tables();
    project.write("other/c.proto", mail("elsewhere/item.proto")).commit().sh("rm -r other");
    project
        .write("tables/c.proto", table("mail", ""))
        .run("plan --from main tables")
        .expect(1, "old version does not compile");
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
    for paths in ["realms/*", "realms/*/*.proto", "realms/eu realms/us"] {
        plan(paths).expect(3, "table us is removed");
    }
    plan("realms/asia").gives_up(&["realms/asia"]);
    project.sh("git checkout -q tables");
    plan("tables").expect(0, "realms/us at main is gone too, but lies outside the paths");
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
    project.sh("rm -r realms").write("deploy/all.yaml", realm(1, GOLD) + &realm(2, GOLD));
    plan("deploy").expect(0, "no changes");
    project.write("deploy/all.yaml", realm(1, GOLD) + &realm(2, RETYPED));
    plan("deploy/all.yaml").expect(1, "field-retyped");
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
    project.run("plan --from main current/a.proto").expect(1, "table guild is removed");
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
        .expect(1, "field-retyped");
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
