use super::*;

/// Returns the id of the plan that removes `f2` from `t`.
fn hold(lab: &Lab) -> String {
    lab.submit("t", &version(0), ApprovalRequired).plan.unwrap().id.unwrap()
}

fn approval(lab: &Lab) -> Value {
    lab.get(Tcaplus, "t")["spec"]["approvedPlan"].take()
}

#[track_caller]
fn deploy(lab: &Lab, approved_plan: Option<&str>) {
    let mut spec = json!({ "configMapRef": { "name": "t" } });
    approved_plan.into_iter().for_each(|id| spec["approvedPlan"] = id.into());
    let resource = json!({ "apiVersion": "example.blazehu.com/v1", "kind": "Tcaplus", "metadata": { "name": "t" }, "spec": spec });
    ended(lab.try_kubectl("apply --server-side --field-manager=flux -f -", &resource.to_string()), 0);
}

#[test]
fn a_spent_approval_is_shown_and_given_anew() {
    let (lab, operator) = running(External, "");
    let id = hold(&lab);
    plugin(&lab, "approve t --yes", 0);
    lab.await_verdict("t", &version(0), Accepted);
    lab.submit("t", &version(1), Accepted);
    assert_has!(plugin(&lab, "status t", 0), format!("{id}, spent"));
    save(&lab, &version(0));
    assert_has!(plugin(&lab, "plan t game.proto", 3), "used once");

    assert_eq!(hold(&lab), id);
    ended(lab.plugin("approve t", "n\n"), 3);
    assert_eq!(approval(&lab), id);

    // It is set again only once an operator has seen it cleared.
    operator.stop();
    std::thread::scope(|scope| {
        let approving = scope.spawn(|| plugin(&lab, "approve t --yes", 0));
        until("the approval to be cleared", || approval(&lab).is_null());
        let _operator = operator.twin().ready();
        approving.join().unwrap();
        lab.await_verdict("t", &version(0), Accepted);
    });
}

#[test]
fn what_is_kept_is_removed_only_by_its_id() {
    let (lab, _operator) = running(External, "");
    lab.patch_spec("t", json!({ "removalPolicy": "Keep" }));
    let id = lab.submit("t", &version(0), Accepted).plan.unwrap().id.unwrap();
    assert_has!(plugin(&lab, "approve t --yes", 0), "nothing to approve", id);
    plugin(&lab, "approve t --yes --plan plan-0", 1);
    assert!(approval(&lab).is_null());

    assert_has!(plugin(&lab, &format!("approve t --yes --plan {id}"), 0), "f2");
    lab.await_status("t", |status| status.retained.is_empty());
}

#[test]
fn an_approval_never_makes_the_next_server_side_apply_fail() {
    let (lab, _operator) = running(External, "");
    deploy(&lab, None);
    hold(&lab);
    plugin(&lab, "approve t --yes", 0);
    lab.await_verdict("t", &version(0), Accepted);
    deploy(&lab, Some("plan-0"));

    lab.submit("t", &version(2), Accepted);
    let id = hold(&lab);
    let advice = format!("approve in Git: set spec.approvedPlan: {id}");
    assert_has!(plugin(&lab, "approve t --yes", 1), "flux manages", advice);
    assert_has!(plugin(&lab, "status t", 0), advice);
    assert_eq!(approval(&lab), "plan-0");
    deploy(&lab, Some(&id));
    lab.await_verdict("t", &version(0), Accepted);
}

#[test]
fn a_field_that_helm_sets_without_server_side_apply_is_left_to_it_too() {
    let (lab, _operator) = running(External, "");
    lab.kubectl(r#"patch tcaplus t --field-manager=helm --type=merge -p {"spec":{"approvedPlan":""}}"#);
    hold(&lab);
    assert_has!(plugin(&lab, "approve t --yes", 1), "helm manages", "approve in Git");
}

#[test]
fn a_plan_for_files_that_are_gone_is_not_approved() {
    let (lab, operator) = running(External, "");
    lab.patch_spec("t", json!({ "removalPolicy": "Keep" }));
    lab.submit("t", &file(table("player", "int64 gems = 9;")), ApprovalRequired);
    operator.stop();
    // The same id would remove what this rollback is to keep.
    lab.edit("t", &version(0));
    assert_has!(plugin(&lab, "approve t --yes", 2), "has not seen");
    lab.delete(ConfigMap, "t");
    plugin(&lab, "approve t --yes", 2);
    assert!(approval(&lab).is_null());
}

#[test]
fn it_needs_no_right_to_read_the_config_map() {
    let (lab, _operator) = running(External, "");
    hold(&lab);
    lab.kubectl("create role approver --verb=get,patch --resource=tcaplus");
    lab.kubectl("create rolebinding approver --role=approver --user=approver");
    until("the role", || lab.try_kubectl("get tcaplus t --as approver", "").status.success());
    plugin(&lab, "approve t --yes --as approver", 0);
    lab.await_verdict("t", &version(0), Accepted);
}

#[test]
fn removing_what_is_kept_does_not_withdraw_an_approval_that_is_still_needed() {
    let (lab, _operator) = running(External, "");
    let tables = |guild: &str, player: &str| file(table("guild", guild) + &table("player", player));
    lab.patch_spec("t", json!({ "removalPolicy": "Keep" }));
    lab.submit("t", &tables(&fields(1), &fields(1)), Accepted);
    lab.patch_spec("t", json!({ "suspend": true }));
    let held = lab.submit("t", &tables("", "int64 gems = 9;"), ApprovalRequired).plan.unwrap().id.unwrap();
    plugin(&lab, "approve t --yes", 0);
    let removal = lab.await_reason("t", Suspended).plan.unwrap().id.unwrap();

    let remove = format!("approve t --yes --plan {removal}");
    assert_has!(plugin(&lab, &remove, 1), "would withdraw");
    assert_eq!(approval(&lab), held);
    lab.patch_spec("t", json!({ "suspend": null }));
    lab.await_reason("t", Accepted);
    plugin(&lab, &remove, 0);
    lab.await_status("t", |status| status.retained.is_empty());
}
