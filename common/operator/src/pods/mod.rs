//! The fourth watch relation: from a pod to the resources whose `spec.servers` selects it.
//!
//! A namespace in which some resource has `spec.servers` gets one watch of its pods. The index keeps a name, a digest and
//! a time for each pod that some selector selects, and nothing of any other.

mod feed;
mod index;

use std::{cell::RefCell, collections::HashMap, rc::Rc, time::Duration};

use futures::{StreamExt, stream::FuturesUnordered};
use tcaplus_api::LabelSelector;
use tcaplus_planner::{OldPods, PodsUnknown, Readiness};
use tcaplus_runtime::{
    api_server::{ApiError, ApiServer},
    key::Key,
    queue::Cause,
};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

pub(crate) use self::feed::PodFeed;
use self::index::{Link, Namespace};

/// How long a reconcile waits for the watch to start, before it goes on without it.
const PATIENCE: Duration = Duration::from_secs(10);
/// Realms that are deployed together share one list.
const GATHERING: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(crate) struct PodIndex {
    namespaces: RefCell<HashMap<String, Rc<Namespace>>>,
    unwatched: RefCell<Vec<Rc<Namespace>>>,
    opened: Notify,
    /// What [`readiness`](Self::readiness) says has changed.
    pub readiness_changed: Notify,
}

impl PodIndex {
    /// Keeps the index in step with a resource's `spec.servers.selector`.
    pub fn on_resource(&self, resource: &Key, selector: Option<&LabelSelector>) {
        if selector.is_some() || self.namespaces.borrow().contains_key(resource.namespace()) {
            self.edit(resource.namespace(), |namespace| namespace.set_selector(resource, selector));
        }
    }

    /// Indexes the servers of earlier realms, which another shard or the other operator may serve.
    pub async fn follow(&self, namespace: &str, selectors: Vec<LabelSelector>) {
        if !selectors.is_empty() {
            started(&self.edit(namespace, |it| selectors.iter().for_each(|selector| it.follow(selector))))
                .await;
        }
    }

    /// Lets go of those that are no longer wanted.
    pub fn unfollow(&self, namespace: &str, is_wanted: impl Fn(&LabelSelector) -> bool) {
        if self.namespaces.borrow().contains_key(namespace) {
            self.edit(namespace, |namespace| namespace.unfollow(is_wanted));
        }
    }

    /// Whatever is asked about is followed, so that the answer is sure to come.
    pub fn readiness(&self, namespace: &str, selector: &LabelSelector) -> Result<Readiness, PodsUnknown> {
        self.edit(namespace, |it| it.follow(selector)).readiness(selector)
    }

    /// The resource's pods that were not built from the files with this digest. It is woken when that changes. With no
    /// digest it asks only whether pods can be read.
    pub async fn old(
        &self,
        api: &ApiServer,
        (resource, selector): (&Key, &LabelSelector),
        digest: Option<&str>,
    ) -> Result<Result<OldPods, PodsUnknown>, ApiError> {
        let namespace = self.namespaces.borrow().get(resource.namespace()).cloned();
        let Some(namespace) = namespace else { return Ok(Err(PodsUnknown::Disconnected)) };
        started(&namespace).await;
        let old = namespace.ask(resource, selector, digest);
        let Some(digest) = digest.filter(|_| old.as_ref().is_ok_and(OldPods::is_empty)) else {
            return Ok(old);
        };

        // A loss cannot be undone, and a watch can be behind with no sign of it.
        let listed = match feed::list_pods(api, &namespace.name, selector).await {
            Err(error) if error.code() == Some(403) => Err(PodsUnknown::Forbidden),
            listed => Ok(listed?.old(digest)),
        };
        if listed != old {
            namespace.fell_behind(resource, selector, &listed);
        }
        Ok(listed)
    }

    /// Keeps the watches running with `follow`.
    pub async fn run(&self, api: &ApiServer, follow: impl AsyncFn(PodFeed<'_>), wake: impl Fn(&Key, Cause)) {
        let (mut watches, follow, wake) = (FuturesUnordered::new(), &follow, &wake);
        loop {
            watches.extend(self.unwatched.take().into_iter().map(|namespace| async move {
                loop {
                    sleep(GATHERING).await;
                    let Some(selector) = namespace.start() else { return };
                    let readiness_changed = &self.readiness_changed;
                    tokio::select! {
                        biased;
                        () = namespace.outdated() => {}
                        () = follow(PodFeed { api, namespace: &namespace, selector, wake, readiness_changed }) => {}
                    }
                }
            }));
            tokio::select! {
                () = self.opened.notified() => {}
                Some(()) = watches.next() => {}
            }
        }
    }

    /// A namespace is watched for as long as it has a selector.
    fn edit(&self, name: &str, edit: impl FnOnce(&Namespace)) -> Rc<Namespace> {
        let open = || {
            let namespace = Rc::new(Namespace::new(name));
            self.unwatched.borrow_mut().push(namespace.clone());
            self.opened.notify_one();
            namespace
        };
        let namespace = self.namespaces.borrow_mut().entry(name.into()).or_insert_with(open).clone();
        let before = namespace.selector_count();
        edit(&namespace);
        if namespace.selector_count() < before {
            self.readiness_changed.notify_one();
        }
        if namespace.selector_count() == 0 {
            self.namespaces.borrow_mut().remove(name);
            namespace.restart();
        }
        namespace
    }
}

async fn started(namespace: &Namespace) {
    timeout(PATIENCE, namespace.link.subscribe().wait_for(|link| *link != Link::Starting)).await.ok();
}
