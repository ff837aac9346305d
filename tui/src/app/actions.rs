//! What each action does.

use playsync_protocol::api::Lead;
use playsync_protocol::status::Transport;
use playsync_protocol::{Action as Verb, EditorState, SessionState};

use super::dialog::Wanted;
use super::{Action, App, Dialog, Page, Prompt, Question};
use crate::Command;
use crate::model::{Connection, Tone};

/// The timeline's scales, in milliseconds a column.
const SCALES_MS: [u64; 8] = [100, 250, 500, 1000, 2000, 5000, 15_000, 60_000];

impl App {
    pub(super) fn perform(&mut self, action: Action) {
        if action.is_command() && !self.may_command() {
            return;
        }
        let paused = self.session().state == SessionState::Paused;
        match action {
            Action::Play => self.lead(Lead::new(Verb::Play)),
            Action::PlayTogether => {
                let mut lead = Lead::new(Verb::Play);
                lead.together = Some(true);
                self.lead(lead);
            }
            Action::PauseOrResume if paused => self.lead(Lead::new(Verb::Resume)),
            Action::PauseOrResume => self.lead(Lead::new(Verb::Pause)),
            Action::Step => self.lead(Lead::new(Verb::Step)),
            Action::StepMany => self.prompt(Wanted::Frames),
            Action::Stop => self.lead(Lead::new(Verb::Stop)),
            Action::MoveAlone => self.ask_about_editor(Question::move_alone),
            Action::Network => self.ask_about_network(),
            Action::Mirror => self.toggle_mirror(),
            Action::Launch => self.launch(),
            Action::Quit => self.ask_about_editor(Question::quit),
            Action::Restart => self.ask_about_editor(Question::restart),
            Action::Kill => self.ask_about_editor(Question::kill),
            Action::Up => self.send(Command::Up),
            Action::Down => self.ask(Question::down(&self.model)),
            Action::ShowCode => self.pair(None),
            Action::EnterCode => self.prompt(Wanted::Code),
            Action::TrustAdd => self.prompt(Wanted::Fingerprint),
            Action::TrustRemove => self.remove_peer(),
            Action::Shift(lines) => self.shift(lines),
            Action::ShiftPage(screens) => {
                self.shift(screens * self.scroll.page_size.get().max(1).cast_signed());
            }
            Action::ShiftTab(by) => self.shift_tab(by),
            Action::ShiftSession(by) => self.shift_session(by),
            Action::Open(Page::Details) if !self.shows_selected_editor() => {}
            Action::Open(page) => self.open(page),
            Action::Back => self.back(),
            Action::NextTrouble => self.select_next_trouble(),
            Action::NextError => self.jump_to_next_error(),
            Action::PreviousError => self.jump_to_previous_error(),
            Action::EditorLogs => self.toggle_one_editor(),
            // It changes nothing, and needs no node.
            Action::Report => self.commands.push(Command::Report),
            Action::Filter => {
                if self.page == Page::Details {
                    self.open(Page::Editors);
                }
                self.typing_filter = true;
            }
            Action::Sort => self.sort = self.sort.next(),
            Action::ZoomIn => self.zoom(SCALES_MS.iter().rfind(|ms| **ms < self.column_ms)),
            Action::ZoomOut => self.zoom(SCALES_MS.iter().find(|ms| **ms > self.column_ms)),
            Action::Help => {
                self.scroll.help.set(0);
                self.dialog = Some(Dialog::Help);
            }
            Action::Close => self.close(),
        }
    }

    /// Every command leaves through here.
    pub(super) fn send(&mut self, command: Command) {
        if self.may_command() {
            self.commands.push(command);
        }
    }

    /// Names the session, so that the one on the screen is led even if the node's has changed.
    pub(super) fn lead(&mut self, mut lead: Lead) {
        lead.session = Some(self.session().name.clone());
        self.send(Command::Lead(lead));
    }

    pub(super) fn pair(&mut self, code: Option<String>) {
        if self.may_command() {
            self.dialog = Some(Dialog::Pairing { joining: code.is_some(), code: None });
            self.send(Command::Pair { code });
        }
    }

