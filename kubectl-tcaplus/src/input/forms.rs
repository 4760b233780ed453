//! What the CRD's patterns and rules ask of a value, in words.

use std::{cell::RefCell, collections::HashMap};

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::JSONSchemaProps as Schema;
use kubectl_tcaplus::manifest::Node;
use regex::Regex;

use crate::object_name;

const LABELS: &str = "spec.rollout.after.matchLabels";
const EXPRESSIONS: &str = "spec.rollout.after.matchExpressions";
const LABEL_KEY: &str = "a label key, such as wave or example.com/wave";
const LABEL_VALUE: &str = "a label value: up to 63 letters and digits, with '-', '_' and '.' between them";

thread_local! {
    static PATTERNS: RefCell<HashMap<String, Regex>> = RefCell::default();
}

/// The form that a text should have, if it has not. The ids of a target are left alone: a base or a template
/// often holds a placeholder there.
pub fn broken(field: &str, text: &str, schema: &Schema) -> Option<&'static str> {
    let form = match field.split('[').next()? {
        "spec.target.adoptFrom" => return (!is_reference(text)).then_some("NAMESPACE/NAME"),
        "spec.target.tableGroupName" => "1 to 32 letters, digits, Chinese characters, '_' and '-'",
        "spec.rebuild" => "a table's name, without its package",
        "spec.rollout.soak" => "a duration in h, m, s and ms, such as 10m or 1h30m",
        EXPRESSIONS if field.ends_with(".key") => LABEL_KEY,
        EXPRESSIONS => LABEL_VALUE,
        other if other.starts_with(LABELS) => LABEL_VALUE,
        _ => return None,
    };
    let lengths = schema.min_length.unwrap_or(0)..=schema.max_length.unwrap_or(i64::MAX);
    let fits = lengths.contains(&(text.chars().count() as i64));
    (!fits || schema.pattern.as_ref().is_some_and(|pattern| !matches(pattern, text))).then_some(form)
}

/// What is wrong with a map inside a label selector, and where.
pub fn of_selector<'d>(field: &str, map: Node<'d>) -> Option<(Node<'d>, String)> {
    if field == LABELS {
        let (name, (key, _)) = map.members()?.into_iter().find(|(name, _)| !is_label_key(name))?;
        return Some((key, format!("\"{name:.80}\" is not {LABEL_KEY}")));
    }
    let operator = map.get("operator").filter(|_| field.starts_with(EXPRESSIONS))?.text()?;
    let has_values =
        map.get("values").and_then(Node::items).is_some_and(|mut values| values.next().is_some());
    match (operator, has_values) {
        ("In" | "NotIn", false) => Some((map, format!("{operator} needs values"))),
        ("Exists" | "DoesNotExist", true) => Some((map, format!("{operator} takes no values"))),
        _ => None,
    }
}

fn is_reference(text: &str) -> bool {
    text.split_once('/')
        .is_some_and(|(namespace, name)| is_name(namespace) && !namespace.contains('.') && is_name(name))
}

fn is_label_key(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_name) && matches("^[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$", name)
}

fn is_name(text: &str) -> bool {
    object_name::fault(text).is_none()
}

fn matches(pattern: &str, text: &str) -> bool {
    PATTERNS.with_borrow_mut(|known| {
        let compile = || Regex::new(pattern).expect("the CRD's patterns are valid");
        known.entry(pattern.to_owned()).or_insert_with(compile).is_match(text)
    })
}
