//! An editor with the legacy script, written from the description of that script.

use std::time::Duration;

use playsync_node::Time;

use super::{Happening, World, secs};

pub(crate) struct Script {
    name: String,
    pub is_playing: bool,
    pub follows_enter: bool,
    /// How long it takes to enter Play. It hears nothing meanwhile.
    pub reload_time: Duration,
    pub plays: u32,
    /// The one message that it keeps, and when it acts on it.
    pending: Option<(Time, bool)>,
    loaded_at: Option<Time>,
    to_announce: bool,
}

impl World {
    /// Opens a legacy editor on a host of its own.
    pub(crate) fn open_script(&mut self, name: &str) -> usize {
        self.scripts.push(Script {
            name: name.to_owned(),
            is_playing: false,
            follows_enter: true,
            reload_time: Duration::ZERO,
            plays: 0,
            pending: None,
            loaded_at: None,
            to_announce: false,
        });
        self.scripts.len() - 1
    }

    /// Presses Play or Stop in a legacy editor.
    pub(crate) fn press_script(&mut self, script: usize, play: bool) {
        self.with_script(script, |script, now| script.go(now, play));
    }

    pub(super) fn with_script(&mut self, number: usize, work: impl FnOnce(&mut Script, Time)) {
        let now = self.now;
        let script = &mut self.scripts[number];
        work(script, now);
        if let Some((_, play)) = script.pending.take_if(|(at, _)| *at <= now) {
            script.go(now, play);
        }
        if script.loaded_at.take_if(|at| *at <= now).is_some() {
            (script.is_playing, script.to_announce, script.plays) = (true, true, script.plays + 1);
        }
        let state = if script.is_playing { "EnteredPlayMode" } else { "ExitingPlayMode" };
        let text =
            std::mem::take(&mut script.to_announce).then(|| format!("{}:{state}", script.name));
        if let Some(at) = script.loaded_at.or(script.pending.map(|(at, _)| at)) {
            self.schedule(at, Happening::ScriptTimer(number));
        }
        for text in text.iter() {
            self.broadcast(100 + number as u8, text);
        }
    }
}

impl Script {
    pub(super) fn hear(&mut self, now: Time, text: &str) {
        assert!(text.is_ascii() && text.matches(':').count() == 1, "{text:?} may deafen it");
        let (name, state) = text.split_once(':').unwrap();
        let play = state == "EnteredPlayMode";
        let is_wanted = play != self.is_playing && (self.follows_enter || !play);
        if name != self.name && self.loaded_at.is_none() && is_wanted {
            self.pending.get_or_insert((now + secs(1), play));
        }
    }

    fn go(&mut self, now: Time, play: bool) {
        match (play, self.is_playing) {
            (true, false) => self.loaded_at = Some(now + self.reload_time),
            (false, true) => (self.is_playing, self.to_announce) = (false, true),
            _ => {}
        }
    }
}
