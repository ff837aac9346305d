use std::error::Error;
use std::fmt;

use super::{Engine, Setup};

/// What attaching a contribution returns. An error refuses it.
pub type ContributionResult = Result<(), Box<dyn Error>>;

type Attach<E> = Box<dyn FnMut(&mut Setup<'_, E>) -> ContributionResult>;

/// A part of the game or the editor that attaches to every play.
pub struct Contribution<E: Engine> {
    pub(super) place: Place,
    pub(super) attach: Attach<E>,
}

/// What decides where a contribution goes in the order.
#[derive(Debug, Default)]
pub(super) struct Place {
    pub(super) name: String,
    pub(super) provides: Vec<String>,
    pub(super) after: Vec<String>,
}

impl<E: Engine> Contribution<E> {
    /// A contribution that runs `attach` at the start of each play.
    ///
    /// If that fails or panics, the contribution is refused and what it did is undone.
    pub fn new(
        name: impl Into<String>,
        attach: impl FnMut(&mut Setup<'_, E>) -> ContributionResult + 'static,
    ) -> Self {
        Self { place: Place { name: name.into(), ..Place::default() }, attach: Box::new(attach) }
    }

    /// Promises to [offer](Setup::offer) `service`.
    #[must_use]
    pub fn provides(mut self, service: impl Into<String>) -> Self {
        self.place.provides.push(service.into());
        self
    }

    /// Attaches and runs after whoever provides the service `name`, or is called so.
    #[must_use]
    pub fn after(mut self, name: impl Into<String>) -> Self {
        self.place.after.push(name.into());
        self
    }
}

impl<E: Engine> fmt::Debug for Contribution<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Contribution").field(&self.place).finish()
    }
}
