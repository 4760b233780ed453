//! Reads a listing to its end. Pages go by offset, so an item that comes or goes meanwhile can hide another.

use std::{
    collections::{BTreeSet, HashSet},
    hash::Hash,
    sync::atomic::Ordering::Relaxed,
};

use jiff::Timestamp;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Error, Group};

/// If a larger page is refused, the client asks for this many, as the vendor's Terraform provider does.
const SMALL_PAGE: usize = 20;
const MOST_PAGES: usize = 1000;
const READINGS: usize = 4;
/// Each round finds more than half of what ties have hidden.
const TIE_ROUNDS: usize = 24;

/// An item of a listing.
pub(crate) trait Listed: DeserializeOwned {
    type Key: Eq + Hash;

    fn key(&self) -> Self::Key;

    /// When an entry of a log was made.
    fn time(&self) -> Option<Timestamp> {
        None
    }

    fn is_before(&self, time: Timestamp) -> bool {
        self.time().is_some_and(|own| own < time)
    }
}

/// How a listing changes over time.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Listing {
    /// Items come and go, so any movement between pages spoils the reading.
    Current,
    /// A log. A new entry can make a page repeat an old one but cannot hide any, so a busy cluster's log is
    /// still readable: the result has every entry that existed at the start. Entries of one second may come in
    /// another order on each call, which does hide some, so the pages around such ties are read again.
    History,
    /// A log whose pages are read only back to this time, provided that they are seen to come newest first.
    Since(Timestamp),
}

/// The start of a listing.
pub(crate) struct Head<T> {
    pub items: Vec<T>,
    /// How many older entries follow.
    pub beyond: usize,
}

#[derive(Deserialize)]
pub(crate) struct Page<T> {
    /// Required: without it, a reply that says nothing would read as an empty listing.
    #[serde(rename = "TotalCount")]
    pub total: usize,
    #[serde(
        default = "Vec::new",
        rename = "TableInfos",
        alias = "TableGroups",
        alias = "TaskInfos",
        alias = "Applications",
        alias = "IdlFileInfos"
    )]
    pub items: Vec<T>,
}

impl Listing {
    fn is_old(self, item: &impl Listed) -> bool {
        matches!(self, Self::Since(time) if item.is_before(time))
    }
}

/// Entries of a single second show no order.
fn is_newest_first<T: Listed>(items: &[T]) -> bool {
    let times: Option<Vec<Timestamp>> = items.iter().map(T::time).collect();
    times.is_some_and(|times| times.is_sorted_by(|a, b| a >= b) && times.first() > times.last())
}

impl Group {
    /// Every item that `query` selects. The service spells "none" as an empty page or as `ResourceNotFound`.
    pub(crate) async fn list<T: Listed>(
        &self,
        action: &'static str,
        listing: Listing,
        query: Value,
    ) -> Result<Vec<T>, Error> {
        Ok(self.list_head(action, listing, query).await?.items)
    }

    /// [`list`](Self::list), with a count of what [`Listing::Since`] left unread.
    pub(crate) async fn list_head<T: Listed>(
        &self,
        action: &'static str,
        listing: Listing,
        query: Value,
    ) -> Result<Head<T>, Error> {
        for _ in 0..READINGS {
            if let Some(head) = self.read_through(action, listing, &query).await? {
                return Ok(head);
            }
        }
        Err(Error::Shifting(action))
    }

