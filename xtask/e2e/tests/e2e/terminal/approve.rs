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
fn a_loss_that_comes_again_has_a_new_id() {
    let (lab, _operator) = running(External, "");
    let first = hold(&lab);
    plugin(&lab, "approve t --yes", 0);
    lab.await_verdict("t", &version(0), Accepted);
    lab.submit("t", &version(1), Accepted);
    assert_has!(plugin(&lab, "status t", 0), format!("{first}, spent"));
    save(&lab, &version(0));
    let planned = plugin(&lab, "plan t game.proto", 3);

    let second = hold(&lab);
    assert_ne!(second, first);
    assert_has!(planned, second);
    ended(lab.plugin("approve t", "n\n"), 3);
    assert_eq!(approval(&lab), first);
    plugin(&lab, "approve t --yes", 0);
    lab.await_verdict("t", &version(0), Accepted);
}

#[test]
fn a_deletion_is_approved_by_its_id_and_names_what_goes_and_what_stays() {
    let (lab, cloud, _operator) = with_cloud(External);
    let both = file(table("player", &fields(1)) + &table("guild", ""));
    lab.add(External, "t", &both, json!({ "target": target("1") }));
    lab.await_reason("t", Applied);
    lab.submit("t", &version(1), ApprovalRequired);
    plugin(&lab, "approve t --yes", 0);
    lab.await_verdict("t", &version(1), Applied);
    lab.patch_spec("t", json!({ "target": { "deletionPolicy": "Recycle" } }));
    let id = lab.await_reason("t", Applied).deletion_plan.unwrap();
    assert_has!(plugin(&lab, "status t", 0), format!("unless {id} is approved"));
    assert_has!(plugin(&lab, "approve t --yes", 0), "nothing to approve");

    let (going, staying) = ("player to the recycle bin", "stay live and billed: guild");
    assert_has!(plugin(&lab, &format!("approve t --yes --plan {id}"), 0), going, staying);
    lab.await_reason("t", Applied);
    save(&lab, &version(1));
    assert_has!(plugin(&lab, "plan t game.proto", 0), going, staying);
    assert_has!(plugin(&lab, "status t", 0), "the deletion plan", going, staying);
    lab.delete(Tcaplus, "t");
    lab.await_gone(Tcaplus, "t");
    assert_eq!(["player", "guild"].map(|it| cloud.counts("1", it).deletes.received), [1, 0]);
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
    hold(&lab);
    operator.stop();
    lab.edit("t", &version(2));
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
