//! Pages, selections and scrolling.

use std::collections::BTreeSet;

use playsync_protocol::NodeId;

use super::App;
use crate::model::{Entry, Journal, Position, Tone, contains};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::IntoStaticStr)]
pub(crate) enum Page {
    #[default]
    Editors,
    Timeline,
    Peers,
    Logs,
    Events,
    Rejected,
    Values,
    /// Of the selected editor. It has no tab of its own.
    Details,
}

impl Page {
    pub(crate) const TABS: [Self; 7] = {
        use Page::*;
        [Editors, Timeline, Peers, Logs, Events, Rejected, Values]
    };
    pub(super) const FILTERS: usize = 6;

    pub(crate) fn title(self) -> &'static str {
        Self::TABS[self.tab()].into()
    }

    pub(crate) fn tab(self) -> usize {
        Self::TABS.iter().position(|tab| *tab == self).unwrap_or(0)
    }

    /// The pages that list editors share one filter.
    pub(super) fn filter_index(self) -> usize {
        self.tab().saturating_sub(1)
    }
}

/// The chosen item of a list. It follows the item as the list changes.
#[derive(Debug, Default)]
pub(crate) struct Selection<T> {
    item: Option<T>,
    /// Where it was last seen, so that its neighbour takes over when it goes.
    index: usize,
    /// Until then it stays on the first item, not on whichever happened to arrive first.
    is_touched: bool,
}

impl<T: Clone + PartialEq> Selection<T> {
    pub(crate) fn get(&self) -> Option<&T> {
        self.item.as_ref()
    }

    pub(crate) fn is(&self, item: &T) -> bool {
        self.get() == Some(item)
    }

    pub(super) fn set(&mut self, item: T) {
        self.item = Some(item);
    }

    pub(super) fn touch(&mut self) {
        self.is_touched = true;
    }

    pub(super) fn follow(&mut self, list: &[T]) {
        self.shift(list, if self.is_touched { 0 } else { isize::MIN });
    }

    fn shift(&mut self, list: &[T], by: isize) {
        // Keep the selection while the list is empty, as it briefly is when the node restarts.
        let Some(last) = list.len().checked_sub(1) else { return };
        let index = list.iter().position(|item| self.is(item)).unwrap_or(self.index);
        self.index = index.saturating_add_signed(by).min(last);
        self.item = Some(list[self.index].clone());
    }
}

impl App {
    /// Peers and offline members of the team that pass the filter, by name.
    pub(crate) fn listed_peers(&self) -> Vec<NodeId> {
        let model = &self.model;
        let filter = &self.filters[Page::Peers.filter_index()];
        let ids = model.status.peers.iter().map(|peer| peer.id);
        let ids = ids.chain(model.team.iter().map(|member| member.id));
        let named: BTreeSet<_> = ids.map(|id| (model.node_label(id).to_lowercase(), id)).collect();
        let listed = named.into_iter().filter(|(label, id)| {
            let (address, link) =
                model.peer(*id).map_or(("", "offline"), |peer| (&peer.address, peer.link.as_str()));
            *id != model.status.node.id && contains(&[label, address, link], filter)
        });
        listed.map(|(_, id)| id).collect()
    }

    /// The entries of the logs or events that belong on the screen, oldest first.
    pub(crate) fn listed_entries(
        &self,
        page: Page,
    ) -> impl DoubleEndedIterator<Item = &(Position, Entry)> {
        let is_open = self.page == page;
        let filter = if is_open { self.filter() } else { "" };
        let only = self.editor.get().filter(|_| is_open && self.one_editor);
        let session = &self.session().name;
        self.journal(page).entries().filter(move |(_, entry)| {
            let editor = entry.editor.as_ref();
            let suffix = editor.map_or("", |id| self.roster.suffix(id));
            let level = entry.level.as_deref().unwrap_or_default();
            only.is_none_or(|only| editor == Some(only))
                && editor.is_none_or(|id| !self.roster.elsewhere.contains(id))
                && entry.session.as_ref().is_none_or(|name| name == session)
                && contains(&[&entry.text, &entry.name, suffix, level], filter)
        })
    }

    pub(crate) fn journal(&self, page: Page) -> &Journal {
        if page == Page::Logs { &self.model.logs } else { &self.model.events }
    }

    pub(super) fn listed_editors(&self) -> Vec<String> {
        self.roster.rows().map(|row| self.editor_of(row).id.clone()).collect()
    }

    pub(super) fn open(&mut self, page: Page) {
        self.page = page;
        self.anchor = None;
        self.one_editor = false;
        self.scroll.text.set(0);
    }

    pub(super) fn shift_tab(&mut self, by: isize) {
        self.open(Page::TABS[wrap_around(self.page.tab(), by, Page::TABS.len())]);
    }

    pub(super) fn shift_session(&mut self, by: isize) {
        let sessions = &self.model.status.sessions;
        if sessions.len() < 2 {
            return self.say(Tone::Plain, "there is no other session on the network");
        }
        let index = sessions.iter().position(|other| other.name == self.session().name);
        let name = &sessions[wrap_around(index.unwrap_or(0), by, sessions.len())].name;
        self.session = (*name != self.model.status.session.name).then(|| name.clone());
    }

    /// Moves the selection, or scrolls a page that has none.
    pub(super) fn shift(&mut self, by: isize) {
        match self.page {
            Page::Editors | Page::Timeline => self.editor.shift(&self.listed_editors(), by),
            Page::Peers => self.peer.shift(&self.listed_peers(), by),
            Page::Logs | Page::Events => self.shift_anchor(by),
            Page::Details | Page::Rejected | Page::Values => {
                self.scroll.text.update(|top| top.saturating_add_signed(by));
            }
        }
    }

    pub(super) fn select_next_trouble(&mut self) {
        let rows = self.roster.rows();
        let after = rows.clone().skip_while(|row| !self.editor.is(&self.editor_of(row).id)).skip(1);
        let next = after.chain(rows).find(|row| row.trouble.is_some());
        match next.map(|row| self.editor_of(row).id.clone()) {
            Some(id) => self.editor.set(id),
            None if self.session().desync.is_some() => return self.open(Page::Values),
            None => return self.say(Tone::Plain, "no listed editor is in trouble"),
        }
        if !matches!(self.page, Page::Details | Page::Timeline) {
            self.open(Page::Editors);
        }
    }

    fn shift_anchor(&mut self, by: isize) {
        let listed: Vec<_> = self.listed_entries(self.page).map(|(at, _)| *at).collect();
        let shown_to = listed.partition_point(|at| self.anchor.is_none_or(|anchor| *at <= anchor));
        let least = if self.marked_error.is_some() { 1 } else { self.scroll.page_size.get() };
        let count = shown_to.saturating_add_signed(by).max(least).max(1);
        self.anchor = (count < listed.len()).then(|| listed[count - 1]);
    }
}

fn wrap_around(index: usize, by: isize, len: usize) -> usize {
    (index.cast_signed() + by).rem_euclid(len.cast_signed()).cast_unsigned()
}
