//! Which project entry a bridge belongs to. `hello` needs the answer at once,
//! so the worker keeps this list where the loop can read it.

use std::sync::{Arc, Mutex, MutexGuard};

use playsync_protocol::api::EditorProfile;

use crate::process::ProcessId;
use crate::sync::lock;

#[derive(Debug, Clone, Default)]
pub(super) struct Directory(Arc<Mutex<Vec<Listing>>>);

/// An entry that is running.
#[derive(Debug, Clone)]
pub(super) struct Listing {
    pub slot: String,
    pub name: String,
    /// Its bridge is in one of these processes, or in a descendant.
    pub ancestors: Vec<ProcessId>,
    /// The `instance` and `pid` of the bridge that holds it.
    pub holder: Option<(String, Option<u32>)>,
}

impl Directory {
    pub(super) fn replace(&self, listings: Vec<Listing>) {
        *self.lock() = listings;
    }

    pub(super) fn add(&self, listing: Listing) {
        self.lock().push(listing);
    }

    /// A name proves nothing, so it counts only for a bridge that gives no pid.
    pub(super) fn slot_of(&self, profile: &EditorProfile) -> Option<String> {
        let mut listings = self.lock();
        let is_holder = |listing: &Listing| {
            listing.holder.as_ref().is_some_and(|(instance, pid)| {
                *instance == profile.instance || pid.is_some() && *pid == profile.pid
            })
        };
        if let Some(listing) = listings.iter().find(|listing| is_holder(listing)) {
            return Some(listing.slot.clone());
        }
        if listings.iter().all(|listing| listing.holder.is_some()) {
            return None;
        }
        let index = match profile.pid {
            Some(pid) => ProcessId::of(pid)?.lineage().find_map(|ancestor| {
                listings.iter().position(|listing| listing.ancestors.contains(&ancestor))
            }),
            None => listings.iter().position(|listing| listing.name == profile.name),
        };
        // A script may start several editors. The later ones get rows of their own.
        let listing = listings.get_mut(index?).filter(|listing| listing.holder.is_none())?;
        listing.holder = Some((profile.instance.clone(), profile.pid));
        Some(listing.slot.clone())
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Listing>> {
        lock(&self.0)
    }
}
