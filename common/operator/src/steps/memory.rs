//! What the process keeps of a resource with a target, beside its record. Losing it harms no table.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeSet, VecDeque},
};

use jiff::{SignedDuration, Timestamp};
use tcaplus_planner::{ListedTable, Observed, Record, StoredFile, hex_digest};

/// Only a write that timed out can be stored after a later one was tried.
const MOST_SETTLED: usize = 4;
/// While alters run, the whole group is listed again this often.
const LISTING_LASTS: SignedDuration = SignedDuration::from_mins(1);

/// A group's live tables, kept while some of them are being altered. To follow that, only those are read again.
pub(super) struct Listing {
    pub live: Vec<ListedTable>,
    /// When all were read.
    pub read_at: Timestamp,
    /// The names of those that have had an alter under way since.
    pub altered: BTreeSet<String>,
}

impl Listing {
    pub fn of(Observed { live, activity, .. }: Observed) -> Self {
        Self { live, read_at: activity.read_at, altered: BTreeSet::new() }
    }
}

/// What the process keeps of a resource with a target.
#[derive(Default)]
pub struct Memory {
    /// By serial, records with the replies to their calls. Without these, a call that was recorded and then surely not
    /// sent would be waited for if the next status write fails.
    settled: RefCell<VecDeque<(i64, String)>>,
    /// The serial of the newest copy that this process has read or written.
    pub(super) newest_copy: Cell<Option<i64>>,
    /// The resource's files in the service.
    pub(super) files: RefCell<BTreeSet<StoredFile>>,
    /// Every upload since there was last nothing to prune is among them.
    pub(super) knows_all_files: Cell<bool>,
    /// With the digest of the record that it led to.
    listing: Cell<Option<(String, Listing)>>,
}

impl Memory {
    pub(super) fn settle(&self, record: &Record) {
        let mut settled = self.settled.borrow_mut();
        settled.truncate(MOST_SETTLED - 1);
        settled.push_front((record.serial(), record.encode()));
    }

    pub(super) fn settled(&self, stored: &Record) -> Option<String> {
        self.settled
            .borrow()
            .iter()
            .find(|(serial, _)| *serial == stored.serial())
            .map(|(_, text)| text.clone())
    }

    /// A status has been written.
    pub(super) fn stored(&self) {
        self.settled.take();
    }

    /// False while status may be older than the copy in the service, as after a restore of etcd.
    pub(super) fn vouches_for(&self, record: &Record) -> bool {
        self.newest_copy.get().is_some_and(|newest| newest <= record.serial())
    }

    pub(super) fn keep_listing(&self, record: &str, listing: Listing) {
        self.listing.set(Some((hex_digest(record, 32), listing)));
    }

    /// Any other record has seen something that the listing has not.
    pub(super) fn take_listing(&self, record: Option<&str>, now: Timestamp) -> Option<Listing> {
        let (led_to, listing) = self.listing.take()?;
        let is_recent = now.duration_since(listing.read_at).abs() < LISTING_LASTS;
        (is_recent && !listing.altered.is_empty() && led_to == hex_digest(record?, 32)).then_some(listing)
    }

    pub(super) fn add_files<'a>(&self, files: impl IntoIterator<Item = &'a StoredFile>) {
        self.files.borrow_mut().extend(files.into_iter().cloned());
    }
}
