//! A play mode that puts the world back.

mod cast;
mod contribution;
mod engine;
mod fault;
mod halt;
mod leaks;
mod link;
mod ordering;
mod outcome;
mod pace;
mod session;
mod setup;
mod table;
mod transitions;

use std::any::Any;
use std::collections::VecDeque;
use std::time::Duration;

use playsync_protocol::api::By;
use playsync_protocol::report::Report;

use self::cast::Cast;
pub use self::contribution::{Contribution, ContributionResult};
pub use self::engine::{Engine, Frame, Store};
pub use self::fault::Fault;
pub use self::leaks::{LeakGuard, LeakTracker};
use self::link::{Link, QuitHandler};
pub use self::outcome::{PlayEvent, PlayState, Stopped};
use self::pace::Pace;
pub use self::session::Session;
pub use self::setup::Setup;
pub use self::table::EntityTable;
use self::transitions::Play;
use crate::{Driver, Reporter, panics};

const USER: Option<By> = Some(By::User);

/// Plays a world in place, and puts it back afterwards.
///
/// [`play`](Self::play), [`pause`](Self::pause), [`resume`](Self::resume),
/// [`step`](Self::step) and [`stop`](Self::stop) are the user's actions: once the
/// controller is [attached](Self::attach), the other editors follow them. Dropping
/// the controller stops its play, and nobody else's.
pub struct PlayController<E: Engine> {
    engine: E,
    world: E::World,
    stores: Vec<(String, Box<dyn Store<E>>)>,
    cast: Cast<E>,
    leaks: LeakTracker,
    play: Option<Play<E>>,
    report: Report,
    events: VecDeque<PlayEvent<E::Entity>>,
    reporter: Reporter,
    error_pause: bool,
    unsaved: bool,
    on_quit: Option<QuitHandler<E::World>>,
    link: Option<Link>,
    driver: Option<Driver<E::World>>,
}

/// Setting up.
impl<E: Engine> PlayController<E> {
    /// A controller that is editing `world`.
    pub fn new(engine: E, world: E::World) -> Self {
        Self {
            engine,
            world,
            stores: Vec::new(),
            cast: Cast::new(),
            leaks: LeakTracker::default(),
            play: None,
            report: Report::default(),
            events: VecDeque::new(),
            reporter: Reporter::default(),
            error_pause: false,
            unsaved: false,
            on_quit: None,
            link: None,
            driver: None,
        }
    }

    /// Adds a contribution to every later play.
    pub fn contribute(&mut self, contribution: Contribution<E>) {
        self.cast.contributions.push(contribution);
    }

    /// Declares one of the project's systems, which `start` adds to each later play
    /// in which the services that it `needs` exist. Otherwise it is reported missing.
    pub fn declare(
        &mut self,
        name: impl Into<String>,
        needs: &[&str],
        start: impl FnMut(&mut Setup<'_, E>) -> ContributionResult + 'static,
    ) {
        let needs = needs.iter().map(|&need| need.to_owned()).collect();
        self.cast.declared.push((Contribution::new(name, start), needs));
    }

    /// Hands in more authored state, which every later play takes over and restores.
    /// It replaces a store of the same name.
    pub fn add_store(&mut self, name: impl Into<String>, store: impl Store<E>) {
        let name = name.into();
        self.remove_store(&name);
        self.stores.push((name, Box::new(store)));
    }

    /// Gives a store back. During a play it comes as it is, unrestored.
    pub fn remove_store(&mut self, name: &str) -> Option<Box<dyn Store<E>>> {
        let index = self.stores.iter().position(|(known, _)| known == name)?;
        if let Some(play) = &mut self.play {
            play.taken_over.retain(|taken| taken != name);
        }
        Some(self.stores.remove(index).1)
    }
}

/// Playing.
impl<E: Engine> PlayController<E> {
    /// Takes a snapshot and starts a play, or resumes a paused one. False if already playing.
    pub fn play(&mut self) -> bool {
        if self.is_playing() {
            return self.resume();
        }
        self.enter(Pace::RUNNING, USER);
        true
    }

    /// Pauses. False unless it was playing.
    pub fn pause(&mut self) -> bool {
        let running = self.state() == PlayState::Playing;
        if running {
            self.set_pace(Pace::PAUSED, USER);
        }
        running
    }

