//! TcaplusDB, for the steps of a reconcile: logging in, and the calls.

mod convert;
mod credentials;
mod identity;
mod schemas;
pub(crate) mod secrets;
mod sessions;
mod table_group;

use std::{cell::Cell, time::Instant};

use tcaplus_api::Target;
use tcaplus_runtime::{api_server::ApiServer, offload::Offload, queue::Account};
use tcaplus_tencent::{Location, Tencent};

pub(crate) use self::{
    identity::OwnIdentity,
    table_group::{TableGroup, Waits},
};
use self::{schemas::Library, sessions::Sessions};
use crate::{resource::Resource, steps::Failure};

/// What all resources with a target share.
pub(crate) struct Cloud {
    tencent: Tencent,
    own_identity: Option<OwnIdentity>,
    waits: Waits,
    library: Library,
    pub sessions: Sessions,
}

impl Cloud {
    pub fn new(tencent: Tencent, own_identity: Option<OwnIdentity>, waits: Waits) -> Self {
        Self { tencent, own_identity, waits, library: Library::default(), sessions: Sessions::default() }
    }

    pub async fn connect<'a>(
        &'a self,
        (api, offload): (&ApiServer, &'a Offload),
        resource: &Resource,
        target: &Target,
        queued_at: Instant,
    ) -> Result<TableGroup<'a>, Failure> {
        let session = self.sessions.of(resource);
        let (read, credentials) = match target.secret_name() {
            Some(name) => {
                let (read, credentials) = credentials::read(api, resource.key.sibling(name)).await;
                (Some(read), credentials)
            }
            None => (None, identity::credentials(self.own_identity.as_ref(), resource.key.namespace()).await),
        };
        session.secret.replace(read);
        let location = Location {
            region: target.region.clone(),
            cluster_id: target.cluster_id.clone(),
            table_group_id: target.table_group_id.clone(),
        };
        let group = self.tencent.group(credentials?, location);
        session.account.set(Some(Account::of(group.account())));
        let (name, is_missing) = (target.table_group_name.clone(), Cell::new(false));
        let last_search = Cell::new(session.last_search.take());
        Ok(TableGroup {
            group,
            name,
            is_missing,
            waits: self.waits,
            queued_at,
            session,
            last_search,
            library: &self.library,
            offload,
        })
    }
}