    fn may_command(&mut self) -> bool {
        let refusal = match self.model.connection {
            _ if self.options.read_only => "this dashboard is read-only",
            Connection::Open => return true,
            _ => "not sent: there is no connection to the node",
        };
        self.say(Tone::Warning, refusal);
        false
    }

    fn shows_selected_editor(&self) -> bool {
        let lists_editors = matches!(self.page, Page::Editors | Page::Timeline | Page::Details);
        lists_editors && self.selected().is_some()
    }

    fn ask(&mut self, question: Question) {
        self.dialog = Some(Dialog::Question(question));
    }

    pub(super) fn prompt(&mut self, wanted: Wanted) {
        self.dialog = Some(Dialog::Prompt(Prompt::new(wanted)));
    }

    fn ask_about_editor(&mut self, question: super::questions::AboutEditor) {
        let Some((row, editor)) = self.selected().filter(|_| self.shows_selected_editor()) else {
            return self.say(Tone::Warning, "select an editor first, on page 1");
        };
        let name = match editor.node {
            Some(node) => format!("{} on {}", row.label, self.model.node_label(node)),
            None => row.label.clone(),
        };
        self.ask(question(&name, editor));
    }

    fn ask_about_network(&mut self) {
        let selected = self.selected().filter(|_| self.shows_selected_editor());
        let Some((row, editor)) = selected.filter(|(_, editor)| editor.network.is_none()) else {
            return self.ask_about_editor(Question::network);
        };
        let why = match editor.role.as_deref() {
            Some("server") => "is the server; select one of its clients",
            _ => "connects directly; give its entry in playsync.toml `network = {}`, and press U",
        };
        self.say(Tone::Warning, format!("{} {why}", row.label));
    }

    fn toggle_mirror(&mut self) {
        let selected = self.selected().filter(|_| self.shows_selected_editor());
        match selected.map(|(_, editor)| editor.id.clone()) {
            _ if self.model.status.mirror.is_some() => self.send(Command::Mirror { from: None }),
            Some(id) => self.send(Command::Mirror { from: Some(id) }),
            None => self.say(Tone::Warning, "select the game that you play first, on page 1"),
        }
    }

    /// Launches the selected editor if that has ended, and otherwise asks for a name.
    fn launch(&mut self) {
        let ended = self.selected().filter(|(_, editor)| {
            self.shows_selected_editor()
                && matches!(editor.state, EditorState::Stopped | EditorState::Crashed)
        });
        match ended {
            Some((_, editor)) => self.send(Command::Launch { editor: editor.id.clone() }),
            None => self.prompt(Wanted::Editor),
        }
    }

    fn remove_peer(&mut self) {
        let listed = self.listed_peers();
        match self.peer.get().filter(|id| self.page == Page::Peers && listed.contains(id)) {
            Some(id) => self.ask(Question::remove(&self.model, *id)),
            None => self.say(Tone::Warning, "select a peer first, on page 3"),
        }
    }

    fn back(&mut self) {
        let filter = &mut self.filters[self.page.filter_index()];
        if filter.is_empty() || self.page == Page::Details {
            self.open(Page::Editors);
        } else {
            filter.clear();
        }
    }

    fn toggle_one_editor(&mut self) {
        if !matches!(self.page, Page::Logs | Page::Events) {
            self.open(Page::Logs);
        }
        self.one_editor = !self.one_editor && self.selected().is_some();
        self.anchor = None;
    }

    fn zoom(&mut self, scale_ms: Option<&u64>) {
        self.column_ms = scale_ms.copied().unwrap_or(self.column_ms);
    }

    fn close(&mut self) {
        let editors = self.model.status.editors.iter();
        let attached = editors
            .filter(|editor| editor.transport == Transport::Local)
            .filter(|editor| !editor.state.is_absent() && editor.state != EditorState::Running)
            .count();
        if self.options.hosts_node && attached > 0 && !self.model.is_lost() {
            self.ask(Question::close(attached));
        } else {
            self.closed = true;
        }
    }
}
