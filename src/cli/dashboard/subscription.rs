//! Keeps the dashboard fed, through restarts of the node.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use playsync_protocol::api::Subscribe;
use playsync_tui::{Feed, Update};

use super::team;
use crate::client::{Client, Error};

const RETRY: Duration = Duration::from_millis(300);
/// The team is not in the status document. Asking for it also shows that the node answers.
const ASK_FOR_TEAM: Duration = Duration::from_secs(2);

/// Runs on a thread of its own, which ends when it finds the dashboard closed.
pub(super) fn start(home: PathBuf, feed: Feed) -> io::Result<()> {
    let keep_following = move || {
        while let Err(error) = follow(&home, &feed) {
            let reason = match error {
                Error::NoNode(_) | Error::Closed => {
                    "the node has stopped; `playsync node` starts one".to_owned()
                }
                error => error.to_string(),
            };
            if !feed.send(Update::Disconnected(reason)) {
                return;
            }
            thread::sleep(RETRY);
        }
    };
    thread::Builder::new().name("subscription".to_owned()).spawn(keep_following).map(drop)
}

fn follow(home: &Path, feed: &Feed) -> Result<(), Error> {
    let mut client = Client::connect(home)?;
    let mut everything = Subscribe::default();
    (everything.status, everything.logs, everything.history) = (true, true, true);
    let mut update = Update::Status(client.call("subscribe", everything)?);
    let mut ask_at = Instant::now();
    while feed.send(update) {
        update = next(&mut client, &mut ask_at)?;
    }
    Ok(())
}

fn next(client: &mut Client, ask_at: &mut Instant) -> Result<Update, Error> {
    loop {
        let Some(notification) = client.next(Some(*ask_at))? else {
            let members = team::members(client)?;
            *ask_at = Instant::now() + ASK_FOR_TEAM;
            return Ok(Update::Team(members));
        };
        match notification.method.as_str() {
            "status" => return Ok(Update::Status(notification.read()?)),
            "event" => return Ok(Update::Event(notification.read()?)),
            _ => {}
        }
    }
}
