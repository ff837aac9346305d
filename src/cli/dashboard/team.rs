//! Pairing and trust, from the dashboard.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use playsync_certs::team::Member;
use playsync_node::team::{TeamMethod, api, describe};
use playsync_protocol::NodeId;
use playsync_tui::{Feed, Update};
use serde_json::json;

use crate::client::{Client, Error, Notification};

/// One pairing, which another thread can cancel: the node gives it up with the connection.
#[derive(Clone, Default)]
pub(super) struct Pairing {
    is_cancelled: Arc<AtomicBool>,
}

impl Pairing {
    /// Offers a code, or joins with `code`.
    pub(super) fn run(&self, home: &Path, code: Option<String>, feed: &Feed) -> Result<String> {
        let paired = self.call(home, code, feed);
        // The dialog on the screen may be that of a later pairing by now.
        let cancelled = self.is_cancelled.load(Relaxed);
        if !cancelled {
            feed.send(Update::PairingEnded);
        }
        match paired {
            Ok(api::Paired { id, name, members }) => {
                Ok(format!("paired with {}; the team has {members} machines", describe(id, &name)))
            }
            Err(_) if cancelled => Ok("pairing cancelled".to_owned()),
            Err(error) => Err(error.context("not paired")),
        }
    }

    pub(super) fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    fn call(&self, home: &Path, code: Option<String>, feed: &Feed) -> Result<api::Paired> {
        let is_cancelled = self.is_cancelled.clone();
        let mut client = Client::connect(home)?.cancelled_when(move || is_cancelled.load(Relaxed));
        let show = |notification| {
            if let Some(update) = news(notification) {
                feed.send(update);
            }
        };
        let (method, params) = match code {
            Some(code) => (TeamMethod::Join, json!({"code": code})),
            None => (TeamMethod::Offer, json!(api::Offer::default())),
        };
        Ok(client.call_with_progress(method.name(), params, show)?)
    }
}

/// A node that cannot list its team says why in its warnings, and is still worth showing.
pub(super) fn members(client: &mut Client) -> Result<Vec<playsync_tui::Member>, Error> {
    let entries = match client.call::<api::Listing>(TeamMethod::List.name(), json!({})) {
        Err(Error::Refused(_)) => Vec::new(),
        listing => listing?.members,
    };
    let members = entries.into_iter().map(|entry| {
        playsync_tui::Member::new(entry.member.id, entry.member.name, entry.admitted_by)
    });
    Ok(members.collect())
}

pub(super) fn add(home: &Path, id: NodeId) -> Result<String> {
    let added: Member =
        Client::connect(home)?.call(TeamMethod::Add.name(), api::Add { id, name: None })?;
    let added = describe(added.id, &added.name);
    Ok(format!("{added} is in the team; it must trust this machine, or another member, too"))
}

pub(super) fn remove(home: &Path, ids: &[NodeId]) -> Result<String> {
    let mut client = Client::connect(home)?;
    let name = |member: &Member| describe(member.id, &member.name);
    let mut removed = Vec::new();
    let mut left = Vec::new();
    for id in ids {
        let request = api::Remove { member: id.to_string() };
        let removal: api::Removal = client.call(TeamMethod::Remove.name(), request)?;
        removed.push(name(&removal.removed));
        let brought_in = removal.admitted.iter().chain(&removal.joined);
        left.extend(brought_in.filter(|member| !ids.contains(&member.id)).map(name));
    }
    let mut sentence = format!("removed {}", removed.join(", "));
    if !left.is_empty() {
        sentence += &format!("; brought in that way and still trusted: {}", left.join(", "));
    }
    Ok(sentence)
}

fn news(notification: Notification) -> Option<Update> {
    match notification.method.as_str() {
        api::CODE => Some(Update::PairingCode(notification.read::<api::Shown>().ok()?.code)),
        api::WRONG => {
            let api::WrongGuess { source, guesses_left } = notification.read().ok()?;
            Some(Update::Failed(format!("wrong code from {source}; tries left: {guesses_left}")))
        }
        _ => None,
    }
}
