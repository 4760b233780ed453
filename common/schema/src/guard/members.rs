//! Changes to the fields of a message and the values of an enum.

use std::{
    collections::{HashMap, HashSet},
    mem::discriminant,
};

use super::{
    differences::{Differences, spread},
    finding::{Finding, Subject},
    rule::{Rule, Verdict},
    traits,
};
use crate::model::{EnumValue, Field, FieldType, Label, Link, Pairing, Shape, Type};

/// The differences of each pair.
pub fn compare<'a>(pairing: &Pairing<'a>) -> Vec<Differences<'a>> {
    let mut all: Vec<Differences<'a>> = Vec::with_capacity(pairing.pairs.len());
    for pair in &pairing.pairs {
        let (was, is) = (pairing.old.ty(pair.old), pairing.new.ty(pair.new));
        let mut findings = Vec::new();
        let mut found = |rule, subject| findings.push(Finding { rule, was, is, subject });
        match (&was.shape, &is.shape) {
            (Shape::Message(old), Shape::Message(new)) if old.syntax != new.syntax => {
                found(Rule::SyntaxChanged, Subject::Syntax(old.syntax, new.syntax, None));
            }
            (Shape::Message(_), Shape::Message(_)) => messages(was, is, &mut found),
            (Shape::Enum(old), Shape::Enum(new)) => enums(old, new, &mut found),
            _ => unreachable!("only types of one kind are paired"),
        }
        if was.name != is.name {
            found(
                if can_be_renamed(was, is) { Rule::TypeRenamed } else { Rule::FieldRetyped },
                Subject::Type,
            );
        }
        all.push(Differences { findings, inner: pair.links.clone() });
    }
    traits::compare(pairing, &mut all);
    all
}

/// Two of protobuf's own types differ in meaning even where they have the same fields, as `Timestamp`
/// and `Duration` do. Of those that describe protobuf itself, a schema holds no fields to compare.
fn can_be_renamed(was: &Type, is: &Type) -> bool {
    let is_protobufs = |ty: &Type| ty.name.starts_with("google.protobuf.");
    let is_opaque = |ty: &Type| is_protobufs(ty) && ty.member_count() == 0;
    was.name == "google.protobuf.Empty" || !(is_opaque(was) || (is_protobufs(was) && is_protobufs(is)))
}

/// A field may take a type of another name, or a removed field's number, only if nothing beneath it
/// is held. Otherwise the type is a different one, and an approval could not say which is meant.
pub fn judge_swaps<'a>(pairing: &Pairing<'a>, all: &mut [Differences<'a>]) {
    // A number's new name is approved as such, whatever holds it.
    let held = spread(all, true, |f| f.rule.verdict() > Verdict::Safe && f.rule != Rule::NumberRepurposed);
    let is_held: Vec<_> = held.iter().map(Option::is_some).collect();
    for (pair, differences) in pairing.pairs.iter().zip(all) {
        let (was, is) = (pairing.old.ty(pair.old), pairing.new.ty(pair.new));
        let mut refused = HashSet::new();
        differences.inner.clear();
        for link @ &Link { old, new, is_revived, pair } in &pair.links {
            let inner = &pairing.pairs[pair];
            let is_renamed = pairing.old.ty(inner.old).name != pairing.new.ty(inner.new).name;
            if is_held[pair] && (is_revived || is_renamed) {
                let rule = if is_revived { Rule::FieldNumberReused } else { Rule::FieldRetyped };
                refused.insert(new.number);
                differences.findings.push(Finding { rule, was, is, subject: Subject::Fields(old, new) });
            } else {
                differences.inner.push(*link);
            }
        }
        differences.findings.retain(|finding| match finding.subject {
            Subject::NewField(&Field { number, .. }) | Subject::Repurposed(number, ..) => {
                !refused.contains(&number)
            }
            _ => true,
        });
    }
}

