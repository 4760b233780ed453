//! Changes that show in a type's traits, and new members on numbers that are not free.

use super::{
    differences::Differences,
    finding::{Finding, Subject},
    rule::Rule,
};
use crate::model::{FieldType, Label, Link, Pairing, Syntax, aliases};

/// Adds to what differs in each pair.
pub fn compare<'a>(pairing: &Pairing<'a>, all: &mut [Differences<'a>]) {
    for (pair, Differences { findings, .. }) in pairing.pairs.iter().zip(all) {
        let (was, is) = (pairing.old.ty(pair.old), pairing.new.ty(pair.new));
        let (old, new) = (was.traits(), is.traits());
        findings.iter_mut().for_each(judge_number);
        if old.is_message_set != new.is_message_set && !old.is_partial && !new.is_partial {
            findings.push(Finding { rule: Rule::SyntaxChanged, was, is, subject: Subject::MessageSet });
        }
        // A message of another syntax is refused as a whole.
        if was.message().map(|message| message.syntax) != is.message().map(|message| message.syntax) {
            continue;
        }
        for link in pair.links.iter().filter(|link| matches!(link.new.ty, FieldType::Enum(_))) {
            let enums = &pairing.pairs[link.pair];
            let (old_enum, new_enum) = (pairing.old.ty(enums.old), pairing.new.ty(enums.new));
            let of_enum = |from, to| Finding {
                rule: Rule::SyntaxChanged,
                was: old_enum,
                is: new_enum,
                subject: Subject::Syntax(from, to, Some(link.new.number)),
            };
            match (&old_enum.traits().proto2_default, &new_enum.traits().proto2_default) {
                _ if old_enum.traits().is_partial || new_enum.traits().is_partial => {}
                (Some(_), None) => findings.push(of_enum(Syntax::Proto2, Syntax::Proto3)),
                (None, Some(_)) => findings.push(of_enum(Syntax::Proto3, Syntax::Proto2)),
                (Some(from), Some(to)) if from.number != to.number && reads_first_value(link) => {
                    let subject = Subject::FirstValue(link.new, from, to);
                    findings.push(Finding { rule: Rule::DefaultChanged, was, is, subject });
                }
                _ => {}
            }
        }
    }
}

/// A number that is remembered may return under its name. Records may hold anything under another
/// that was reserved, or was left to extensions.
fn judge_number(finding: &mut Finding<'_>) {
    let (Rule::FieldAdded | Rule::EnumValueAdded) = finding.rule else { return };
    let (was, is, (_, number, name)) = (finding.was, finding.is, finding.key());
    let (old, new) = (was.traits(), is.traits());
    let removed = aliases(&old.removed_values, number);
    let returns = was.any_field(number).is_some_and(|field| field.name == name)
        || removed.iter().any(|value| is.values().binary_search(value).is_ok());
    if returns || !aliases(was.values(), number).is_empty() {
        return;
    }
    let before =
        was.any_field(number).map(|field| &*field.name).or(removed.first().map(|value| &*value.name));
    let leaves_extensions = old.extension_ranges.contains(number) && !new.extension_ranges.contains(number);
    if let Some(before) = before.or(old.removed_numbers.contains(number).then_some("")) {
        (finding.rule, finding.subject) = (Rule::NumberRepurposed, Subject::Repurposed(number, before, name));
    } else if old.reserved.contains(number) || leaves_extensions {
        (finding.rule, finding.subject) = (Rule::FieldNumberReused, Subject::SetAside(number, name));
    }
}

fn reads_first_value(Link { old, new, .. }: &Link<'_>) -> bool {
    matches!(new.label, Label::Optional | Label::Singular)
        && old.details().default.is_none()
        && new.details().default.is_none()
}
