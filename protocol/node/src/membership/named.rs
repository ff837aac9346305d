//! The peers named by `--peer`.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use super::dials::Dials;
use super::io::Output;
use crate::Time;
use crate::timer::{Timer, Timers};

/// A name is looked up again this often, for as long as nobody at its addresses is linked.
const LOOKUP_PERIOD: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct NamedPeers(BTreeMap<String, Name>);

#[derive(Debug, Default)]
struct Name {
    /// While the name service is down, its last answer is the best there is.
    addresses: Vec<SocketAddr>,
    error: Option<String>,
    /// Absent during a lookup.
    due: Option<Time>,
}

impl NamedPeers {
    pub(super) fn new(now: Time, names: &[String]) -> Self {
        let new = |name: &String| (name.clone(), Name { due: Some(now), ..Name::default() });
        Self(names.iter().map(new).collect())
    }

    pub(super) fn handle(
        &mut self,
        now: Time,
        name: &str,
        result: Result<Vec<SocketAddr>, String>,
        dials: &mut Dials,
    ) {
        let Some(name) = self.0.get_mut(name) else { return };
        name.due = Some(now + LOOKUP_PERIOD);
        name.error = result.map(|addresses| name.addresses = addresses).err();
        dials.configure(now, &self.0.values().flat_map(|entry| entry.addresses.clone()).collect());
    }

    pub(super) fn advance(
        &mut self,
        timers: &mut Timers,
        dials: &Dials,
        outputs: &mut VecDeque<Output>,
    ) {
        for (text, name) in &mut self.0 {
            let mut is_due = |due: &mut Time| timers.is_due(Timer::Lookup, *due);
            let is_wanted = name.addresses.iter().all(|&address| dials.is_wanted(address));
            if is_wanted && name.due.take_if(&mut is_due).is_some() {
                outputs.push_back(Output::LookUp(text.clone()));
            }
        }
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(|(text, name)| {
            Some(format!("cannot find the peer {text}: {}; check --peer", name.error.as_ref()?))
        })
    }
}
