//! Serves what editors and clients send over the local API.

use playsync_protocol::Action;
use playsync_protocol::api::{self, Hello, Lead, Message, Notice, RpcError, Subscribe, Welcome};
use playsync_protocol::errors::PlayError;
use playsync_protocol::event::EventKind;
use serde_json::{Value, json};
use tracing::{debug, debug_span};

use super::Node;
use super::io::{ApiInput, Output};
use super::joins::JoinMethod;
use crate::build::build;
use crate::callers::{Reply, Role};
use crate::drive::Bridges;
use crate::rejections::{Reason, Source};
use crate::requests::{Asker, Named, Place, Request};
use crate::session::{self, Connection, EditorId};
use crate::supervisor::api::Verb;
use crate::team::TeamMethod;

/// The requests that a node serves.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Method {
    Hello,
    Lead,
    Follow,
    Status,
    Subscribe,
    Logs,
    Record,
    Shutdown,
    Network,
    Drive,
    Scenario,
    RunScenario,
    Process(Verb),
    Team(TeamMethod),
    Joins(JoinMethod),
}

impl Method {
    fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "hello" => Self::Hello,
            "lead" => Self::Lead,
            "follow" => Self::Follow,
            "status" => Self::Status,
            "subscribe" => Self::Subscribe,
            "logs" => Self::Logs,
            "record" => Self::Record,
            "network" => Self::Network,
            "drive" => Self::Drive,
            "scenario" => Self::Scenario,
            "scenario.run" => Self::RunScenario,
            "shutdown" => Self::Shutdown,
            _ => (name.parse().map(Self::Process))
                .or(name.parse().map(Self::Team))
                .or(name.parse().map(Self::Joins))
                .ok()?,
        })
    }
}

impl Node {
    pub(super) fn handle_api(&mut self, connection: Connection, input: ApiInput) {
        let _span = debug_span!("local", connection = connection.0).entered();
        match (input, self.callers.get(connection)) {
            (ApiInput::Opened, _) => self.callers.open(connection),
            (_, None) => {}
            (ApiInput::Traced(origin), Some(caller)) => caller.origin = origin,
            (ApiInput::Message(message), Some(caller)) => {
                let role = caller.role;
                self.handle_message(connection, role, message);
            }
            (ApiInput::Refused(refusal, id, error), _) => {
                debug!("refused: {refusal}");
                self.callers.fail(Reply { connection, id }, error);
                self.reject(Source::LocalApi, Reason::Api(refusal));
            }
            (ApiInput::Written(bytes), _) => self.callers.handle_written(connection, bytes),
            (ApiInput::Ended, Some(caller)) => {
                debug!("the caller has closed its end");
                caller.has_ended = true;
                self.forget_caller(connection);
                self.close_if_ended(connection);
            }
        }
    }

    pub(super) fn forget_caller(&mut self, connection: Connection) {
        self.sessions.local.handle_close(connection);
        self.bridges.handle_close(connection);
        self.drive.handle_close(self.now.time, connection);
        self.cancel_pairings(connection);
    }

    /// A script that has closed its end may still wait for the answers to its changes.
    pub(super) fn close_if_ended(&mut self, connection: Connection) {
        if !self.awaits_team(connection)
            && self.callers.get(connection).is_some_and(|caller| caller.has_ended)
        {
            self.callers.close(connection);
        }
    }

    // Parameters are never logged: they hold the token, and pairing codes.
    fn handle_message(&mut self, connection: Connection, role: Role, message: Message) {
        match message {
            Message::Request { id, method, params } => {
                debug!(%method, "request");
                self.serve(role, &method, params, Reply { connection, id });
            }
            Message::Notification { mut method, params } => {
                if let Err(error) = self.handle_notice(connection, &method, params) {
                    method.truncate(method.floor_char_boundary(32));
                    self.reject(Source::LocalApi, Reason::Notification(method, error));
                }
            }
            // What a game shows is not logged either.
            Message::Response { id: Value::String(id), answer } if Bridges::owns(&id) => {
                self.bridges.handle_answer(connection, &id, answer);
            }
            Message::Response { id, answer } => {
                debug!(%id, ?answer, "answer");
                let id = id.as_str().map_or_else(|| id.to_string(), str::to_owned);
                self.sessions.local.handle_answer(self.now.time, connection, &id, answer);
            }
        }
    }