fn messages<'a>(old: &'a Type, new: &'a Type, found: &mut impl FnMut(Rule, Subject<'a>)) {
    let (mut old_names, mut new_names) = (None, None);
    // An extension is named in the scope that declares it.
    let name = |ty: &'a Type, field: &'a Field| (&field.name, ty.traits().extensions.get(&field.number));
    let by_name = |ty: &'a Type| ty.fields().iter().map(|f| (name(ty, f), f)).collect::<HashMap<_, _>>();
    for was in old.fields().iter().filter(|was| !new.overlooks(old, was.number)) {
        let is = new.field(was.number);
        let removal =
            if was.label == Label::Required { Rule::RequiredFieldRemoved } else { Rule::FieldRemoved };
        if let Some(is) = is.filter(|is| is.name == was.name) {
            fields(was, is, &mut |rule| found(rule, Subject::Fields(was, is)));
            // Records read the same, but the message itself loses or gains a field.
            match (old.is_extension(was.number), new.is_extension(was.number)) {
                (false, true) => found(removal, Subject::OldField(was)),
                (true, false) if stores_alike(was, is) => found(Rule::FieldAdded, Subject::NewField(is)),
                _ => {}
            }
        } else if let Some(moved) = new_names.get_or_insert_with(|| by_name(new)).get(&name(old, was)) {
            found(Rule::FieldRenumbered, Subject::Fields(was, moved));
        } else if let Some(is) = is {
            found(Rule::FieldRenamed, Subject::Fields(was, is));
            fields(was, is, &mut |rule| found(rule, Subject::Fields(was, is)));
        } else {
            found(removal, Subject::OldField(was));
        }
    }
    for is in
        new.fields().iter().filter(|is| old.field(is.number).is_none() && !old.overlooks(new, is.number))
    {
        if old_names.get_or_insert_with(|| by_name(old)).contains_key(&name(new, is)) {
            continue;
        }
        match old.any_field(is.number) {
            Some(was) if !stores_alike(was, is) => found(Rule::FieldNumberReused, Subject::Fields(was, is)),
            None if old.traits().removed_numbers.contains(is.number) => {
                found(Rule::FieldNumberReused, Subject::Reused(is))
            }
            _ if is.label == Label::Required => found(Rule::RequiredFieldAdded, Subject::NewField(is)),
            _ => found(Rule::FieldAdded, Subject::NewField(is)),
        }
    }
}

/// Whether what a removed field left in stored records reads the same through a new one.
fn stores_alike(was: &Field, is: &Field) -> bool {
    let mut alike = true;
    fields(was, is, &mut |rule| {
        let is_plain_label =
            rule == Rule::FieldRelabelled && !was.label.holds_many() && !is.label.holds_many();
        alike &= rule.verdict() == Verdict::Safe || is_plain_label;
    });
    alike
}

/// Compares two fields of one number, but not the members of their types.
pub fn fields(was: &Field, is: &Field, found: &mut impl FnMut(Rule)) {
    let same_type = match (was.ty, is.ty) {
        (FieldType::Scalar(a), FieldType::Scalar(b)) => a == b,
        (a, b) => discriminant(&a) == discriminant(&b),
    };
    let is_map = |field: &Field| matches!(field.label, Label::Map(_));
    let (old, new) = (was.details(), is.details());
    if !same_type || (was.label != is.label && (is_map(was) || is_map(is))) {
        return found(Rule::FieldRetyped);
    }
    if old.oneof != new.oneof {
        found(Rule::OneofChanged);
    } else if was.label != is.label {
        found(Rule::FieldRelabelled);
    } else if old.packed != new.packed {
        found(Rule::PackingChanged);
    }
    if old.size != new.size {
        let grows = new.size.is_none_or(|new| old.size.is_some_and(|old| old < new));
        found(if grows { Rule::SizeGrown } else { Rule::SizeShrunk });
    }
    if old.encrypted != new.encrypted {
        found(Rule::CipherChanged);
    }
    if old.default != new.default {
        found(Rule::DefaultChanged);
    }
}

fn enums<'a>(old: &'a [EnumValue], new: &'a [EnumValue], found: &mut impl FnMut(Rule, Subject<'a>)) {
    if old == new {
        return;
    }
    let by_name = |values: &'a [EnumValue]| values.iter().map(|v| (&v.name, v)).collect::<HashMap<_, _>>();
    let (old_names, new_names) = (by_name(old), by_name(new));
    // The numbers of which no name stays, with the first name that each has now.
    let mut renamed = HashMap::new();
    for aliases in new.chunk_by(|a, b| a.number == b.number) {
        let is_in_old = old.binary_search_by_key(&aliases[0].number, |value| value.number).is_ok();
        if is_in_old && aliases.iter().all(|value| old.binary_search(value).is_err()) {
            renamed.insert(aliases[0].number, &aliases[0]);
        }
    }
    for was in old {
        match (new_names.get(&was.name), renamed.get(&was.number)) {
            (Some(is), _) if is.number == was.number => {}
            (Some(is), _) => found(Rule::EnumValueRenumbered, Subject::Values(was, is)),
            (None, Some(is)) => found(Rule::EnumValueRenamed, Subject::Values(was, is)),
            (None, None) => found(Rule::EnumValueRemoved, Subject::OldValue(was)),
        }
    }
    for is in new.iter().filter(|is| !old_names.contains_key(&is.name) && !renamed.contains_key(&is.number)) {
        found(Rule::EnumValueAdded, Subject::NewValue(is));
    }
}
