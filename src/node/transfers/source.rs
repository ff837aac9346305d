//! Keeps the listing of one entry's files up to date.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use playsync_node::joins::{self, List, Listed};
use playsync_node::node::{Input, Topic};

use crate::engines::godot::sending as godot;
use crate::node::inputs::Inputs;
use crate::sync::lock;
use crate::transfer::{Contents, Listing};

/// An editor saves a file in several steps.
const SETTLING: Duration = Duration::from_millis(10);
/// While files keep changing, each listing is followed by a rest of this many times its length.
const REST: u32 = 9;
const SHORTEST_REST: Duration = Duration::from_millis(250);
const LONGEST_REST: Duration = Duration::from_secs(3);

/// The listing that joined machines are sent.
pub(super) type Latest = Arc<Mutex<Option<Arc<Listing>>>>;

/// Dropping it ends its thread.
pub(super) struct Source {
    /// The node orders one listing for each wish, and the thread takes all that wait at once.
    wakes: mpsc::Sender<Wake>,
    latest: Latest,
}

enum Wake {
    List(Box<List>),
    Saved,
    End,
}

/// Why the files are listed. Of several causes, the last counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Save,
    Order,
    Play,
}

struct Lister {
    wakes: mpsc::Sender<Wake>,
    latest: Latest,
    /// The last listing, also if that was not fit to be sent.
    listing: Option<Arc<Listing>>,
    inputs: Inputs,
    /// Whether a `Saved` is on its way, so that a burst of changes is one.
    is_woken: Arc<AtomicBool>,
    watcher: Option<RecommendedWatcher>,
    godot: godot::Probe,
    engine_version: Option<String>,
}

impl Source {
    pub(super) fn start(inputs: Inputs) -> Self {
        let (wakes, queue) = mpsc::channel();
        let latest = Latest::default();
        let lister = Lister {
            wakes: wakes.clone(),
            latest: latest.clone(),
            listing: None,
            inputs,
            is_woken: Arc::default(),
            watcher: None,
            godot: godot::Probe::default(),
            engine_version: None,
        };
        thread::spawn(move || lister.run(&queue));
        Self { wakes, latest }
    }

    pub(super) fn list(&self, list: Box<List>) {
        // The thread ends only when this is dropped.
        let _ = self.wakes.send(Wake::List(list));
    }

    pub(super) fn latest(&self) -> Latest {
        self.latest.clone()
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        let _ = self.wakes.send(Wake::End);
    }
}

impl Lister {
    fn run(mut self, queue: &mpsc::Receiver<Wake>) {
        let mut order = None;
        let mut told: Option<(u64, Result<Listed, String>)> = None;
        let mut rests_until = Instant::now();
        while let Some(cause) = wait(queue, rests_until, &mut order)
            && let Some(order) = &order
        {
            // A project that has never been opened has no imports yet.
            let is_unlisted = told.as_ref().is_none_or(|(_, listed)| listed.is_err());
            let prepared = match cause {
                Cause::Save if !is_unlisted => Ok(()),
                _ => self.prepare(order, is_unlisted || cause == Cause::Play),
            };
            self.is_woken.store(false, SeqCst);
            let began = Instant::now();
            let listed = prepared.and_then(|()| self.list(cause));
            if cause == Cause::Save {
                let rest = (began.elapsed() * REST).clamp(SHORTEST_REST, LONGEST_REST);
                rests_until = Instant::now() + rest;
            }
            let news = (order.ticket, listed.map_err(|error| format!("{error:#}")));
            if told.replace(news.clone()).as_ref() != Some(&news) {
                let input = joins::Input::Listed(order.entry.name.clone(), news.0, news.1);
                self.inputs.blocking(Input::Transfer(input));
            }
        }
    }

    /// Finds the entry's files and its engine, and has that import if it `prepares`.
    fn prepare(&mut self, order: &List, prepares: bool) -> Result<()> {
        let List { project, entry, shell, .. } = order;
        let contents = Contents::of(entry, project, shell)?;
        if self.listing.as_ref().is_none_or(|listing| *listing.contents() != contents) {
            self.listing = Some(Arc::new(Listing::empty(contents.clone())));
            self.watcher = None;
        }
        // A build's folder may have been deleted and made again, and so be watched no longer.
        if self.watcher.is_none() || !contents.is_godot_project() {
            self.watch(&contents);
        }
        self.engine_version = None;
        if contents.is_godot_project() {
            let env = godot::variables(entry, shell);
            let (program, version) = self.godot.of_entry(entry, &contents.root, &env)?;
            self.engine_version = Some(version);
            if prepares {
                godot::make_ready(&contents.root, &program, &env)?;
            }
        }
        Ok(())
    }

    /// A listing that nobody has ordered may see an ignore file that is half saved, so it sends no
    /// file that the last one kept at home.
    fn list(&mut self, cause: Cause) -> Result<Listed> {
        let earlier = self.listing.as_ref().expect("`prepare` has found the files");
        let listing = Arc::new(earlier.refreshed(cause != Cause::Save)?);
        self.listing = Some(listing.clone());
        let (files, bytes) = listing.amount();
        let contents = listing.contents();
        ensure!(files > 0, "{} has no files to send; build the game", contents.root.display());
        *lock(&self.latest) = Some(listing.clone());
        let layout =
            joins::Layout { engine_version: self.engine_version.clone(), ..contents.layout() };
        Ok(Listed { version: listing.version, files, bytes, layout })
    }

    fn watch(&mut self, contents: &Contents) {
        let wakes = self.wakes.clone();
        let is_woken = self.is_woken.clone();
        let watched = contents.clone();
        let on_change = move |event: notify::Result<notify::Event>| {
            let paths = event.map(|event| event.paths).unwrap_or_default();
            let may_matter = paths.is_empty() || paths.iter().any(|path| watched.may_include(path));
            if may_matter && !is_woken.swap(true, SeqCst) {
                let _ = wakes.send(Wake::Saved);
            }
        };
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(on_change, config).and_then(|mut watcher| {
            for (folder, is_deep) in contents.folders() {
                let mode =
                    if is_deep { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
                watcher.watch(&folder, mode)?;
            }
            Ok(watcher)
        });
        let warning = watcher.as_ref().err().map(|error| {
            format!("saved files reach joined machines only at the next play: {error}")
        });
        self.inputs.blocking(Input::Warning(Topic::SavedFiles, warning));
        self.watcher = watcher.ok();
    }
}

/// Waits for a cause to list, unless the source has ended, and puts any new order in `order`. A save
/// waits out the rest.
fn wait(
    queue: &mpsc::Receiver<Wake>,
    rests_until: Instant,
    order: &mut Option<Box<List>>,
) -> Option<Cause> {
    let mut next = Some(queue.recv().ok()?);
    let mut until = rests_until.max(Instant::now() + SETTLING);
    let mut cause = Cause::Save;
    while let Some(wake) = next {
        match wake {
            Wake::List(list) => {
                cause = cause.max(if list.is_for_play { Cause::Play } else { Cause::Order });
                *order = Some(list);
                until = Instant::now();
            }
            Wake::Saved => {}
            Wake::End => return None,
        }
        next = queue.recv_timeout(until.saturating_duration_since(Instant::now())).ok();
    }
    Some(cause)
}
