//! The whole node as one state machine.
//!
//! Drivers pass each [`Input`] to [`Node::handle`], call [`Node::advance`], carry out what
//! [`Node::poll_output`] returns, and come back at [`Node::poll_timeout`] at the latest.

mod calls;
mod drive;
mod due;
mod housekeeping;
mod io;
mod joins;
mod peers;
mod playtest;
mod recording;
mod requests;
mod team;

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use playsync_protocol::api::RpcError;
use playsync_protocol::drive::Acted;
use playsync_protocol::event::EventKind;
use playsync_protocol::status::{PeerStatus, Status, Trust};

use self::due::Housekeeping;
pub use self::io::{ApiInput, Input, Output, Topic};
use self::team::WaitingCall;
use crate::Time;
use crate::access::{Ground, Right};
use crate::build::build;
use crate::callers::{Callers, Reply};
use crate::drive::{Bridges, Drive};
use crate::files::Files;
use crate::joins::api::Other;
use crate::joins::{Invitations, Joined};
use crate::logs::Logs;
use crate::membership::{self, Admit, Boot, KnownPeers, LinkId, Membership, Run};
use crate::play::checks::Trials;
use crate::readings::Readings;
use crate::recording::Recorder;
use crate::recording::format::Summary;
use crate::rejections::{Reason, Rejection, Rejections, Source};
use crate::relays::Relays;
use crate::requests::Requests;
use crate::session::{self, PersistedState, Sessions, SupervisorCommand};
use crate::supervisor::project::Project;
use crate::supervisor::system::ProcessId;
use crate::supervisor::{Inherited, Saved, Supervisor, Ticket};
use crate::team::{Candidates, Teamwork};
use crate::timer::{Timer, Timers};

/// Running games' frames move no editor, so the sessions take in all of them this often.
const BETWEEN_FRAMES: Duration = Duration::from_millis(100);

/// A node's settings.
#[derive(Debug, Clone, Default)]
pub struct Config {
    /// Its identity, its mode, and how it leads and follows.
    pub sessions: session::Config,
    /// Its UDP port.
    pub port: u16,
    /// The names in `--peer`.
    pub peers: Vec<String>,
    /// Whether it ignores every other node.
    pub answers_only_peers: bool,
    /// It stops once it has had no editor and no client for this long.
    pub exit_when_unused: Option<Duration>,
    /// How long after editors and peers its observers hear of a transition.
    pub observer_delay: Duration,
    /// Whether it records plays.
    pub records: bool,
    /// Where its driver keeps the game of the machine that it has joined.
    pub joined_folder: PathBuf,
    /// Its own process.
    pub process: Option<ProcessId>,
}

/// What a node finds in its home.
#[derive(Debug, Default)]
pub struct Home {
    /// `state.json`.
    pub state: PersistedState,
    /// `peers.json`, unless that is to be left alone.
    pub peers: Option<KnownPeers>,
    /// `processes.json`, and what has become of each launch.
    pub launches: Vec<Inherited>,
    /// Its project, or that file's name and what is wrong with it.
    pub project: Option<Result<Project, (PathBuf, String)>>,
    /// Each session's latest recording, if that has no end.
    pub interrupted: Vec<Summary>,
}

/// The monotonic clock, which decides, and the wall clock, which is only shown.
#[derive(Debug, Clone, Copy, Default)]
pub struct Now {
    /// It runs while the machine sleeps.
    pub time: Time,
    /// Milliseconds since 1970.
    pub wall_ms: u64,
}

/// One node.
pub struct Node {
    config: Config,
    now: Now,
    membership: Membership,
    sessions: Sessions,
    /// Whether they have been told anything since they last advanced. Heartbeats and what games
    /// measure do not count.
    has_session_news: bool,
    /// Whether a running game has reported its frame since then, and when they last advanced.
    has_new_frames: bool,
    sessions_advanced: Time,
    supervisor: Supervisor,
    requests: Requests,
    logs: Logs,
    readings: Readings,
    checks: Trials,
    relays: Relays,
    files: Files,
    drive: Drive,
    bridges: Bridges,
    recorder: Recorder,
    callers: Callers,
    team: Box<dyn Teamwork>,
    team_calls: BTreeMap<Ticket, WaitingCall>,
    invitations: Invitations,
    joined: Joined,
    /// The caller of `join.leave`, until the files of that machine are deleted.
    leaving: Option<(Reply, Other)>,
    joins_timeout: Option<Time>,
    last_ticket: Ticket,
    known_peers: Option<KnownPeers>,
    rejections: Rejections,
    warnings: BTreeMap<Topic, String>,
    housekeeping: Housekeeping,
    outputs: VecDeque<Output>,
    timeout: Option<Time>,
}

