//! The schemas in manifests: each resource joined with its ConfigMap, and each other ConfigMap.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    path::Path,
    rc::Rc,
};

use anyhow::{Context, Result};
use kubectl_tcaplus::manifest::{self, Content, Found, Name, Object, Owner};
use tcaplus_schema::Files;

use super::{
    declared::Declared,
    fields,
    schema::{Homes, Input, Origin, Sources, size_warning},
};
use crate::finding::{Line, shown};

/// By its path, a manifest's last content and its objects. Most commits of a history leave the manifests alone.
pub type Parsed = RefCell<HashMap<Rc<Path>, (Vec<u8>, Vec<Input>)>>;

/// Objects in the order in which they were read. None is dropped for having another's name.
pub struct Objects<'a> {
    /// For objects that name none.
    pub namespace: Option<&'a str>,
    pub inputs: Vec<Input>,
    /// By digest, so that a hundred copies of one template take the memory of one.
    files: HashMap<String, Rc<Files>>,
    no_files: Rc<Sources>,
}

impl<'a> Objects<'a> {
    pub fn new(namespace: Option<&'a str>) -> Self {
        Self { namespace, inputs: Vec::new(), files: HashMap::new(), no_files: Rc::new(Sources::empty()) }
    }

    /// The resources and `.proto` keys in a file that may be no manifest at all, such as a template or a patch.
    pub fn glean(namespace: Option<&'a str>, path: &Rc<Path>, bytes: &[u8]) -> Vec<Input> {
        let mut objects = Self::new(namespace);
        _ = objects.read(path, bytes);
        objects.inputs.retain(|input| input.resource().is_some() || input.digest().is_some());
        objects.inputs
    }

    pub fn read(&mut self, path: &Rc<Path>, bytes: &[u8]) -> Result<()> {
        let (.., is_lossy) = encoding_rs::UTF_8.decode(bytes);
        manifest::visit(bytes, |object| self.add(path, object, is_lossy))
            .with_context(|| format!("cannot read {} as a manifest", shown(path)))
    }

    /// As [`Self::read`], but it parses no content twice in a row.
    pub fn read_again(&mut self, path: &Rc<Path>, bytes: &[u8], parsed: &Parsed) -> Result<()> {
        if let Some((_, inputs)) = parsed.borrow().get(path).filter(|(last, _)| last == bytes) {
            self.inputs.extend_from_slice(inputs);
            return Ok(());
        }
        let start = self.inputs.len();
        self.read(path, bytes)?;
        parsed.borrow_mut().insert(Rc::clone(path), (bytes.into(), self.inputs[start..].into()));
        Ok(())
    }

    fn add(&mut self, path: &Rc<Path>, Object { found, node, spans, .. }: Object<'_>, is_lossy: bool) {
        let Found { mut owner, content } = found;
        let title = owner.to_string();
        let (Owner::Tcaplus(name) | Owner::ConfigMap(name)) = &mut owner;
        name.namespace = name.namespace.take().or(self.namespace.map(str::to_owned));
        let namespace = name.namespace.clone();

        let (findings, shared) = match owner {
            Owner::Tcaplus(_) => (fields::of_resource(node, path), Vec::new()),
            Owner::ConfigMap(_) => (Vec::new(), fields::of_config_map(node, path)),
        };
        let sources = match content {
            Err(name) => Err(Name { namespace, ..name }),
            Ok(content) if content.files.is_empty() && shared.is_empty() => Ok(Rc::clone(&self.no_files)),
            Ok(Content { files, object_bytes }) => {
                let mut sources =
                    Sources::new(files, Homes::Manifest(Rc::clone(path), spans.into_iter().collect()));
                sources.files = Rc::clone(self.files.entry(sources.digest.clone()).or_insert(sources.files));
                sources.is_lossy = is_lossy;
                sources.findings = shared.into_iter().chain(size_warning(object_bytes)).collect();
                Ok(Rc::new(sources))
            }
        };
        let line = Line { path: Rc::clone(path), number: node.line() };
        let origin = Origin::Object(Box::new(Declared::read(owner, line, node)));
        self.inputs.push(Input { title, origin, sources, findings });
    }

