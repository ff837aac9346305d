use std::borrow::Cow;
use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::{Arc, Mutex, Weak};

use playsync_protocol::report::Leak;

use crate::lock;

/// Knows which tracked objects are alive. Clones are handles to one tracker.
///
/// It sees only objects that hold a [`LeakGuard`]. Untracked memory, threads, files
/// and GPU objects are invisible to it, and so is growth inside an older object.
#[derive(Debug, Clone, Default)]
pub struct LeakTracker(Arc<Mutex<Ledger>>);

/// Counts as one living object until it and all its clones are dropped.
///
/// Clones share the identity, so copying a component into a snapshot creates nothing.
#[derive(Debug, Clone)]
#[must_use = "keep the guard inside the object that it stands for"]
pub struct LeakGuard {
    _entry: Arc<Entry>,
}

/// A moment in a tracker's life. Identities are given in order, so this is the next one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Mark(u64);

#[derive(Debug, Default)]
struct Ledger {
    next: Mark,
    alive: BTreeMap<Mark, (Cow<'static, str>, &'static Location<'static>)>,
}

#[derive(Debug)]
struct Entry {
    identity: Mark,
    ledger: Weak<Mutex<Ledger>>,
}

impl LeakTracker {
    /// Records an object of `category`, created where this is called.
    ///
    /// Mark a constructor `#[track_caller]` to record its callers instead.
    #[track_caller]
    pub fn track(&self, category: impl Into<Cow<'static, str>>) -> LeakGuard {
        let origin = (category.into(), Location::caller());
        let mut ledger = lock(&self.0);
        let identity = ledger.next;
        ledger.next.0 += 1;
        ledger.alive.insert(identity, origin);
        LeakGuard { _entry: Arc::new(Entry { identity, ledger: Arc::downgrade(&self.0) }) }
    }

    pub(super) fn mark(&self) -> Mark {
        lock(&self.0).next
    }

    /// What was created after `mark` and still lives, the largest group first.
    pub(super) fn alive_since(&self, mark: Mark) -> Vec<Leak> {
        let ledger = lock(&self.0);
        let mut counts = BTreeMap::<_, u64>::new();
        for (_, origin) in ledger.alive.range(mark..) {
            *counts.entry(origin).or_default() += 1;
        }
        let mut leaks = Vec::from_iter(counts.into_iter().map(|((category, place), count)| {
            Leak::new(category.clone(), count, Some(format!("{}:{}", place.file(), place.line())))
        }));
        leaks.sort_by_key(|leak| std::cmp::Reverse(leak.count));
        leaks
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if let Some(ledger) = self.ledger.upgrade() {
            lock(&ledger).alive.remove(&self.identity);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freeing_an_old_object_does_not_hide_a_new_one() {
        let tracker = LeakTracker::default();
        let old = tracker.track("texture");
        let mark = tracker.mark();
        drop(old);
        let line = line!() + 1;
        let _new = tracker.track("texture");

        let place = format!("{}:{line}", file!());
        assert_eq!(tracker.alive_since(mark), [Leak::new("texture", 1, Some(place))]);
    }

    #[test]
    fn an_object_lives_until_its_last_clone_is_dropped() {
        let tracker = LeakTracker::default();
        let mut clones = vec![tracker.track("mesh"); 3];
        assert_eq!(tracker.alive_since(Mark(0))[0].count, 1);
        clones.truncate(1);
        assert_eq!(tracker.alive_since(Mark(0))[0].count, 1);
        clones.clear();
        assert_eq!(tracker.alive_since(Mark(0)), []);
    }
}
