//! The field index on `.spec.configMapRef.name`, per namespace.

use std::collections::{BTreeSet, HashMap};

use tcaplus_operator::Key;

/// Which resources refer to each ConfigMap. It has no entry for a ConfigMap that none refers to.
#[derive(Default)]
pub struct FieldIndex {
    /// Pairs of a ConfigMap and a resource. Most ConfigMaps have one, so a set for each would be mostly empty room.
    references: BTreeSet<(Key, Key)>,
    /// By resource, because an event does not say what a resource referred to before.
    config_maps: HashMap<Key, Key>,
}

impl FieldIndex {
    /// Notes the ConfigMap that a resource now refers to, if any.
    pub fn set(&mut self, resource: &Key, config_map: Option<Key>) {
        if self.config_maps.get(resource) == config_map.as_ref() {
            return;
        }
        if let Some(earlier) = self.config_maps.remove(resource) {
            self.references.remove(&(earlier, resource.clone()));
        }
        if let Some(config_map) = config_map {
            self.references.insert((config_map.clone(), resource.clone()));
            self.config_maps.insert(resource.clone(), config_map);
        }
    }

    pub fn referrers(&self, config_map: &Key) -> impl Iterator<Item = &Key> {
        let from_first = self.references.range((config_map.clone(), config_map.sibling(""))..);
        from_first.map_while(move |(referenced, resource)| (referenced == config_map).then_some(resource))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn referrers(index: &FieldIndex, namespace: &str, name: &str) -> Vec<String> {
        index.referrers(&Key::new(namespace, name)).map(Key::to_string).collect()
    }

    #[test]
    fn entries_follow_their_resources_and_leave_nothing_behind() {
        let (a, b, elsewhere) = (Key::new("game", "a"), Key::new("game", "b"), Key::new("shop", "a"));
        let mut index = FieldIndex::default();
        for resource in [&a, &b, &elsewhere] {
            index.set(resource, Some(resource.sibling("p")));
        }
        assert_eq!(referrers(&index, "game", "p"), ["game/a", "game/b"]);
        assert_eq!(referrers(&index, "shop", "p"), ["shop/a"]);

        index.set(&a, Some(a.sibling("p2")));
        index.set(&b, Some(b.sibling("p")));
        assert_eq!(referrers(&index, "game", "p"), ["game/b"]);
        assert_eq!(referrers(&index, "game", "p2"), ["game/a"]);
        assert!(referrers(&index, "game", "o").is_empty());

        for resource in [&a, &b, &elsewhere] {
            index.set(resource, None);
        }
        assert!(index.references.is_empty() && index.config_maps.is_empty());
    }
}
