use std::cell::{Cell, RefCell};
use std::ops::Deref;

use bevy_ecs::error::{ErrorContext, ErrorHandler, FallbackErrorHandler, Severity, match_severity};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleConfigs, SingleThreadedExecutor};
use bevy_ecs::system::ScheduleSystem;
use playsync_editor::protocol::errors::{ErrorKind, PlayError};
use playsync_editor::{Fault, Frame, Setup};

use crate::{Bevy, Playsync};

/// What runs in each frame of a play: one Bevy schedule for each contribution, in order.
///
/// Separate schedules let one that cannot be built be refused without the others.
#[derive(Default)]
pub struct PlaySchedule {
    stages: Vec<(String, Schedule)>,
}

/// The frame that is running, as a resource.
#[derive(Resource, Debug, Clone, Copy, PartialEq, Eq)]
pub struct PlayTime(Frame);

/// Adds Bevy systems to a play.
pub trait AddSystems {
    /// Adds `systems`, as `Schedule::add_systems` would.
    fn add_systems<M>(&mut self, systems: impl IntoScheduleConfigs<ScheduleSystem, M>);
}

impl AddSystems for Setup<'_, Bevy> {
    fn add_systems<M>(&mut self, systems: impl IntoScheduleConfigs<ScheduleSystem, M>) {
        self.add(systems.into_configs());
    }
}

impl Deref for PlayTime {
    type Target = Frame;

    fn deref(&self) -> &Frame {
        &self.0
    }
}

impl PlaySchedule {
    /// Each contribution that has systems, with its schedule.
    pub fn stages(&self) -> impl Iterator<Item = (&str, &Schedule)> {
        self.stages.iter().map(|(owner, schedule)| (owner.as_str(), schedule))
    }

    pub(crate) fn add_stage(
        &mut self,
        world: &mut World,
        owner: &str,
        systems: Vec<ScheduleConfigs<ScheduleSystem>>,
    ) -> Result<(), String> {
        if systems.is_empty() {
            return Ok(());
        }
        let mut schedule = Schedule::default();
        // Whatever features the editor builds Bevy with, failures must arrive on this thread.
        schedule.set_executor(SingleThreadedExecutor::new());
        for systems in systems {
            schedule.add_systems(systems);
        }
        schedule.initialize(world).map_err(|error| error.to_string(schedule.graph(), world))?;
        self.stages.push((owner.to_owned(), schedule));
        Ok(())
    }

    /// Runs a whole frame, and returns its first failure.
    pub(crate) fn run(&mut self, world: &mut World, frame: Frame) -> Result<(), Fault> {
        world.insert_resource(PlayTime(frame));
        let editors = world.get_resource::<FallbackErrorHandler>().copied();
        let outer = EDITORS_HANDLER.replace(editors.unwrap_or_default().0);
        world.insert_resource(FallbackErrorHandler(note_failure));

        let mut first = None;
        for (owner, schedule) in &mut self.stages {
            let escaped =
                Fault::catch(format_args!("a system of `{owner}`"), || schedule.run(world));
            first = first.or(FAILURE.take()).or(escaped.err());
        }

        let logged = LOGGED.take();
        if let Some(playsync) = world.get_resource::<Playsync>() {
            for error in logged {
                playsync.report(error);
            }
        }
        EDITORS_HANDLER.set(outer);
        match editors {
            Some(handler) => world.insert_resource(handler),
            None => drop(world.remove_resource::<FallbackErrorHandler>()),
        }
        world.clear_trackers();
        first.map_or(Ok(()), Err)
    }
}

// Only Bevy's error handler is told which system failed, and it cannot capture anything.
thread_local! {
    static FAILURE: Cell<Option<Fault>> = const { Cell::new(None) };
    static LOGGED: RefCell<Vec<PlayError>> = const { RefCell::new(Vec::new()) };
    static EDITORS_HANDLER: Cell<ErrorHandler> = const { Cell::new(match_severity) };
}

/// Notes a panic, or an error that the editor's own handler would panic at, as the frame's
/// failure. An error of the severity `Error` that the handler lets pass is noted as logged.
fn note_failure(mut error: BevyError, context: ErrorContext) {
    let culprit = format!("{} `{}`", context.kind(), context.name());
    let fault = match error.take_payload() {
        Some(payload) => Some(Fault::panicked(culprit, &*payload)),
        None => {
            let fault = Fault::failed(&culprit, &error);
            let is_logged = error.severity() == Severity::Error;
            let handled = Fault::catch(culprit, || EDITORS_HANDLER.get()(error, context));
            if handled.is_ok() && is_logged {
                let error = PlayError::new(ErrorKind::Logged, fault.to_string());
                LOGGED.with_borrow_mut(|logged| logged.push(error));
            }
            handled.is_err().then_some(fault)
        }
    };
    FAILURE.set(FAILURE.take().or(fault));
}
