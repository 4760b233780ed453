use std::{path::Path, process::Command};

use super::*;

/// With no kubeconfig.
fn command(folder: &Path, cloud: &Simulator, line: &str) -> Command {
    let mut export = Command::new(binary("kubectl-tcaplus"));
    export.current_dir(folder).env_clear().envs(cloud_variables(cloud)).arg("export").args(line.split(' '));
    export.args(["--region", simulator::REGION, "--cluster-id", simulator::CLUSTER_ID]);
    export
}

fn export(folder: &Path, cloud: &Simulator, code: i32) -> String {
    let writes = cloud.writes().len();
    let said = ended(command(folder, cloud, "out --table-group-id 1").output().unwrap(), code);
    assert_eq!(cloud.writes().len(), writes);
    said
}

fn exported(folder: &Path) -> proto::Files {
    let entries = fs::read_dir(folder.join("out")).unwrap().map(Result::unwrap);
    entries
        .map(|entry| (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap()))
        .collect()
}

fn two_tables(guild: usize, player: usize) -> proto::Files {
    file(table("guild", &fields(guild)) + &table("player", &fields(player)))
}

#[test]
fn what_an_operator_uploaded_comes_back_under_its_own_names() {
    let (lab, cloud, _operator) = with_cloud(External);
    let with = |more: usize| {
        let mut files = file(format!(
            "import \"mail__item.proto\";\n{}{}",
            table("guild", "Item item = 2;"),
            table("player", &fields(more))
        ));
        files.insert(
            "mail__item.proto".into(),
            "syntax = \"proto3\";\nmessage Item { int32 id = 1; } // 道具\n".into(),
        );
        files
    };
    lab.add(External, "t", &with(1), json!({ "target": target("1") }));
    lab.await_reason("t", Applied);
    lab.submit("t", &with(2), Applied);
    lab.await_all_applied(1, &with(2));

    let said = export(&lab.dir(), &cloud, 0);
    assert_has!(
        said,
        "different versions of game.proto: player the newest, guild an older",
        "adoptFrom",
        "suspend: true"
    );
    assert_eq!(exported(&lab.dir()), with(2));
}

#[test]
fn unrelated_files_of_one_name_are_both_written_and_a_template_adopts_them_unaltered() {
    let (lab, cloud, _operator) = with_cloud(Owned);
    cloud.create_tables("1", text(&version(1)), "");
    cloud.create_tables("1", text(&file(table("guild", &fields(1)))), "");
    let output = command(&lab.dir(), &cloud, "out --table-group-id 1 --template").output().unwrap();
    let resource = String::from_utf8(output.stdout.clone()).unwrap();
    assert_has!(ended(output, 0), "of player is called by_hand-");
    assert_eq!(exported(&lab.dir()).len(), 2);

    ended(lab.plugin("check - --strict", &resource), 0);
    ended(lab.try_kubectl("apply -f -", &resource), 0);
    assert_eq!((lab.await_reason("group-1", Suspended).pending.len(), cloud.writes().len()), (2, 0));
    lab.patch_spec("group-1", json!({ "suspend": null }));
    lab.await_reason("group-1", Applied);
    // The calls about files store the record.
    let actions = cloud.writes().into_iter().map(|call| call.action);
    assert_eq!(Vec::from_iter(actions.filter(|it| !it.ends_with("IdlFiles"))), ["ModifyTableMemos"]);
}

#[test]
fn versions_that_no_one_file_covers_are_all_kept_and_the_difference_is_named() {
    let (folder, cloud) = (Lab::shared().dir(), Simulator::start());
    cloud.create_tables("1", text(&two_tables(1, 1)), "");
    cloud.alter_table("1", "guild", text(&two_tables(2, 1)));
    cloud.alter_table("1", "player", text(&two_tables(1, 2)));
    assert_has!(
        export(&folder, &cloud, 1),
        "do not match the live guild",
        "guild.f3 (3) is removed",
        "by_hand.proto."
    );
    assert_eq!(
        Vec::from_iter(exported(&folder).values()),
        [text(&two_tables(1, 2)), text(&two_tables(2, 1))]
    );
}

#[test]
fn a_table_that_the_files_declare_and_the_group_lacks_is_named() {
    let (folder, cloud) = (Lab::shared().dir(), Simulator::start());
    cloud.create_tables("1", text(&two_tables(1, 1)), "");
    cloud.recycle_table("1", "guild");
    assert_has!(export(&folder, &cloud, 0), "would create: guild");
}

