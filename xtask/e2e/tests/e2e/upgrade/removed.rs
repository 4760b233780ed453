//! The guard goes on remembering what a release removed, and learns what a release did not record.

use super::*;

/// Goes from one version to the other with an approval, and clears that.
fn remove(old: &Rig, [from, to]: [proto::Files; 2], spec: Value, well: Reason) {
    old.add(&from, spec, well);
    old.approve(&old.lab.submit("t", &to, ApprovalRequired));
    old.lab.await_verdict("t", &to, well);
    old.lab.patch_spec("t", json!({ "approvedPlan": null }));
    old.lab.await_reason("t", well);
    old.await_pruned_files();
}

#[test]
fn a_removed_number_is_not_free_for_another_field() {
    let player = |more: &str| file(table("player", &(fields(1) + more)));
    for (scene, spec, well) in both_ways("removed", [Owned, External]) {
        scene.stored(|old| remove(old, [version(2), version(1)], spec, well)).then(|new| {
            new.assert_at_rest(well);
            new.lab.submit("t", &player("string note = 3;"), IncompatibleChange);
            new.lab.submit("t", &player("uint32 gems = 3;"), ApprovalRequired);
            if well == Applied {
                // With a target, the memory has moved to the tables.
                new.lab.submit("t", &version(1), Applied);
                new.lab.patch(Tcaplus, "t/status", json!({ "status": null }));
                new.lab.submit("t", &player("string note = 3;"), IncompatibleChange);
            }
            assert_eq!(new.sent(), [""; 0]);
        });
    }
}

/// With more values of the enum, more fields of `player`, and the type of an extension.
fn proto2(values: &str, fields: &str, extension: &str) -> proto::Files {
    let text = format!(
        r#"syntax = "proto2";
import "tcaplusservice.optionv1.proto";
enum Rank {{ SILVER = 1; BRONZE = 0; reserved 7; {values} }}
message Item {{ optional string name = 1; extensions 100 to 199; }}
extend Item {{ optional {extension} charges = 100; }}
message player {{
  option (tcaplusservice.tcaplus_primary_key) = "id";
  required uint64 id = 1;
  optional Rank rank = 2;
  optional Item item = 3;
  reserved 10 to 12;
  {fields}
}}
"#
    );
    [("game.proto".into(), text)].into()
}

#[test]
fn reserved_numbers_and_extensions_of_the_files_in_force_are_no_change_and_then_guard() {
    let versions = || [proto2("GOLD = 2;", "optional int64 gold = 4;", "int32"), proto2("", "", "int32")];
    for (scene, spec, well) in both_ways("removed-proto2", [External, Owned]) {
        scene.stored(|old| remove(old, versions(), spec, well)).then(|new| {
            new.assert_at_rest(well);
            for files in [
                proto2("", "optional string note = 4;", "int32"),
                proto2("", "", "string"),
                edited(proto2("", "optional string note = 10;", "int32"), "10 to 12", "11 to 12"),
                edited(proto2("", "", "int32"), "reserved 7;", "IRON = 7;"),
            ] {
                new.lab.submit("t", &files, IncompatibleChange);
            }
            let status = new.lab.submit("t", &proto2("", "optional string note = 5;", "int32"), well);
            assert_eq!(status.history[0].changes.change_count, 1, "{status:?}");
            new.assert_fields("player", &["id", "rank", "item", "note"]);
        });
    }
}

fn edited(files: proto::Files, from: &str, to: &str) -> proto::Files {
    files.into_iter().map(|(name, text)| (name, text.replace(from, to))).collect()
}
