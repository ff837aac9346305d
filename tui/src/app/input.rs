//! Sends keys, clicks and pasted text to whatever has the focus.

use crossterm::event::{
    Event as Input, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent,
    MouseEventKind,
};
use playsync_protocol::limits;

use super::{Action, App, Dialog, Page, Target};
use crate::model::Connection;

/// The most keys that wait for the node's first answer.
const EARLY_KEYS_KEPT: usize = 256;

impl App {
    /// What follows a key that closes the dashboard is dropped.
    pub(crate) fn handle_all(&mut self, inputs: impl IntoIterator<Item = Input>) {
        for input in inputs {
            if !self.closed {
                self.handle(input);
            }
        }
    }

    pub(crate) fn handle(&mut self, input: Input) {
        match input {
            Input::Key(key) if self.is_early(key) => {
                if self.early_keys.len() < EARLY_KEYS_KEPT {
                    self.early_keys.push(key);
                }
            }
            // Windows reports releases too.
            Input::Key(key) if key.kind != KeyEventKind::Release => self.handle_key(key),
            Input::Mouse(mouse) => self.handle_mouse(mouse),
            Input::Paste(text) => self.edit(|typed| append(typed, text.chars())),
            _ => return,
        }
        self.editor.touch();
        self.peer.touch();
        self.refresh();
    }

    /// Whether `key` waits for the node's first answer. Closing does not, since the node may hang.
    fn is_early(&self, key: KeyEvent) -> bool {
        let closes = key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL
            || Action::of_key(key.code) == Some(Action::Close) && self.early_keys.is_empty();
        self.model.connection == Connection::Opening && key.kind != KeyEventKind::Release && !closes
    }

    fn handle_key(&mut self, key: KeyEvent) {
        self.message = None;
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        let alt = key.modifiers.contains(KeyModifiers::ALT);
        // Ctrl and Alt together are AltGr on Windows, which types ordinary characters.
        if control == alt {
            return self.press(key.code);
        }
        match key.code {
            _ if alt => {}
            KeyCode::Char('c') => self.interrupt(),
            KeyCode::Char('u') if self.typed().is_some() => self.edit(String::clear),
            KeyCode::Char('h') => self.press(KeyCode::Backspace),
            KeyCode::Char('d' | 'f') => self.press(KeyCode::PageDown),
            KeyCode::Char('u' | 'b') => self.press(KeyCode::PageUp),
            _ => {}
        }
    }

    fn press(&mut self, key: KeyCode) {
        let is_typing = self.typed().is_some();
        match key {
            KeyCode::Char(c) if is_typing => self.edit(|typed| append(typed, [c])),
            KeyCode::Backspace => self.edit(|typed| _ = typed.pop()),
            _ if self.dialog.is_some() => self.answer(key),
            KeyCode::Enter if is_typing => self.typing_filter = false,
            // With no filter to clear, Esc would otherwise go back to the first page.
            KeyCode::Esc if is_typing && self.filter().is_empty() => self.typing_filter = false,
            _ => {
                self.typing_filter = false;
                if let Some(action) = Action::of_key(key) {
                    self.perform(action);
                }
            }
        }
    }

    fn handle_mouse(&mut self, mouse: MouseEvent) {
        let has_selection = matches!(self.page, Page::Editors | Page::Timeline | Page::Peers);
        let notch = if has_selection && self.dialog.is_none() { 1 } else { 3 };
        let key = match mouse.kind {
            MouseEventKind::ScrollDown => KeyCode::Down,
            MouseEventKind::ScrollUp => KeyCode::Up,
            MouseEventKind::Down(MouseButton::Left) => return self.click(mouse.column, mouse.row),
            _ => return,
        };
        for _ in 0..notch {
            self.press(key);
        }
    }

    fn click(&mut self, column: u16, row: u16) {
        let hit = self.targets.iter().rfind(|(area, _)| area.contains((column, row).into()));
        let Some((_, target)) = hit.cloned() else { return };
        self.message = None;
        if let Target::Key(key) = target {
            return self.press(key);
        }
        if self.dialog.is_some() {
            return;
        }
        self.typing_filter = false;
        match target {
            Target::Action(action) => self.perform(action),
            Target::Editor(id) if self.editor.is(&id) => self.open(Page::Details),
            Target::Editor(id) => self.editor.set(id),
            Target::Peer(id) => self.peer.set(id),
            Target::Key(_) => {}
        }
    }

    /// Ctrl-C closes the dashboard, and a second one overrides the warning about that.
    fn interrupt(&mut self) {
        if matches!(&self.dialog, Some(Dialog::Question(question)) if question.closes()) {
            self.closed = true;
            return;
        }
        self.answer(KeyCode::Esc);
        self.typing_filter = false;
        self.perform(Action::Close);
    }

    fn typed(&mut self) -> Option<&mut String> {
        match &mut self.dialog {
            Some(Dialog::Prompt(prompt)) => Some(&mut prompt.text),
            None if self.typing_filter => Some(&mut self.filters[self.page.filter_index()]),
            _ => None,
        }
    }

    fn edit(&mut self, change: impl FnOnce(&mut String)) {
        if let Some(typed) = self.typed() {
            change(typed);
            self.anchor = None;
        }
    }
}

/// The longest thing to type is `NAME@NODE`.
fn append(typed: &mut String, text: impl IntoIterator<Item = char>) {
    for c in text {
        if !c.is_control() && typed.len() <= 2 * limits::NAME_BYTES {
            typed.push(c);
        }
    }
}