    /// Resumes, and forgets the steps that are owed. False unless it was paused.
    pub fn resume(&mut self) -> bool {
        let paused = self.is_paused();
        if paused {
            self.set_pace(Pace::RUNNING, USER);
        }
        paused
    }

    /// Owes `frames` more frames while paused. From Editing it starts a paused play;
    /// while playing it does nothing.
    pub fn step(&mut self, frames: u64) {
        if !self.is_playing() {
            self.enter(Pace::PAUSED, USER);
        }
        if self.is_paused() && frames > 0 {
            self.set_pace(Pace::Paused { owed: self.pending_steps().saturating_add(frames) }, None);
            self.lead_step(frames);
        }
    }

    /// Ends the play and puts the world back. While editing it returns `selection` as it is.
    ///
    /// With a node, it first waits until the other games stand still, so that none sees this one
    /// leave. That takes a few frames, and 5 s at most.
    pub fn stop(&mut self, selection: &[E::Entity]) -> Stopped<E::Entity> {
        self.wait_for_the_others();
        self.leave(selection, USER)
    }

    /// [Polls](Self::poll) the node, then runs a frame of the schedule if one is due.
    /// Says whether it ran. Call it in every frame of the editor, in every state.
    pub fn tick(&mut self, delta: Duration) -> bool {
        self.advance(delta, |engine, world, session| {
            engine.run_frame(world, &mut session.schedule, session.frame)
        })
    }

    /// Like [`tick`](Self::tick), for an editor that runs the frame itself: it spends
    /// one step and counts one frame. Call one of the two, not both.
    pub fn should_tick(&mut self) -> bool {
        self.advance(Duration::ZERO, |_, _, _| Ok(()))
    }

    /// The oldest event that has not been taken. The latest 256 are kept.
    pub fn next_event(&mut self) -> Option<PlayEvent<E::Entity>> {
        self.events.pop_front()
    }
}

/// Looking.
impl<E: Engine> PlayController<E> {
    /// The state.
    pub fn state(&self) -> PlayState {
        match self.session().map(|session| session.pace) {
            None => PlayState::Editing,
            Some(Pace::Running { .. }) => PlayState::Playing,
            Some(Pace::Paused { .. } | Pace::Held | Pace::Halted { .. }) => PlayState::Paused,
        }
    }

    /// Whether there is a play, paused or not.
    pub fn is_playing(&self) -> bool {
        self.play.is_some()
    }

    /// The frames that are owed to steps.
    pub fn pending_steps(&self) -> u64 {
        self.session().map_or(0, |session| session.pace.owed())
    }

    /// The play, while there is one.
    pub fn session(&self) -> Option<&Session<E>> {
        self.play.as_ref().map(|play| &play.session)
    }

    /// The running schedule, while there is one.
    pub fn schedule(&self) -> Option<&E::Schedule> {
        self.session().map(|session| &session.schedule)
    }

    /// What the latest play refused, left out and ran, and what the latest stop found leaked.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The world.
    pub fn world(&self) -> &E::World {
        &self.world
    }

    /// The world, to edit. Edits made during a play end with it.
    pub fn world_mut(&mut self) -> &mut E::World {
        &mut self.world
    }

    /// The store `name`, if it is an `S`.
    pub fn store<S: Store<E>>(&self, name: &str) -> Option<&S> {
        let (_, store) = self.stores.iter().find(|(known, _)| known == name)?;
        (&**store as &dyn Any).downcast_ref()
    }

    /// The store `name` to edit, if it is an `S`.
    pub fn store_mut<S: Store<E>>(&mut self, name: &str) -> Option<&mut S> {
        let (_, store) = self.stores.iter_mut().find(|(known, _)| known == name)?;
        (&mut **store as &mut dyn Any).downcast_mut()
    }

    /// The tracker whose objects are checked at each stop.
    pub fn leak_tracker(&self) -> &LeakTracker {
        &self.leaks
    }
    fn is_paused(&self) -> bool {
        self.state() == PlayState::Paused && self.halt_ends().is_none()
    }
}

impl<E: Engine> Drop for PlayController<E> {
    fn drop(&mut self) {
        if let Some(panic) = panics::unwinding().filter(|_| self.is_playing()) {
            self.reporter.report(panic);
        }
        self.leave(&[], None);
    }
}
