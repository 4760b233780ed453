//! The ConfigMaps and `Tcaplus` resources in a document, and the parts of them that decide a schema.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use tcaplus_schema::Files;

use super::{
    error::Error,
    found::{Content, Found, Name, Owner},
    scalar::Scalar,
    tree::{Node, Style},
};

const API_VERSION: &str = "example.blazehu.com/v1";

/// A ConfigMap or `Tcaplus`, as its manifest has it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Object<'d> {
    /// Its schema. A resource is not yet joined with the ConfigMap that it names.
    pub found: Found,
    /// All of it.
    pub node: Node<'d>,
    /// Where each of its `.proto` keys is.
    pub spans: BTreeMap<String, Span>,
}

/// Where a file is inside a manifest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Span {
    /// Line for line, after this one.
    After(usize),
    /// In a value on this line, whose lines are not the manifest's.
    On(usize),
}

impl Span {
    /// The manifest's line for a line of the file.
    pub fn line(self, line: usize) -> usize {
        match self {
            Self::After(start) => start + line,
            Self::On(start) => start,
        }
    }
}

#[derive(Clone, Copy)]
struct Type<'d> {
    version: &'d str,
    kind: &'d str,
}

pub fn each<'d>(document: Node<'d>, each: &mut dyn FnMut(Object<'d>)) -> Result<(), Error> {
    flatten(document, None, each)
}

/// To kubectl, a document with `items` is a list whatever its kind, and an item with no type has the list's.
fn flatten<'d>(
    node: Node<'d>,
    list: Option<Type<'d>>,
    each: &mut dyn FnMut(Object<'d>),
) -> Result<(), Error> {
    if let Some(mut items) = node.items() {
        return items.try_for_each(|item| flatten(item, list, each));
    }
    let [version, kind] = ["apiVersion", "kind"].map(|name| text(node.get(name)).unwrap_or_default());
    let own = match list {
        Some(list) if version.is_empty() && kind.is_empty() => list,
        _ => Type { version, kind },
    };
    match node.member("items") {
        Some(items) if list.is_none() || items.items().is_some() => flatten(
            items,
            Some(Type { kind: own.kind.strip_suffix("List").unwrap_or(own.kind), ..own }),
            each,
        ),
        _ if node.text().is_some() => Ok(()),
        _ => read(node, own).map(|object| object.into_iter().for_each(each)),
    }
}

/// `None` for an object of another kind.
fn read<'d>(node: Node<'d>, Type { version, kind }: Type<'_>) -> Result<Option<Object<'d>>, Error> {
    let name = || {
        let field = |name| text(node.get("metadata")?.get(name)).map(str::to_owned);
        Name { namespace: field("namespace"), name: field("name").unwrap_or_default() }
    };
    let has_source = || {
        let spec = node.get("spec");
        spec.and_then(|spec| spec.get("configMapRef").or(spec.get("configMapTemplate"))).is_some()
    };
    let has_files = || {
        let sections = ["data", "binaryData"].into_iter().filter_map(|name| node.get(name)?.members());
        sections.flatten().any(|(key, _)| Files::is_proto(key))
    };
    // kubectl takes "/v1" for the core group too.
    let version = version.strip_prefix('/').unwrap_or(version);
    // A misspelt ConfigMap or resource must not pass as an object of another kind.
    let is = |wanted: &str| kind.trim().eq_ignore_ascii_case(wanted);
    let is_config_map = is("ConfigMap") || version == "v1" && kind != "Secret" && has_files();
    let (owner, wanted) = if is_config_map && !version.contains('/') {
        (Owner::ConfigMap(name()), ["v1", "ConfigMap"])
    } else if is("Tcaplus") || version == API_VERSION && has_source() {
        (Owner::Tcaplus(name()), [API_VERSION, "Tcaplus"])
    } else {
        return Ok(None);
    };

    let found = Found { owner: owner.clone(), content: Ok(Content::default()) };
    let mut object = Object { found, node, spans: BTreeMap::new() };
    let read = match &owner {
        _ if [version, kind] != wanted => {
            Err(format!("apiVersion must be {}, and kind {}", wanted[0], wanted[1]))
        }
        Owner::ConfigMap(_) => object.read_files(node),
        Owner::Tcaplus(name) => object.read_spec(name),
    };
    read.map(|()| Some(object)).map_err(|cause| Error::Object { object: owner.to_string(), cause })
}

impl Object<'_> {
    fn read_spec(&mut self, name: &Name) -> Result<(), String> {
        let field = |name| self.node.get("spec")?.get(name);
        match (field("configMapTemplate"), field("configMapRef")) {
            (Some(template), None) => self.read_files(template),
            (None, Some(reference)) => {
                let config_map = text(reference.get("name")).ok_or("spec.configMapRef needs a name")?;
                self.found.content =
                    Err(Name { namespace: name.namespace.clone(), name: config_map.to_owned() });
                Ok(())
            }
            _ => Err("set exactly one of configMapTemplate and configMapRef".to_owned()),
        }
    }

    /// `holder` is the object or a part of it.
    fn read_files(&mut self, holder: Node<'_>) -> Result<(), String> {
        let mut files = Vec::new();
        for section in ["data", "binaryData"] {
            let Some(entries) = holder.get(section) else { continue };
            let entries =
                entries.members().ok_or_else(|| format!("{section} must map file names to their content"))?;
            for (key, (_, value)) in entries.into_iter().filter(|(key, _)| Files::is_proto(key)) {
                files.push((key.to_owned(), file(section, key, value)?));
                let is_verbatim = section == "data" && value.has_style(Style::Literal);
                let span = if is_verbatim { Span::After(value.line()) } else { Span::On(value.line()) };
                if self.spans.insert(key.to_owned(), span).is_some() {
                    return Err(format!("key {key} is in both data and binaryData"));
                }
            }
        }
        if !files.is_empty() {
            let content =
                Content { files: files.into_iter().collect(), object_bytes: self.node.json_bytes() };
            self.found.content = Ok(content);
        }
        Ok(())
    }
}

fn file(section: &str, key: &str, value: Node<'_>) -> Result<Vec<u8>, String> {
    match value.scalar() {
        _ if !is_config_map_key(key) => {
            Err(format!("key {key} may hold only letters, digits, '-', '_' and '.'"))
        }
        Some(Scalar::Null) => Ok(Vec::new()),
        Some(Scalar::Text(text)) if section == "data" => Ok(text.into()),
        // kustomize wraps long values, and the API server passes over line ends.
        Some(Scalar::Text(text)) => BASE64
            .decode(text.replace(['\r', '\n'], ""))
            .map_err(|_| format!("binaryData key {key} is not base64")),
        _ => Err(format!("{section} key {key} must be text; start it with \"|\"")),
    }
}

fn text(node: Option<Node<'_>>) -> Option<&str> {
    node?.text().filter(|text| !text.is_empty())
}

/// Whether the API server takes `key` in a ConfigMap.
pub fn is_config_map_key(key: &str) -> bool {
    key.len() <= 253
        && !key.starts_with("..")
        && key.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
}
