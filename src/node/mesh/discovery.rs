//! Turns what mDNS says into addresses to dial.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::bail;
use playsync_protocol::limits;
use tokio::sync::oneshot;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep};

use super::mdns::{Advert, Heard, Mdns, Sighting};
use super::shared::{Shared, Topic, lock};

/// mDNS asks ever more rarely, up to an hour apart, so nodes that started on two sides of a
/// partition would not meet when it heals. Starting over this often leaves gaps of 3 s at most.
const ASKING_PERIOD: Duration = Duration::from_secs(6);
const RESTART_AFTER: Duration = Duration::from_secs(2);
/// Past either of these the daemon is restarted, which is the only way to empty its cache.
const INSTANCES: usize = 4 * limits::NODES;
const LOAD: i64 = 200_000;

/// Advertises and browses until `stop`, and starts over whenever that fails.
pub(super) async fn run(shared: Arc<Shared>, port: u16, mut stop: oneshot::Receiver<()>) {
    loop {
        let error = match Mdns::start(&shared.scope) {
            Ok(mut mdns) => {
                shared.warn(Topic::Discovery, None);
                tokio::select! {
                    Err(error) = browse(&shared, &mut mdns, port) => error,
                    _ = &mut stop => return mdns.stop().await,
                }
            }
            Err(error) => error,
        };
        let warning = format!("mDNS is not working ({error}); name other nodes with --peer");
        shared.warn(Topic::Discovery, Some(warning));
        tokio::select! {
            () = sleep(RESTART_AFTER) => {}
            _ = &mut stop => return,
        }
    }
}

async fn browse(shared: &Shared, mdns: &mut Mdns, port: u16) -> anyhow::Result<()> {
    let (run, mode, name) = (shared.run(), shared.greeter.mode, &shared.greeter.name);
    let mut offer = shared.pairing.subscribe();
    offer.mark_changed();
    let mut seen = HashMap::<String, Sighting>::new();
    let mut asking = interval_at(Instant::now() + ASKING_PERIOD, ASKING_PERIOD);
    asking.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            Ok(()) = offer.changed() => {
                mdns.advertise(&Advert { run, mode, name, port, pairing: *offer.borrow() })?;
            }
            _ = asking.tick() => {
                if mdns.load().await? > LOAD {
                    bail!("the network is flooded with records");
                }
                // Answers are multicast, so the lowest id of a linked group asks for all of it.
                let is_senior = |other: &Sighting| other.run < run && shared.dials().is_linked(other.run);
                if !seen.values().any(is_senior) {
                    mdns.ask_again()?;
                }
            }
            heard = mdns.next() => {
                let Some(heard) = heard else { bail!("its responder stopped") };
                take_in(shared, &mut seen, heard);
                if seen.len() > INSTANCES {
                    bail!("the network announces more than {INSTANCES} nodes");
                }
            }
        }
    }
}

fn take_in(shared: &Shared, seen: &mut HashMap<String, Sighting>, heard: Heard) {
    match heard {
        Heard::Node(new) if new.run == shared.run() => return,
        Heard::Node(new) => {
            let old = seen.insert(new.instance.clone(), new.clone());
            // The record of a dead run decays address by address, and is no news each time.
            let covers = |old: &Sighting| new.addresses.iter().all(|a| old.addresses.contains(a));
            match old.filter(|old| old.run == new.run && covers(old)) {
                Some(old) if old.pairing == new.pairing => return,
                Some(_) => {}
                None => {
                    shared.reschedule(|dials, now| dials.announce(now, new.run, &new.addresses))
                }
            }
        }
        Heard::Withdrawn(instance) => {
            if let Some(old) = seen.remove(&instance) {
                shared.reschedule(|dials, now| dials.announce(now, old.run, &[]));
            }
        }
        Heard::NetworkChanged => return shared.reschedule(|dials, now| dials.hurry(now)),
    }
    let pairing = seen.values().filter(|sighting| sighting.pairing);
    *lock(&shared.others_pairing) = pairing.map(|sighting| sighting.run.id).collect();
}
