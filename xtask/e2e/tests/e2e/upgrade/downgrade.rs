//! An older release's operator, on what this one has stored.

use super::*;

#[test]
fn an_older_operator_may_not_write_a_status_that_lacks_the_record_and_a_person_may() {
    let lab = Lab::shared();
    let operator = lab.start(External, "");
    lab.add(External, "t", &version(1), json!({}));
    lab.await_reason("t", Accepted);
    operator.stop();

    let older =
        json!([{ "op": "add", "path": "/status", "value": { "observedGeneration": 1, "schema": "v2:" } }]);
    let write_as = |manager: &str| {
        let how = "--subresource=status --dry-run=server --type=json --patch-file=/dev/stdin";
        lab.try_kubectl(&format!("patch tcaplus t {how} --field-manager={manager}"), &older.to_string())
    };
    for variant in Variant::BOTH {
        until("the policy", || !write_as(variant.operator()).status.success());
        assert_has!(String::from_utf8_lossy(&write_as(variant.operator()).stderr), "Upgrade the operator");
    }
    assert!(write_as("kubectl-patch").status.success());
}
