//! Changes to the set of tables, and to a table's own options.

use std::fmt::Display;

use super::{
    change::Change,
    rule::Rule,
    site::{Part, Site},
};
use crate::{
    model::{Index, Schema, Table},
    text::Quoted,
};

pub fn compare(old: &Schema, new: &Schema) -> Vec<Change> {
    let mut changes = Vec::new();
    for table in old.tables() {
        let name = table.name();
        match new.table(name) {
            Some(next) => compare_options(table, next, &mut changes),
            None => {
                let removed = Change::new(Rule::TableRemoved, name, format!("table {name} is removed"), "");
                changes.push(removed.for_lack_of(Some(format!("`message {name}`"))))
            }
        }
    }
    for name in new.tables().iter().map(Table::name).filter(|name| old.table(name).is_none()) {
        changes.push(Change::table_added(name));
    }
    changes
}

pub fn compare_options(old: &Table, new: &Table, changes: &mut Vec<Change>) {
    let name = old.name();
    let (was, is) = (&old.attributes, &new.attributes);
    let mut changed = |rule: Rule, what: &str, from: &dyn Display, to: &dyn Display| {
        let message = format!("the {what} of {name} changes from {from} to {to}");
        let part = match rule {
            Rule::PrimaryKeyChanged => Part::PrimaryKey,
            Rule::ShardKeyChanged => Part::ShardKey,
            _ => Part::Attributes,
        };
        let is_smaller = rule == Rule::ListNumShrunk && was.list_num.is_some() && is.list_num.is_some();
        let lacking = is_smaller.then(|| format!("`ListNum={from}` in message {name}"));
        let change = Change::new(rule, name, message, format!("{from} {to}"));
        changes.push(change.at(Site::in_table(part)).for_lack_of(lacking));
    };
    for (rule, what, from, to) in [
        (Rule::PrimaryKeyChanged, "primary key", &old.primary_key, &new.primary_key),
        (Rule::ShardKeyChanged, "shard key", &old.shard_key, &new.shard_key),
        (Rule::AttributeChanged, "tcaplus_customattr", &was.unknown, &is.unknown),
    ] {
        if from != to {
            changed(rule, what, &list(from), &list(to));
        }
    }
    if was.kind != is.kind {
        changed(Rule::TableTypeChanged, "type", &was.kind, &is.kind);
    } else {
        if was.sorting != is.sorting {
            changed(Rule::SortChanged, "sort order", &list(&was.sorting), &list(&is.sorting));
        }
        if was.list_num != is.list_num {
            // Without a figure on both sides, nothing shows that the list grows.
            let grows = was.list_num.is_some() && is.list_num > was.list_num;
            let rule = if grows { Rule::ListNumGrown } else { Rule::ListNumShrunk };
            changed(rule, "ListNum", &or_unset(was.list_num), &or_unset(is.list_num));
        }
    }
    if old.cipher != new.cipher {
        let message = format!("the cipher options of {name} change");
        changes.push(Change::new(Rule::CipherChanged, name, message, "").at(Site::in_table(Part::Cipher)));
    }
    compare_indexes(old, new, changes);
}

fn compare_indexes(old: &Table, new: &Table, changes: &mut Vec<Change>) {
    fn find<'t>(table: &'t Table, index: &Index) -> Option<&'t Index> {
        table.indexes.binary_search_by(|other| other.name.cmp(&index.name)).ok().map(|at| &table.indexes[at])
    }
    let mut changed = |index: &Index, how: String| {
        let message = format!("index {} of {} {how}", Quoted(&index.name), old.name);
        let site = Site::in_table(Part::Index(index.name.clone()));
        changes.push(Change::new(Rule::IndexChanged, &old.name, message, &index.name).at(site));
    };
    for index in &old.indexes {
        match find(new, index) {
            Some(next) if next == index => {}
            Some(next) => {
                changed(index, format!("changes from {} to {}", list(&index.columns), list(&next.columns)))
            }
            None => changed(index, "is removed".to_owned()),
        }
    }
    for index in new.indexes.iter().filter(|index| find(old, index).is_none()) {
        changed(index, "is added, but indexes are fixed when a table is created".to_owned());
    }
}

fn list(items: &[String]) -> String {
    if items.is_empty() { "the default".to_owned() } else { Quoted(&items.join(",")).to_string() }
}

pub fn or_unset(value: Option<impl Display>) -> String {
    value.map_or_else(|| "unset".to_owned(), |value| value.to_string())
}
