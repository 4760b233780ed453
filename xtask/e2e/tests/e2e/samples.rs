use crate::prelude::*;

for_both!(the_sample_goes_ready_with_no_tables, the_game_sample_lists_its_tables);

fn the_sample_goes_ready_with_no_tables(variant: Variant) {
    let lab = Lab::shared();
    let _operator = lab.start(variant, "");
    lab.kubectl(&format!("apply -f samples/{}.yaml", variant.folder()));
    lab.kubectl("wait tcaplus/tcaplus-sample --for=condition=Ready --timeout=120s");

    let status = lab.await_reason("tcaplus-sample", NoTables);
    assert_has!(ready(&status).1, "tcaplus_primary_key");
    let files =
        serde_json::from_value(lab.get(ConfigMap, "tcaplus-configmap-example")["data"].take()).unwrap();
    assert_eq!(status.applied_digest, Some(digest(&files)));

    let printed = lab.kubectl("get tcaplus");
    let words: Vec<&str> = printed.split_whitespace().take(12).collect();
    assert_eq!(
        words.join(" "),
        "NAME CONFIGMAP TABLES READY REASON SUSPENDED AGE tcaplus-sample tcaplus-configmap-example 0 True NoTables"
    );
}

fn the_game_sample_lists_its_tables(variant: Variant) {
    let lab = Lab::shared();
    let _operator = lab.start(variant, "");
    lab.kubectl(&format!("apply -f samples/game-{}.yaml", variant.folder()));
    let status = lab.await_reason(if variant == Owned { "rpg" } else { "racing" }, Accepted);
    assert!(status.tables.len() >= 3 && status.tables.iter().all(|table| !table.primary_key.is_empty()));
    assert!(status.tables.iter().any(|table| table.type_ == tcaplus_api::TableType::List));
    assert!(!ready(&status).1.contains("warning"), "{status:?}");
}
