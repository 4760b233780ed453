//! How a ConfigMap differs from its template, and who made it so. Pure.

use k8s_openapi::{api::core::v1::ConfigMap, apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry};
use kube::ResourceExt;
use tcaplus_api::ConfigMapTemplate;

use crate::ownership::MANAGER;

const KEYS_SHOWN: usize = 3;

/// By key, and not by value: a rival that writes the time into one key makes the same drift each time.
#[derive(Clone, Debug, PartialEq)]
pub enum Drift {
    Deleted,
    /// Keys of the template that are missing or have other content.
    Changed(Vec<String>),
    Added(Vec<String>),
    /// The data is right; only our label, annotation or ownerReference can be wrong.
    Metadata,
}

impl Drift {
    pub fn of(config_map: Option<&ConfigMap>, template: &ConfigMapTemplate) -> Self {
        let Some(ConfigMap { data, binary_data, .. }) = config_map else { return Self::Deleted };
        let is_kept = |key, text| data.as_ref().and_then(|data| data.get(key)) == Some(text);
        let changed = template.data.iter().filter(|(key, text)| !is_kept(*key, *text)).map(|(key, _)| key);
        let keys = data.iter().flat_map(|it| it.keys()).chain(binary_data.iter().flat_map(|it| it.keys()));
        let added = keys.filter(|key| !template.data.contains_key(*key));
        match (Vec::from_iter(changed.cloned()), Vec::from_iter(added.cloned())) {
            (changed, _) if !changed.is_empty() => Self::Changed(changed),
            (_, added) if !added.is_empty() => Self::Added(added),
            _ => Self::Metadata,
        }
    }

    pub fn is_in_data(&self) -> bool {
        *self != Self::Metadata
    }

    /// Whether those who read the ConfigMap still get the template's files.
    pub fn spares_the_files(&self) -> bool {
        matches!(self, Self::Added(_) | Self::Metadata)
    }

    /// What its author does, as in "a webhook adds ...".
    pub fn deed(&self) -> String {
        let (verb, keys) = match self {
            Self::Deleted => return "deletes it".into(),
            Self::Metadata => return "changes its label, annotation or ownerReference".into(),
            Self::Changed(keys) => ("changes", keys),
            Self::Added(keys) => ("adds", keys),
        };
        let shown = Vec::from_iter(keys.iter().take(KEYS_SHOWN).map(|key| format!("{key:?}"))).join(", ");
        match keys.len().saturating_sub(KEYS_SHOWN) {
            0 => format!("{verb} {shown}"),
            more => format!("{verb} {shown} and {more} more"),
        }
    }

    /// The field manager that owns a differing field. Removing one leaves no trace.
    pub fn author<'a>(&self, config_map: &'a ConfigMap) -> Option<&'a str> {
        let owns_it = |entry: &&ManagedFieldsEntry| {
            let Some(fields) = entry.fields_v1.as_ref().map(|fields| &fields.0) else { return false };
            let owns_key =
                |key| ["f:data", "f:binaryData"].iter().any(|it| fields[it][format!("f:{key}")].is_object());
            match self {
                Self::Changed(keys) | Self::Added(keys) => keys.iter().any(owns_key),
                Self::Metadata | Self::Deleted => fields["f:metadata"].is_object(),
            }
        };
        let others = config_map.managed_fields().iter().filter(|it| it.manager.as_deref() != Some(MANAGER));
        others.filter(owns_it).max_by_key(|entry| &entry.time)?.manager.as_deref()
    }
}
