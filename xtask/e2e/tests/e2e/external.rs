use crate::prelude::*;

fn refer(lab: &Lab, name: &str, config_map: &str) {
    lab.create(Tcaplus, name, json!({ "spec": { "configMapRef": { "name": config_map } } }));
}

#[test]
fn a_config_map_may_arrive_late_vanish_and_be_swapped() {
    let (lab, elsewhere) = (Lab::shared(), Lab::shared());
    let operator = lab.start(External, &format!("--namespace {}", elsewhere.namespace));
    refer(&lab, "t", "p");
    let missing = lab.await_reason("t", ConfigMapNotFound);
    assert_has!(ready(&missing).1, "\"p\"");
    assert!(missing.condition("Reconciling").is_some());

    elsewhere.set_config_map("p", &version(1));
    refer(&elsewhere, "t", "p");
    elsewhere.await_reason("t", Accepted);
    operator.settle();
    assert_eq!(lab.status("t"), missing);

    lab.set_config_map("p", &version(1));
    lab.await_verdict("t", &version(1), Accepted);
    operator.await_idle();
    // No retry was involved, so no backoff could have delayed it.
    assert_eq!(operator.causes("t"), ["the resource changed", "its ConfigMap changed"]);

    lab.delete(ConfigMap, "p");
    assert_eq!(lab.await_reason("t", ConfigMapNotFound).tables.len(), 1);
    lab.set_config_map("q", &version(2));
    lab.patch_spec("t", json!({ "configMapRef": { "name": "q" } }));
    lab.await_verdict("t", &version(2), Accepted);
    lab.submit("t", &version(3), Accepted);
}

#[test]
fn an_unreferenced_or_unchanged_config_map_reconciles_nothing_and_costs_no_request() {
    let (lab, operator) = running(External, "");
    lab.set_config_map("q", &version(1));
    lab.patch_spec("t", json!({ "configMapRef": { "name": "q" } }));
    operator.settle();
    let (reconciles, requests) = (operator.causes("t"), operator.proxy.requests().len());

    lab.set_config_map("t", &version(5));
    lab.set_config_map("stranger", &version(5));
    lab.set_config_map("q", &version(1));
    operator.settle();
    assert_eq!(operator.causes("t"), reconciles);
    let asked = operator.proxy.requests().split_off(requests);
    assert!(
        asked
            .iter()
            .all(|seen| seen.path.contains("barrier") || seen.path.ends_with("/events") || seen.is_watch()),
        "{asked:?}"
    );
}

#[test]
fn an_event_for_a_version_that_was_already_read_reconciles_nothing() {
    let lab = Lab::shared();
    let proxy = lab.proxy();
    let late = proxy.inject(|seen| seen.is_watch() && seen.path.ends_with("/configmaps"), Fault::Hold, 1);
    let operator = lab.spawn_behind(proxy, External, &format!("-n {}", lab.namespace)).ready();
    lab.add(External, "t", &version(1), json!({}));
    lab.await_reason("t", Accepted);

    late.release();
    operator.settle();
    assert_eq!(operator.causes("t"), ["the resource changed"]);
}

#[test]
fn files_in_binary_data_are_read() {
    let (lab, _operator) = running(External, "");
    let path = lab.dir().join("game.proto");
    let save = |before: &[u8], files: proto::Files| {
        std::fs::write(&path, [before, files["game.proto"].replace('\n', "\r\n").as_bytes()].concat())
            .unwrap();
        let manifest = lab
            .kubectl(&format!("create configmap t --from-file {} --dry-run=client -o json", path.display()));
        assert!(lab.try_kubectl("replace -f -", &manifest).status.success());
    };
    let gbk_comment = b"// \xcd\xe6\xbc\xd2\r\n";
    for (tables, before) in [(2, &gbk_comment[..]), (3, gbk_comment), (4, b"\xef\xbb\xbf")] {
        save(
            before,
            file(
                table("player", &fields(1))
                    + &(1..tables).map(|n| table(&format!("t{n}"), "")).collect::<String>(),
            ),
        );
        assert_eq!(lab.get(ConfigMap, "t")["binaryData"].is_object(), before == gbk_comment);
        lab.await_status("t", |status| ready(status).0 == "Accepted" && status.table_count == Some(tables));
    }
}

#[test]
fn a_shared_config_map_is_read_once_per_edit_and_a_burst_is_coalesced() {
    let lab = Lab::shared();
    lab.set_config_map("p", &version(1));
    (0..200).for_each(|n| refer(&lab, &format!("t{n}"), "p"));
    let operator = lab.start(External, "");
    lab.await_all_applied(200, &version(1));
    operator.settle();
    let reads =
        || operator.proxy.requests().iter().filter(|seen| seen.path.ends_with("/configmaps/p")).count();
    let (reads_before, writes_before) = (reads(), operator.writes().len());

    lab.patch(ConfigMap, "p", json!({ "metadata": { "labels": { "x": "y" } } }));
    operator.settle();
    assert_eq!((reads() - reads_before, operator.writes().len()), (1, writes_before));

    let busy = operator.proxy.inject(
        |seen| seen.is_write() && seen.path.ends_with("/status"),
        Fault::Hold,
        usize::MAX,
    );
    (2..=21).for_each(|count| lab.set_config_map("p", &version(count)));
    busy.release();
    lab.await_all_applied(200, &version(21));
    assert!(operator.writes().len() - writes_before < 2 * 200);
}

#[test]
fn a_generated_name_is_followed() {
    let lab = Lab::shared();
    let operator = lab.start(External, "");
    for entry in
        std::fs::read_dir(tcaplus_testkit::repo_root().join("samples/kustomize")).unwrap().map(Result::unwrap)
    {
        std::fs::copy(entry.path(), lab.dir().join(entry.file_name())).unwrap();
    }
    let apply = format!("apply -k {}", lab.dir().display());
    lab.kubectl(&apply);
    let first = lab.await_reason("puzzle", Accepted);

    let proto = lab.dir().join("progress.proto");
    std::fs::write(
        &proto,
        std::fs::read_to_string(&proto).unwrap().replace("stars = 3;", "stars = 3; uint32 moves = 4;"),
    )
    .unwrap();
    lab.kubectl(&apply);
    let second = lab.await_reason("puzzle", Accepted);
    assert!(second.config_map != first.config_map && second.applied_digest != first.applied_digest);
    assert_eq!(second.tables, first.tables);

    lab.delete(ConfigMap, &first.config_map.unwrap());
    operator.settle();
    assert_eq!(lab.status("puzzle"), second);
    assert!(operator.writes().iter().all(|write| write.ends_with("/status")));
}