impl Config {
    /// The run of the node, as mDNS announces it.
    pub fn run(&self) -> Run {
        Run { id: self.sessions.id, boot: Boot(self.sessions.seed) }
    }
}

impl Node {
    /// A node that starts `now`.
    pub fn new(now: Now, config: Config, home: Home, team: Box<dyn Teamwork>) -> Self {
        let session::Config { id, mode, seed, .. } = config.sessions;
        let mut rng = fastrand::Rng::with_seed(!seed);
        let links = membership::Config {
            run: config.run(),
            mode,
            name: config.sessions.name.clone(),
            peers: config.peers.clone(),
            answers_only_peers: config.answers_only_peers,
        };
        let mut sessions = Sessions::new(now.time, config.sessions.clone(), home.state.clone());
        let mut supervisor =
            Supervisor::new(now.time, id, config.process, home.launches, rng.u64(..));
        supervisor.joined.folder.clone_from(&config.joined_folder);
        match home.project {
            Some(Ok(project)) => supervisor.open_project(now.time, project, &mut sessions.local),
            Some(Err((file, mistake))) => supervisor.set_faulty_project(file, mistake),
            None => {}
        }
        let mut node = Self {
            now,
            membership: Membership::new(now.time, links),
            sessions,
            has_session_news: true,
            has_new_frames: false,
            sessions_advanced: now.time,
            supervisor,
            requests: Requests::new(config.sessions.name.clone(), rng.u32(..).into()),
            logs: Logs::new(rng.u32(..).into()),
            readings: Readings::default(),
            checks: Trials::default(),
            relays: Relays::default(),
            files: Files::default(),
            drive: Drive::default(),
            bridges: Bridges::default(),
            recorder: Recorder::new(now.time, config.records, home.interrupted),
            callers: Callers::default(),
            team,
            team_calls: BTreeMap::new(),
            invitations: Invitations::new(home.state.invited.clone()),
            joined: Joined::new(home.state.joined.clone(), config.joined_folder.clone()),
            leaving: None,
            joins_timeout: None,
            last_ticket: 0,
            housekeeping: Housekeeping {
                rests_until: now.time,
                saved: (home.state, home.peers.clone()),
                ..Housekeeping::default()
            },
            known_peers: home.peers,
            rejections: Rejections::default(),
            warnings: BTreeMap::new(),
            outputs: VecDeque::new(),
            timeout: None,
            config,
        };
        node.learn_team();
        node
    }

    /// Takes note of `input`.
    pub fn handle(&mut self, now: Now, input: Input) {
        self.now = now;
        self.has_session_news |= input.is_session_news();
        match input {
            Input::Net(input) => {
                self.membership.handle(now.time, input);
                self.handle_membership_events();
            }
            Input::Api(connection, input) => self.handle_api(connection, input),
            Input::Legacy(from, bytes) => match self.sessions.handle_legacy(now.time, from, &bytes)
            {
                Ok(is_news) => self.has_session_news |= is_news,
                Err(refusal) => {
                    self.has_session_news = true;
                    self.reject(Source::Host(from), Reason::Legacy(refusal));
                }
            },
            Input::Written(mut written) => {
                let texts: Vec<_> =
                    written.lines.iter().map(|scanned| scanned.line.text.as_str()).collect();
                let bridge_fault = written.bridge_fault.take();
                self.supervisor.handle_output(now.time, &written.id, &texts, bridge_fault);
                for error in written.errors.drain(..) {
                    self.sessions.local.handle_error_output(&written.id, error);
                }
                let has_bridge = self.sessions.local.bridge(&written.id).is_some();
                self.logs.add_output(now.time, written, has_bridge);
            }
            Input::Observation(seen) => {
                self.supervisor.handle_observation(now.time, *seen, &mut self.sessions.local);
            }
            Input::Prepared(entry, result) => {
                self.supervisor.handle_prepared(&entry, result, &mut self.sessions.local);
            }
            Input::Usage(games) => {
                for (id, usage) in games {
                    self.readings.set_usage(&id, usage);
                }
            }
            Input::RelayOpened(id, target, port) => {
                self.sessions.local.set_relay(&id, target, Some(port))
            }
            Input::Traffic(id, traffic) => {
                self.relays.handle_traffic(&id, traffic, &mut self.readings)
            }
            Input::Scanned(scan, listing) => {
                let listing = listing.and_then(|listing| match listing.is_empty() {
                    true => Err("it has none, or all are ignored".to_owned()),
                    false => Ok(listing),
                });
                let failure = listing.as_ref().err().map(|why| {
                    format!("the files in {} are not compared: {why}", scan.folder.display())
                });
                self.handle(now, Input::Warning(Topic::ProjectFiles, failure));
                self.files.handle_listing(&scan, listing.ok(), &mut self.readings);
            }
            Input::Transfer(input) => self.handle_transfer(input),
            Input::Surveyed(id, found) => self.sessions.local.handle_survey(&id, found),
            Input::Recorded(number) => self.recorder.handle_confirmed(number, &mut self.callers),
            Input::OutputCollected => {
                let status = self.status(now.time);
                let links = &mut self.membership.links;
                self.logs.answer_oldest(now.time, &status, &mut self.callers, links);
            }
            Input::OnPlay(read) => self.handle_on_play(read),
            Input::PictureWritten(ticket, result) => {
                let result = result.map(|()| Acted::default()).map_err(RpcError::failed);
                self.drive.handle_answer(now.time, ticket, result);
            }
            Input::TeamProgress(ticket, news) => {
                if let Some(call) = self.team_calls.get(&ticket) {
                    self.callers.notify(call.reply.connection, news.method(), news);
                }
            }
            Input::TeamAnswer(ticket, result) => self.answer_team_call(ticket, result),
            Input::Rejected(Rejection(source, reason)) => self.reject(source, reason),
            Input::Notice(text) => self.publish(EventKind::new_notice(text)),
            Input::Warning(topic, Some(text)) => _ = self.warnings.insert(topic, text),
            Input::Warning(topic, None) => _ = self.warnings.remove(&topic),
        }
    }

