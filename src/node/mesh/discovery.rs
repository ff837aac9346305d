//! Keeps mDNS running, and passes on what it hears.

use std::time::Duration;

use anyhow::{bail, ensure};
use playsync_node::membership::{Heard, Input, MdnsCommand};
use playsync_node::node::{self, Topic};
use playsync_protocol::{limits, text};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep};

use super::mdns::{Advert, Coverage, Mdns};
use super::scope::Scope;
use crate::node::inputs::Inputs;

const CHECK_PERIOD: Duration = Duration::from_secs(2);
const RESTART_AFTER: Duration = Duration::from_secs(2);
/// Past either of these the daemon is restarted, which is the only way to empty its cache.
const INSTANCES: usize = 4 * limits::NODES;
const LOAD: i64 = 200_000;

/// Runs until `commands` end, and starts over whenever mDNS fails.
pub(super) async fn run(
    scope: Scope,
    advert: Advert,
    mut commands: UnboundedReceiver<MdnsCommand>,
    inputs: Inputs,
) {
    while !commands.is_closed() {
        let attempt = async {
            let mut mdns = Mdns::start(&scope).await?;
            browse(&mut mdns, &advert, &mut commands, &inputs).await?;
            mdns.stop().await;
            anyhow::Ok(())
        };
        if let Err(error) = attempt.await {
            let warning = format!("mDNS is not working ({error}); name other nodes with --peer");
            inputs.local(node::Input::Warning(Topic::Mdns, Some(warning))).await;
            tokio::select! {
                () = sleep(RESTART_AFTER) => {}
                () = async { while commands.recv().await.is_some() {} } => {}
            }
        }
    }
}

/// Runs until `mdns` fails, `commands` end, or the machine has more interfaces than it can serve.
async fn browse(
    mdns: &mut Mdns,
    advert: &Advert,
    commands: &mut UnboundedReceiver<MdnsCommand>,
    inputs: &Inputs,
) -> anyhow::Result<()> {
    let mut warning = None;
    inputs.local(node::Input::Warning(Topic::Mdns, None)).await;
    inputs.ordered(Input::Mdns(Heard::Started)).await;
    let mut checks = interval_at(Instant::now() + CHECK_PERIOD, CHECK_PERIOD);
    checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            command = commands.recv() => match command {
                Some(MdnsCommand::Announce(is_pairing)) => mdns.advertise(advert, is_pairing)?,
                Some(MdnsCommand::Ask) => mdns.set_asking(true)?,
                Some(MdnsCommand::Listen) => mdns.set_asking(false)?,
                None => return Ok(()),
            },
            _ = checks.tick() => {
                ensure!(mdns.load().await? <= LOAD, "the network is flooded with records");
                let latest = match mdns.coverage().await? {
                    Coverage::Whole => None,
                    Coverage::Outgrown => return Ok(()),
                    Coverage::Without(interfaces) => Some(not_heard_on(&interfaces)),
                };
                if std::mem::replace(&mut warning, latest.clone()) != latest {
                    inputs.local(node::Input::Warning(Topic::Mdns, latest)).await;
                }
            }
            heard = mdns.next() => {
                let Some(heard) = heard else { bail!("its responder stopped") };
                let is_few = mdns.instances() <= INSTANCES;
                ensure!(is_few, "the network announces more than {INSTANCES} nodes");
                inputs.ordered(Input::Mdns(heard)).await;
            }
        }
    }
}

fn not_heard_on(interfaces: &[String]) -> String {
    let mut names = interfaces.join(", ");
    text::shorten(&mut names, limits::NAME_BYTES);
    format!(
        "the system refuses mDNS on {names}, so nodes there may not be found; choose the LAN with \
         --interface, name them with --peer, or on Linux raise net.ipv4.igmp_max_memberships"
    )
}
