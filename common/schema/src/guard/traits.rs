//! Changes that show only when both versions are at hand as files.

use super::{
    differences::Differences,
    finding::{Finding, Subject},
    rule::Rule,
};
use crate::model::{FieldType, Label, Link, Pairing, Syntax, Traits, Unrecorded};

/// Adds to what differs in each pair.
pub fn compare<'a>(pairing: &Pairing<'a>, files: [&'a Unrecorded; 2], all: &mut [Differences<'a>]) {
    for (pair, Differences { findings, .. }) in pairing.pairs.iter().zip(all) {
        let (was, is) = (pairing.old.ty(pair.old), pairing.new.ty(pair.new));
        let (old, new) = (files[0].of(was), files[1].of(is));
        findings.iter_mut().for_each(|finding| refuse_if_set_aside(finding, old, new));
        if old.is_message_set != new.is_message_set {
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
                subject: Subject::Syntax(from, to),
            };
            match (&files[0].of(old_enum).proto2_default, &files[1].of(new_enum).proto2_default) {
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

/// Records may hold anything under a number that was reserved, or was left to extensions.
fn refuse_if_set_aside(finding: &mut Finding<'_>, old: &Traits, new: &Traits) {
    let (Rule::FieldAdded | Rule::EnumValueAdded) = finding.rule else { return };
    let (_, number, name) = finding.key();
    let leaves_extensions = old.extension_ranges.contains(number) && !new.extension_ranges.contains(number);
    if old.reserved.contains(number) || leaves_extensions {
        (finding.rule, finding.subject) = (Rule::FieldNumberReused, Subject::SetAside(number, name));
    }
}

fn reads_first_value(Link { old, new, .. }: &Link<'_>) -> bool {
    matches!(new.label, Label::Optional | Label::Singular)
        && old.details().default.is_none()
        && new.details().default.is_none()
}