    /// One reading, or `None` if the listing moved under it.
    async fn read_through<T: Listed>(
        &self,
        action: &'static str,
        listing: Listing,
        query: &Value,
    ) -> Result<Option<Head<T>>, Error> {
        let (mut items, mut keys) = (Vec::new(), HashSet::new());
        let (mut totals, mut old) = (None, None);
        let (mut offset, mut repeating) = (0, Vec::new());
        for _ in 0..MOST_PAGES {
            let page: Page<T> = self.page(action, query.clone(), offset).await?;
            let (first, previous) = totals.unwrap_or((page.total, page.total));
            totals = Some((first, page.total));
            let ran_dry = page.items.is_empty() && offset < page.total;
            let first_old = page.items.iter().position(|item| listing.is_old(item));
            old = old.or(first_old.map(|position| page.total.saturating_sub(offset + position)));
            let (length, known) = (page.items.len(), items.len());
            items.extend(page.items.into_iter().filter(|item| keys.insert(item.key())));
            if items.len() - known < length {
                repeating.push(offset);
            }
            offset += length;

            let moved = match listing {
                Listing::Current => page.total != first || items.len() != offset,
                Listing::History | Listing::Since(_) => page.total < previous,
            };
            if moved || ran_dry {
                return Ok(None);
            }
            let beyond = match old {
                _ if offset >= page.total => 0,
                Some(old) if is_newest_first(&items) => old,
                _ => continue,
            };
            // Each new entry explains one repeat. Any more come from ties, and each of those hid an entry.
            let has_ties = listing != Listing::Current && offset - items.len() > page.total - first;
            items.retain(|item| beyond == 0 || !listing.is_old(item));
            let head = Head { items, beyond };
            if has_ties {
                return self.read_ties(action, listing, query, head, &repeating).await;
            }
            // A count that disagrees with the totals shows a gap that no single page did.
            return Ok((first..=page.total).contains(&(head.items.len() + beyond)).then_some(head));
        }
        Err(Error::TooLong(action))
    }

    /// Completes a log whose pages at the offsets `repeating` had entries of earlier pages.
    async fn read_ties<T: Listed>(
        &self,
        action: &'static str,
        listing: Listing,
        query: &Value,
        Head { mut items, beyond }: Head<T>,
        repeating: &[usize],
    ) -> Result<Option<Head<T>>, Error> {
        let mut keys: HashSet<T::Key> = items.iter().map(T::key).collect();
        for _ in 0..TIE_ROUNDS {
            // The first page has what is new, without which the count proves nothing.
            let Page { total, items: mut found } = self.page::<T>(action, query.clone(), 0).await?;
            // Pages that break elsewhere also help where the order is the same for the same request.
            let (length, shift) = (found.len(), fastrand::usize(..found.len().max(1)));
            let around =
                |offset: &usize| [0, length].map(|ahead| (offset + ahead).saturating_sub(length + shift));
            let offsets: BTreeSet<usize> =
                repeating.iter().flat_map(around).chain(repeating.iter().copied()).collect();
            for offset in offsets.into_iter().filter(|offset| *offset > 0) {
                found.extend(self.page(action, query.clone(), offset).await?.items);
            }
            found.retain(|item| beyond == 0 || !listing.is_old(item));
            items.extend(found.into_iter().filter(|item| keys.insert(item.key())));
            if items.len() + beyond >= total {
                return Ok(Some(Head { items, beyond }));
            }
        }
        Ok(None)
    }

    pub(crate) async fn page<T: Listed>(
        &self,
        action: &'static str,
        mut query: Value,
        offset: usize,
    ) -> Result<Page<T>, Error> {
        let size = self.shared.page_size.load(Relaxed);
        (query["Offset"], query["Limit"]) = (offset.into(), size.into());
        let mut page = self.read(action, &query).await;
        let refusals = ["InvalidParameter", "InvalidParameterValue", "LimitExceeded"];
        if size > SMALL_PAGE && page.as_ref().is_err_and(|error| refusals.iter().any(|code| error.is(code))) {
            query["Limit"] = SMALL_PAGE.into();
            page = self.read(action, &query).await;
            if page.is_ok() {
                self.shared.page_size.store(SMALL_PAGE, Relaxed);
            }
        }
        match page {
            Err(error) if error.is("ResourceNotFound") => Ok(Page { total: 0, items: Vec::new() }),
            page => page,
        }
    }
}
