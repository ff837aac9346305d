//! The listings that a node has, and fetching those of its peers, a page at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use playsync_protocol::{NodeId, limits};
use serde::{Deserialize, Serialize};

use super::listing::{Hashes, Listing};
use crate::membership::Links;
use crate::model::Disclosure;
use crate::wire::{Envelope, Kind, Malformed, Payload, payload};

/// Files in one message, and bytes of a path in it.
const PAGE: usize = 1000;
const PATH_BYTES: usize = 512;
/// Other machines' listings that are kept.
const FETCHED: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Exchange {
    own: BTreeMap<u64, Arc<Listing>>,
    fetched: BTreeMap<u64, Fetch>,
}

#[derive(Debug)]
struct Fetch {
    peer: NodeId,
    listing: Listing,
    state: State,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum State {
    Underway,
    Complete,
    Failed,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Ask {
    digest: u64,
    from: u32,
}

/// The answer. One that is not full is the last.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Page {
    digest: u64,
    from: u32,
    files: Vec<Hashes>,
    paths: Vec<String>,
}

payload!(Ask, Kind::FILES.start);
payload!(Page, Kind::FILES.start + 1);

impl Exchange {
    /// Keeps the listing of a project on this machine, and returns its digest.
    pub(super) fn add(&mut self, listing: Listing) -> u64 {
        let digest = listing.digest();
        self.own.insert(digest, Arc::new(listing));
        digest
    }

    pub(super) fn get(&self, digest: u64) -> Option<&Listing> {
        let fetched = self.fetched.get(&digest).filter(|fetch| fetch.state == State::Complete);
        self.own.get(&digest).map(|listing| &**listing).or(fetched.map(|fetch| &fetch.listing))
    }

    pub(super) fn is_fetching(&self, digest: u64) -> bool {
        self.fetched.get(&digest).is_some_and(|fetch| fetch.state == State::Underway)
    }

    /// Asks `peer` for a listing, unless that is here or has been asked for.
    pub(super) fn fetch(&mut self, digest: u64, peer: NodeId, links: &mut Links) {
        let is_known = self.own.contains_key(&digest) || self.fetched.contains_key(&digest);
        if !is_known && self.fetched.len() < FETCHED {
            let fetch = Fetch { peer, listing: Listing::default(), state: State::Underway };
            self.fetched.insert(digest, fetch);
            links.send(&[peer], &Envelope::seal(&Ask { digest, from: 0 }));
        }
    }

    /// Drops every listing but those with these digests.
    pub(super) fn retain(&mut self, digests: &BTreeSet<u64>) {
        self.own.retain(|digest, _| digests.contains(digest));
        self.fetched.retain(|digest, _| digests.contains(digest));
    }

    /// Gives up what was asked of `peer`, since its answer may be lost with its link.
    pub(crate) fn give_up_on(&mut self, peer: NodeId) {
        self.fetched.retain(|_, fetch| fetch.peer != peer || fetch.state == State::Complete);
    }

    pub(super) fn handle_peer(
        &mut self,
        peer: NodeId,
        envelope: &Envelope,
        disclosure: impl Fn(u64) -> Disclosure,
        links: &mut Links,
    ) -> Result<(), Malformed> {
        match envelope.kind {
            Ask::KIND => {
                let ask: Ask = envelope.open()?;
                links.send(&[peer], &Envelope::seal(&self.page(&ask, disclosure(ask.digest))));
            }
            Page::KIND => {
                let next = self.take_page(peer, envelope.open()?)?;
                next.inspect(|ask| links.send(&[peer], &Envelope::seal(ask)));
            }
            _ => {}
        }
        Ok(())
    }

    fn page(&self, &Ask { digest, from }: &Ask, disclosure: Disclosure) -> Page {
        let listing = self.own.get(&digest).filter(|_| disclosure >= Disclosure::GameData);
        let listing = listing.cloned().unwrap_or_default();
        let files = listing.files.iter().skip(from as usize).take(PAGE).copied().collect();
        let shown = if disclosure == Disclosure::Logs { PAGE } else { 0 };
        let paths = listing.paths.iter().skip(from as usize).take(shown);
        let paths = paths.map(|path| path[..path.floor_char_boundary(PATH_BYTES)].to_owned());
        Page { digest, from, files, paths: paths.collect() }
    }

    /// Returns what to ask for next.
    fn take_page(&mut self, peer: NodeId, page: Page) -> Result<Option<Ask>, Malformed> {
        let Page { digest, from, files, paths } = page;
        let is_awaited = |fetch: &&mut Fetch| {
            (fetch.peer, fetch.state, fetch.listing.files.len())
                == (peer, State::Underway, from as usize)
        };
        let Some(Fetch { listing, state, .. }) = self.fetched.get_mut(&digest).filter(is_awaited)
        else {
            return Ok(None);
        };
        let has_paths = paths.len() == files.len() && listing.paths.len() == listing.files.len();
        let is_long = files.len() > PAGE || listing.files.len() + files.len() > limits::FILES;
        if is_long || paths.iter().any(|path| path.len() > PATH_BYTES) {
            *state = State::Failed;
            return Err(Malformed("its list of files is past the limits"));
        }
        listing.files.extend(&files);
        if has_paths {
            listing.paths.extend(paths);
        } else {
            listing.paths.clear();
        }
        if files.len() == PAGE {
            return Ok(Some(Ask { digest, from: listing.files.len() as u32 }));
        }
        let is_whole = listing.files.is_sorted() && listing.digest() == digest;
        *state = if is_whole { State::Complete } else { State::Failed };
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_crosses_in_pages_and_its_paths_only_to_a_paired_machine() {
        for (is_paired, count) in [(false, 2500), (true, 2000), (true, 0)] {
            let [mut ours, mut theirs] = [(); 2].map(|()| Exchange::default());
            let digest = theirs.add(Listing::new((0..count).map(|n| (format!("secret{n}"), n))));
            let peer = NodeId::default();
            ours.fetched.insert(
                digest,
                Fetch { peer, listing: Listing::default(), state: State::Underway },
            );
            let mut next = Some(Ask { digest, from: 0 });
            while let Some(ask) = next {
                let sealed =
                    Envelope::seal(&theirs.page(
                        &ask,
                        if is_paired { Disclosure::Logs } else { Disclosure::GameData },
                    ));
                assert!(is_paired || !sealed.body.windows(6).any(|bytes| bytes == b"secret"));
                next = ours.take_page(peer, sealed.open().unwrap()).unwrap();
            }
            let listing = ours.get(digest).unwrap();
            assert_eq!(listing.files.len() as u64, count);
            assert_eq!(listing.paths.len() as u64, if is_paired { count } else { 0 });
        }
    }

    #[test]
    fn the_bytes_on_the_wire_stay_the_same() {
        let ask = Envelope::seal(&Ask { digest: 7, from: 2 });
        let page = Envelope::seal(&Page {
            digest: 7,
            from: 2,
            files: vec![(3, 4)],
            paths: vec!["a".into()],
        });
        assert_eq!((ask.kind.0, &*ask.body), (192, &b"\x07\x02"[..]));
        assert_eq!((page.kind.0, &*page.body), (193, &b"\x07\x02\x01\x03\x04\x01\x01a"[..]));
        assert_eq!(Listing::new([("a.gd".to_owned(), 1)]).digest(), 3_290_787_287_152_794_109);
    }
}
