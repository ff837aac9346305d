//! Whether everyone runs the same game: compares the projects of a session's editors at each play.
//!
//! As an editor enters Play, its node has the project read, and tells the others a digest. Only
//! where digests differ does a node fetch the others' listings. Nothing waits for any of this.

mod exchange;
mod listing;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use playsync_protocol::NodeId;
use playsync_protocol::status::{SessionStatus, Status};

use self::exchange::Exchange;
use self::listing::Differences;
pub use self::listing::{Listing, content};
use crate::membership::Links;
use crate::model::{CommandId, Disclosure, EditorId, Record, Stage};
use crate::readings::Readings;
use crate::session::Plays;
use crate::wire::{Envelope, Malformed};

/// A project for the driver to read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scan {
    /// Its folder.
    pub folder: PathBuf,
    /// Its engine, which tells what is a cache.
    pub engine: String,
}

#[derive(Debug, Default)]
pub(crate) struct Files {
    pub exchange: Exchange,
    /// The projects that are being read, and the editors that each is read for.
    scans: BTreeMap<Scan, Vec<(EditorId, CommandId)>>,
    /// By session and engine.
    comparisons: BTreeMap<(String, String), Comparison>,
    pub orders: VecDeque<Scan>,
}

#[derive(Debug, Default)]
struct Comparison {
    play: CommandId,
    /// The digest of each editor's project, as far as it is known.
    editors: BTreeMap<EditorId, u64>,
    /// The digests that have been compared, one for each project, and what came of that.
    digests: Vec<u64>,
    differences: Vec<Differences>,
    is_pending: bool,
    /// The editors whose files could not be read, or fetched.
    unread: BTreeSet<EditorId>,
}

impl Files {
    /// Takes the driver's answer to `scan`.
    pub(crate) fn handle_listing(
        &mut self,
        scan: &Scan,
        listing: Option<Listing>,
        readings: &mut Readings,
    ) {
        let digest = listing.map(|listing| self.exchange.add(listing));
        for (id, play) in self.scans.remove(scan).unwrap_or_default() {
            readings.set_files(&id, play, digest);
        }
    }

    pub(crate) fn handle_peer(
        &mut self,
        peer: NodeId,
        envelope: &Envelope,
        plays: Plays<'_>,
        readings: &Readings,
        links: &mut Links,
    ) -> Result<(), Malformed> {
        let disclosure = |digest| {
            let has_it = |record: &&Record| {
                let files = readings.get(record.node, &record.id).and_then(|reading| reading.files);
                record.node == plays.audience.own()
                    && files.is_some_and(|(_, own)| own == Some(digest))
            };
            let owners = plays.records().filter(has_it);
            let disclosures =
                owners.map(|record| plays.audience.access.disclosure(peer, &record.about.session));
            disclosures.max().unwrap_or(Disclosure::Public)
        };
        self.exchange.handle_peer(peer, envelope, disclosure, links)
    }

    /// Orders what is missing, and returns the sessions in which other files are now known to differ.
    pub(crate) fn advance(
        &mut self,
        plays: Plays<'_>,
        readings: &Readings,
        links: &mut Links,
    ) -> Vec<String> {
        let mut groups = BTreeMap::<_, Vec<&Record>>::new();
        let mut digests = BTreeSet::new();
        for record in plays.records().filter(|record| record.about.project.is_some()) {
            let files = readings.get(record.node, &record.id).and_then(|reading| reading.files);
            digests.extend(files.and_then(|(_, digest)| digest));
            if let Some(engine) = &record.about.engine {
                groups.entry((&record.about.session, engine)).or_default().push(record);
            }
        }
        self.exchange.retain(&digests);
        self.comparisons.retain(|(session, engine), comparison| {
            groups.contains_key(&(session, engine))
                && plays.latest_id(session) == Some(comparison.play)
        });
        let mut news = Vec::new();
        for ((session, engine), records) in groups {
            let differ = records.iter().any(|record| project(record) != project(records[0]));
            let Some(play) = plays.latest_id(session).filter(|_| differ) else { continue };
            let key = (session.clone(), engine.clone());
            let mut comparison = self.comparisons.remove(&key).unwrap_or_default();
            comparison.play = play;
            self.order_scans(&records, engine, plays, readings);
            if comparison.update(&records, plays, readings, &mut self.exchange, links) {
                news.push(session.clone());
            }
            self.comparisons.insert(key, comparison);
        }
        news
    }

    /// Adds what differs to each row.
    pub(crate) fn fill_in(&self, status: &mut Status) {
        for ((session, _), comparison) in &self.comparisons {
            for shown in status.sessions.iter_mut().filter(|shown| shown.name == *session) {
                shown.comparing |= comparison.is_pending;
            }
            for (id, digest) in &comparison.editors {
                let place = comparison.digests.iter().position(|compared| compared == digest);
                let found = place.and_then(|place| comparison.differences.get(place));
                let row = status.editors.iter_mut().find(|row| row.id == id.as_str());
                if let Some((row, Differences { paths, more })) = row.zip(found) {
                    row.differs.clone_from(paths);
                    row.differs_more = Some(*more).filter(|more| *more > 0);
                }
            }
        }
    }

