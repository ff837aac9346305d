//! The turns that the supervisor takes with its driver: orders out, an observation in.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Supervisor;
use super::api::Verb;
use super::process::ProcessId;
use super::supervised::Supervised;
use super::system::{Observation, Orders, SearchOrder};
use crate::Time;
use crate::session::{Lineup, LocalEditors};

/// Between turns while somebody waits for a process, and while processes merely run.
const BUSY: Duration = Duration::from_millis(50);
const WATCHING: Duration = Duration::from_millis(250);

impl Supervisor {
    /// When [`Supervisor::poll_orders`] will have something, if nothing happens first.
    pub(crate) fn poll_timeout(&self) -> Option<Time> {
        self.turns.due.filter(|_| !self.turns.is_drivers)
    }

    /// The driver's next work. It must answer with [`Supervisor::handle_observation`].
    pub(crate) fn poll_orders(&mut self, now: Time, lineup: Lineup<'_>) -> Option<Orders> {
        self.poll_timeout().filter(|due| *due <= now)?;
        self.turns.due = None;
        self.turns.is_drivers = true;
        self.turns.ordered = now;
        let saved = self.saved();
        let mut orders = Orders {
            save: (self.turns.saved.as_ref() != Some(&saved)).then(|| saved.clone()),
            start: self.next_start(lineup),
            ..Orders::default()
        };
        self.turns.saved = Some(saved);
        let fresh_saves = lineup.fresh_saves();
        if fresh_saves != self.fresh_saves {
            self.fresh_saves.clone_from(&fresh_saves);
            orders.fresh_saves = Some(fresh_saves);
        }

        self.turns.call = self.calls.pop_front();
        if let Some(call) = &self.turns.call {
            orders.project = call.params.file.clone().or(self.file.clone());
            orders.finds_open_editors = true;
            if call.verb == Verb::Restart {
                let by_hand = self.editors.values().filter(|editor| editor.instance().is_none());
                orders.command_lines = by_hand.flat_map(Supervised::processes).collect();
            }
        } else if std::mem::take(&mut self.turns.rereads_project) {
            orders.project = self.file.clone();
        }
        orders.processes = self.watched_processes();
        for editor in self.editors.values_mut() {
            editor.add_orders(&mut orders);
        }
        for (id, search) in lineup.local.port_searches() {
            let Some(editor) = self.editors.get(id).filter(|editor| editor.is_alive()) else {
                continue;
            };
            let profile = editor.bridge.as_ref().map(|bridge| &bridge.profile);
            let of_editor = profile.filter(|profile| !profile.player);
            if search.is_none() && of_editor.is_none() {
                continue;
            }
            let order = SearchOrder {
                roots: editor.processes(),
                launch: editor.launch.as_ref().map(|launch| launch.id),
                editor: of_editor.map(|profile| profile.engine.clone().unwrap_or_default()),
                has_game: search.is_some(),
                found: search.and_then(|search| search.found),
            };
            orders.searches.insert(id.clone(), order);
        }
        Some(orders)
    }

    /// Takes the driver's answer, acts on it, and shows the result in `local`.
    pub(crate) fn handle_observation(
        &mut self,
        now: Time,
        mut seen: Observation,
        local: &mut LocalEditors,
    ) {
        self.turns.is_drivers = false;
        if let Some(result) = seen.start.take() {
            self.note_started(now, result);
        }
        let mut stopped = Vec::new();
        for editor in self.editors.values_mut() {
            editor.observe(now, &seen);
            if editor.advance_stop(now, self.young_until, &seen) {
                stopped.push(editor.id.clone());
            }
            if let Some(row) = local.get_mut(&editor.id) {
                let port = seen.searches.get(&editor.id).copied();
                row.note_port(self.turns.ordered, port, !editor.processes().is_empty());
            }
            let is_checked = editor.play_checks.is_some();
            let is_ready = editor.passes_play_checks(now, &seen);
            if let Some(row) = local.get_mut(&editor.id).filter(|_| is_checked) {
                row.taken_port = seen.taken.get(&editor.id).copied();
                if is_ready {
                    row.set_ready();
                }
            }
        }
        self.stop_orphans(now, &seen.ended);
        match (self.turns.call.take(), seen.project.take()) {
            (Some(call), project) => self.accept(now, call, project, &seen, local),
            (None, Some(Ok(project))) => {
                local.set_ignores(project.ignores);
                local.pauses_on_desync = project.pause_on_desync;
            }
            (None, _) => {}
        }
        if now >= self.young_until {
            self.calls.extend(self.early_calls.drain(..));
        }
        self.advance_jobs(now, local);
        self.release_stand_ins();
        self.disarm_after_editors();

        // Show an editor as stopping before asking it to quit, or its leaving Play would stop the
        // session.
        self.show_rows(now, local);
        // The count announces, here and on every peer, the `last_stop` that was just shown.
        for id in &stopped {
            if let Some(row) = local.get_mut(id) {
                row.stops += 1;
            }
        }
        for editor in self.editors.values_mut() {
            if let Some(save) = editor.stop.as_mut().and_then(|stop| stop.take_question()) {
                local.ask_to_quit(&editor.id, save);
            }
        }
        if let Some(pause) = self.pause(local) {
            self.turns.due_by(now + pause);
        }
    }

    /// The time until the next turn, unless there is nothing to watch.
    fn pause(&self, local: &LocalEditors) -> Option<Duration> {
        let searches = || local.port_searches().filter_map(|(_, search)| search);
        let any = |holds: fn(&Supervised) -> bool| self.editors.values().any(holds);
        let has_work = !self.calls.is_empty() || self.turns.rereads_project;
        if has_work || any(Supervised::has_orders) || self.turns.saved != Some(self.saved()) {
            Some(Duration::ZERO)
        } else if !self.jobs.is_empty()
            || !self.early_calls.is_empty()
            || any(Supervised::is_awaited)
            || searches().any(|search| search.is_awaited())
        {
            Some(BUSY)
        } else {
            (any(Supervised::needs_watching) || searches().next().is_some()).then_some(WATCHING)
        }
    }

    fn watched_processes(&self) -> BTreeSet<ProcessId> {
        let owners = self.editors.values().filter_map(Supervised::owner);
        let owners = owners.chain(self.turns.call.as_ref().and_then(|call| call.params.owner));
        let owners = owners.chain(self.run.as_ref().map(|(run, _)| *run));
        self.editors.values().filter_map(Supervised::doubtful_process).chain(owners).collect()
    }
}