    fn serve(&mut self, role: Role, name: &str, params: Value, reply: Reply) {
        let now = self.now.time;
        let connection = reply.connection;
        let result = match Method::parse(name) {
            Some(Method::Hello) => {
                let welcome =
                    Message::params(params).and_then(|hello| self.hello(connection, role, hello));
                if let Err(error) = &welcome {
                    self.reject(Source::LocalApi, Reason::Hello(error.clone()));
                }
                welcome.map(|welcome| json!(welcome))
            }
            _ if role == Role::Stranger => Err(RpcError::failed("`hello` must succeed first")),
            Some(Method::Lead) => {
                Message::params(params).and_then(|lead| self.lead(connection, lead))
            }
            Some(Method::Follow) => Message::params(params)
                .and_then(|consent| self.sessions.handle_follow(consent))
                .map(|done| json!(done)),
            Some(Method::Status) => Ok(json!(self.status(now))),
            Some(Method::Subscribe) => match Message::params(params) {
                Ok(wants) => return self.subscribe(wants, reply),
                Err(error) => Err(error),
            },
            Some(Method::Logs) => {
                match Message::params(params).and_then(|call| self.logs.call(call, reply.clone())) {
                    Ok(()) => return self.outputs.push_back(Output::CollectOutput),
                    Err(error) => Err(error),
                }
            }
            Some(Method::Record) => match Message::params(params) {
                Ok(wish) => return self.recorder.handle_call(now, wish, reply, &mut self.callers),
                Err(error) => Err(error),
            },
            Some(Method::Shutdown) => {
                self.publish(EventKind::new_notice("stopping, as a command asked".to_owned()));
                self.outputs.push_back(Output::Stop);
                Ok(json!({"ok": true}))
            }
            Some(Method::Process(verb)) => {
                return self.request(Request::process(verb, params), reply);
            }
            Some(Method::Network) => return self.request(Request::network(params), reply),
            Some(Method::Drive) => match Message::params(params) {
                Ok(command) => return self.drive.handle_command(now, command, reply),
                Err(error) => Err(error),
            },
            Some(Method::Scenario) => Ok(json!(self.drive.scenario())),
            Some(Method::RunScenario) => {
                // What the last scenario did to the networks is no part of this one.
                self.relays.restore();
                Message::params(params)
                    .and_then(|scenario| self.drive.handle_scenario(scenario, connection))
                    .map(|()| json!({"ok": true}))
            }
            Some(Method::Team(method)) => match self.admit_team_call(method, params) {
                Ok(request) => return self.call_team(method, request, reply, None),
                Err(error) => Err(error),
            },
            Some(Method::Joins(method)) => match self.serve_joins(method, params, reply.clone()) {
                Ok(()) => return,
                Err(error) => Err(error),
            },
            // A notification that was sent with an id is served, and answered.
            None => self.handle_notice(connection, name, params).map(|()| json!({"ok": true})),
        };
        self.callers.answer(reply, result);
    }

    fn request(&mut self, request: Result<Named, RpcError>, reply: Reply) {
        let begun = request.and_then(|(name, request)| {
            let places = Place::find_all(name.clone(), &self.status(self.now.time))?;
            if let (Request::Process(verb, _), Some(name)) = (&request, &name) {
                self.drive.note_process(self.now.time, *verb, name);
            }
            self.begin_request(places, request, Asker::Local(reply.clone()))
        });
        if let Err(error) = begun {
            self.callers.fail(reply, error);
        }
    }