    /// Says of the first editor in the play of `session` whose files were not compared with the others', why not.
    pub(crate) fn why_uncompared(
        &self,
        session: &SessionStatus,
        status: &Status,
    ) -> Option<String> {
        let ids = &session.play.as_ref()?.editors;
        let rows = status
            .editors
            .iter()
            .filter(|row| row.engine.is_some() && row.inviter.is_none() && ids.contains(&row.id));
        let comparisons = self.comparisons.iter().filter(|((name, _), _)| *name == session.name);
        let unread: Vec<_> = comparisons.flat_map(|(_, comparison)| &comparison.unread).collect();
        rows.clone().find_map(|row| {
            let is_apart =
                || rows.clone().any(|other| other.engine == row.engine && other.node != row.node);
            let why = match &row.withheld {
                Some(how) if is_apart() => format!("they are {how}"),
                _ if unread.iter().any(|id| id.as_str() == row.id) => {
                    "they could not be read; see `playsync status` on its machine".to_owned()
                }
                None if row.project.is_none() && is_apart() => "it names no project".to_owned(),
                _ => return None,
            };
            Some(format!("the files of {} were not compared, since {why}", status.label(row)))
        })
    }

    /// An editor that enters while its project is being read waits for the next reading.
    fn order_scans(
        &mut self,
        records: &[&Record],
        engine: &str,
        plays: Plays<'_>,
        readings: &Readings,
    ) {
        let mut wanted = BTreeMap::<_, Vec<_>>::new();
        for (record, play) in records.iter().filter_map(|record| plays.play_of(&record.id)) {
            // Until the editor has entered Play, a `prepare` or an import may change its files.
            if record.stage(play) == Stage::Coming && !record.activity.state.is_in_play() {
                continue;
            }
            let scan = Scan { folder: project(record).1.to_owned(), engine: engine.to_owned() };
            if files_of(record, play, readings).is_none() && !self.scans.contains_key(&scan) {
                wanted.entry(scan).or_default().push((record.id.clone(), play));
            }
        }
        self.orders.extend(wanted.keys().cloned());
        self.scans.append(&mut wanted);
    }
}

impl Comparison {
    /// Takes in what is known of `records` now, and says whether other files differ than before.
    fn update(
        &mut self,
        records: &[&Record],
        plays: Plays<'_>,
        readings: &Readings,
        exchange: &mut Exchange,
        links: &mut Links,
    ) -> bool {
        let mut projects = BTreeSet::new();
        self.is_pending = false;
        for record in records {
            match files_of(record, self.play, readings) {
                Some(Some(digest)) => {
                    self.editors.insert(record.id.clone(), digest);
                    projects.insert((digest, project(record)));
                }
                Some(None) => _ = self.unread.insert(record.id.clone()),
                None => {
                    let will_tell = record.node == plays.audience.own()
                        || plays.audience.is_linked(record.node);
                    let round = record.activity.round.filter(|(round, _)| *round == self.play);
                    let is_in =
                        matches!(round, Some((_, Stage::Coming | Stage::Held | Stage::There)));
                    self.is_pending |= will_tell && is_in;
                }
            }
        }
        if projects.first().map(|entry| entry.0) == projects.last().map(|entry| entry.0) {
            return false;
        }
        for (digest, (node, _)) in &projects {
            if plays.audience.is_linked(*node) {
                exchange.fetch(*digest, *node, links);
            }
            self.is_pending |= exchange.is_fetching(*digest);
        }
        for (id, digest) in &self.editors {
            if exchange.get(*digest).is_none() && !exchange.is_fetching(*digest) {
                self.unread.insert(id.clone());
            } else {
                self.unread.remove(id);
            }
        }
        let known =
            projects.iter().filter_map(|&(digest, _)| Some((digest, exchange.get(digest)?)));
        let (digests, listings): (Vec<_>, Vec<_>) = known.unzip();
        if digests == self.digests || digests.len() < self.digests.len().max(2) {
            return false;
        }
        let before = self.worst();
        self.differences = listing::compare(&listings);
        self.digests = digests;
        self.worst() != before
    }

    /// The differences of the project that has the most.
    fn worst(&self) -> Differences {
        let count = |differences: &&Differences| differences.paths.len() as u64 + differences.more;
        self.differences.iter().max_by_key(count).cloned().unwrap_or_default()
    }
}

fn project(record: &Record) -> (NodeId, &Path) {
    (record.node, Path::new(record.about.project.as_deref().unwrap_or_default()))
}

/// What its node has said of its project for `play`: a digest, or that there is none.
fn files_of(record: &Record, play: CommandId, readings: &Readings) -> Option<Option<u64>> {
    let (read_for, digest) = readings.get(record.node, &record.id)?.files?;
    (read_for == play).then_some(digest)
}
