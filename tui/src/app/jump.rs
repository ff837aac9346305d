//! Jumps from error to error in the logs or the events.

use std::collections::HashSet;

use super::{App, Page};
use crate::model::{Position, Tone};

impl App {
    pub(super) fn jump_to_next_error(&mut self) {
        let page = self.page_of_errors();
        let next = match self.anchor {
            Some(anchor) => self.errors(page).find(|at| *at > anchor),
            None => self.first_error_of_latest_play(page).or_else(|| self.errors(page).next()),
        };
        self.jump(page, next, "later");
    }

    pub(super) fn jump_to_previous_error(&mut self) {
        let page = self.page_of_errors();
        let previous = self.errors(page).rfind(|at| self.anchor.is_none_or(|anchor| *at < anchor));
        self.jump(page, previous, "earlier");
    }

    fn jump(&mut self, page: Page, error: Option<Position>, direction: &str) {
        if error.is_none() {
            let text = match self.anchor {
                Some(_) => format!("no {direction} error is listed"),
                None => "no error is listed".to_owned(),
            };
            return self.say(Tone::Plain, text);
        }
        if page != self.page {
            self.open(page);
            self.filters[page.filter_index()].clear();
        }
        (self.anchor, self.marked_error) = (error, error);
    }

    /// The open page, or else the logs if they have the first error. In LAN mode the errors of
    /// other machines are in the events alone.
    fn page_of_errors(&self) -> Page {
        if matches!(self.page, Page::Logs | Page::Events) {
            return self.page;
        }
        let first = self.first_error().and_then(|finding| finding.editor.as_ref());
        let is_logged = self.listed_entries(Page::Logs).any(|(_, entry)| {
            entry.is_error && first.is_none_or(|id| entry.editor.as_ref() == Some(id))
        });
        if is_logged { Page::Logs } else { Page::Events }
    }

    fn errors(&self, page: Page) -> impl DoubleEndedIterator<Item = Position> {
        self.listed_entries(page).filter(|(_, entry)| entry.is_error).map(|(at, _)| *at)
    }

    /// Editors begin a play at different times, so each one's own beginning counts.
    fn first_error_of_latest_play(&self, page: Page) -> Option<Position> {
        let mut begun = HashSet::new();
        let mut first = None;
        for (at, entry) in self.listed_entries(page).rev() {
            if entry.begins_play {
                begun.insert(&entry.editor);
            } else if entry.is_error && !begun.contains(&entry.editor) {
                first = Some(*at);
            }
        }
        first
    }
}
