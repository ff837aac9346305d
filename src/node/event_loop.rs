//! The loop that carries inputs from the drivers to the node, and its outputs back.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::Duration;

use playsync_certs::Identity;
use playsync_node::node::{Config, Home, Input, Node, Output, Topic};
use playsync_node::supervisor::system::ProcessId;
use playsync_node::{membership, session};
use tokio::sync::Notify;

use super::alarm::Alarm;
use super::api::Api;
use super::clock::both as now;
use super::errands::Errands;
use super::home::{self, NodeFileGuard};
use super::inputs::{Inbox, Inputs};
use super::journal::Journal;
use super::legacy::LegacyPort;
use super::mesh::{Mesh, Scope};
use super::processes::Processes;
use super::recorder::Recorder;
use super::relay::Relays;
use super::scanner::Scanner;
use super::store::Store;
use super::surveyor::Surveyor;
use super::team::TeamDriver;
use super::transfers::Transfers;
use crate::process::ProcessIdExt;
use crate::settings::LastRun;
use crate::transfer::Folder;
use crate::{Error, Settings, recordings};

/// Editors and peers hear of a transition before observers do.
const OBSERVER_DELAY: Duration = Duration::from_millis(8);
/// Long enough for the tasks of the local API to write their last answers.
const LAST_ANSWERS: Duration = Duration::from_millis(20);

pub(super) struct EventLoop {
    node: Node,
    home: PathBuf,
    inbox: Inbox,
    mesh: Mesh,
    api: Api,
    legacy: LegacyPort,
    team: TeamDriver,
    processes: Processes,
    relays: Relays,
    recorder: Recorder,
    scanner: Scanner,
    errands: Errands,
    surveyor: Surveyor,
    transfers: Transfers,
    store: Store,
    node_file: NodeFileGuard,
    journal: Journal,
    ending: Option<Ending>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Stop,
    Restart,
}

impl EventLoop {
    pub(super) async fn open(settings: Settings) -> Result<Self, Error> {
        let home = settings.home.clone();
        let scope = Scope::new(&settings.interfaces);
        let (inputs, inbox) = Inputs::new();
        let identity = Identity::load_or_create(&home).map_err(Error::stored)?;
        let (state, damage) = home::read_state(&home)?;
        let peers = (!settings.isolated).then(|| home::read_peers(&home));
        let node_file = NodeFileGuard::new(&home);
        let store = Store::start(inputs.clone(), node_file.restorer())?;
        let (processes, launches, project) = Processes::start(&settings, &inputs, &store)?;
        let relays = Relays::new(inputs.clone());
        let errands = Errands(inputs.clone());
        let recorder = Recorder::start(home.clone(), settings.bounds(), inputs.clone())?;
        let scanner = Scanner::start(inputs.clone())?;
        let surveyor = Surveyor::start(inputs.clone())?;
        let transfers = Transfers::new(home.clone(), inputs.clone());

        let mut config = config(&settings, &identity);
        let mesh = Mesh::start(&settings, &identity, config.run(), inputs.clone());
        let (mesh, guests) = mesh.map_err(|error| std::io::Error::other(format!("{error:#}")))?;
        config.port = mesh.port();
        let team =
            TeamDriver::new(&settings, &identity, (&mesh, guests), inputs.clone(), store.clone())?;
        let legacy = LegacyPort::open(&settings);
        let api = Api::bind(inputs).await?;
        // Without the record, a bridge could start a secure node's successor in LAN mode.
        if let Some(flags) = &settings.flags {
            LastRun::record(&home, flags).map_err(Error::stored)?;
        }
        node_file.create(api.file().clone())?;

        let name = &settings.name;
        let id = identity.id().short();
        let mode = settings.mode();
        let greeting = format!("node {name} ({id}) is up in {mode} mode, on port {}", mesh.port());
        let notices =
            [greeting].into_iter().chain(damage).chain(legacy.warning()).map(Input::Notice);
        let unreadable =
            peers.as_ref().and_then(|peers| peers.as_ref().err()).map(ToString::to_string);
        let warnings = [(Topic::PeersFile, unreadable), (Topic::LegacyPort, legacy.warning())];
        let warnings = warnings.map(|(topic, warning)| Input::Warning(topic, warning));
        let peers = peers.and_then(Result::ok);
        let known =
            peers.iter().flat_map(|peers| peers.addresses()).filter(|(_, at)| scope.covers(*at));
        let hints: Vec<_> = known.map(|(id, at)| membership::Input::Hint(at, Some(id))).collect();

        let interrupted = recordings::interrupted(&home);
        let found = Home { state, peers, launches, project, interrupted };
        let mut node = Node::new(now(), config, found, team.gossip());
        for input in notices.chain(warnings).chain(hints.into_iter().map(Input::Net)) {
            node.handle(now(), input);
        }
        Ok(Self {
            node,
            home,
            inbox,
            mesh,
            api,
            legacy,
            team,
            processes,
            relays,
            recorder,
            scanner,
            errands,
            surveyor,
            transfers,
            store,
            node_file,
            journal: Default::default(),
            ending: Default::default(),
        })
    }

    /// The UDP port for other nodes.
    pub(super) fn port(&self) -> u16 {
        self.mesh.port()
    }

