//! What the ownerReference alone cannot tell.
//!
//! An event shows only a ConfigMap's new state. If the reference was just removed, or the ConfigMap is a
//! stranger's whose name a resource waits for, it leads nowhere. Nor can a resource be asked what it owns.

use std::collections::{BTreeSet, HashMap};

use tcaplus_api::TcaplusSpec;
use tcaplus_operator::Key;

#[derive(PartialEq)]
enum Wish {
    Template(Key),
    /// The resource is the other operator's.
    Reference {
        suspended: bool,
    },
}

#[derive(Default)]
pub struct Claims {
    wishes: HashMap<Key, Wish>,
    /// By ConfigMap, the resources whose template names it. More than one is a conflict.
    claimants: HashMap<Key, Vec<Key>>,
    /// By resource, the ConfigMaps that it may still control and no longer wants.
    leftovers: HashMap<Key, BTreeSet<Key>>,
}

impl Claims {
    pub fn set(&mut self, resource: &Key, spec: Option<&TcaplusSpec>) {
        let wish = spec.map(|spec| match &spec.config_map_template {
            Some(template) => Wish::Template(resource.sibling(&template.name)),
            None => Wish::Reference { suspended: spec.is_suspended() },
        });
        if self.wishes.get(resource) == wish.as_ref() {
            return;
        }
        if let Some(Wish::Template(config_map)) = &wish {
            let only_one = || Vec::with_capacity(1);
            self.claimants.entry(config_map.clone()).or_insert_with(only_one).push(resource.clone());
        }
        let earlier = match wish {
            Some(wish) => self.wishes.insert(resource.clone(), wish),
            None => {
                self.leftovers.remove(resource);
                self.wishes.remove(resource)
            }
        };
        if let Some(Wish::Template(config_map)) = earlier {
            self.withdraw(resource, &config_map);
            self.note_controlled(resource, &config_map);
        }
    }

    pub fn claimants(&self, config_map: &Key) -> &[Key] {
        self.claimants.get(config_map).map_or(&[], Vec::as_slice)
    }

    /// Notes that a resource may control a ConfigMap. Resources of other shards are none of our business.
    pub fn note_controlled(&mut self, resource: &Key, config_map: &Key) {
        match self.wishes.get(resource) {
            Some(Wish::Template(wanted)) if wanted == config_map => {}
            Some(_) => drop(self.leftovers.entry(resource.clone()).or_default().insert(config_map.clone())),
            None => {}
        }
    }

    /// Takes a resource's leftovers to deal with them. Any that remain must be noted again.
    pub fn take_leftovers(&mut self, resource: &Key) -> BTreeSet<Key> {
        self.leftovers.remove(resource).unwrap_or_default()
    }

    pub fn has_leftovers_to_release(&self, resource: &Key) -> bool {
        matches!(self.wishes.get(resource), Some(Wish::Reference { suspended: false }))
            && self.leftovers.contains_key(resource)
    }

    fn withdraw(&mut self, resource: &Key, config_map: &Key) {
        let Some(claimants) = self.claimants.get_mut(config_map) else { return };
        claimants.retain(|claimant| claimant != resource);
        if claimants.is_empty() {
            self.claimants.remove(config_map);
        }
    }
}

#[cfg(test)]
mod tests {
    use tcaplus_api::{ConfigMapRef, ConfigMapTemplate};

    use super::*;

    fn template(name: &str) -> TcaplusSpec {
        let template = ConfigMapTemplate { name: name.into(), ..Default::default() };
        TcaplusSpec { config_map_template: Some(template), ..Default::default() }
    }

    #[test]
    fn a_rename_or_a_switch_leaves_a_leftover_and_a_deletion_leaves_nothing() {
        let (mut claims, t) = (Claims::default(), Key::new("game", "t"));
        claims.set(&t, Some(&template("p")));
        claims.set(&t, Some(&template("p")));
        assert_eq!(claims.claimants(&t.sibling("p")), std::slice::from_ref(&t));
        assert!(claims.take_leftovers(&t).is_empty());

        claims.set(&t, Some(&template("q")));
        assert!(claims.claimants(&t.sibling("p")).is_empty() && !claims.has_leftovers_to_release(&t));
        assert_eq!(claims.take_leftovers(&t), [t.sibling("p")].into());

        claims.set(
            &t,
            Some(&TcaplusSpec {
                config_map_ref: Some(ConfigMapRef { name: "q".into() }),
                ..Default::default()
            }),
        );
        assert!(claims.has_leftovers_to_release(&t));

        claims.set(&t, None);
        assert!(claims.wishes.is_empty() && claims.claimants.is_empty() && claims.leftovers.is_empty());
    }
}
