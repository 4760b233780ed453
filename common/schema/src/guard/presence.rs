//! Whether one realm's schema has a change that another realm is about to make.

use super::{
    change::{Change, Extent},
    members,
    rule::{Rule, Verdict},
    tables,
};
use crate::model::{Follow, Pairing, Schema, Table, Type, TypeId, aliases};

impl Schema {
    /// Whether this schema already has `change`, which comes from comparing another one with `files`.
    /// Types are found by the numbers of its [place](Change::place), whatever they are named here.
    pub fn has(&self, change: &Change, files: &Self) -> bool {
        let tables = files.table(&change.table).zip(self.table(&change.table));
        match (change.rule, &change.extent) {
            (Rule::TableLost | Rule::TableDrifted | Rule::RecordLost, _) => true,
            (Rule::TableRemoved, _) => self.table(&change.table).is_none(),
            (rule, Extent::Abridged) if rule.verdict() == Verdict::NeedsApproval => {
                let loses_nothing =
                    |(theirs, ours): (&Table, &Table)| covers(self, ours.record, files, theirs.record);
                tables.is_none_or(loses_nothing)
                    && (change.lacking().is_some() || self.has_table(change, files))
            }
            // The table that is to go has all that the files have, too.
            (_, Extent::Sizes) => {
                let is_no_larger = |(theirs, ours): (&Table, &Table)| {
                    let pairing =
                        Pairing::of_types(files, self, [(theirs.record, ours.record)], Follow::Present);
                    let differences = members::compare(&pairing);
                    ours.list_num() == theirs.list_num()
                        && differences.iter().flat_map(|d| &d.findings).all(|f| f.rule != Rule::SizeGrown)
                };
                self.has_table(change, files) && tables.is_some_and(is_no_larger)
            }
            (Rule::ListNumGrown, _) => {
                tables.is_some_and(|(theirs, ours)| ours.list_num() >= theirs.list_num())
            }
            (Rule::TypeRenamed, Extent::Type) => {
                let [ours, theirs] =
                    [self, files].map(|schema| schema.type_at(&change.table, change.place()));
                ours.zip(theirs).is_some_and(|(ours, theirs)| ours.name == theirs.name)
            }
            (rule, Extent::Member(name)) if rule.verdict() < Verdict::Incompatible => {
                let Some((&number, path)) = change.place().split_last() else { return false };
                let [ours, theirs] = [self, files].map(|schema| schema.type_at(&change.table, path));
                match (rule, ours, theirs) {
                    (Rule::FieldRemoved | Rule::EnumValueRemoved, ..) => ours.is_none_or(|ours| {
                        // A field that becomes an extension stays under its name.
                        let is_moved =
                            ours.is_extension(number) && theirs.is_some_and(|ty| ty.is_extension(number));
                        is_moved || !has_member(ours, number, name)
                    }),
                    (_, Some(ours), Some(theirs)) => {
                        has_member(ours, number, name) && self.has_field_as(ours, files, theirs, number, rule)
                    }
                    _ => false,
                }
            }
            _ => self.has_table(change, files),
        }
    }

    /// Whether `change` adds a field or an enum value that this schema remembers as removed.
    pub fn had(&self, change: &Change) -> bool {
        let (Rule::FieldAdded | Rule::EnumValueAdded | Rule::NumberRepurposed, Extent::Member(name)) =
            (change.rule, &change.extent)
        else {
            return false;
        };
        let Some((table, (&number, path))) = self.table(&change.table).zip(change.place().split_last())
        else {
            return false;
        };
        // The member may have gone with a field that held it.
        let owner = path.iter().try_fold((self.ty(table.record), false), |(ty, is_gone), &step| {
            Some((self.ty(ty.any_field(step)?.ty.target()?), is_gone || ty.field(step).is_none()))
        });
        owner.is_some_and(|(ty, is_gone)| {
            (is_gone && has_member(ty, number, name))
                || ty.message().and_then(|m| m.removed_field(number)).is_some_and(|field| field.name == *name)
                || aliases(&ty.traits().removed_values, number).iter().any(|value| value.name == *name)
                || ty.traits().removed_numbers.contains(number)
        })
    }

    fn type_at(&self, table: &str, path: &[i32]) -> Option<&Type> {
        let record = self.ty(self.table(table)?.record);
        path.iter().try_fold(record, |ty, &number| Some(self.ty(ty.field(number)?.ty.target()?)))
    }

    fn has_table(&self, change: &Change, files: &Self) -> bool {
        files.table(&change.table).zip(self.table(&change.table)).is_some_and(|(theirs, ours)| {
            let mut changes = Vec::new();
            tables::compare_options(theirs, ours, &mut changes);
            changes.iter().all(|change| change.verdict() == Verdict::Safe)
                && covers(files, theirs.record, self, ours.record)
        })
    }

    /// True of an enum's value, which has no more to it than its name and number.
    fn has_field_as(&self, ours: &Type, files: &Self, theirs: &Type, number: i32, rule: Rule) -> bool {
        let (Some(is), Some(wanted)) = (ours.field(number), theirs.field(number)) else {
            return ours.message().is_none() && theirs.message().is_none();
        };
        let mut is_alike = ours.is_extension(number) == theirs.is_extension(number);
        members::fields(wanted, is, &mut |rule| is_alike &= rule == Rule::SizeGrown);
        is_alike
            && is.ty.target().zip(wanted.ty.target()).is_none_or(|(inner, wanted)| match rule {
                // A new field brings all of its type.
                Rule::FieldAdded | Rule::NumberRepurposed => covers(files, wanted, self, inner),
                Rule::DefaultChanged if is.details().default.is_none() => {
                    let first = |ty: &Type| ty.traits().proto2_default.as_ref().map(|value| value.number);
                    self.ty(inner).traits().is_partial || first(self.ty(inner)) == first(files.ty(wanted))
                }
                _ => true,
            })
    }
}

fn has_member(ty: &Type, number: i32, name: &str) -> bool {
    ty.field(number).is_some_and(|field| field.name == name)
        || aliases(ty.values(), number).iter().any(|value| value.name == name)
}

/// Whether a type of `new` has all that one of `old` has, at every depth, and nothing incompatible.
fn covers(old: &Schema, was: TypeId, new: &Schema, is: TypeId) -> bool {
    let pairing = Pairing::of_types(old, new, [(was, is)], Follow::Present);
    // A member that is there already has its number, whatever `old` says of that.
    let is_harmless = |rule: Rule| {
        rule.verdict() == Verdict::Safe || matches!(rule, Rule::FieldNumberReused | Rule::NumberRepurposed)
    };
    pairing.is_complete
        && members::compare(&pairing).iter().flat_map(|d| &d.findings).all(|f| is_harmless(f.rule))
}
