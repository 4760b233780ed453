//! What the process keeps of each resource with a target, beside its status. Losing it harms no table.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use tcaplus_api::TcaplusStatus;
use tcaplus_sync::status::{self, Stored, Unsaved};

use super::schemas::Schemas;
use crate::{key::Key, resource::Resource};

pub(super) struct Memory {
    uid: Rc<str>,
    pub unsaved: RefCell<Unsaved>,
    pub schemas: Schemas,
}

#[derive(Default)]
pub(crate) struct Memories(RefCell<HashMap<Key, Rc<Memory>>>);

impl Memories {
    /// The resource's status, with all that is known and not yet stored. Every reconcile starts from this.
    pub fn status(&self, resource: &Resource) -> TcaplusStatus {
        let Resource { key, spec, stored, .. } = resource;
        let stored_in = Stored { spec, generation: stored.generation, deleting: stored.deleting };
        let mut status = status::upgrade(resource.status.clone(), stored_in);
        if let Some(memory) = self.0.borrow().get(key).filter(|memory| memory.uid == stored.uid) {
            memory.unsaved.borrow().recall(&mut status);
        }
        status
    }

    /// A status has been written.
    pub fn saved(&self, resource: &Key) {
        if let Some(memory) = self.0.borrow().get(resource) {
            memory.unsaved.take();
        }
    }

    pub fn forget(&self, resource: &Key) {
        self.0.borrow_mut().remove(resource);
    }

    pub(super) fn of(&self, Resource { key, stored, .. }: &Resource) -> Rc<Memory> {
        let new = || {
            Rc::new(Memory {
                uid: stored.uid.clone(),
                unsaved: RefCell::default(),
                schemas: Schemas::default(),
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