    /// Judges the first packet of a handshake, from an `address` that may be `proven`.
    pub fn admit(&mut self, now: Now, address: SocketAddr, proven: bool) -> Admit<LinkId> {
        self.membership.admit(now.time, address, proven)
    }

    /// Starts or stops accepting connections for pairing.
    pub fn offer_pairing(&mut self, is_offered: bool) {
        self.membership.offer_pairing(is_offered);
    }

    /// The addresses of every other node that may exist, and whether it says it offers a code.
    pub fn pair_candidates(&self) -> Candidates {
        self.membership.pair_candidates()
    }

    /// Acts on all that was handled, and on the time that has passed.
    pub fn advance(&mut self, now: Now) {
        self.now = now;
        let timers = &mut Timers::new(now.time);
        self.advance_team();
        self.membership.advance(timers);
        self.handle_membership_events();
        for (id, count) in std::mem::take(&mut self.logs.dropped) {
            if let Some(editor) = self.sessions.local.get_mut(&id) {
                editor.reports.count_dropped("logs", count);
            }
            self.has_session_news = true;
        }
        let timeouts = [self.sessions.poll_timeout(), self.joins_timeout];
        let is_due = timeouts.into_iter().flatten().any(|at| at <= now.time);
        self.has_session_news |= is_due;
        self.advance_checks(timers);
        let frames_at = self.has_new_frames.then(|| self.sessions_advanced + BETWEEN_FRAMES);
        if !self.has_session_news && timers.is_due_soon(Timer::Frames, frames_at) {
            self.advance_sessions();
            if self.sessions.poll_changed() {
                self.note_measurement();
            }
        }
        while std::mem::take(&mut self.has_session_news) {
            self.advance_sessions();
            self.advance_joins();
            self.follow_sessions();
            self.follow_play();
            self.advance_checks(timers);
        }
        self.sessions.repeat_intents(timers);
        self.carry_out_for_sessions();
        self.advance_supervisor();
        self.advance_drive(timers);
        self.advance_readings(timers);
        self.logs.advance(timers, &mut self.callers, &mut self.membership.links);
        self.keep_house(timers);
        self.advance_recorder(timers);

        let others = [
            self.sessions.poll_timeout(),
            self.supervisor.poll_timeout(),
            self.team.poll_timeout(),
            self.joins_timeout,
        ];
        let has_news = !self.logs.dropped.is_empty() || self.has_session_news;
        let soon = has_news.then_some(now.time + Duration::from_millis(1));
        for at in others.into_iter().chain([soon]).flatten() {
            timers.set(Timer::Part, at);
        }
        self.timeout = timers.next();
    }

    /// The next thing to do. What other machines wait for comes first.
    pub fn poll_output(&mut self) -> Option<Output> {
        if let Some(output) = self.membership.links.outputs.pop_front() {
            return Some(Output::Net(output));
        }
        match self.callers.outputs.pop_front() {
            Some((connection, Some(line))) => Some(Output::Line(connection, line)),
            Some((connection, None)) => {
                self.forget_caller(connection);
                Some(Output::Close(connection))
            }
            None => self.outputs.pop_front(),
        }
    }

