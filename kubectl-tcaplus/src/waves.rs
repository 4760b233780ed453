//! The order of the resources of one version, as the operator's own index of waves has it.

use std::collections::HashMap;

use kube::api::ObjectMeta;
use tcaplus_api::{Tcaplus, TcaplusSpec};
use tcaplus_planner::{Peers, Wait};

use crate::{compile::Checked, input::Declared};

/// Schemas that follow the same ones, by their indexes.
pub struct Wave {
    pub members: Vec<usize>,
    pub earlier: Vec<usize>,
}

#[derive(Default)]
struct Namespace<'a> {
    peers: Peers,
    indexes: HashMap<&'a str, usize>,
    /// Environments use the same names, and then nothing says who follows whom.
    has_namesakes: bool,
}

/// Every schema once, each after those that it follows.
pub fn in_order(schemas: &[Checked]) -> Vec<Wave> {
    let (namespaces, mut members) = (namespaces(schemas), HashMap::<_, Vec<_>>::new());
    for (index, resource) in schemas.iter().map(|it| it.input.resource()).enumerate() {
        let follows = resource.and_then(|it| Some((&it.name().namespace, &it.rollout.as_ref()?.after)));
        members.entry(follows.filter(|(it, _)| !namespaces[it].has_namesakes)).or_default().push(index);
    }
    let mut waves = Vec::from_iter(members.into_iter().map(|(follows, members)| {
        let earlier = follows.into_iter().flat_map(|(namespace, after)| {
            let Namespace { peers, indexes, .. } = &namespaces[namespace];
            peers.names_before(after).map(|name| indexes[name])
        });
        Wave { earlier: earlier.filter(|other| members != [*other]).collect(), members }
    }));
    waves.sort_by_key(|wave| (wave.earlier.len(), wave.members[0]));
    waves
}

/// The schemas that can make no change: their selector matches nothing, or leads back.
pub fn stuck(schemas: &[Checked]) -> Vec<(usize, Wait)> {
    let of = |it: &Namespace<'_>| {
        Vec::from_iter(it.peers.stuck().into_iter().map(|(name, wait)| (it.indexes[name], wait)))
    };
    namespaces(schemas).values().flat_map(of).collect()
}

/// None if there are no waves.
fn namespaces(schemas: &[Checked]) -> HashMap<&Option<String>, Namespace<'_>> {
    let resources = schemas.iter().enumerate().filter_map(|(index, it)| Some((index, it.input.resource()?)));
    let has_waves = resources.clone().any(|(_, it)| it.rollout.is_some());
    let mut namespaces = HashMap::<_, Namespace<'_>>::new();
    for (index, resource) in resources.filter(|_| has_waves) {
        let namespace = namespaces.entry(&resource.name().namespace).or_default();
        namespace.peers.insert(&as_peer(resource));
        namespace.has_namesakes |= namespace.indexes.insert(&resource.name().name, index).is_some();
    }
    namespaces
}

fn as_peer(resource: &Declared) -> Tcaplus {
    let (name, labels) = (Some(resource.name().name.clone()), Some(resource.labels.clone()));
    let spec = TcaplusSpec { rollout: resource.rollout.as_deref().cloned(), ..TcaplusSpec::default() };
    Tcaplus { metadata: ObjectMeta { name, labels, ..ObjectMeta::default() }, spec, status: None }
}
