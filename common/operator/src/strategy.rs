//! The seam between the shared reconciler and the two ways of watching a ConfigMap.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use tcaplus_api::{Reason, TcaplusSpec};
use tcaplus_runtime::{
    api_server::{ApiError, ApiServer},
    key::Key,
};

use crate::{resource::Resource, source::Source};

/// How an operator relates resources to ConfigMaps.
///
/// The two `on_*` methods are called in watch order, and always before the reconcile that the event causes.
#[expect(
    async_fn_in_trait,
    reason = "reconciles run on one thread, so no caller needs the futures to be Send"
)]
pub trait Strategy: 'static {
    /// The operator's name: its command, field manager and lease.
    const NAME: &'static str;

    /// The access it needs beyond what the reconciler does. Checked at start-up.
    const PERMISSIONS: &'static [Permission] = &[];

    /// A label selector for ConfigMaps to replay through [`Self::on_config_map`] whenever the watch starts
    /// again from a list. Only an operator that creates ConfigMaps has any to find again.
    const RECALL: Option<&'static str> = None;

    /// How long ConfigMap events may pile up after one has come. Reading a burst in one go takes less CPU than
    /// waking for each event, so an operator whose edits do not arrive on that watch can afford a pause.
    const CONFIG_MAP_PAUSE: Duration = Duration::ZERO;

    /// Whether resources like this one are this operator's.
    fn serves(spec: &TcaplusSpec) -> bool;

    /// A resource of either variant now has this spec, or is gone.
    fn on_resource(&self, resource: &Key, spec: Option<&TcaplusSpec>);

    /// The resources that an event on a ConfigMap concerns. Called for every ConfigMap in the cluster.
    fn on_config_map(&self, event: &ConfigMapEvent<'_>) -> Vec<Key>;

    /// Gets the files of a resource that this operator serves.
    async fn load(
        &self,
        api: &ApiServer,
        resource: &Resource,
        freshness: Freshness<'_>,
    ) -> Result<Loaded, ApiError>;

    /// Asked after each reconcile: a repair that [`Self::load`] put off, although it gave the files.
    fn take_unrepaired(&self, _resource: &Key) -> Option<Unrepaired> {
        None
    }

    /// Whether a resource that is now the other operator's still has something to [`Self::release`].
    fn holds(&self, _resource: &Key) -> bool {
        false
    }

    /// Lets go of what was made for a resource that is now the other operator's.
    async fn release(&self, _api: &ApiServer, _resource: &Key) -> Result<(), ApiError> {
        Ok(())
    }
}

/// A ConfigMap was created, changed or deleted. Only its metadata is watched.
#[derive(Debug)]
pub struct ConfigMapEvent<'a> {
    /// The ConfigMap.
    pub config_map: &'a Key,
    /// The name in its controller ownerReference, if that is a Tcaplus.
    pub controller: Option<&'a str>,
}

/// What is known about the ConfigMap as a reconcile begins.
#[derive(Clone, Copy, Debug)]
pub struct Freshness<'a> {
    /// When the reconcile was last asked for. A read that started later is as good as a new one.
    pub asked_at: Instant,
    /// The resourceVersion that the last complete reconcile loaded.
    pub last_version: Option<&'a str>,
}

/// The result of [`Strategy::load`].
#[derive(Clone)]
pub enum Loaded {
    /// The ConfigMap holds these files.
    Files {
        /// The files.
        source: Rc<Source>,
        /// The resourceVersion at which it does.
        version: String,
    },
    /// The ConfigMap would hold these files, were the resource not suspended.
    Unwritten(Rc<Source>),
    /// There are no files to go by.
    Unavailable {
        /// The reason for `Ready`.
        reason: Reason,
        /// What is wrong, and what to do.
        message: String,
        /// Whether to try again with backoff, because no ConfigMap event will announce the cure.
        retry: bool,
    },
}

/// A repair that waits, because someone keeps undoing it. The resource is reconciled again, with backoff.
#[derive(Clone, Debug)]
pub struct Unrepaired {
    /// Who does what, and what to do.
    pub message: String,
    /// Whether to warn of it, in the log and with an event.
    pub is_news: bool,
}

/// Verbs on one kind of object, as an RBAC rule names them.
#[derive(Clone, Copy, Debug)]
pub struct Permission {
    /// The API group; empty for the core group.
    pub group: &'static str,
    /// The plural, with `/subresource` if there is one.
    pub resource: &'static str,
    /// The verbs.
    pub verbs: &'static [&'static str],
}
