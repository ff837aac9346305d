//! Carries out the dashboard's commands, none of them on its thread.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use playsync_node::drive;
use playsync_tui::{Command, Feed, Update};
use serde_json::{Value, json};

use super::processes;
use super::team::{self, Pairing};
use crate::cli::processes::offer_project;
use crate::client::Client;

const WAITING_LEADS: usize = 64;
const JOBS: usize = 64;
/// A Play that goes out long after its key was pressed surprises everyone.
const LEAD_EXPIRES: Duration = Duration::from_secs(5);

pub(super) struct Commands {
    home: PathBuf,
    file: Option<PathBuf>,
    feed: Feed,
    /// Leads and changes of network go out one by one, in the order of their keys.
    leads: SyncSender<(Instant, Ordered)>,
    leader: JoinHandle<()>,
    /// Everything else may take minutes, and runs side by side.
    jobs: Vec<JoinHandle<()>>,
    pairing: Pairing,
}

/// What the user calls it, and the method and parameters that do it.
type Ordered = (&'static str, &'static str, Value);

impl Commands {
    pub(super) fn start(home: PathBuf, file: Option<PathBuf>, feed: Feed) -> io::Result<Self> {
        let (leads, waiting) = mpsc::sync_channel::<(Instant, Ordered)>(WAITING_LEADS);
        let leader = thread::Builder::new().name("leads".to_owned()).spawn({
            let home = home.clone();
            let file = file.clone();
            let feed = feed.clone();
            move || {
                for (pressed, (name, method, params)) in waiting {
                    if method == "lead"
                        && params["action"] == "play"
                        && let Ok(lead) = serde_json::from_value(params.clone())
                        && let Ok(mut client) = Client::connect(&home)
                        && let Err(error) = offer_project(&mut client, &lead, file.as_deref())
                    {
                        feed.send(Update::Failed(format!("{error:#}")));
                    }
                    if let Err(error) = call(&home, pressed, method, params) {
                        feed.send(Update::Failed(format!("{name}: {error:#}")));
                    }
                }
            }
        })?;
        Ok(Self { home, file, feed, leads, leader, jobs: Vec::new(), pairing: Pairing::default() })
    }

    pub(super) fn give(&mut self, command: Command) {
        let given = match command {
            Command::Lead(lead) => self.queue((lead.action.as_str(), "lead", json!(lead))),
            Command::Network(change) => self.queue(("network", "network", json!(change))),
            Command::Pair { code } => {
                self.pairing = Pairing::default();
                let pairing = self.pairing.clone();
                self.spawn(move |home, feed| pairing.run(home, code, feed))
            }
            Command::Mirror { from } => self.spawn(move |home, _| mirror(home, from)),
            Command::CancelPairing => return self.pairing.cancel(),
            Command::Report => self.spawn(|home, _| crate::cli::report::show_latest(home)),
            Command::TrustAdd(id) => self.spawn(move |home, _| team::add(home, id)),
            Command::TrustRemove(ids) => self.spawn(move |home, _| team::remove(home, &ids)),
            command => {
                let file = self.file.clone();
                self.spawn(move |home, feed| processes::run(home, file.as_deref(), command, feed))
            }
        };
        if !given {
            self.feed.send(Update::Failed("not sent: the node is busy with earlier keys".into()));
        }
    }

    /// Lets a Stop that was pressed just before closing go out. Jobs are the node's to finish.
    pub(super) fn finish(self) {
        drop(self.leads);
        // A panic there has been reported already.
        let _ = self.leader.join();
    }

    fn queue(&self, wish: Ordered) -> bool {
        self.leads.try_send((Instant::now(), wish)).is_ok()
    }

    /// Runs `job`, and shows the sentence that it ends with. Returns whether it was started.
    fn spawn(&mut self, job: impl FnOnce(&Path, &Feed) -> Result<String> + Send + 'static) -> bool {
        self.jobs.retain(|job| !job.is_finished());
        if self.jobs.len() == JOBS {
            return false;
        }
        let home = self.home.clone();
        let feed = self.feed.clone();
        let thread = thread::Builder::new().name("command".to_owned()).spawn(move || {
            feed.send(match job(&home, &feed) {
                Ok(sentence) => Update::Done(sentence),
                Err(error) => Update::Failed(format!("{error:#}")),
            });
        });
        thread.map(|thread| self.jobs.push(thread)).is_ok()
    }
}

fn mirror(home: &Path, from: Option<String>) -> Result<String> {
    let command = drive::Command::new(from.unwrap_or_default(), drive::Verb::Mirror { to: None });
    let driven: drive::Driven =
        Client::connect(home)?.call_with_progress("drive", command, drop)?;
    match (driven.error, driven.editors.first()) {
        (Some(error), _) => anyhow::bail!("mirror: {error}"),
        (None, Some(game)) => Ok(format!("the others now repeat what you do in {}", game.name)),
        (None, None) => Ok("mirroring has ended".to_owned()),
    }
}

/// Success needs no message: the editors' rows show it.
fn call(home: &Path, pressed: Instant, method: &str, params: Value) -> Result<()> {
    let in_time = || {
        anyhow::ensure!(pressed.elapsed() < LEAD_EXPIRES, "not sent, as the node took too long");
        Ok(())
    };
    in_time()?;
    let mut client = Client::connect(home)?;
    in_time()?;
    client.call::<Value>(method, params)?;
    Ok(())
}
