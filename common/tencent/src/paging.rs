//! Reads a listing to its end. Pages go by offset, so an item that comes or goes meanwhile can hide another.

use std::{
    collections::{BTreeSet, HashSet},
    hash::Hash,
    sync::atomic::Ordering::Relaxed,
};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Error, Group};

/// The largest page is not documented. The client asks for this many, the limit of most Tencent APIs...
pub(crate) const LARGE_PAGE: usize = 100;
/// ...and if that is refused, for this many, as the vendor's Terraform provider does.
const SMALL_PAGE: usize = 20;
const MOST_PAGES: usize = 1000;
const READINGS: usize = 4;
/// Each round finds more than half of what ties have hidden.
const TIE_ROUNDS: usize = 24;

/// An item of a listing.
pub(crate) trait Listed: DeserializeOwned {
    type Key: Eq + Hash;

    fn key(&self) -> Self::Key;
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
}

#[derive(Deserialize)]
struct Page<T> {
    /// Required: without it, a reply that says nothing would read as an empty listing.
    #[serde(rename = "TotalCount")]
    total: usize,
    #[serde(
        default = "Vec::new",
        rename = "TableInfos",
        alias = "TableGroups",
        alias = "TaskInfos",
        alias = "Applications",
        alias = "IdlFileInfos"
    )]
    items: Vec<T>,
}

impl Group {
    /// Every item that `query` selects. The service spells "none" as an empty page or as `ResourceNotFound`.
    pub(crate) async fn list<T: Listed>(
        &self,
        action: &'static str,
        listing: Listing,
        mut query: Value,
    ) -> Result<Vec<T>, Error> {
        for _ in 0..READINGS {
            if let Some(items) = self.read_through(action, listing, &mut query).await? {
                return Ok(items);
            }
        }
        Err(Error::Shifting(action))
    }

    /// One reading, or `None` if the listing moved under it.
    async fn read_through<T: Listed>(
        &self,
        action: &'static str,
        listing: Listing,
        query: &mut Value,
    ) -> Result<Option<Vec<T>>, Error> {
        let (mut items, mut keys) = (Vec::new(), HashSet::new());
        let mut totals = None;
        let (mut offset, mut repeating) = (0, Vec::new());
        for _ in 0..MOST_PAGES {
            query["Offset"] = offset.into();
            let page: Page<T> = self.page(action, query).await?;
            let (first, previous) = totals.unwrap_or((page.total, page.total));
            totals = Some((first, page.total));
            let ran_dry = page.items.is_empty() && offset < page.total;
            let (length, known) = (page.items.len(), items.len());
            items.extend(page.items.into_iter().filter(|item| keys.insert(item.key())));
            if items.len() - known < length {
                repeating.push(offset);
            }
            offset += length;

            let moved = match listing {
                Listing::Current => page.total != first || items.len() != offset,
                Listing::History => page.total < previous,
            };
            if moved || ran_dry {
                return Ok(None);
            }
            if offset >= page.total {
                // Each new entry explains one repeat. Any more come from ties, and each of those hid an entry.
                if listing == Listing::History && offset - items.len() > page.total - first {
                    return self.read_ties(action, query, items, &repeating).await;
                }
                // A count that disagrees with the totals shows a gap that no single page did.
                return Ok((first..=page.total).contains(&items.len()).then_some(items));
            }
        }
        Err(Error::TooLong(action))
    }

    /// Completes a log whose pages at the offsets `repeating` had entries of earlier pages.
    async fn read_ties<T: Listed>(
        &self,
        action: &'static str,
        query: &mut Value,
        mut items: Vec<T>,
        repeating: &[usize],
    ) -> Result<Option<Vec<T>>, Error> {
        let mut keys: HashSet<T::Key> = items.iter().map(T::key).collect();
        for _ in 0..TIE_ROUNDS {
            // The first page has what is new, without which the count proves nothing.
            query["Offset"] = 0.into();
            let Page { total, items: mut found } = self.page::<T>(action, query).await?;
            // Pages that break elsewhere also help where the order is the same for the same request.
            let (length, shift) = (found.len(), fastrand::usize(..found.len().max(1)));
            let around =
                |offset: &usize| [0, length].map(|ahead| (offset + ahead).saturating_sub(length + shift));
            let offsets: BTreeSet<usize> =
                repeating.iter().flat_map(around).chain(repeating.iter().copied()).collect();
            for offset in offsets.into_iter().filter(|offset| *offset > 0) {
                query["Offset"] = offset.into();
                found.extend(self.page(action, query).await?.items);
            }
            items.extend(found.into_iter().filter(|item| keys.insert(item.key())));
            if items.len() >= total {
                return Ok(Some(items));
            }
        }
        Ok(None)
    }

    async fn page<T: Listed>(&self, action: &'static str, query: &mut Value) -> Result<Page<T>, Error> {
        let size = self.shared.page_size.load(Relaxed);
        query["Limit"] = size.into();
        let mut page = self.read(action, query).await;
        let refusals = ["InvalidParameter", "InvalidParameterValue", "LimitExceeded"];
        if size > SMALL_PAGE && page.as_ref().is_err_and(|error| refusals.iter().any(|code| error.is(code))) {
            query["Limit"] = SMALL_PAGE.into();
            page = self.read(action, query).await;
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
