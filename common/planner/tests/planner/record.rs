//! The record as stored text.

use std::sync::Arc;

use jiff::SignedDuration;
use serde_json::json;
use tcaplus_planner::{
    Activity, Capacity, Clearance, Decision, Desired, Guard, Health, ListedTable, Observed, Record, Review,
    StoredFile, Surroundings, Unreadable, hex_digest, recall,
};

use crate::realm::{Realm, at, compiled, table};

/// What format 3 stored while `hero` was losing `gold` under an approval, after it had lost `guild`. Never edit these.
const PLAIN: &str = include_str!("records/v3-plain.txt");
/// The same with ten more tables, so that its facts are deflated.
const DEFLATED: &str = include_str!("records/v3-deflated.txt");

/// One reconcile of a resource with a target, whose tables are as the upload with this id says.
fn decide(record: &Record, (live, upload): (&str, i64), files: &str, approves: bool) -> Decision {
    let target = json!({ "region": "r", "clusterId": "c", "tableGroupId": "1" });
    let Realm(mut resource, _) = Realm::new("t", "0", json!({ "target": target }));
    let (schema, files) = (Arc::new(compiled(live).schema.clone()), compiled(files));
    resource.spec.approved_plan = Guard::default().judge(record, &files).id.filter(|_| approves);
    let desired = Arc::new(Desired::new(&resource, Some((files, "sha256:0"))));
    let listed = schema.tables().iter().map(|table| ListedTable {
        name: table.name().into(),
        id: format!("tcaplus-{}", hex_digest(table.name(), 8)),
        memo: "[k8s-owner=game/t]".into(),
        health: Health::Running,
        capacity: Capacity { volume_gb: 1, read_cu: 80, write_cu: 26 },
        files: vec![StoredFile { id: upload, name: desired.signature() + "_game", size: 100 }],
        schema: Ok(schema.clone()),
    });
    let (wait, now) = (SignedDuration::from_mins(10), at(upload));
    let (applications, tasks) = Default::default();
    let activity = Activity { read_at: now, patience: wait, request_lifetime: wait, applications, tasks };
    let observed = Observed { activity, live: listed.collect(), bin: Some(Vec::new()), adoption_bar: None };
    let record = recall(&desired, record, &observed, &[]).unwrap();
    Review::new(desired, record, observed).decide(Surroundings::default(), now)
}

fn losing_gold(other_tables: usize) -> Decision {
    let others = String::from_iter((0..other_tables).map(|number| table(&format!("other{number}"), "")));
    let [first, second, third] =
        ["int64 gold = 3; string guild = 4;", "int64 gold = 3;", ""].map(|it| table("hero", it) + &others);
    let decision = decide(&Record::default(), (&first, 1), &first, false);
    let decision = decide(decision.record(), (&first, 1), &second, true);
    let decision = decide(decision.record(), (&second, 2), &second, false);
    decide(decision.record(), (&second, 2), &third, true)
}

#[test]
fn a_record_reads_back_from_status_and_from_its_copy() {
    for decision in [0, 10].map(losing_gold) {
        assert_eq!(Record::decode(&decision.record().encode()).as_ref(), Ok(decision.record()));
        let copy = decision.copy().unwrap().file.text;
        assert_eq!(Record::from_file(&copy).as_ref(), Ok(decision.record()));
        let as_proto =
            tcaplus_schema::compile(&[("copy.proto".to_owned(), copy.into_bytes())].into_iter().collect());
        assert!(as_proto.unwrap().schema.tables().is_empty());
    }
}