    /// The resources by name, and then the ConfigMaps that have `.proto` keys and that none of them names.
    pub fn join(self) -> Vec<Input> {
        let mut inputs = self.inputs;
        let mut is_schema = Vec::from_iter(inputs.iter().map(|input| {
            let is_in_use = |sources: &Rc<Sources>| !sources.files.is_empty() || !sources.findings.is_empty();
            input.resource().is_some() || input.sources.as_ref().is_ok_and(is_in_use)
        }));
        for (resource, config_map) in references(&inputs) {
            inputs[resource].sources = inputs[config_map].sources.clone();
            is_schema[config_map] = false;
        }
        let mut is_schema = is_schema.into_iter();
        inputs.retain(|_| is_schema.next().unwrap_or_default());
        inputs.sort_by(|a, b| owner(a).cmp(&owner(b)));
        for namesakes in inputs.chunk_by_mut(|a, b| owner(a) == owner(b)).filter(|run| run.len() > 1) {
            for input in namesakes {
                input.title = format!("{} in {}", input.title, input.place());
            }
        }
        inputs
    }
}

/// If the manifests lack one ConfigMap, and there is one schema of plain files, then that is what it is made from.
pub fn with_stand_in(mut inputs: Vec<Input>) -> Vec<Input> {
    let missing =
        HashSet::<_>::from_iter(inputs.iter().filter(|input| input.sources.is_err()).map(Input::config_map));
    let plain = Vec::from_iter((0..inputs.len()).filter(|&index| inputs[index].declared().is_none()));
    if let (&[index], 1) = (&plain[..], missing.len())
        && inputs[index].digest().is_some()
    {
        let files = inputs.remove(index);
        for input in inputs.iter_mut().filter(|input| input.sources.is_err()) {
            input.sources = files.sources.clone();
            input.findings.extend(files.findings.iter().cloned());
            if let Origin::Object(declared) = &mut input.origin {
                declared.stand_in = Some(files.path().into());
            }
        }
    }
    inputs
}

pub fn owner(input: &Input) -> Option<&Owner> {
    input.declared().map(|declared| &declared.owner)
}

/// A ConfigMap's namespace and name, and a manifest or folder that has it; `None` for anywhere.
type Whereabouts<'i> = (Option<&'i str>, &'i str, Option<&'i Path>);

/// Each resource with the ConfigMap that it names. Environments use the same names, so that is the
/// nearest one: in its manifest, in its folder, or anywhere. Of several there, kubectl leaves the last.
fn references(inputs: &[Input]) -> Vec<(usize, usize)> {
    let wanted: HashSet<&str> =
        inputs.iter().filter_map(|input| input.declared()?.reference.as_deref()).collect();
    let mut config_maps: HashMap<Whereabouts<'_>, Vec<usize>> = HashMap::new();
    let mut namespaces: HashMap<&str, HashSet<Option<&str>>> = HashMap::new();
    for (index, input) in inputs.iter().enumerate() {
        if let Some(Owner::ConfigMap(Name { namespace, name })) = owner(input)
            && wanted.contains(name.as_str())
        {
            namespaces.entry(name).or_default().insert(namespace.as_deref());
            for near in nearest_first(input.path()) {
                config_maps.entry((namespace.as_deref(), name, near)).or_default().push(index);
            }
        }
    }

    // Where one stream holds several environments, the last but one goes with the last but one.
    let mut later_namesakes: HashMap<(Option<&Owner>, &Path), usize> = HashMap::new();
    let mut find = |index: usize| {
        let resource = &inputs[index];
        let Name { namespace, name } = resource.sources.as_ref().err()?;
        let namespace = namespace_meant(namespace.as_deref(), namespaces.get(name.as_str())?)?;
        let mut nearest = nearest_first(resource.path()).into_iter();
        let candidates = nearest.find_map(|near| config_maps.get(&(namespace, name.as_str(), near)))?;
        let later = match candidates.len() {
            1 => 1,
            _ => *later_namesakes
                .entry((owner(resource), resource.path()))
                .and_modify(|n| *n += 1)
                .or_insert(1),
        };
        Some((index, candidates[candidates.len().saturating_sub(later)]))
    };
    (0..inputs.len()).rev().filter_map(&mut find).collect()
}

fn nearest_first(manifest: &Path) -> [Option<&Path>; 3] {
    [Some(manifest), Some(manifest.parent().unwrap_or(Path::new(""))), None]
}

/// Without `-n`, an object that names no namespace may well be applied to that of the other.
fn namespace_meant<'n>(own: Option<&'n str>, theirs: &HashSet<Option<&'n str>>) -> Option<Option<&'n str>> {
    let only = || theirs.iter().next().filter(|_| own.is_none() && theirs.len() == 1);
    theirs.get(&own).or(theirs.get(&None)).or_else(only).copied()
}
