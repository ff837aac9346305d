//! The dashboard without its terminal: updates and input go in, commands and pictures come out.

mod actions;
mod dialog;
mod input;
mod jump;
mod keys;
mod navigation;
mod network;
mod questions;

use std::cell::Cell;
use std::mem;

use crossterm::event::{Event as Input, KeyCode, KeyEvent};
use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::status::{EditorStatus, SessionStatus};
use playsync_protocol::{NodeId, SessionState};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

pub(crate) use dialog::{Dialog, Prompt, Question};
pub(crate) use keys::{Action, BINDINGS, Binding, Group, key_name};
pub(crate) use navigation::{Page, Selection};

use crate::model::{Clock, Model, Position, Roster, Row, Sort, Tone};
use crate::{Command, Options, Update, view};

#[derive(Debug, Default)]
pub(crate) struct App {
    pub(crate) options: Options,
    pub(crate) model: Model,
    /// Made anew whenever the status, the session, the filter or the order changes.
    pub(crate) roster: Roster,
    pub(crate) page: Page,
    pub(crate) dialog: Option<Dialog>,
    pub(crate) message: Option<Message>,
    pub(crate) editor: Selection<String>,
    pub(crate) peer: Selection<NodeId>,
    pub(crate) sort: Sort,
    /// Whether keys go into the page's filter.
    pub(crate) typing_filter: bool,
    /// Whether logs and events are those of the selected editor alone.
    pub(crate) one_editor: bool,
    /// The last line shown of the logs or events; `None` follows the end.
    pub(crate) anchor: Option<Position>,
    /// The error that was jumped to. While there is one, the anchor is the middle line.
    pub(crate) marked_error: Option<Position>,
    /// The timeline's milliseconds per column.
    pub(crate) column_ms: u64,
    pub(crate) scroll: Scroll,
    pub(crate) closed: bool,
    /// The session that the user chose, if not the node's current one.
    session: Option<String>,
    filters: [String; Page::FILTERS],
    targets: Vec<(Rect, Target)>,
    commands: Vec<Command>,
    /// What was typed before the node's first answer.
    early_keys: Vec<KeyEvent>,
}

/// The answer to the user's last action.
#[derive(Debug)]
pub(crate) struct Message {
    pub(crate) tone: Tone,
    pub(crate) text: String,
    until_ms: u64,
}

/// The first line shown of each list. Only drawing knows what fits, so it corrects these.
#[derive(Debug, Default)]
pub(crate) struct Scroll {
    pub(crate) editors: Cell<usize>,
    pub(crate) lanes: Cell<usize>,
    pub(crate) peers: Cell<usize>,
    pub(crate) text: Cell<usize>,
    pub(crate) help: Cell<usize>,
    /// The number of items that the page showed.
    pub(crate) page_size: Cell<usize>,
}

/// What a click on a part of the screen means.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Target {
    Action(Action),
    Key(KeyCode),
    Editor(String),
    Peer(NodeId),
}

impl App {
    pub(crate) fn new(options: Options, clock: Clock) -> Self {
        let session = options.session.clone();
        Self { session, options, model: Model::new(clock), column_ms: 500, ..Self::default() }
    }

    /// Moves the clock on, and returns whether that may have changed the picture.
    pub(crate) fn tick(&mut self, clock: Clock) -> bool {
        let step_ms = self.column_ms.min(1000);
        let moved = clock.now_ms / step_ms != self.model.clock.now_ms / step_ms;
        self.model.set_clock(clock);
        if moved {
            self.message.take_if(|message| message.until_ms <= clock.now_ms);
            self.refresh();
        }
        moved
    }

    pub(crate) fn receive(&mut self, updates: impl IntoIterator<Item = Update>) {
        let mut outdated = false;
        for update in updates {
            outdated |= !matches!(update, Update::Event(_));
            match update {
                Update::Status(status) => self.model.set_status(*status),
                Update::Event(event) => self.model.record(&event),
                Update::Disconnected(reason) => self.model.disconnect(reason),
                Update::Team(team) => self.model.team = team,
                Update::Hint(text) => {
                    self.message = Some(Message { tone: Tone::Accent, text, until_ms: u64::MAX });
                }
                Update::Progress(text) => self.say(Tone::Accent, text),
                Update::Done(text) => self.say(Tone::Plain, text),
                Update::Failed(text) => {
                    self.model.note(Tone::Bad, &text);
                    self.say(Tone::Bad, text);
                }
                Update::PairingCode(text) => {
                    if let Some(Dialog::Pairing { code, .. }) = &mut self.dialog {
                        *code = Some(text);
                    }
                }
                Update::PairingEnded => {
                    self.dialog.take_if(|dialog| matches!(dialog, Dialog::Pairing { .. }));
                }
            }
        }
        if outdated {
            self.refresh();
        }
        let early_keys = mem::take(&mut self.early_keys);
        self.handle_all(early_keys.into_iter().map(Input::Key));
    }

    pub(crate) fn take_commands(&mut self) -> Vec<Command> {
        mem::take(&mut self.commands)
    }

    pub(crate) fn draw(&mut self, buffer: &mut Buffer) {
        self.targets = view::draw(self, buffer);
    }

    /// The session on the screen.
    pub(crate) fn session(&self) -> &SessionStatus {
        let status = &self.model.status;
        let is_chosen = |session: &&SessionStatus| self.session.as_ref() == Some(&session.name);
        status.sessions.iter().find(is_chosen).unwrap_or(&status.session)
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.session().state == SessionState::Paused
    }

    pub(crate) fn editor_of(&self, row: &Row) -> &EditorStatus {
        &self.model.status.editors[row.index]
    }

    pub(crate) fn selected(&self) -> Option<(&Row, &EditorStatus)> {
        let mut rows = self.roster.rows().map(|row| (row, self.editor_of(row)));
        rows.find(|(_, editor)| self.editor.is(&editor.id))
    }

    /// The findings of the session's play, and of its editors that played by themselves.
    pub(crate) fn findings(&self) -> impl Iterator<Item = &Finding> + Clone {
        let session = self.session();
        let editors =
            self.model.status.editors.iter().filter(|editor| editor.session == session.name);
        session.findings.iter().chain(editors.flat_map(|editor| &editor.findings))
    }

    /// The first failure of an editor, or else the first logged error. Leaks and refusals are left to the rows.
    pub(crate) fn first_error(&self) -> Option<&Finding> {
        let mut of_editors = self.findings().filter(|finding| finding.editor.is_some());
        let is_of_report =
            |finding: &Finding| matches!(finding.kind, FindingKind::Leak | FindingKind::Refusal);
        let failure = of_editors.clone().find(|finding| finding.fails && !is_of_report(finding));
        failure.or_else(|| of_editors.find(|finding| finding.kind == FindingKind::LoggedError))
    }

    pub(crate) fn filter(&self) -> &str {
        &self.filters[self.page.filter_index()]
    }

    fn say(&mut self, tone: Tone, text: impl Into<String>) {
        let shown_ms = if tone == Tone::Bad { 60_000 } else { 15_000 };
        let until_ms = self.model.clock.now_ms + shown_ms;
        self.message = Some(Message { tone, text: text.into(), until_ms });
    }

    fn refresh(&mut self) {
        let filter = &self.filters[Page::Editors.filter_index()];
        self.roster = Roster::new(&self.model, self.session(), filter, self.sort);
        self.editor.follow(&self.listed_editors());
        self.peer.follow(&self.listed_peers());
        self.marked_error = self.anchor.and(self.marked_error);
    }
}
