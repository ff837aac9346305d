use playsync_protocol::report::{Declared, Missing, Refusal, Report};

use super::contribution::Place;
use super::{Contribution, Engine, LeakTracker, Session, Setup, ordering};

/// Everyone who takes part in each play.
pub(super) struct Cast<E: Engine> {
    pub(super) contributions: Vec<Contribution<E>>,
    /// The project's own systems, each with the services that it needs.
    pub(super) declared: Vec<(Contribution<E>, Vec<String>)>,
}

impl<E: Engine> Cast<E> {
    pub(super) fn new() -> Self {
        Self { contributions: Vec::new(), declared: Vec::new() }
    }

    /// Attaches everyone who can be to `session`, and reports how that went.
    pub(super) fn attach(
        &mut self,
        engine: &E,
        world: &mut E::World,
        leaks: &LeakTracker,
        session: &mut Session<E>,
    ) -> Report {
        let places =
            Vec::from_iter(self.contributions.iter().map(|contribution| &contribution.place));
        let (order, mut problems) = ordering::sort(&places);
        let mut running = Vec::new();
        let mut refused = Vec::new();

        let mut attach = |contribution: &mut Contribution<E>, session: &mut Session<E>| {
            let outcome = Setup::attach(engine, world, leaks, session, contribution);
            let Place { name, provides, .. } = &contribution.place;
            let offered = match outcome {
                Ok(offered) => offered,
                Err(reason) => return refused.push(Refusal::new(name, reason)),
            };
            running.push(name.clone());
            for service in provides.iter().filter(|service| !offered.contains(service)) {
                problems.push(format!("`{name}` promised `{service}` and did not offer it"));
            }
        };
        for index in order {
            attach(&mut self.contributions[index], session);
        }
        // A declared system can offer what another needs, so look again after each.
        let mut waiting = Vec::from_iter(&mut self.declared);
        while let Some(ready) =
            waiting.iter().position(|(_, needs)| lacking(needs, session).is_empty())
        {
            attach(&mut waiting.remove(ready).0, session);
        }
        let missing = waiting.iter().map(|(contribution, needs)| {
            Missing::new(&contribution.place.name, lacking(needs, session))
        });

        let mut report = Report::default();
        report.declared = Some(Declared::new(running, missing.collect()));
        report.refused = Some(refused);
        report.ordering = Some(problems);
        report
    }
}

fn lacking<E: Engine>(needs: &[String], session: &Session<E>) -> Vec<String> {
    needs.iter().filter(|&need| !session.services.contains_key(need)).cloned().collect()
}