#[test]
fn nothing_is_written_outside_the_folder_whatever_the_service_calls_a_file() {
    let (folder, cloud) = (Lab::shared().dir(), Simulator::start());
    let absolute = folder.join("absolute").display().to_string();
    for (index, name) in ["../up", &absolute, "..\\back", "玩家\u{202e}"].into_iter().enumerate() {
        cloud.create_tables("1", text(&file(table(&format!("t{index}"), &fields(1)))), "");
        cloud.rename_file(cloud.files().last().unwrap().id, name);
    }
    assert!(!export(&folder, &cloud, 0).contains('\u{202e}'));
    let names = Vec::from_iter(exported(&folder).into_keys());
    assert!(
        matches!(&names[..], [a, b, c, d] if [a, b, d] == ["absolute.proto", "back.proto", "up.proto"] && c.starts_with("file-")),
        "{names:?}"
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn nothing_is_overwritten_and_no_link_is_followed() {
    let (folder, cloud) = (Lab::shared().dir(), Simulator::start());
    cloud.create_tables("1", text(&version(1)), "");
    export(&folder, &cloud, 0);
    export(&folder, &cloud, 0);

    let path = folder.join("out/by_hand.proto");
    fs::write(&path, "edited").unwrap();
    assert_has!(export(&folder, &cloud, 2), "by_hand.proto", "new folder");
    assert_eq!(fs::read_to_string(&path).unwrap(), "edited");
    fs::remove_file(&path).unwrap();
    std::os::unix::fs::symlink("../elsewhere", &path).unwrap();
    export(&folder, &cloud, 2);
    assert!(!folder.join("elsewhere").exists());
}

#[test]
fn bad_input_is_named_and_leaves_no_folder() {
    let (folder, cloud) = (Lab::shared().dir(), Simulator::start());
    let export = |line: &str| command(&folder, &cloud, &format!("out --table-group-id {line}"));
    assert_has!(ended(export("1").output().unwrap(), 1), "no table");
    assert_has!(ended(export("404").output().unwrap(), 2), "404");
    assert_has!(ended(export("1 --name Realm_1").output().unwrap(), 2), "Realm_1");
    assert_has!(
        ended(export("1").env_remove("TENCENTCLOUD_SECRET_ID").output().unwrap(), 2),
        "SECRET_ID is not set"
    );
    let refused = ended(export("1").env("TENCENTCLOUD_SECRET_KEY", "hunter2").output().unwrap(), 2);
    assert!(refused.contains("AuthFailure") && !refused.contains("hunter2"), "{refused}");
    assert!(!folder.join("out").exists());
}

#[test]
fn it_goes_through_the_proxy_and_names_a_wrong_one() {
    let (folder, cloud) = (Lab::shared().dir(), Simulator::start());
    cloud.create_tables("1", &version(1)["game.proto"], "");
    let through = |proxy: &str| {
        command(&folder, &cloud, "out --table-group-id 1").env("HTTP_PROXY", proxy).output().unwrap()
    };
    let refused = ended(through("ftp://me:hunter2@127.0.0.1"), 2);
    assert!(refused.contains("HTTP_PROXY is") && !refused.contains("hunter2"), "{refused}");
    assert_eq!(cloud.call_count(), 0);

    let tunnel = tcaplus_testkit::proxy::Tunnel::start(cloud.addr());
    ended(through(&tunnel.addr.to_string()), 0);
    assert!(!tunnel.take_requests().is_empty());
}

#[test]
fn a_table_that_keeps_a_field_comes_back_in_files_that_match_every_table() {
    let (lab, cloud, _operator) = with_cloud(External);
    let with = |more: &str| {
        let item = "message Item { int32 count = 1; }\n";
        file(format!(
            "{item}{}{}",
            table("guild", "Item item = 2;"),
            table("player", &format!("Item item = 2; {more}"))
        ))
    };
    lab.add(
        External,
        "t",
        &with("int64 gold = 3;"),
        json!({ "target": target("1"), "removalPolicy": "Keep" }),
    );
    lab.await_reason("t", Applied);
    lab.submit("t", &with("int64 gems = 4;"), Applied);

    assert_has!(export(&lab.dir(), &cloud, 0), "written from the schema");
    assert_has!(exported(&lab.dir())["tables-0.proto"], "gold", "gems", "guild");
    assert_has!(plugin(&lab, "plan t out", 0), "no changes");
}
