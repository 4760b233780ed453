//! Lets the resources that share a ConfigMap share one read of it.

use std::{cell::RefCell, collections::VecDeque, rc::Rc, time::Instant};

use tcaplus_operator::{Key, Loaded};
use tokio::sync::OnceCell;

const MOST_READS: usize = 64;
const MOST_BYTES: usize = 2 << 20;

pub type SharedRead = Rc<OnceCell<Loaded>>;

/// The latest reads of shared ConfigMaps, oldest first.
///
/// This is no cache that could go stale: a reconcile gets a read only if that began after the reconcile was asked for,
/// and so has whatever change the reconcile is about. One edit asks for all its reconciles at the same moment.
#[derive(Default)]
pub struct Reads(RefCell<VecDeque<(Key, Instant, SharedRead)>>);

impl Reads {
    /// A read to join, or an empty one to carry out.
    pub fn since(&self, config_map: &Key, asked_at: Instant) -> SharedRead {
        let reads = &mut *self.0.borrow_mut();
        if let Some((.., read)) = reads.iter().find(|(key, began, _)| key == config_map && *began > asked_at)
        {
            return read.clone();
        }
        reads.retain(|(key, ..)| key != config_map);
        while reads.len() >= MOST_READS
            || reads.iter().map(|(.., read)| size(read)).sum::<usize>() > MOST_BYTES
        {
            reads.pop_front();
        }
        let read = SharedRead::default();
        reads.push_back((config_map.clone(), Instant::now(), read.clone()));
        read
    }
}

fn size(read: &SharedRead) -> usize {
    match read.get() {
        Some(Loaded::Files { source, .. }) => source.size(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn only_a_read_that_began_after_the_request_is_shared() {
        let (reads, p) = (Reads::default(), Key::new("game", "p"));
        let edited = Instant::now() - Duration::from_secs(1);
        let first = reads.since(&p, edited);
        assert!(Rc::ptr_eq(&first, &reads.since(&p, edited)));
        assert!(!Rc::ptr_eq(&first, &reads.since(&p.sibling("q"), edited)));
        assert!(!Rc::ptr_eq(&first, &reads.since(&p, Instant::now())));
    }
}
