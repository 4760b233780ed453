//! A fleet in the order in which a release goes through it.

use std::collections::HashMap;

use kube::ResourceExt;
use tcaplus_api::{Rollout, Tcaplus};

/// The resources of a namespace that have the same `spec.rollout`.
pub struct Wave<'a> {
    namespace: Option<&'a str>,
    rollout: Option<&'a Rollout>,
    pub resources: Vec<&'a Tcaplus>,
}

impl Wave<'_> {
    /// It has no number, since the waves before it may not be selected.
    pub fn title(&self, with_namespace: bool) -> String {
        let title = match self.rollout {
            None => "First wave".into(),
            Some(Rollout { after, soak }) => {
                let earlier =
                    Some(after.to_string()).filter(|it| !it.is_empty()).unwrap_or("all others".into());
                format!(
                    "After {earlier}{}",
                    soak.as_ref().map(|soak| format!(", soak {soak}")).unwrap_or_default()
                )
            }
        };
        match self.namespace.filter(|_| with_namespace) {
            Some(namespace) => format!("{title}, in {namespace}"),
            None => title,
        }
    }
}

pub fn has_waves(resources: &[Tcaplus]) -> bool {
    resources.iter().any(|resource| resource.spec.rollout.is_some())
}

/// Namespace by namespace, each wave after all that it waits for.
pub fn in_order(resources: &[Tcaplus]) -> Vec<Wave<'_>> {
    let (mut waves, mut indexes) = (Vec::new(), HashMap::new());
    for resource in resources {
        let (namespace, rollout) = (resource.metadata.namespace.as_deref(), resource.spec.rollout.as_ref());
        let index = *indexes.entry((namespace, rollout)).or_insert(waves.len());
        if index == waves.len() {
            waves.push(Wave { namespace, rollout, resources: Vec::new() });
        }
        waves[index].resources.push(resource);
    }
    let mut depths = vec![None; waves.len()];
    let depths = Vec::from_iter((0..waves.len()).map(|index| depth(index, &waves, &mut depths)));
    let mut waves = Vec::from_iter(depths.into_iter().zip(waves));
    waves.sort_by_key(|(depth, wave)| (wave.namespace, *depth));
    waves.into_iter().map(|(_, wave)| wave).collect()
}

fn depth(index: usize, waves: &[Wave<'_>], known: &mut [Option<usize>]) -> usize {
    let (None, Some(rollout)) = (known[index], waves[index].rollout) else {
        return known[index].unwrap_or(0);
    };
    // A cycle ends here.
    known[index] = Some(0);
    let selects = rollout.after.matcher();
    let is_earlier = |other: &usize| {
        waves[*other].namespace == waves[index].namespace
            && waves[*other].resources.iter().any(|resource| selects(resource.labels()))
    };
    let deepest = (0..waves.len()).filter(is_earlier).map(|other| depth(other, waves, known)).max();
    *known[index].insert(deepest.unwrap_or(0) + 1)
}
