//! The changes of state, shared by the user's actions and the node's requests.

use std::sync::Arc;
use std::time::Duration;

use playsync_protocol::EditorState;
use playsync_protocol::api::By;
use playsync_protocol::report::Report;

use super::leaks::Mark;
use super::outcome::describe;
use super::pace::Pace;
use super::{Engine, EntityTable, Fault, PlayController, PlayEvent, PlayState, Session, Stopped};

const EVENTS: usize = 256;

/// A session, and what it takes to undo it.
pub(super) struct Play<E: Engine> {
    pub(super) session: Session<E>,
    /// The stores to restore, by name.
    pub(super) taken_over: Vec<String>,
    snapshot: E::Snapshot,
    began: Mark,
}

impl<E: Engine> PlayController<E> {
    pub(super) fn enter(&mut self, pace: Pace, by: Option<By>) {
        self.announce(EditorState::Entering, by, None);
        let mut unsupported = self.engine.unsupported(&self.world);
        let snapshot = self.engine.snapshot(&mut self.world);
        let taken_over = self.take_over_stores(&mut unsupported);
        unsupported.sort();
        unsupported.dedup();
        // After the snapshots, whose copies become the scene again and so are not leaks.
        let began = self.leaks.mark();

        self.engine.provide_reporter(&mut self.world, &self.reporter);
        let mut session = Session::new(pace, self.reporter.clone());
        let mut report = self.cast.attach(&self.engine, &mut self.world, &self.leaks, &mut session);
        report.unsupported = Some(unsupported);
        for refusal in report.refused.iter().flatten() {
            self.log("warning", &format!("refused `{}`: {}", refusal.name, refusal.reason));
        }
        self.record(report);
        self.play = Some(Play { session, taken_over, snapshot, began });

        self.emit(PlayEvent::StateChanged(self.state()));
        if pace != Pace::RUNNING {
            // A user who starts paused has given two commands, and the others follow both.
            self.publish(by);
        } else if !self.may_be_held() {
            self.publish(None);
        }
    }

    pub(super) fn set_pace(&mut self, pace: Pace, by: Option<By>) {
        let before = self.state();
        let Some(Play { session, .. }) = &mut self.play else { return };
        session.pace = pace;
        if matches!(pace, Pace::Running { .. }) {
            session.fault = None;
        }
        if self.state() != before {
            self.emit(PlayEvent::StateChanged(self.state()));
        }
        self.publish(by);
    }

    pub(super) fn advance(
        &mut self,
        delta: Duration,
        run: impl FnOnce(&E, &mut E::World, &mut Session<E>) -> Result<(), Fault>,
    ) -> bool {
        self.poll();
        if self.may_be_held() {
            return false;
        }
        let Some(Play { session, .. }) = &mut self.play else { return false };
        let Some(pace) = session.pace.after(session.frame.number + 1) else { return false };
        session.frame.number += 1;
        session.frame.delta = delta;
        session.frame.elapsed = session.frame.elapsed.saturating_add(delta);

        let ran = Fault::catch("the schedule", || {
            if let Some(driver) = &mut self.driver {
                driver.begin_tick(&mut self.world);
                // Its answers wait for the next poll, by when the frame has run.
                driver.end_tick();
            }
            run(&self.engine, &mut self.world, session)
        });
        session.fault = ran.flatten().err();
        if let Some(fault) = session.fault.clone() {
            self.emit_fault(fault);
            self.set_pace(Pace::PAUSED, self.error_pause.then_some(By::User));
        } else if pace == Pace::PAUSED {
            self.set_pace(pace, None);
        } else {
            session.pace = pace;
            let frame = session.frame.number;
            self.with_bridge(|bridge| bridge.set_frame(frame));
        }
        true
    }

    pub(super) fn leave(&mut self, selection: &[E::Entity], by: Option<By>) -> Stopped<E::Entity> {
        if self.is_playing() && self.halt_ends().is_none() {
            self.announce(EditorState::Exiting, by, None);
        }
        let Some(Play { session, taken_over, snapshot, began }) = self.play.take() else {
            return Stopped { selection: selection.to_vec(), leaks: vec![], faults: vec![] };
        };
        let release = || self.driver.as_mut().map(|driver| driver.stop(&mut self.world));
        let mut faults = Vec::from_iter(Fault::catch("releasing its input", release).err());
        faults.extend(session.end(&mut self.world));
        let table = self.restore(snapshot, &taken_over, &mut faults);
        let leaks = self.leaks.alive_since(began);
        let selection = table.translate(selection);

        self.emit(PlayEvent::Restored(Arc::new(table)));
        for fault in faults.iter() {
            self.emit_fault(fault.clone());
        }
        for leak in leaks.iter() {
            self.log("warning", &describe(leak));
        }
        if !leaks.is_empty() {
            self.emit(PlayEvent::Leaked(leaks.clone()));
        }
        let mut report = Report::default();
        report.leaks = Some(leaks.clone());
        self.record(report);
        self.emit(PlayEvent::StateChanged(PlayState::Editing));
        self.announce(EditorState::Editing, None, faults.first().map(Fault::reason));
        Stopped { selection, leaks, faults }
    }

    pub(super) fn emit(&mut self, event: PlayEvent<E::Entity>) {
        if self.events.len() == EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    fn emit_fault(&mut self, fault: Fault) {
        self.reporter.report(fault.to_error());
        self.emit(PlayEvent::Fault(fault));
    }

    fn record(&mut self, report: Report) {
        self.with_bridge(|bridge| bridge.report(report.clone()));
        self.report.merge(report);
    }

    fn take_over_stores(&mut self, unsupported: &mut Vec<String>) -> Vec<String> {
        let mut taken_over = Vec::new();
        for (name, store) in &mut self.stores {
            let culprit = format_args!("the store `{name}`");
            match Fault::catch(culprit, || store.take_over(&self.engine, &mut self.world)) {
                Ok(types) => {
                    unsupported.extend(types);
                    taken_over.push(name.clone());
                }
                Err(fault) => {
                    self.reporter.report(fault.to_error());
                    unsupported.push(fault.to_string());
                }
            }
        }
        taken_over
    }

    fn restore(
        &mut self,
        snapshot: E::Snapshot,
        taken_over: &[String],
        faults: &mut Vec<Fault>,
    ) -> EntityTable<E::Entity> {
        let Self { engine, world, stores, .. } = self;
        let restored = Fault::catch("restoring", || engine.restore(world, snapshot, faults));
        let table = restored.map_err(|fault| faults.push(fault)).unwrap_or_default();
        for (name, store) in stores.iter_mut().filter(|(name, _)| taken_over.contains(name)) {
            let culprit = format_args!("restoring the store `{name}`");
            let restored = Fault::catch(culprit, || store.restore(engine, &table, faults));
            faults.extend(restored.err());
        }
        table
    }
}
