//! Files near the size limit of a ConfigMap.

use std::collections::BTreeSet;

use super::*;

#[test]
fn tables_that_each_have_their_own_version_of_a_large_file_are_read_once_and_in_small_replies() {
    const TABLES: usize = 20;
    let mut rig = Rig::new(External, "");
    let comments = "// 玩家的金币与等级，公会的成员与邮件\n".repeat(900 * 1024 / 55);
    let files = |edits: usize| {
        let tables = (0..TABLES).map(|n| table(&format!("t{n:02}"), &fields(usize::from(n < edits))));
        file(tables.collect::<String>() + &comments)
    };
    // As twenty edits leave them, without the time that those take.
    for n in 0..TABLES {
        let one = file(table(&format!("t{n:02}"), &fields(usize::from(n < TABLES - 2))) + &comments);
        rig.cloud.create_tables(GROUP, &one["game.proto"], &format!("[k8s-owner={}/t]", rig.lab.namespace));
    }
    rig.add("t", &files(TABLES - 1), json!({}));
    rig.lab.await_reason("t", Applied);
    rig.lab.submit("t", &files(TABLES), Applied);

    let asked = rig.cloud.calls().into_iter().filter_map(|call| call.body["IdlFileIds"].as_array().cloned());
    let asked: Vec<Vec<Value>> = asked.collect();
    assert!(asked.iter().all(|ids| ids.len() == 1), "{asked:?}");
    assert_eq!(BTreeSet::from_iter(asked.iter().map(|ids| ids[0].to_string())).len(), asked.len());

    rig.restart();
    rig.operator.await_idle();
    assert_eq!(ready(&rig.lab.status("t")).0, "Applied");
}

#[test]
fn a_status_that_etcd_would_refuse_gives_way_to_a_small_one_that_says_so() {
    let (lab, _operator) = running(Owned, "");
    let key = "option(tcaplusservice.tcaplus_primary_key)=\"k\";int32 k=1;";
    let tables: String = (0..7000).map(|n| format!("message table_number_{n}{{{key}}}\n")).collect();
    let huge = file(table("player", &fields(1)) + &tables + "//" + &"<>".repeat(65_000));

    let refused = lab.submit("t", &huge, InvalidSchema);
    assert_has!(ready(&refused).1, "too large for etcd", "configMapRef");
    assert_eq!((refused.applied_digest, refused.tables.len()), (Some(digest(&version(1))), 1));
    lab.submit("t", &version(0), ApprovalRequired);
}
