//! The API server: resources with conditional writes and finalizers.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use tcaplus_api::{
    ConfigMapRef, LabelSelector, Reason, Rollout, Servers, Target, Tcaplus, TcaplusSpec, TcaplusStatus,
};
use tcaplus_planner::Peers;

use crate::{
    servers,
    story::{Alias, Setup, Trait},
};

/// A realm, and which of its names.
pub type Key = (usize, Alias);

#[derive(Clone)]
pub struct Manifest {
    pub alias: Alias,
    pub spec: TcaplusSpec,
}

impl Manifest {
    pub fn first(setup: &Setup, realm: usize) -> Self {
        let rollout = setup.wave(realm).checked_sub(1).map(|wave| Rollout {
            after: LabelSelector { match_labels: labels(wave), ..LabelSelector::default() },
            soak: Some(setup.soak_seconds())
                .filter(|seconds| *seconds > 0)
                .map(|seconds| format!("{seconds}s")),
        });
        let spec = TcaplusSpec {
            config_map_ref: Some(ConfigMapRef { name: format!("tables{}", setup.config_map(realm)) }),
            target: setup
                .has_target(realm)
                .then(|| Target { table_group_id: realm.to_string(), ..Target::default() }),
            rollout,
            servers: setup.has(Trait::Servers).then(|| Servers {
                selector: LabelSelector {
                    match_labels: [("realm".into(), realm.to_string())].into(),
                    ..LabelSelector::default()
                },
            }),
            windows: if setup.has(Trait::Windows) { servers::windows() } else { Vec::new() },
            ..TcaplusSpec::default()
        };
        Self { alias: Alias::First, spec }
    }
}

fn labels(wave: usize) -> BTreeMap<String, String> {
    [("wave".into(), wave.to_string())].into()
}

#[derive(Default)]
pub struct Api {
    objects: BTreeMap<Key, Tcaplus>,
    /// The watch of the namespace that has the waves.
    pub peers: Peers,
    pub writes: u64,
}

impl Api {
    pub fn get(&self, key: Key) -> Option<&Tcaplus> {
        self.objects.get(&key)
    }

    pub fn all(&self) -> impl Iterator<Item = (Key, &Tcaplus)> {
        self.objects.iter().map(|(key, object)| (*key, object))
    }

    pub fn apply(&mut self, realm: usize, wave: usize, Manifest { alias, mut spec }: Manifest) {
        spec.rollout.take_if(|_| alias == Alias::Moved);
        let mut object = self.get((realm, alias)).cloned().unwrap_or_else(|| {
            let name = alias.name(realm);
            let (namespace, name) = name.split_once('/').map(|(a, b)| (a.into(), b.into())).unzip();
            let metadata = ObjectMeta {
                namespace,
                name,
                uid: self.uid(),
                labels: Some(labels(wave)),
                ..ObjectMeta::default()
            };
            Tcaplus { metadata, spec: TcaplusSpec::default(), status: None }
        });
        if object.spec != spec {
            object.spec = spec;
            *object.metadata.generation.get_or_insert(0) += 1;
            self.store((realm, alias), object);
        }
    }

    pub fn delete(&mut self, key: Key) {
        if let Some(mut object) = self.get(key).filter(|it| !is_deleted(it)).cloned() {
            object.metadata.deletion_timestamp = Some(Time(jiff::Timestamp::UNIX_EPOCH));
            *object.metadata.generation.get_or_insert(0) += 1;
            self.store(key, object);
        }
    }

    /// Whether this is still the stored version.
    pub fn is_current(&self, key: Key, object: &Tcaplus) -> bool {
        self.get(key).is_some_and(|it| it.metadata.resource_version == object.metadata.resource_version)
    }

    /// Returns it as stored.
    pub fn store(&mut self, key: Key, mut object: Tcaplus) -> Tcaplus {
        self.writes += 1;
        object.metadata.resource_version = Some(self.writes.to_string());
        if is_deleted(&object) && object.metadata.finalizers.is_none() {
            self.remove(key);
            return object;
        }
        if key.1 != Alias::Moved {
            self.peers.insert(&object);
        }
        self.objects.insert(key, object.clone());
        object
    }

    /// With no regard for its finalizer.
    pub fn remove(&mut self, key: Key) {
        if let Some(object) = self.objects.remove(&key).filter(|_| key.1 != Alias::Moved) {
            self.peers.remove(&object.metadata.name.unwrap_or_default());
        }
    }

    pub fn uid(&self) -> Option<String> {
        Some(format!("uid-{}", self.writes))
    }
}

pub fn is_deleted(object: &Tcaplus) -> bool {
    object.metadata.deletion_timestamp.is_some()
}

pub fn uid(object: &Tcaplus) -> String {
    object.metadata.uid.clone().unwrap_or_default()
}

pub fn reason(status: &TcaplusStatus) -> Option<Reason> {
    status.reason()
}
