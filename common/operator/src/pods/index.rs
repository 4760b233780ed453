//! One namespace's selected pods, by selector, and who waits for them.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap, HashSet},
};

use jiff::Timestamp;
use tcaplus_api::{LabelOperator, LabelRequirement, LabelSelector};
use tcaplus_planner::{OldPods, Pod, Pods, PodsUnknown, Readiness};
use tcaplus_runtime::key::Key;
use tokio::sync::watch;

pub(super) type Labels = BTreeMap<String, String>;
type Answer = Result<OldPods, PodsUnknown>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    /// Some selector's pods have yet to be listed.
    Starting,
    Up,
    Down(PodsUnknown),
}

pub(super) struct Namespace {
    pub name: String,
    pub link: watch::Sender<Link>,
    is_outdated: watch::Sender<bool>,
    selectors: RefCell<HashMap<Key, LabelSelector>>,
    selections: RefCell<HashMap<LabelSelector, Selection>>,
}

struct Selection {
    matches: Box<dyn Fn(&Labels) -> bool>,
    pods: Pods,
    /// The served resources that have this selector. With none, it is here for a later wave.
    owners: HashSet<Key>,
    /// Those that have a loss to make, each with the digest of its files and what it was last told.
    waiting: HashMap<Key, (String, Answer)>,
}

impl Namespace {
    pub fn new(name: &str) -> Self {
        let (is_outdated, selectors, selections) = Default::default();
        Self {
            name: name.into(),
            link: watch::Sender::new(Link::Starting),
            is_outdated,
            selectors,
            selections,
        }
    }

    pub fn selector_count(&self) -> usize {
        self.selections.borrow().len()
    }

    pub fn owners(&self) -> Vec<Key> {
        self.selectors.borrow().keys().cloned().collect()
    }

    pub fn set_selector(&self, resource: &Key, selector: Option<&LabelSelector>) {
        let mut selectors = self.selectors.borrow_mut();
        if selectors.get(resource) == selector {
            return;
        }
        if let Some(former) = selectors.remove(resource) {
            let is_unused = self.with(&former, |selection| {
                selection.waiting.remove(resource);
                selection.owners.remove(resource) && selection.owners.is_empty()
            });
            self.selections.borrow_mut().retain(|selector, _| is_unused != Some(true) || *selector != former);
        }
        if let Some(selector) = selector {
            self.follow(selector);
            self.with(selector, |selection| selection.owners.insert(resource.clone()));
            selectors.insert(resource.clone(), selector.clone());
        }
    }

    pub fn follow(&self, selector: &LabelSelector) {
        if !self.selections.borrow().contains_key(selector) {
            let (pods, owners, waiting) = Default::default();
            let selection = Selection { matches: Box::new(selector.matcher()), pods, owners, waiting };
            self.selections.borrow_mut().insert(selector.clone(), selection);
            self.restart();
        }
    }

    pub fn unfollow(&self, is_wanted: impl Fn(&LabelSelector) -> bool) {
        self.selections.borrow_mut().retain(|selector, it| !it.owners.is_empty() || is_wanted(selector));
    }

    /// Has the watch start again, from a new list.
    pub fn restart(&self) {
        self.is_outdated.send_replace(true);
        if *self.link.borrow() == Link::Up {
            self.link.send_replace(Link::Starting);
        }
    }

    pub async fn outdated(&self) {
        self.is_outdated.subscribe().wait_for(|it| *it).await.ok();
    }

    /// The selector for the watch that starts now: what all of them require. `None` if there is nothing to watch.
    pub fn start(&self) -> Option<LabelSelector> {
        self.is_outdated.send_replace(false);
        self.selections.borrow().keys().cloned().reduce(covering)
    }

    pub fn readiness(&self, selector: &LabelSelector) -> Result<Readiness, PodsUnknown> {
        self.known()?;
        self.with(selector, |selection| selection.pods.readiness()).ok_or(PodsUnknown::Disconnected)
    }

    pub fn ask(&self, resource: &Key, selector: &LabelSelector, digest: Option<&str>) -> Answer {
        let ask = |selection: &mut Selection| {
            selection.waiting.remove(resource);
            let Some(digest) = digest else { return self.known().map(|()| OldPods::default()) };
            let answer = self.known().map(|()| selection.pods.old(digest));
            selection.waiting.insert(resource.clone(), (digest.into(), answer.clone()));
            answer
        };
        self.with(selector, ask).unwrap_or(Err(PodsUnknown::Disconnected))
    }