    /// When [`Node::advance`] is due, if nothing happens first. Coming much later counts as a sleep.
    pub fn poll_timeout(&self) -> Option<Time> {
        self.timeout
    }

    /// The instant of a coming start together. It is worth a finer timer than other timeouts.
    pub fn poll_release(&self) -> Option<Time> {
        self.sessions.poll_release(self.now.time)
    }

    /// Queues its last outputs, and returns what the next node needs in order to take over.
    pub fn finish(&mut self) -> Saved {
        self.tell_observers();
        self.finish_recording();
        self.save();
        self.supervisor.saved()
    }

    /// The status document.
    pub fn status(&self, now: Time) -> Status {
        let mut status = self.sessions.status(now);
        status.node.version = env!("CARGO_PKG_VERSION").to_owned();
        status.node.port = self.config.port;
        status.peers = self.peer_statuses();
        self.readings.fill_in(&mut status);
        self.files.fill_in(&mut status);
        self.drive.fill_in(&mut status);
        self.add_findings(&mut status);
        status.rejected = self.rejections.rows();
        let warnings = self.membership.warnings(now).chain(self.warnings.values().cloned());
        status.warnings = warnings.chain(self.supervisor.mistake.clone()).collect();
        self.add_joins(&mut status);
        status
    }

    fn peer_statuses(&self) -> Vec<PeerStatus> {
        let with_trust = |peer: PeerStatus| {
            let is_paired = self.sessions.access.has(peer.id, Ground::Paired);
            build!(PeerStatus {
                trust: if is_paired { Trust::Paired } else { Trust::Unverified },
                ..peer
            })
        };
        self.membership.links.statuses().map(with_trust).collect()
    }

    fn advance_sessions(&mut self) {
        let now = self.now.time;
        self.has_new_frames = false;
        self.sessions_advanced = now;
        self.sessions.advance(now, |peer| self.membership.links.has_room(peer));
        self.carry_out_for_sessions();
    }

    fn carry_out_for_sessions(&mut self) {
        let now = self.now.time;
        while let Some(output) = self.sessions.poll_output() {
            let links = &mut self.membership.links;
            match output {
                session::Output::Transmit(sent) if sent.is_datagram => {
                    links.send_datagram(&sent.to, &sent.envelope)
                }
                session::Output::Transmit(sent) => links.send(&sent.to, &sent.envelope),
                session::Output::Request(connection, id, request) => {
                    tracing::debug!(connection = connection.0, %id, ?request, "asking an editor");
                    self.shoot_before(connection, &request);
                    self.callers.send(connection, &request.to_message(id));
                }
                session::Output::Notify(connection, message) => {
                    self.callers.send(connection, &message)
                }
                session::Output::RightsChanged(peer) => {
                    self.readings.resend_to(peer);
                    self.checks.tell_again();
                    self.logs.set_paired(peer, self.sessions.access.allows(peer, Right::Logs));
                }
                session::Output::Close(connection) => self.callers.close(connection),
                session::Output::Broadcast(text) => self.outputs.push_back(Output::Broadcast(text)),
                session::Output::Event(kind) => {
                    self.publish_within(self.config.observer_delay, kind)
                }
                session::Output::SupervisorCommand(command) => {
                    match &command {
                        SupervisorCommand::PlayBegan(id, number) => {
                            let name = self.sessions.local.name_of(id).unwrap_or_default();
                            self.logs.mark_play(self.now.wall_ms, id, name, *number);
                            self.readings.begin_play(id);
                            self.relays.begin_play(id);
                            self.bridges.begin_play(id);
                            self.outputs
                                .extend(self.sessions.local.survey_of(id).map(Output::Survey));
                        }
                        SupervisorCommand::Forgotten(id) => {
                            self.logs.forget(id);
                            self.readings.forget(id);
                        }
                        // The supervisor may answer at once.
                        SupervisorCommand::Prepare(..) => self.has_session_news = true,
                        _ => {}
                    }
                    self.supervisor.handle_command(now, command, &mut self.sessions.local);
                }
            }
        }
    }

    fn advance_supervisor(&mut self) {
        let orders = self.supervisor.poll_orders(self.now.time, self.sessions.lineup());
        self.outputs.extend(orders.map(Box::new).map(Output::Orders));
        let prepares = self.supervisor.preparations.orders.drain(..);
        self.outputs.extend(prepares.map(Box::new).map(Output::Prepare));
        self.answer_for_supervisor();
    }

    fn reject(&mut self, source: Source, reason: Reason) {
        if let Some(row) = self.rejections.count(Rejection(source, reason)) {
            self.publish(EventKind::Rejected(row));
        }
    }
}
