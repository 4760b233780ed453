use super::*;

for_both!(
    a_second_resource_gets_a_conflict_and_never_writes,
    a_restore_is_ready_with_no_table_changed_and_still_guarded
);

fn a_second_resource_gets_a_conflict_and_never_writes(variant: Variant) {
    let rig = Rig::applied(variant, "", json!({}));
    let (rival, writes) = (Lab::shared(), rig.cloud.writes().len());
    rival.add_credentials();
    let _operator = rival.start(variant, &format!("--tencent-endpoint {}", rig.cloud.endpoint()));
    rival.add(variant, "t", &two_tables(1, 2), spec(json!({ "adopt": true, "deletionPolicy": "Recycle" })));
    assert_has!(
        ready(&rival.await_reason("t", TableConflict)).1,
        "player",
        format!("{}/t", rig.lab.namespace)
    );

    rival.delete(Tcaplus, "t");
    rival.await_gone(Tcaplus, "t");
    assert_eq!((rig.cloud.writes().len(), rig.live()), (writes, vec!["player".into()]));
}

#[test]
fn two_hundred_hand_made_tables_need_adoption_and_can_be_looked_at_first() {
    let rig = Rig::new(External, "");
    let files = |last: usize| {
        file(
            (0..200)
                .map(|n| table(&format!("t{n:03}"), &fields(if n == 199 { last } else { 1 })))
                .collect::<String>(),
        )
    };
    rig.cloud.create_tables(GROUP, &files(1)["game.proto"], "made by ops");
    rig.add("t", &files(2), json!({}));
    assert_has!(ready(&rig.lab.await_reason("t", TableConflict)).1, "unmarked", "adopt", "more");

    rig.lab.patch_spec("t", json!({ "suspend": true, "target": { "adopt": true } }));
    assert!(rig.lab.await_reason("t", Suspended).tables.iter().all(|table| table.id.is_some()));
    rig.lab.submit("t", &files(0), ApprovalRequired);
    rig.lab.submit("t", &files(2), Suspended);
    assert!(rig.cloud.writes().is_empty());

    rig.lab.patch_spec("t", json!({ "suspend": false }));
    rig.lab.await_reason("t", Applied);
    let memo = format!("made by ops [k8s-owner={}/t]", rig.lab.namespace);
    assert!(rig.cloud.tables(GROUP).iter().all(|table| table.memo == memo));
    let altered: Vec<_> =
        rig.cloud.writes().into_iter().filter(|call| call.action == "ModifyTables").collect();
    assert_eq!(Vec::from_iter(altered.iter().flat_map(|call| call.tables())), ["t199"]);
}

fn a_restore_is_ready_with_no_table_changed_and_still_guarded(variant: Variant) {
    let rig = Rig::applied(variant, "", json!({}));
    let backup = [Tcaplus, ConfigMap].map(|kind| {
        let mut object = rig.lab.get(kind, "t");
        object.as_object_mut().unwrap().remove("status");
        object["metadata"]
            .as_object_mut()
            .unwrap()
            .retain(|field, _| ["labels", "annotations"].contains(&field.as_str()));
        (kind, object)
    });
    rig.operator.stop();
    let changes = rig.changes();

    let fresh = Lab::named(Bed::start(&["tencent-cloud"]), &rig.lab.namespace);
    fresh.add_credentials();
    let operator = fresh.start(variant, &format!("--tencent-endpoint {}", rig.cloud.endpoint()));
    for order in [[0, 1], [1, 0]] {
        for (kind, object) in order.map(|n| backup[n].clone()) {
            // Like a restore, it skips what the operator has already made again.
            assert!(matches!(fresh.try_create(kind, "t", object), Ok(_) | Err((409, _))));
            operator.settle();
        }
        fresh.await_reason("t", Applied);
        assert_eq!(fresh.get(ConfigMap, "t")["metadata"]["ownerReferences"].is_array(), variant == Owned);
        fresh.submit("t", &version(0), ApprovalRequired);

        fresh.kubectl("delete tcaplus t --cascade=orphan");
        fresh.delete(ConfigMap, "t");
    }
    // Even if the first files that it sees are the breaking ones.
    fresh.add(variant, "t", &file(table("player", "string f2 = 2;")), spec(json!({})));
    fresh.await_reason("t", IncompatibleChange);
    assert_eq!(rig.changes(), changes);
}