    /// The API server has told the resource what the watch has not.
    pub fn fell_behind(&self, resource: &Key, selector: &LabelSelector, answer: &Answer) {
        self.with(selector, |it| it.waiting.get_mut(resource).map(|(_, told)| *told = answer.clone()));
        self.restart();
    }

    /// Takes in one event. Returns whether some selection's readiness has changed.
    pub fn set_pod(&self, name: &str, pod: Option<(Labels, Pod)>, wake: impl Fn(&Key)) -> bool {
        let (now, mut has_changed) = (Timestamp::now(), false);
        for selection in self.selections.borrow_mut().values_mut() {
            let selected = pod.as_ref().filter(|(labels, _)| (selection.matches)(labels));
            let before = selection.pods.readiness();
            if selection.pods.set(name, selected.map(|(_, pod)| pod.clone()), now) {
                has_changed |= selection.pods.readiness() != before;
                selection.wake_waiting(self.known(), &wake);
            }
        }
        has_changed
    }

    /// Sorts a listed pod into `listed`.
    pub fn sort(&self, name: &str, (labels, pod): (Labels, Pod), listed: &mut HashMap<LabelSelector, Pods>) {
        for (selector, _) in self.selections.borrow().iter().filter(|(_, it)| (it.matches)(&labels)) {
            listed.entry(selector.clone()).or_default().set(name, Some(pod.clone()), Timestamp::now());
        }
    }

    pub fn replace(&self, mut listed: HashMap<LabelSelector, Pods>) {
        for (selector, selection) in self.selections.borrow_mut().iter_mut() {
            selection.pods.replace(listed.remove(selector).unwrap_or_default(), Timestamp::now());
        }
    }

    pub fn wake_waiting(&self, wake: impl Fn(&Key)) {
        self.selections.borrow_mut().values_mut().for_each(|it| it.wake_waiting(self.known(), &wake));
    }

    fn known(&self) -> Result<(), PodsUnknown> {
        match *self.link.borrow() {
            Link::Up => Ok(()),
            Link::Starting => Err(PodsUnknown::Disconnected),
            Link::Down(cause) => Err(cause),
        }
    }

    fn with<T>(&self, selector: &LabelSelector, act: impl FnOnce(&mut Selection) -> T) -> Option<T> {
        self.selections.borrow_mut().get_mut(selector).map(act)
    }
}

impl Selection {
    fn wake_waiting(&mut self, known: Result<(), PodsUnknown>, wake: impl Fn(&Key)) {
        for (resource, (digest, told)) in &mut self.waiting {
            let answer = known.map(|()| self.pods.old(digest));
            if *told != answer {
                *told = answer;
                wake(resource);
            }
        }
    }
}

/// A selector that selects all that either does.
fn covering(a: LabelSelector, b: LabelSelector) -> LabelSelector {
    let exists = |key: &String| LabelRequirement {
        key: key.clone(),
        operator: LabelOperator::Exists,
        values: Vec::new(),
    };
    let requirements = |it: &LabelSelector| {
        Vec::from_iter(it.match_labels.keys().map(exists).chain(it.match_expressions.iter().cloned()))
    };
    let (mut match_expressions, theirs) = (requirements(&a), requirements(&b));
    let mut match_labels = a.match_labels;
    match_labels.retain(|key, value| b.match_labels.get(key) == Some(value));
    match_expressions.retain(|it| theirs.contains(it) && !match_labels.contains_key(&it.key));
    LabelSelector { match_labels, match_expressions }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_watch_selects_what_every_selector_requires() {
        let watched = |all: &[serde_json::Value]| {
            all.iter()
                .map(|it| serde_json::from_value(it.clone()).unwrap())
                .reduce(covering)
                .unwrap()
                .to_string()
        };
        let realm = |name| json!({ "matchLabels": { "app": "game", "realm": name } });
        assert_eq!(watched(&[realm("a")]), "app=game,realm=a");
        assert_eq!(watched(&[realm("a"), realm("b"), realm("a")]), "app=game,realm");
        let others =
            json!({ "matchExpressions": [{ "key": "app", "operator": "NotIn", "values": ["game"] }] });
        assert_eq!(watched(&[realm("a"), others]), "");
    }
}
