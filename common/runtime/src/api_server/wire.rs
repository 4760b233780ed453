//! The little of each object that the watches need, borrowed from the reply.
//!
//! Everything else (managedFields, kubectl's last-applied copy of the data) is skipped without allocating.
//! Spec and status stay raw JSON, so an object that does not fit our types cannot fail a page or a stream.

use std::{borrow::Cow, collections::HashMap};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::key::Key;

#[derive(Deserialize)]
pub struct WatchEvent<'a> {
    #[serde(rename = "type")]
    pub kind: EventKind,
    #[serde(borrow)]
    pub object: Object<'a>,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "UPPERCASE")]
pub enum EventKind {
    Added,
    Modified,
    Deleted,
    Bookmark,
    Error,
}

#[derive(Deserialize)]
pub struct Page<'a> {
    pub metadata: PageMeta,
    #[serde(borrow)]
    pub items: Option<Vec<Object<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PageMeta {
    pub resource_version: String,
    #[serde(default, rename = "continue")]
    pub next: String,
}

#[derive(Deserialize)]
pub struct Object<'a> {
    #[serde(borrow, default)]
    pub metadata: Meta<'a>,
    #[serde(borrow)]
    pub spec: Option<&'a RawValue>,
    #[serde(borrow)]
    pub status: Option<&'a RawValue>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta<'a> {
    #[serde(borrow)]
    pub namespace: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow)]
    pub uid: Cow<'a, str>,
    #[serde(borrow)]
    pub resource_version: Cow<'a, str>,
    pub generation: i64,
    pub deletion_timestamp: Option<IgnoredAny>,
    pub finalizers: Vec<String>,
    #[serde(borrow)]
    pub labels: Option<&'a RawValue>,
    #[serde(borrow)]
    annotations: Option<&'a RawValue>,
    #[serde(borrow)]
    owner_references: Vec<OwnerReference<'a>>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct OwnerReference<'a> {
    #[serde(borrow)]
    api_version: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    name: Cow<'a, str>,
    controller: Option<bool>,
}

impl Meta<'_> {
    pub fn key(&self) -> Key {
        Key::new(&self.namespace, &self.name)
    }

    /// The value of one annotation. No other value is copied.
    pub fn annotation(&self, name: &str) -> Option<String> {
        let text = Some(self.annotations?.get()).filter(|text| text.contains(name))?;
        let all: HashMap<String, &RawValue> = serde_json::from_str(text).ok()?;
        serde_json::from_str(all.get(name)?.get()).ok()
    }

    /// The name in its controller ownerReference, if that is a `K` of any version.
    pub fn controller<K: kube::Resource<DynamicType = ()>>(&self) -> Option<&str> {
        let controller = self.owner_references.iter().find(|owner| owner.controller == Some(true))?;
        let group = controller.api_version.rsplit_once('/').map_or("", |(group, _)| group);
        (controller.kind == K::kind(&()) && group == K::group(&())).then_some(&controller.name)
    }
}
