//! An editor on this node: a bridge, a process, or both.

mod attachment;
mod following;
mod games;
mod goal;
mod halt;
mod inputs;
mod pending;
mod play;
mod player;
mod port;
mod reconciler;
mod record;
mod reports;
mod requests;
mod saves;
pub(super) mod steps;
mod waking;

use std::collections::BTreeMap;

use playsync_protocol::api::{Capability, EditorProfile, Follow, Message, Request};
use playsync_protocol::network::Conditions;
use playsync_protocol::status::PausedBy;
use playsync_protocol::{EditorState, NodeId, text};

pub(crate) use self::attachment::AttachedBridge;
use self::following::{Following, ReadyCheck, Seen};
use self::games::Games;
pub(super) use self::goal::Situation;
pub(super) use self::port::PortSearch;
use self::reconciler::Reconciler;
use self::reports::Reports;
use super::io::{Connection, Output, RelayPort, Surveyed};
use super::persisted::Member;
use super::process::{Lifecycle, Listed, Opening, Presence, Process, Schedule, SupervisorCommand};
use crate::Time;
use crate::model::{self, EditorId};
use crate::setup::Setup;
use crate::supervisor::project::{Entry, Instance, InstanceKind};
use crate::supervisor::system::Taken;

#[derive(Debug, Default)]
pub(crate) struct Editor {
    pub id: EditorId,
    pub session: String,
    pub bridge: Option<AttachedBridge>,
    pub process: Option<Process>,
    pub reports: Reports,
    pub surveyed: Surveyed,
    pub games: Games,
    pub saves: saves::Saves,
    seen: Seen,
    /// What its console was told of the present pause.
    pub told_of_pause: Option<PausedBy>,
    /// The last `setup` that it was sent, and on which connection.
    pub told_setup: Option<(Connection, Setup)>,
    /// Since when it has been absent.
    pub absent_since: Option<Time>,
    /// How often its process has been stopped.
    pub stops: u32,
    /// Why its running game lacks what a `prepare` was to bring.
    pub old_files: Option<String>,
    /// What its latest `ready` check found, if only another process had bound its port.
    pub taken_port: Option<Taken>,
    pub port_search: Option<PortSearch>,
    pub relay: Option<RelayPort>,
    /// Its further relays, by the names of their servers.
    pub named_relays: BTreeMap<String, RelayPort>,
    /// The program that ran already when its relay opened, and so was told another address.
    pub pid_before_relay: Option<u32>,
    /// What it and the supervisor are to be told, until `LocalEditors` collects that.
    pub outputs: Vec<Output>,
    following: Following,
    requests: u64,
}

impl Editor {
    pub(super) fn new(now: Time, id: EditorId, session: String) -> Self {
        let following = Following { joined: now, ..Following::default() };
        Self { id, session, following, ..Self::default() }
    }

    /// Makes it a newcomer to `session`.
    pub(super) fn join(&mut self, now: Time, session: String) {
        self.session = session;
        self.following = Following { joined: now, ..Following::default() };
    }

    pub(super) fn joined(&self) -> Time {
        self.following.joined
    }

    pub(super) fn name(&self) -> &str {
        // An editor that was opened by hand could not be told its entry's name.
        if let Some(entry) = self.entry().filter(|_| !self.is_launched()) {
            return &entry.name;
        }
        let of_bridge = self.profile().map(|profile| &profile.name);
        of_bridge.or(self.process.as_ref().map(|process| &process.name)).map_or("", String::as_str)
    }

    pub(super) fn role(&self) -> Option<&str> {
        let of_entry = || self.settings()?.role.as_deref();
        self.profile().and_then(|profile| profile.role.as_deref()).or_else(of_entry)
    }

    /// What its bridge said in `hello`.
    pub(super) fn profile(&self) -> Option<&EditorProfile> {
        self.bridge.as_ref().map(|bridge| &bridge.profile)
    }

    /// The same, unless it is a program, which follows by being started and stopped.
    fn follower(&self) -> Option<&EditorProfile> {
        self.profile().filter(|_| self.program().is_none())
    }

    /// The instance that it runs for, in whichever project.
    fn instance(&self) -> Option<&Instance> {
        self.process.as_ref()?.instance.as_ref()
    }

    /// The `[[editor]]` table of that instance.
    pub(super) fn settings(&self) -> Option<&Entry> {
        self.instance().map(|instance| &instance.entry)
    }

    /// Its entry in the node's present project.
    pub(super) fn entry(&self) -> Option<&Instance> {
        self.process.as_ref().filter(|process| process.listed == Listed::InThePresentProject)?;
        self.instance()
    }

    /// The machine whose player it is, if this one has joined that.
    pub(super) fn inviter(&self) -> Option<NodeId> {
        self.settings()?.inviter
    }

