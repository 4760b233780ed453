//! Every rule, on a pair of schemas.

use std::collections::BTreeSet;

use tcaplus_schema::{Rule, compare};

use crate::support::{schema, table};

const PAIRS: &str = include_str!("rules.txt");

fn marked<'a>(pair: &'a str, marks: &[char]) -> Vec<&'a str> {
    pair.lines().filter_map(|line| line.strip_prefix(marks)).map(str::trim).collect()
}

#[test]
fn each_pair_gives_exactly_its_changes() {
    for pair in PAIRS.split("\n\n").filter(|pair| !pair.starts_with('#')) {
        let [old, new] = ['-', '+'].map(|mark| {
            let text = marked(pair, &[' ', mark]).join("\n");
            schema(&if text.starts_with("message t ") { text } else { table(&text) })
        });
        let plan = compare(&old, &new);
        let changes: Vec<_> = plan.changes().iter().map(|c| format!("{}: {}", c.rule, c.message)).collect();
        assert_eq!(changes, marked(pair, &['=']), "\n{pair}");
        assert_eq!(old.with_reserved_of(&new) == new, changes.is_empty(), "\n{pair}");
    }
}

#[test]
fn a_rule_is_found_by_its_id() {
    assert!(Rule::ALL.iter().all(|&rule| rule.id().parse() == Ok(rule)));
    assert!("field".parse::<Rule>().is_err());
}

#[test]
fn every_rule_has_a_pair() {
    let covered: BTreeSet<_> =
        marked(PAIRS, &['=']).iter().filter_map(|line| line.split(':').next()).collect();
    let without: Vec<_> = Rule::ALL.iter().map(|rule| rule.id()).filter(|id| !covered.contains(id)).collect();
    // These take more than two small schemas; see the plans, memory and limits modules.
    assert_eq!(
        without,
        [
            "number-repurposed",
            "table-lost",
            "table-drifted",
            "record-lost",
            "field-number-reused",
            "change-too-large",
            "table-rebuilt"
        ]
    );
}

#[test]
fn every_rule_is_documented_under_its_verdict() {
    let page = include_str!("../../../../docs/guard.md");
    for rule in Rule::ALL {
        let section = page
            .split("\n## ")
            .find(|section| section.to_lowercase().starts_with(&rule.verdict().to_string()));
        assert!(section.is_some_and(|section| section.contains(&format!("| `{rule}` |"))), "{rule}");
    }
}
