//! A tree of files in one ConfigMap, through to the service.

use tcaplus_simulator::Simulator;

use crate::prelude::*;

const GROUP: &str = "1";

for_both!(files_of_one_base_name_upload_read_back_and_survive_a_restart);

/// Each table has an `Item` from its own folder's `types.proto`. No table needs the one at the root.
fn tree(mail_item: &str) -> proto::Files {
    let types = |package: &str, fields: &str| {
        format!("syntax = \"proto3\";\npackage {package};\nmessage Item {{ {fields} }}\n")
    };
    let tables = |folder: &str| {
        let table = table(&format!("{folder}_box"), &format!("{folder}.Item item = 2;"));
        format!("{}import \"{folder}/types.proto\";\n{table}", proto::HEADER)
    };
    proto::Files::from([
        ("guild__tables.proto".into(), tables("guild")),
        ("guild__types.proto".into(), types("guild", "string badge = 1;")),
        ("mail__tables.proto".into(), tables("mail")),
        ("mail__types.proto".into(), types("mail", mail_item)),
        ("types.proto".into(), types("rpc", "")),
    ])
}

/// The text of the files that the service keeps for a table.
fn stored(cloud: &Simulator, table: &str) -> String {
    let ids = cloud.table(GROUP, table).unwrap().file_ids;
    cloud.files().into_iter().filter(|file| ids.contains(&file.id)).map(|file| file.text).collect()
}

fn files_of_one_base_name_upload_read_back_and_survive_a_restart(variant: Variant) {
    let (lab, cloud) = (Lab::shared(), Simulator::start());
    lab.add_credentials();
    let operator = lab.start(variant, &format!("--tencent-endpoint {}", cloud.endpoint()));
    let (first, grown) = (tree("int32 count = 1;"), tree("int32 count = 1; bool bound = 2;"));

    lab.add(variant, "t", &first, json!({ "target": target(GROUP) }));
    lab.await_verdict("t", &first, Applied);
    assert_has!(stored(&cloud, "mail_box"), "int32 count = 1;");
    assert_has!(stored(&cloud, "guild_box"), "string badge = 1;");
    assert!(!stored(&cloud, "mail_box").contains("package rpc"));

    lab.edit("t", &grown);
    lab.await_all_applied(1, &grown);
    assert_has!(stored(&cloud, "mail_box"), "bool bound = 2;");
    let alters = || ["mail_box", "guild_box"].map(|table| cloud.counts(GROUP, table).alters.received);
    assert_eq!(alters(), [1, 0]);

    operator.settle();
    operator.stop();
    let (calls, writes) = (cloud.calls().len(), cloud.writes().len());
    let restarted = operator.twin().ready();
    until("a look at the live tables", || cloud.calls().len() > calls);
    restarted.settle();
    assert_eq!((cloud.writes().len(), restarted.writes()), (writes, vec![]));

    // With status lost, only the files that are read back can show the retype.
    restarted.stop();
    lab.patch(Tcaplus, "t/status", json!({ "status": { "tables": null, "record": null } }));
    let retyped = tree("string count = 1; bool bound = 2;");
    lab.edit("t", &retyped);
    let _operator = restarted.twin().ready();
    assert_has!(ready(&lab.await_verdict("t", &retyped, IncompatibleChange)).1, "mail_box", "Item.count");
    assert_eq!(alters(), [1, 0]);
}