    /// The session of that machine's players.
    pub(super) fn inviters_session(&self) -> Option<&String> {
        self.inviter().and(self.instance()?.session.as_ref())
    }

    /// What its entry says of its network. A server has none.
    pub(super) fn network(&self) -> Option<Conditions> {
        self.settings()?.network.filter(|_| !self.is_server())
    }

    pub(super) fn engine(&self) -> Option<&str> {
        let of_entry = self.settings().and_then(Entry::engine);
        self.profile().and_then(|profile| profile.engine.as_deref()).or(of_entry)
    }

    /// Its project's folder. A player's bridge need not know that.
    pub(super) fn project(&self) -> Option<&str> {
        let of_entry = || self.settings()?.player_project();
        self.profile().and_then(|profile| profile.project.as_deref()).or_else(of_entry)
    }

    /// Whether it has a process that no engine runs, and so may have no bridge.
    fn is_command(&self) -> bool {
        self.process.is_some() && !self.expects_a_bridge()
    }

    fn expects_a_bridge(&self) -> bool {
        self.settings().is_some_and(|entry| entry.engine().is_some())
    }

    fn is_running(&self) -> bool {
        matches!(self.lifecycle(), Some(Lifecycle::Starting | Lifecycle::Running))
    }

    /// Whether it is a server that waits for a `prepare`, or for one that it comes `after`.
    pub(super) fn is_held_up_server(&self) -> bool {
        let awaits_another = self.seen.awaits_turn && self.seen.is_session_playing;
        self.is_server() && (self.following.reconciler.is_preparing() || awaits_another)
    }

    /// Whether it runs a game, which a change to its files may come too late for.
    pub(super) fn has_loaded_files(&self) -> bool {
        match self.play_state() {
            Some(EditorState::Editing | EditorState::Exiting) => false,
            Some(_) => self.absent_since.is_none(),
            None => self.is_command() && self.is_running(),
        }
    }

    /// Whether a play starts it, now or once the user has asked for that.
    pub(super) fn starts_on_play(&self) -> bool {
        self.process.as_ref().is_some_and(|process| process.schedule != Schedule::OnRequest)
    }

    /// Whether its user wants to be asked before it follows another machine.
    pub(super) fn asks(&self) -> bool {
        self.profile().is_some_and(|profile| profile.ask && !profile.headless)
            && !self.is_launched()
    }

    /// Whether it follows only accepted machines. An editor that asks speaks for its project's programs.
    pub(super) fn needs_consent(&self, project_asks: bool) -> bool {
        self.asks() || self.inviter().is_some() || project_asks && self.starts_on_play()
    }

    /// What the supervisor takes it for.
    pub(super) fn kind(&self) -> Option<InstanceKind> {
        self.process.as_ref().map(|_| self.instance().map_or(InstanceKind::Program, Instance::kind))
    }

    /// The names of those that it starts after, and stops before.
    pub(super) fn after(&self) -> &[String] {
        self.settings().map(|entry| entry.after.as_slice()).unwrap_or_default()
    }

    /// Whether another comes `after` it.
    fn is_awaited(&self) -> bool {
        self.instance().is_some_and(|instance| instance.is_awaited)
    }

    /// Whether it has an `after`, or is named in one.
    pub(super) fn is_ordered(&self) -> bool {
        self.is_awaited() || !self.after().is_empty()
    }

    /// The name of the server whose address it is to be told.
    pub(super) fn connects_to(&self) -> Option<&str> {
        self.settings()?.connect.as_deref()
    }

    /// Whether it is to be told where a server is.
    pub(super) fn needs_a_server(&self) -> bool {
        !self.starts_first() || self.connects_to().is_some()
    }

    /// Whether it is started with the servers, and never waits for them.
    fn starts_first(&self) -> bool {
        self.is_server() || self.instance().is_some_and(|instance| instance.precedes_a_server)
    }

    /// Whether it has a bridge, and has not left.
    pub(super) fn is_attached(&self) -> bool {
        self.bridge.is_some() && self.absent_since.is_none()
    }

    pub(super) fn connection(&self) -> Option<Connection> {
        self.bridge.as_ref()?.connection
    }

    /// Its connection, if its bridge has `capability`.
    pub(super) fn connection_for(&self, capability: Capability) -> Option<Connection> {
        self.bridge.as_ref().filter(|bridge| bridge.profile.can.contains(&capability))?.connection
    }

    /// `line` for its console, if it has one.
    pub(super) fn notice(&self, line: &str) -> Option<Output> {
        let connection = self.connection_for(Capability::Notice)?;
        let params = serde_json::json!({"text": text::printable(line)});
        Some(Output::Notify(connection, Message::notification("notice", params)))
    }