    pub(super) async fn run(mut self, stop: &Notify) -> Ending {
        let mut alarm = Alarm::default();
        loop {
            self.node.advance(now());
            self.carry_out();
            if let Some(ending) = self.ending {
                self.close().await;
                return ending;
            }
            alarm.set(self.node.poll_timeout(), self.node.poll_release());
            tokio::select! {
                Some(input) = self.inbox.urgent.recv() => {
                    self.node.handle(now(), Input::Net(input));
                    self.handle_network(None);
                }
                Some(input) = self.inbox.ordered.recv() => self.handle_network(Some(input)),
                Some(input) = self.inbox.local.recv() => self.handle_local(input),
                Some(incoming) = self.mesh.incoming() => self.mesh.answer(incoming, &mut self.node),
                opened = self.api.accept() => {
                    for input in opened {
                        self.node.handle(now(), input);
                    }
                }
                inputs = self.legacy.next() => for input in inputs {
                    self.node.handle(now(), input);
                },
                wake = self.team.next() => self.team.handle(wake, &mut self.node),
                () = alarm.ring() => {}
                () = stop.notified() => self.ending = Some(Ending::Stop),
            }
        }
    }

    /// Takes the urgent inputs, so that editors get only the latest intent and no frame overtakes
    /// the hello before it. Then takes `first`, and the frames behind it.
    ///
    /// Their senders run on this thread, so the queues do not fill meanwhile.
    fn handle_network(&mut self, first: Option<membership::Input>) {
        let Inbox { urgent, ordered, .. } = &mut self.inbox;
        let ordered = std::iter::from_fn(|| ordered.try_recv().ok());
        let inputs = std::iter::from_fn(|| urgent.try_recv().ok()).chain(first).chain(ordered);
        for input in inputs {
            self.node.handle(now(), Input::Net(input));
        }
    }

    /// Takes what is behind `first` too, for as long as the inputs move no editor.
    fn handle_local(&mut self, first: Input) {
        let mut next = Some(first);
        while let Some(input) = next {
            next = input.can_be_batched().then(|| self.inbox.local.try_recv().ok()).flatten();
            self.node.handle(now(), input);
        }
    }

    fn carry_out(&mut self) {
        while let Some(output) = self.node.poll_output() {
            match output {
                Output::Net(output) => self.mesh.carry_out(output),
                Output::Line(connection, line) => self.api.write(connection, line),
                Output::Close(connection) => self.api.close(connection),
                Output::Broadcast(text) => self.node.handle(now(), self.legacy.broadcast(&text)),
                Output::Orders(orders) => self.processes.order(orders),
                Output::Prepare(command) => self.processes.prepare(*command),
                Output::Measure(games) => self.processes.measure(games),
                Output::Scan(scan) => self.scanner.order(scan),
                Output::Survey(survey) => self.surveyor.order(survey),
                Output::Transfer(order) => {
                    if let Some(answer) = self.transfers.carry_out(order, &self.mesh) {
                        self.node.handle(now(), answer);
                        self.node.advance(now());
                    }
                }
                Output::Relay(id, order) => {
                    if let Some(answer) = self.relays.carry_out(id, order) {
                        self.node.handle(now(), answer);
                        self.node.advance(now());
                    }
                }
                Output::ReadOnPlay(project, shell) => self.errands.read_on_play(project, shell),
                Output::WritePicture(ticket, path, bytes) => {
                    self.errands.write_picture(ticket, path, bytes)
                }
                Output::Record(order) => {
                    if let Some(answer) = self.recorder.order(order) {
                        self.node.handle(now(), answer);
                    }
                }
                Output::CollectOutput => self.processes.collect_output(),
                Output::Team(call) => self.team.call(call, &mut self.node),
                Output::CancelPairing(ticket) => self.team.cancel(ticket),
                Output::SaveTeam => self.team.save(),
                Output::SaveState(state) => {
                    self.store.save(Topic::StateFile, home::state_writer(&self.home, state));
                }
                Output::SavePeers(peers) => {
                    self.store.save(Topic::PeersFile, home::peers_writer(&self.home, peers));
                }
                Output::Log(event) => self.journal.write(now().time, &event),
                Output::Stop => self.ending = Some(Ending::Stop),
                Output::Restart => self.ending = Some(Ending::Restart),
            }
        }
    }

    async fn close(mut self) {
        tracing::debug!(ending = ?self.ending, "the node is closing");
        let saved = self.node.finish();
        self.carry_out();
        let Self { inbox, mesh, api, processes, recorder, store, node_file, .. } = self;
        // Close the queue, so that no driver blocks on a loop that has ended.
        drop((inbox, node_file, api));
        let _ = tokio::join!(mesh.shutdown(), store.run(|| ()), tokio::time::sleep(LAST_ANSWERS));
        processes.finish(saved);
        recorder.finish();
    }
}

fn config(settings: &Settings, identity: &Identity) -> Config {
    Config {
        sessions: session::Config {
            id: identity.id(),
            name: settings.name.clone(),
            mode: settings.mode(),
            session: settings.session.clone(),
            allow_control: settings.allow_control,
            legacy: settings.legacy && !settings.secure,
            follow_delay: settings.follow_delay,
            together: settings.together,
            start_timeout: settings.start_timeout,
            // Not fastrand: it seeds from the clock, which two clones of a machine can share.
            seed: RandomState::new().hash_one(std::process::id()),
        },
        port: 0,
        peers: settings.peers.clone(),
        answers_only_peers: settings.isolated && !settings.discovers(),
        exit_when_unused: settings.exit_when_unused,
        observer_delay: OBSERVER_DELAY,
        records: settings.keep_plays > 0,
        joined_folder: Folder::game_in(&settings.home),
        process: ProcessId::of(std::process::id()),
    }
}
