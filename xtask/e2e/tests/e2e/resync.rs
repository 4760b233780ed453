//! A start looks at every resource again.

use crate::prelude::*;

for_both!(a_restart_finds_what_changed_while_it_was_down);

fn a_restart_finds_what_changed_while_it_was_down(variant: Variant) {
    let lab = Lab::shared();
    let first = lab.start(variant, "");
    (0..5).for_each(|n| lab.add(variant, &format!("r{n}"), &version(1), json!({})));
    lab.await_all_applied(5, &version(1));
    first.stop();

    lab.set_config_map("r0", &version(2));
    lab.delete(ConfigMap, "r1");
    lab.delete(ConfigMap, "r2");
    lab.set_config_map("r2", &version(2));
    lab.patch(Tcaplus, "r3/status", json!({ "status": { "tableCount": 7 } }));
    lab.patch_spec("r4", json!({ "checksum": "sha256:0" }));
    let _second = first.twin().ready();
    if variant == Owned {
        for name in ["r0", "r1"] {
            until("the repair", || {
                lab.find(ConfigMap, name).is_some_and(|it| it["data"] == json!(version(1)))
            });
        }
        lab.await_reason("r2", ConfigMapConflict);
    } else {
        lab.await_verdict("r0", &version(2), Accepted);
        lab.await_reason("r1", ConfigMapNotFound);
        lab.await_verdict("r2", &version(2), Accepted);
    }
    lab.await_status("r3", |status| status.table_count == Some(1));
    lab.await_reason("r4", ChecksumMismatch);
}