    /// Whether a play could move it.
    pub(super) fn can_follow(&self) -> bool {
        self.program().is_some() || self.is_attached() && self.follow().enter
    }

    pub(super) fn is_managed(&self) -> bool {
        self.process.as_ref().is_some_and(|process| process.listed != Listed::Nowhere)
    }

    pub(super) fn is_in_play(&self) -> bool {
        self.play_state().is_some_and(EditorState::is_in_play)
    }

    /// Whether it is being quit, so that leaving Play is not its user's wish for everyone.
    pub(super) fn is_quitting(&self) -> bool {
        matches!(self.lifecycle(), Some(Lifecycle::Stopping { .. }))
            || self.bridge.as_ref().is_some_and(|bridge| bridge.quit_id.is_some())
    }

    /// The membership to store, so that the node still treats it as a member after a restart.
    pub(super) fn membership(&self) -> Option<Member> {
        self.following.is_member.then(|| Member {
            session: self.session.clone(),
            instance: self.bridge_instance().to_owned(),
            checkpoint: self.following.reconciler.checkpoint(),
        })
    }

    /// Takes up where `member` left off, if that is this editor.
    pub(super) fn restore(&mut self, member: &Member) -> bool {
        let is_same = member.session == self.session && member.instance == self.bridge_instance();
        if is_same {
            self.following.is_member = true;
            self.following.reconciler = Reconciler::from_checkpoint(&member.checkpoint);
        }
        is_same
    }

    /// Notes that the check asked for by [`SupervisorCommand::CheckReady`] has passed.
    pub(crate) fn set_ready(&mut self) {
        if self.following.readiness == ReadyCheck::Checking {
            self.following.readiness = ReadyCheck::Ready;
        }
    }

    /// Sends `quit`, if there is a bridge to send it to.
    pub(super) fn ask_to_quit(&mut self, save: bool) {
        if let Some((id, bridge)) = self.request(Request::new_quit(save)).zip(self.bridge.as_mut())
        {
            bridge.quit_id = Some(id);
        }
    }

    /// Sends `request` if it can be asked, and returns the id that its answer will bear.
    fn request(&mut self, request: Request) -> Option<String> {
        let connection = self.live_bridge()?.connection?;
        self.requests += 1;
        self.outputs.push(Output::Request(connection, self.requests.to_string(), request));
        Some(self.requests.to_string())
    }

    fn tell_supervisor(&mut self, command: fn(EditorId) -> SupervisorCommand) {
        self.outputs.push(command(self.id.clone()).into());
    }

    /// Its bridge, while that can be sent a request.
    pub(super) fn live_bridge(&self) -> Option<&AttachedBridge> {
        self.bridge.as_ref().filter(|bridge| bridge.presence.is_connected())
    }

    fn bridge_instance(&self) -> &str {
        self.follower().map_or("", |profile| &profile.instance)
    }

    /// Which commands it follows. A program follows them all.
    fn follow(&self) -> Follow {
        self.follower().map_or(Follow::ALL, |profile| profile.follow)
    }

    fn is_launched(&self) -> bool {
        self.process.as_ref().is_some_and(|process| process.opening != Opening::ByHand)
    }

    fn position(&self) -> pending::Position {
        let frame = self.bridge.as_ref().and_then(|bridge| bridge.reported.frame);
        (self.play_state().unwrap_or_default(), frame)
    }

    fn is_server(&self) -> bool {
        model::is_server(self.role())
    }

    fn lifecycle(&self) -> Option<Lifecycle> {
        self.process.as_ref().map(|process| process.lifecycle)
    }

    pub(super) fn presence(&self) -> Option<Presence> {
        self.bridge.as_ref().map(|bridge| bridge.presence)
    }

    /// Its process, if that is what plays: one that starts on play and is stopped on stop.
    pub(super) fn program(&self) -> Option<&Process> {
        self.process.as_ref().filter(|process| process.schedule == Schedule::DuringPlay)
    }

    /// Where it is as far as following goes, unless it has no way to follow.
    fn play_state(&self) -> Option<EditorState> {
        match self.program().map(|program| program.lifecycle) {
            Some(Lifecycle::Stopped | Lifecycle::Crashed) => Some(EditorState::Editing),
            Some(Lifecycle::Starting | Lifecycle::Running) if self.is_player() => {
                Some(self.game_state())
            }
            Some(Lifecycle::Starting) => Some(EditorState::Entering),
            Some(Lifecycle::Running) => Some(EditorState::Playing),
            Some(Lifecycle::Stopping { .. }) => Some(EditorState::Exiting),
            None => self.bridge.as_ref().map(|bridge| bridge.reported.state),
        }
    }
}
