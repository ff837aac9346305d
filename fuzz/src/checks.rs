//! What holds whatever the input was.

use std::collections::BTreeSet;
use std::time::Duration;

use playsync_node::membership;
use playsync_node::node::Output;
use playsync_node::session::{Connection, PersistedState};
use playsync_protocol::api::{Message, Request, RpcError};
use playsync_protocol::status::{EditorStatus, Status, Transport};
use playsync_protocol::{Action, EditorState, SessionState, limits, text};

use crate::node::{Node, START_TIMEOUT};

impl Node {
    /// Checks what the input has left behind, and that the session can still be used.
    pub fn finish(mut self) {
        self.advance();
        status(&self.status());
        let witnessed = self.witness.status(self.now);
        status(&witnessed);
        assert_eq!(witnessed.rejected, [], "an honest peer takes all it is told");
        if self.is_thorough {
            self.assert_is_not_wedged();
        }
    }

    /// Once the input's editors are gone, a new one follows each command, and so does the witness.
    fn assert_is_not_wedged(&mut self) {
        let editor = Connection(8);
        let leader = Connection(9);
        while let Some(&connection) = self.callers.keys().next() {
            self.close(connection);
        }
        // What an editor says just after a sleep may be as old as that, and is rightly refused.
        if self.has_slept {
            self.wait(Duration::from_secs(5));
        }
        self.attach(editor);
        self.attach(leader);
        for (action, state) in [
            (Action::Stop, EditorState::Editing),
            (Action::Play, EditorState::Playing),
            (Action::Pause, EditorState::Paused),
            (Action::Stop, EditorState::Editing),
        ] {
            self.lead(leader, action);
            let deadline = self.now + 2 * START_TIMEOUT;
            while !self.has_reached(editor, action, state) {
                let status = || self.status();
                assert!(self.now < deadline, "{action:?} is not followed: {:#?}", status());
                self.obey(leader);
                self.obey(editor);
                self.wait(Duration::from_millis(500));
                self.advance();
            }
        }
    }

    fn has_reached(&self, editor: Connection, action: Action, state: EditorState) -> bool {
        let name = format!("e{}", editor.0);
        let status = self.status();
        let is_it = |row: &&EditorStatus| row.name == name && row.transport == Transport::Local;
        let is_known = || {
            let sessions = self.witness.status(self.now).sessions;
            let session = sessions.iter().find(|session| session.name == "default");
            session.is_some_and(|session| session.state == SessionState::after(action))
        };
        status.editors.iter().filter(is_it).any(|row| row.state == state) && is_known()
    }
}

/// Fails if a terminal would obey anything in `message` but its line breaks.
pub fn assert_is_text(message: &str) {
    assert!(message.split('\n').all(|line| text::printable(line) == line), "{message:?}");
}

pub(crate) fn output(output: &Output) {
    match output {
        // The least that QUIC carries in one datagram is a little more than this.
        Output::Net(membership::Output::Datagram(_, bytes)) => assert!(bytes.len() <= 1000),
        Output::Line(_, line) => assert_eq!(line.matches('\n').count(), 1),
        Output::Broadcast(text) => {
            let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic());
            assert!(is_plain && text.matches(':').count() == 1, "{text:?}");
        }
        Output::SaveState(state) => {
            let stored = serde_json::to_vec(state).expect("the state can be stored");
            assert_eq!(
                serde_json::from_slice::<PersistedState>(&stored).ok().as_ref(),
                Some(state)
            );
        }
        Output::Log(kind) => assert_is_text(&kind.to_string()),
        _ => {}
    }
}

pub(crate) fn message(message: &Message) {
    if let Message::Notification { method, params } = message {
        let text = params["text"].as_str().unwrap_or_default();
        assert!(params["event"] != "log" || text.len() <= limits::TEXT_BYTES);
        if method == "notice" {
            assert_is_text(text);
        }
    }
}

pub(crate) fn error(error: &RpcError) {
    assert!((1..2048).contains(&error.message.len()), "unreadable error: {error}");
}

pub(crate) fn request(request: Request) {
    // Steps that come in a burst are added up, to a bound.
    let is_too_long =
        matches!(request, Request::Step { frames, .. } if frames > 10 * limits::STEP_FRAMES);
    assert!(!is_too_long, "{request:?}");
}

fn status(status: &Status) {
    let json = serde_json::to_vec(status).expect("the status can be written");
    let read: Status = serde_json::from_slice(&json).expect("a client can read the status");
    assert_eq!((&read.editors, &read.sessions), (&status.editors, &status.sessions));
    let ids: BTreeSet<_> = status.editors.iter().map(|editor| &editor.id).collect();
    assert_eq!(ids.len(), status.editors.len(), "two rows have one id");
    for editor in &status.editors {
        row(editor);
    }
}

fn row(row: &EditorStatus) {
    let mut names =
        [&row.id, &row.name, &row.session].into_iter().chain(&row.role).chain(&row.tags);
    assert!(names.all(|name| name.len() <= limits::NAME_BYTES), "{row:?}");
    let texts = [&row.reason, &row.stop_reason, &row.project, &row.scene, &row.engine];
    assert!(texts.into_iter().flatten().all(|text| text.len() <= limits::TEXT_BYTES), "{row:?}");
    assert!(row.values.len() <= limits::VALUES && row.differs.len() <= limits::DIFFERS);
    assert!(row.tags.len() <= limits::TAGS && row.leak_history.len() <= limits::LEAK_HISTORY);
    assert!(row.errors.len() <= limits::ERRORS, "{row:?}");
    assert!(row.errors.iter().all(|error| error.text.len() <= limits::ERROR_BYTES), "{row:?}");
    let mut trimmed = row.report.clone();
    trimmed.trim();
    assert_eq!(trimmed, row.report);
}
