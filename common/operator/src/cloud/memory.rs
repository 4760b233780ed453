//! What the process keeps of a resource, beside its status. Losing it harms no table.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use tcaplus_api::TcaplusStatus;
use tcaplus_runtime::{key::Key, queue::Account};
use tcaplus_sync::status::{self, FirstSeen, Unsaved};
use tcaplus_tencent::TaskSearch;

use super::{credentials, prune::Uploads, schemas::Schemas};
use crate::resource::Resource;

pub(super) struct Memory {
    uid: Rc<str>,
    first_seen: RefCell<Option<FirstSeen>>,
    pub secret: RefCell<Option<credentials::Read>>,
    pub unsaved: RefCell<Unsaved>,
    pub schemas: Schemas,
    pub uploads: Uploads,
    pub last_search: Cell<Option<Box<TaskSearch>>>,
    pub account: Cell<Option<Account>>,
}

#[derive(Default)]
pub(crate) struct Memories(RefCell<HashMap<Key, Rc<Memory>>>);

impl Memories {
    /// Called before a reconcile writes anything.
    pub fn meet(&self, resource: &Resource) {
        let Resource { spec, status, stored, .. } = resource;
        if FirstSeen::is_needed(status, spec) {
            let first = || FirstSeen::new(spec, stored.generation, stored.deleting, resource.has_finalizer());
            self.of(resource).first_seen.borrow_mut().get_or_insert_with(first);
        }
    }

    /// The resource's status, with all that is known and not yet stored. Every reconcile starts from this.
    pub fn status(&self, resource: &Resource) -> TcaplusStatus {
        let Resource { key, spec, stored, .. } = resource;
        let mut status = resource.status.clone();
        if let Some(memory) = self.0.borrow().get(key).filter(|memory| memory.uid == stored.uid) {
            if let Some(first_seen) = &*memory.first_seen.borrow() {
                status = status::upgrade(status, first_seen);
            }
            memory.unsaved.borrow().recall(&mut status);
        }
        status::begin(status, spec)
    }

    pub(super) fn secret(&self, resource: &Key) -> Option<credentials::Read> {
        self.0.borrow().get(resource)?.secret.borrow().clone()
    }

    /// A status has been written.
    pub fn saved(&self, resource: &Resource) {
        if let Some(memory) = self.0.borrow().get(&resource.key) {
            memory.unsaved.take();
            memory
                .first_seen
                .borrow_mut()
                .take_if(|_| !FirstSeen::is_needed(&resource.status, &resource.spec));
        }
    }

    /// The account that the resource last called with.
    pub fn account(&self, resource: &Key) -> Option<Account> {
        self.0.borrow().get(resource)?.account.get()
    }

    pub fn forget(&self, resource: &Key) {
        self.0.borrow_mut().remove(resource);
    }

    pub(super) fn of(&self, Resource { key, stored, .. }: &Resource) -> Rc<Memory> {
        let new = || {
            Rc::new(Memory {
                uid: stored.uid.clone(),
                first_seen: RefCell::default(),
                secret: RefCell::default(),
                unsaved: RefCell::default(),
                schemas: Schemas::default(),
                uploads: Uploads::default(),
                last_search: Cell::default(),
                account: Cell::default(),
            })
        };
        let mut all = self.0.borrow_mut();
        let memory = all.entry(key.clone()).or_insert_with(new);
        if memory.uid != stored.uid {
            *memory = new();
        }
        memory.clone()
    }
}
