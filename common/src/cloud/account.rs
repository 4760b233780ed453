//! Whose calls a resource makes, so that the queue can keep one account from holding up another.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use tcaplus_api::Target;
use tcaplus_tencent::Group;

use crate::key::Key;

/// Stands for a secret id or a role; or, until that is known, for where it will come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Account(pub u64);

impl Account {
    pub fn presumed(resource: &Key, target: &Target) -> Self {
        Self::hashed((resource.namespace(), target.secret_name()))
    }

    pub(super) fn of(group: &Group) -> Self {
        Self::hashed(group.account())
    }

    fn hashed(what: impl Hash) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::default().hash_one(what))
    }
}
