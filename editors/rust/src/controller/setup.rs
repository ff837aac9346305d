use std::any::Any;
use std::sync::Arc;

use super::session::{Services, Session, Teardown, tear_down};
use super::{Contribution, Engine, Fault, LeakTracker};
use crate::Reporter;

/// What a contribution can do while it attaches. None of it lasts if it is refused.
pub struct Setup<'a, E: Engine> {
    engine: &'a E,
    world: &'a mut E::World,
    leaks: &'a LeakTracker,
    session: &'a mut Session<E>,
    owner: String,
    /// The world before this contribution touched it.
    checkpoint: Option<E::Snapshot>,
    systems: Vec<E::Systems>,
    services: Services,
    teardowns: Vec<Teardown<E>>,
}

impl<'a, E: Engine> Setup<'a, E> {
    /// The world.
    pub fn world(&self) -> &E::World {
        self.world
    }

    /// The world, to change. The first call takes a snapshot, with which a refusal is undone.
    pub fn world_mut(&mut self) -> &mut E::World {
        self.checkpoint.get_or_insert_with(|| self.engine.snapshot(self.world));
        self.world
    }

    /// Adds systems, which run in each frame after those of earlier contributions.
    pub fn add(&mut self, systems: E::Systems) {
        self.systems.push(systems);
    }

    /// Offers a service to later contributions, and to declared systems.
    pub fn offer<T: Any + Send + Sync>(&mut self, name: impl Into<String>, service: T) -> Arc<T> {
        let service = Arc::new(service);
        self.services.insert(name.into(), Arc::clone(&service) as _);
        service
    }

    /// The service that an earlier contribution offered as `name`, if it is a `T`.
    pub fn service<T: Any + Send + Sync>(&self, name: &str) -> Option<Arc<T>> {
        self.session.service(name)
    }

    /// Has `teardown` run when the play stops: the newest first, before the world is restored.
    pub fn on_teardown(&mut self, teardown: impl FnOnce(&mut E::World) + 'static) {
        self.teardowns.push(Teardown { owner: self.owner.clone(), run: Box::new(teardown) });
    }

    /// The controller's tracker. Systems keep a clone.
    pub fn leak_tracker(&self) -> &LeakTracker {
        self.leaks
    }

    /// For the game's errors and its verdict. Systems keep a clone.
    pub fn reporter(&self) -> &Reporter {
        &self.session.reporter
    }

    /// Attaches all of `contribution` and returns the services that it offered, or
    /// attaches none of it and returns the reason.
    pub(super) fn attach(
        engine: &'a E,
        world: &'a mut E::World,
        leaks: &'a LeakTracker,
        session: &'a mut Session<E>,
        contribution: &mut Contribution<E>,
    ) -> Result<Vec<String>, String> {
        let mut setup = Self {
            engine,
            world,
            leaks,
            session,
            owner: contribution.place.name.clone(),
            checkpoint: None,
            systems: Vec::new(),
            services: Services::new(),
            teardowns: Vec::new(),
        };
        let attached = Fault::catch(format!("attaching `{}`", setup.owner), || {
            (contribution.attach)(&mut setup).map_err(|error| error.to_string())?;
            let systems = std::mem::take(&mut setup.systems);
            engine.add_systems(setup.world, &mut setup.session.schedule, &setup.owner, systems)
        });
        let attached = attached.inspect_err(|fault| setup.reporter().report(fault.to_error()));
        if let Err(reason) = attached.unwrap_or_else(|fault| Err(fault.message)) {
            return Err(setup.undo().iter().fold(reason, |all, fault| format!("{all}; {fault}")));
        }
        let offered = setup.services.keys().cloned().collect();
        setup.session.services.extend(setup.services);
        setup.session.teardowns.extend(setup.teardowns);
        Ok(offered)
    }

    fn undo(self) -> Vec<Fault> {
        let Self { engine, world, checkpoint, systems, services, teardowns, .. } = self;
        let mut faults = tear_down(teardowns, world);
        faults.extend(Fault::catch("dropping what it made", || drop((systems, services))).err());
        if let Some(checkpoint) = checkpoint {
            let undone =
                Fault::catch("undoing it", || engine.restore(world, checkpoint, &mut faults));
            faults.extend(undone.err());
        }
        faults
    }
}
