//! Bursts of random presses in two sample editors, with and without a server and a start together.
//!
//! `PLAYSYNC_TEST_BURSTS=125` gives each of the eight pairs that many, and `PLAYSYNC_TEST_SEED`
//! other presses.
#![cfg(feature = "bevy")]

use std::thread;
use std::time::{Duration, Instant};

use playsync_protocol::status::Outcome;

use crate::harness::*;

const KEYS: [&str; 7] = ["play", "play", "stop", "stop", "pause", "resume", "step"];
/// A burst is over when everyone has agreed on one command for this long.
const QUIET: Duration = Duration::from_millis(500);

#[test]
fn promise_5_no_burst_of_presses_leaves_an_editor_apart() {
    lab(4, |lab| press_in_every_pair(lab, 0));
}

#[test]
#[ignore = "needs nftables"]
fn promise_5_no_burst_of_presses_leaves_an_editor_apart_through_heavy_loss() {
    lab(4, |lab| press_in_every_pair(lab, 20));
}

/// Two editors on two hosts, in a session of their own.
struct Pair {
    session: String,
    editors: [Process; 2],
    nodes: [Api; 2],
}

fn press_in_every_pair(lab: &Lab, loss: u8) {
    let setting = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let bursts = setting("PLAYSYNC_TEST_BURSTS").unwrap_or(3);
    let mut rng =
        fastrand::Rng::with_seed(setting("PLAYSYNC_TEST_SEED").unwrap_or(0) + u64::from(loss));
    let hosts = lab.hosts();
    for host in &hosts[2..] {
        host.write(".playsync/config.toml", "start = \"together\"");
    }
    lab.nodes(&[]);
    let variants = [(&hosts[..2], "apart"), (&hosts[2..], "together")].into_iter();
    let variants = variants
        .flat_map(|(hosts, start)| ["client", "server"].map(|issuer| (hosts, start, issuer)));
    let pairs: Vec<_> =
        variants.map(|(hosts, start, role)| Pair::open(hosts, start, role)).collect();
    if loss > 0 {
        lab.loss(loss);
    }
    thread::scope(|scope| {
        for mut pair in pairs {
            let mut rng = rng.fork();
            scope.spawn(move || {
                for number in 1..=bursts {
                    pair.burst(number, &mut rng);
                }
            });
        }
    });
}

impl Pair {
    fn open(hosts: &[Host], start: &str, role: &str) -> Self {
        let session = format!("{start}-{role}");
        let editors = [(0, role, "40ms"), (1, "client", "5ms")].map(|(host, role, load)| {
            let flags = ["--session", &session, "--role", role, "--load-time", load, "--fps", "20"];
            hosts[host].sample_editor(&format!("{session}-{host}"), &flags)
        });
        let nodes = [0, 1].map(|host| hosts[host].client());
        let mut pair = Self { session, editors, nodes };
        // An editor is a member from its first play or stop.
        pair.nodes[0].call("lead", json!({"action": "stop", "session": pair.session})).unwrap();
        pair.settle("the first stop");
        pair
    }

    fn burst(&mut self, number: u64, rng: &mut fastrand::Rng) {
        let mut pressed = Vec::new();
        for _ in 0..rng.usize(1..10) {
            let editor = rng.usize(..2);
            let key = KEYS[rng.usize(..KEYS.len())];
            let pause = Duration::from_micros([300, 3000, 30_000, 90_000][rng.usize(..4)]);
            let pause = pause.mul_f64(rng.f64());
            self.editors[editor].send(key);
            thread::sleep(pause);
            pressed.push((editor, key, pause));
        }
        self.settle(&format!("burst {number}, {pressed:?}"));
    }

    fn settle(&mut self, after: &str) {
        let mut agreed: Option<(String, Instant)> = None;
        wait(&format!("{} to agree after {after}", self.session), || {
            let command = self.agreement().inspect_err(|_| agreed = None)?;
            agreed.take_if(|(earlier, _)| *earlier != command);
            let (_, since) = agreed.get_or_insert((command, Instant::now()));
            (since.elapsed() > QUIET).then_some(()).ok_or_else(|| "commands keep coming".to_owned())
        });
    }

    /// The command that both nodes hold, if both editors have reached it and print its state.
    fn agreement(&mut self) -> Result<String, String> {
        let mut commands = Vec::new();
        for (node, editor) in self.nodes.iter_mut().zip(&self.editors) {
            let status: Status =
                serde_json::from_value(node.call("status", json!({})).unwrap()).unwrap();
            let session =
                status.sessions.iter().find(|session| session.name == self.session).unwrap();
            let state = session.state.to_string();
            let command = session.command.clone();
            let rows: Vec<_> =
                status.editors.iter().filter(|row| row.session == self.session).collect();
            let has_reached = |row: &&EditorStatus| {
                let progress =
                    row.progress.as_ref().filter(|progress| progress.outcome == Outcome::Reached);
                row.state.to_string() == state
                    && progress.map(|progress| &progress.command) == command.as_ref()
            };
            let printed = editor.stdout().lines().last().unwrap_or_default().to_owned();
            if rows.len() != 2 || !rows.iter().all(has_reached) || !printed.starts_with(&state) {
                let rows: Vec<_> =
                    rows.iter().map(|row| (row.state, &row.progress, &row.reason)).collect();
                return Err(format!("{session:?}, with {rows:?}; its editor printed {printed:?}"));
            }
            commands.push(command);
        }
        commands.dedup();
        match &commands[..] {
            [Some(command)] => Ok(command.clone()),
            _ => Err(format!("the nodes hold {commands:?}")),
        }
    }
}
