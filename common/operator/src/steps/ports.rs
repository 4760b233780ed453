//! All the I/O of a reconcile.

#![expect(
    async_fn_in_trait,
    reason = "reconciles run on one thread, so no caller needs the futures to be Send"
)]

use std::{collections::BTreeSet, rc::Rc};

use jiff::{SignedDuration, Timestamp};
use tcaplus_api::{LabelSelector, Tcaplus, TcaplusStatus};
use tcaplus_planner::{
    Application, Batch, Call, Desired, Fault, ListedTable, Observed, OldPods, PodsUnknown, Proposal, Record,
    Reply, StoredFile, Task, Turn,
};
use tcaplus_runtime::{api_server::ApiError, offload::Offload};
use tcaplus_schema::UploadFile;
use tcaplus_tencent::Error;

use super::{failure::Failure, memory::Memory};
use crate::strategy::Loaded;

/// Kubernetes and the process, as one reconcile of one resource sees them.
pub trait Cluster {
    /// What [`connect`](Self::connect) gives.
    type Service: Service;

    /// The resource as it was last stored, with this reconcile's own writes.
    fn resource(&self) -> &Tcaplus;
    /// What the process keeps of it. Asked for only with a target.
    fn memory(&self) -> Rc<Memory>;
    /// Where work on large schemas goes.
    fn offload(&self) -> &Offload;
    /// The time.
    fn now(&self) -> Timestamp;

    /// Gets its files.
    async fn load(&mut self) -> Result<Loaded, ApiError>;
    /// Adds or removes its finalizer, unless it has changed since it was read.
    async fn set_finalizer(&mut self, wanted: bool) -> Result<(), ApiError>;
    /// Replaces its status, unless it has changed since it was read.
    async fn write_status(&mut self, status: TcaplusStatus) -> Result<(), ApiError>;
    /// Says that its deletion has left tables live.
    fn warn_of_tables(&self, message: &str);

    /// Asks the resources that `spec.rollout` selects. It is reconciled again when the answer changes.
    async fn turn(&self, proposal: Proposal) -> Result<Turn, ApiError>;
    /// Its servers that were not built from the files with this digest. It is reconciled again when the answer changes.
    /// With no digest it has nothing to lose, and asks only whether pods can be read.
    async fn old_pods(
        &self,
        selector: &LabelSelector,
        digest: Option<&str>,
    ) -> Result<Result<OldPods, PodsUnknown>, ApiError>;
    /// Looks for another resource, by `NAMESPACE/NAME`.
    async fn look_up(&self, resource: &str) -> Result<Lookup, ApiError>;
    /// Logs in to its table group.
    async fn connect(&self, desired: &Desired) -> Result<Self::Service, Failure>;
}

/// What is known of another resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// There is none of that name.
    Gone,
    /// It exists, with this `spec.target.adoptFrom`.
    Exists(Option<String>),
    /// The operator may not look there.
    Forbidden,
}

/// One table group in TcaplusDB. Reads may be retried; each write is sent once.
pub trait Service {
    /// Files that it has accepted.
    type Upload;

    /// How long a write that has arrived gets to show itself.
    fn patience(&self) -> SignedDuration;
    /// For how long a write with no reply may still arrive.
    fn request_lifetime(&self) -> SignedDuration;

    /// The applications with these ids, or with `None` all the group's.
    async fn applications(&self, ids: Option<&[String]>) -> Result<Vec<Application>, Error>;
    /// The tasks with these ids.
    async fn tasks(&self, ids: &[String]) -> Result<Vec<Task>, Error>;
    /// The group's tasks since then, and its deletes of any age.
    async fn search_tasks(&self, since: Timestamp) -> Result<Vec<Task>, Error>;
    /// The live tables, of which about so many are expected. They have no schemas yet.
    async fn live(&self, expected: usize) -> Result<Vec<ListedTable>, Error>;
    /// Just these live tables, likewise, if that is cheaper than a listing and each is found.
    async fn find_live(&self, names: &[&str]) -> Option<Vec<ListedTable>>;
    /// The tables in the recycle bin, likewise.
    async fn bin(&self) -> Result<Vec<ListedTable>, Error>;
    /// Gives the tables with these ids their schemas.
    async fn read_schemas(
        &self,
        observed: &mut Observed,
        ids: &BTreeSet<String>,
        record: &Record,
    ) -> Result<(), Error>;
    /// Those of the cluster's files whose names are wanted.
    async fn files(&self, since: Since, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<StoredFile>, Error>;
    /// The text of each file.
    async fn download(&self, files: &[StoredFile]) -> Result<Vec<String>, Error>;

    /// Whether [`live`](Self::live) found the group missing, and the spec says what to create it as.
    fn lacks_group(&self) -> bool;
    /// Creates it.
    async fn create_group(&self) -> Result<(), Error>;
    /// Stores the batch's files and the copy of the record, and has the files checked for the batch's tables.
    async fn upload(
        &self,
        batch: Option<&Batch>,
        copy: Option<&UploadFile>,
    ) -> Result<Uploaded<Self::Upload>, Error>;
    /// Sends calls with one action as one request, and gives a reply for each.
    async fn submit(&self, calls: &[Call], upload: Option<&Self::Upload>) -> Result<Vec<Reply>, Error>;
    /// Deletes files, and gives the ids of those that there is no use in trying again.
    async fn delete_files(&self, files: &[StoredFile]) -> Result<Vec<i64>, Error>;
}

/// The moment after which a listing must have begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Since {
    /// When this reconcile was asked for. One edit asks for a whole fleet's at once, so they can share a listing.
    Queued,
    /// This call.
    Now,
}

/// What came of [`Service::upload`].
pub struct Uploaded<T> {
    /// For [`Service::submit`].
    pub upload: T,
    /// The batch's files, as stored.
    pub files: Vec<StoredFile>,
    /// The copy, as stored.
    pub copy: Option<StoredFile>,
    /// The batch's tables for which the service refuses the files.
    pub refused: Vec<(String, Fault)>,
}

impl<T> Uploaded<T> {
    pub(super) fn refusal(&self, call: &Call) -> Option<Fault> {
        self.refused.iter().find(|(table, _)| *table == call.table).map(|(_, fault)| fault.clone())
    }
}
