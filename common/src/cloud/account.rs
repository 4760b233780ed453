//! Whose calls a resource makes, so that the queue can keep one account from holding up another.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use tcaplus_api::Target;
use tcaplus_tencent::Group;

use crate::key::Key;

/// Stands for a secret id; or, until that has been read, for the Secret that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Account(pub u64);

impl Account {
    pub fn presumed(resource: &Key, target: &Target) -> Self {
        Self::hashed((resource.namespace(), format!("{:?}", target.credentials_secret_ref)))
    }

    pub(super) fn of(group: &Group) -> Self {
        Self::hashed(group.account())
    }

    fn hashed(what: impl Hash) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::default().hash_one(what))
    }
}
