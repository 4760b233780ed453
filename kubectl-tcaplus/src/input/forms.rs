//! The patterns, limits and rules of the CRD's own schema.
//!
//! kube can run CEL, but that brings a parser generator's runtime into the build, and compiles a rule's pattern anew
//! for each value. Nearly every rule is one pattern, so the pattern is read out of the rule.

use std::{cell::RefCell, collections::HashMap};

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::JSONSchemaProps as Schema;
use kubectl_tcaplus::manifest::Node;
use regex::Regex;

const OF_TEXT: &str = "self.matches('";
const OF_KEYS: &str = "self.all(key, key.matches('";
const OF_OPERATOR: &str = "(self.operator in ['In', 'NotIn']) ==";

thread_local! {
    static PATTERNS: RefCell<HashMap<String, Regex>> = RefCell::default();
}

/// What a text must be, if it is not.
pub fn of_text(field: &str, text: &str, schema: &Schema) -> Option<String> {
    let (length, least) = (text.chars().count() as i64, schema.min_length.unwrap_or(0));
    if let Some(most) = schema.max_length.filter(|most| length > *most) {
        return Some(format!("must have at most {most} characters"));
    }
    if length < least || schema.pattern.as_ref().is_some_and(|pattern| !matches(pattern, text)) {
        let pattern = || format!("must match {}", schema.pattern.as_deref().unwrap_or_default());
        return Some(in_words(field).map_or_else(pattern, |form| format!("must be {form}")));
    }
    rules(schema, OF_TEXT).find(|(rest, _)| !matches(pattern(rest), text)).map(|(_, message)| message.into())
}

/// What is wrong with a map as a whole, and where.
pub fn of_map<'d>(map: Node<'d>, schema: &Schema) -> Option<(Node<'d>, String)> {
    if let Some(most) = schema.max_properties {
        let members = map.members()?;
        if members.len() as i64 > most {
            return Some((map, format!("it may have at most {most} keys")));
        }
    }
    for (rest, message) in rules(schema, OF_KEYS) {
        if let Some((name, (key, _))) =
            map.members()?.into_iter().find(|(name, _)| !matches(pattern(rest), name))
        {
            return Some((key, format!("{message}, and \"{name:.80}\" is not")));
        }
    }
    let (_, message) = rules(schema, OF_OPERATOR).next()?;
    let has_values =
        map.get("values").and_then(Node::items).is_some_and(|mut values| values.next().is_some());
    match (map.get("operator")?.text()?, has_values) {
        ("In" | "NotIn", false) | ("Exists" | "DoesNotExist", true) => Some((map, message.into())),
        _ => None,
    }
}

/// For the patterns that are hard to read.
fn in_words(field: &str) -> Option<&'static str> {
    Some(match field.split('[').next()? {
        "spec.rebuild" => "a table's name, without its package",
        "spec.rollout.soak" => "a duration in h, m, s and ms, such as 10m or 1h30m",
        "spec.windows" if field.ends_with(".duration") => "a duration in h, m and s, such as 2h or 1h30m",
        "spec.rollout.after.matchExpressions" | "spec.servers.selector.matchExpressions"
            if field.ends_with(".key") =>
        {
            "a label key, such as example.com/wave"
        }
        other if other.starts_with("spec.rollout.after.") || other.starts_with("spec.servers.selector.") => {
            "a label value"
        }
        _ => return None,
    })
}

/// The rest of each rule that starts so, and its message.
fn rules<'s>(schema: &'s Schema, start: &'static str) -> impl Iterator<Item = (&'s str, &'s str)> {
    let all = schema.x_kubernetes_validations.iter().flatten();
    all.filter_map(move |it| Some((it.rule.strip_prefix(start)?, it.message.as_deref()?)))
}

fn pattern(rest: &str) -> &str {
    rest.split('\'').next().unwrap_or_default()
}

fn matches(pattern: &str, text: &str) -> bool {
    PATTERNS.with_borrow_mut(|known| {
        if !known.contains_key(pattern) {
            known.insert(pattern.into(), Regex::new(pattern).expect("the CRD's patterns are valid"));
        }
        known[pattern].is_match(text)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn collect<'v>(value: &'v Value, rules: &mut Vec<&'v str>) {
        rules.extend(value["rule"].as_str());
        let inner = value.as_object().into_iter().flat_map(|map| map.values());
        inner.chain(value.as_array().into_iter().flatten()).for_each(|inner| collect(inner, rules));
    }

    /// The manifest reader has the one that is left, `check_windows` that of a window, and `plan` judges those that
    /// compare with `oldSelf`.
    #[test]
    fn every_rule_of_the_crd_has_a_known_form() {
        let (crd, mut rules) = (serde_json::to_value(tcaplus_api::crd()).unwrap(), Vec::new());
        collect(&crd, &mut rules);
        rules.retain(|it| {
            !it.contains("oldSelf")
                && ![OF_TEXT, OF_KEYS, OF_OPERATOR].iter().any(|start| it.starts_with(start))
        });
        rules.sort_unstable();
        let of_window = "has(self.schedule) ? has(self.duration) && !has(self.from) && !has(self.until) \
                         : has(self.from) && has(self.until) && !has(self.duration) && !has(self.timeZone)";
        assert_eq!(rules, ["has(self.configMapTemplate) != has(self.configMapRef)", of_window]);
    }
}