#[test]
fn what_format_3_stored_is_still_read() {
    for (text, tables) in [(PLAIN, 1), (DEFLATED, 11)] {
        let record = Record::decode(text.trim_end()).unwrap();
        assert_eq!((record.table_count(), record.in_force().tables().len()), (tables, tables));
        assert_eq!(Vec::from_iter(record.changing()), ["hero"]);
        assert_eq!((record.serial(), record.has_leftovers()), (1_700_000_002_000, true));
        assert_eq!(record.under_way(), Some("plan-f4821b488af96d88"));
        assert!(record.is_spent("plan-3406e283bbad2c39"));

        let others = String::from_iter((1..tables).map(|number| table(&format!("other{}", number - 1), "")));
        let judge = |field: &str| {
            let files = compiled(&(table("hero", &format!("int64 gold = 3; {field}")) + &others));
            let ruling = Guard::default().judge(&record, &files);
            (ruling.clearance, ruling.id.is_some())
        };
        assert_eq!(judge("string guild = 4;"), (Clearance::Safe, false));
        assert_eq!(judge("string clan = 4;"), (Clearance::Held, true));
        assert_eq!(judge("int32 guild = 4;"), (Clearance::Held, false));
    }
}

#[test]
fn a_record_that_is_cut_short_anywhere_is_refused() {
    for text in [PLAIN, DEFLATED].map(str::trim_end) {
        for length in 0..text.len() {
            assert_eq!(Record::decode(&text[..length]), Err(Unreadable::Damaged), "{length}");
        }
    }
}

#[test]
fn damaged_text_is_told_from_that_of_a_newer_release() {
    let text = PLAIN.trim_end();
    let in_force = text.split(';').nth(1).unwrap();
    for (text, cause) in [
        (text.replacen("v3", "v4", 1), Unreadable::Newer),
        ("v10;anything".into(), Unreadable::Newer),
        (text.replacen("v3", "v2", 1), Unreadable::Damaged),
        (text.replacen(in_force, &in_force[..in_force.len() - 8], 1), Unreadable::Damaged),
        (text.replace("\"Live\"", "\"Alive\""), Unreadable::Damaged),
        (format!("{text}x"), Unreadable::Damaged),
    ] {
        assert_eq!(Record::decode(&text), Err(cause), "{text}");
    }
    assert_eq!(Record::from_file("syntax = \"proto3\";\n"), Err(Unreadable::Damaged));
}

#[test]
fn a_thousand_tables_take_a_small_part_of_what_etcd_allows() {
    let files = |fields: usize| {
        let one = |number: usize| {
            let field =
                |at| format!("int64 field_{} = {};", hex_digest(&format!("{number} {at}"), 8), at + 2);
            table(&format!("table_{number}"), &String::from_iter((0..fields).map(field)))
        };
        String::from_iter((0..1000).map(one))
    };
    let (live, next) = (files(10), files(11));
    let at_rest = decide(&Record::default(), (&live, 1), &live, false);
    let altering = decide(at_rest.record(), (&live, 1), &next, false);
    assert_eq!((at_rest.record().table_count(), altering.record().changing().count()), (1000, 200));
    let sizes = [at_rest, altering].map(|decision| decision.record().encode().len());
    assert!(sizes[0] < 128 << 10 && sizes[1] < 256 << 10, "{sizes:?}");
}

/// A release that removes a field leaves two things for good: the field and the spent id. To play 3,650 of them one by
/// one would take minutes, so the fields go in one release and the other ids are spent by hand.
#[test]
fn ten_years_of_daily_approved_removals_take_a_small_part_too() {
    const DAYS: usize = 3650;
    let files = |days: usize| {
        let one = |number: usize| {
            let field =
                |day: usize| format!("int64 field_{} = {};", hex_digest(&day.to_string(), 8), day + 3);
            table(&format!("table_{number}"), &String::from_iter((number..days).step_by(20).map(field)))
        };
        String::from_iter((0..20).map(one))
    };
    let mut realm = Realm::new("t", "0", json!({}));
    realm.release(&files(DAYS), &[], at(0));
    realm.release_approved(&files(0), &[], at(1));
    let mut record = realm.record();
    (1..DAYS).for_each(|day| record.spend(&format!("plan-{}", hex_digest(&format!("day {day}"), 16))));

    let text = record.encode();
    assert!(text.len() < 128 << 10, "{}", text.len());
    let record = Record::decode(&text).unwrap();
    assert!(record.is_spent(&format!("plan-{}", hex_digest("day 1", 16))));
    let retyped = compiled(&files(1).replace("int64 field_", "string field_"));
    assert_eq!(Guard::default().judge(&record, &retyped).clearance, Clearance::Held);
}