    fn hello(
        &mut self,
        connection: Connection,
        role: Role,
        hello: Hello,
    ) -> Result<Welcome, RpcError> {
        let wanted = if hello.client { Role::Client } else { Role::Editor };
        if role != Role::Stranger && role != wanted {
            return Err(RpcError::invalid("a connection is an editor's or a client's for good"));
        }
        let welcome = if hello.client {
            let session::Config { id, mode, .. } = self.config.sessions;
            build!(Welcome { api: api::VERSION, id: id.to_string(), mode, never_leads: None })
        } else {
            let origin = self
                .callers
                .get(connection)
                .map(|caller| caller.origin.clone())
                .unwrap_or_default();
            let local = &mut self.sessions.local;
            let welcome =
                self.supervisor.handle_hello(self.now.time, connection, hello, origin, local)?;
            let id = EditorId::from(welcome.id.clone());
            if self.supervisor.has_output(&id) {
                self.logs.expect_echoes(&id);
            }
            self.outputs.extend(self.sessions.local.survey_of(&id).map(Output::Survey));
            welcome
        };
        self.callers.admit(connection, wanted).map_err(RpcError::failed)?;
        debug!(role = ?wanted, "admitted");
        Ok(welcome)
    }

    fn lead(&mut self, connection: Connection, lead: Lead) -> Result<Value, RpcError> {
        if lead.action == Action::Play && self.sessions.local.editor_at(connection).is_none() {
            self.supervisor.arm(self.now.time, &mut self.sessions.local);
        }
        self.drive.note_lead(self.now.time, &lead);
        let peers = || self.membership.links.statuses().collect();
        self.sessions
            .handle_lead(self.now.time, Some(connection), lead, peers)
            .map(|led| json!(led))
    }

    fn subscribe(&mut self, wants: Subscribe, reply: Reply) {
        // What the document shows already is the past.
        self.tell_observers();
        let connection = reply.connection;
        self.callers.answer(reply, Ok(self.status(self.now.time)));
        let logs = if wants.logs && wants.history { self.logs.history() } else { Vec::new() };
        self.callers.subscribe(connection, wants, &logs);
        self.note_change();
    }

    fn handle_notice(
        &mut self,
        connection: Connection,
        method: &str,
        params: Value,
    ) -> Result<(), RpcError> {
        // Which of an editor's several games wrote a `log`.
        let game = params.get("game").and_then(Value::as_u64);
        let notice = Notice::parse(method, params)?;
        let sessions = &mut self.sessions;
        let not_an_editor = || RpcError::failed("only an editor sends this, after its `hello`");
        let (id, name) = sessions.local.editor_at(connection).ok_or_else(not_an_editor)?;
        let id = id.clone();
        let name = name.to_owned();
        let now = self.now;
        if matches!(
            notice,
            Notice::State(_) | Notice::Report(_) | Notice::Verdict(_) | Notice::Bye { .. }
        ) {
            debug!(%method, "notification");
        }
        match notice {
            Notice::State(report) => {
                let is_frame =
                    sessions.local.get_mut(&id).is_some_and(|editor| editor.only_counts(&report));
                self.has_new_frames |= is_frame;
                self.has_session_news |= !is_frame;
                sessions.handle_state(now.time, connection, report)?;
            }
            Notice::Report(report) => sessions.local.handle_report(connection, report),
            Notice::Bye { reason } => sessions.local.handle_bye(now.time, connection, reason),
            Notice::Log { level, text } => {
                if level == "error" {
                    sessions.local.handle_error_line(&id, &text);
                    self.has_session_news = true;
                }
                self.supervisor.handle_log(now.time, &id, &text);
                let name = game.map(|game| format!("{name}#{game}")).unwrap_or(name);
                self.logs.add_bridge_line(now.wall_ms, &id, &name, level, text);
            }
            Notice::Error(error) => {
                let count = sessions.local.handle_error(&id, error.clone());
                if count > 0 {
                    self.logs.add_error(
                        now.wall_ms,
                        &id,
                        &name,
                        &build!(PlayError { count, ..error }),
                    );
                }
            }
            Notice::Verdict(verdict) => {
                if sessions.local.handle_verdict(&id, verdict.clone()) {
                    self.logs.add_verdict(now.wall_ms, &id, &name, &verdict);
                }
            }
            Notice::Values(values) => self.readings.handle_values(&id, values),
            Notice::Hand(hand) => self.handle_hand(&id, hand),
            Notice::Checks(checks) => {
                self.checks.handle_local(
                    now.time,
                    &id,
                    checks,
                    sessions.plays(),
                    &mut self.membership.links,
                );
            }
            _ => return Err(RpcError::failed(format!("this node does not take `{method}`"))),
        }
        Ok(())
    }
}
