//! What the process keeps of each resource with a target. Losing it harms no table.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use tcaplus_api::Target;
use tcaplus_runtime::{key::Key, queue::Account};
use tcaplus_tencent::TaskSearch;

use super::{credentials, schemas::Schemas};
use crate::{resource::Resource, steps::Memory};

#[derive(Default)]
pub(crate) struct Session {
    uid: Rc<str>,
    /// File ids mean nothing in another cluster.
    group: Option<String>,
    pub memory: Rc<Memory>,
    pub(super) secret: RefCell<Option<credentials::Read>>,
    pub(super) schemas: Schemas,
    pub(super) last_search: Cell<Option<Box<TaskSearch>>>,
    pub(super) account: Cell<Option<Account>>,
}

#[derive(Default)]
pub(crate) struct Sessions(RefCell<HashMap<Key, Rc<Session>>>);

impl Sessions {
    pub fn of(&self, resource: &Resource) -> Rc<Session> {
        let (uid, group) = (&resource.stored.uid, resource.spec.target.as_ref().map(Target::group_path));
        let mut all = self.0.borrow_mut();
        let session = all.entry(resource.key.clone()).or_default();
        if (&session.uid, &session.group) != (uid, &group) {
            *session = Rc::new(Session { uid: uid.clone(), group, ..Session::default() });
        }
        session.clone()
    }

    pub(super) fn secret(&self, resource: &Key) -> Option<credentials::Read> {
        self.0.borrow().get(resource)?.secret.borrow().clone()
    }

    /// The account that the resource last called with.
    pub fn account(&self, resource: &Key) -> Option<Account> {
        self.0.borrow().get(resource)?.account.get()
    }

    pub fn forget(&self, resource: &Key) {
        self.0.borrow_mut().remove(resource);
    }
}
