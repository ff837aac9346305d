//! The driver of joined machines' files. Each source and each stream has a thread while it is needed.

mod receiving;
mod source;
mod stream;

use std::collections::BTreeMap;
use std::path::PathBuf;

use playsync_node::joins::{self, Order};
use playsync_node::membership::LinkId;
use playsync_node::node::Input;

use self::receiving::{Job, Receiving};
use self::source::Source;
use self::stream::Serving;
use super::inputs::Inputs;
use super::mesh::Mesh;
use crate::transfer::Folder;

pub(super) struct Transfers {
    home: PathBuf,
    inputs: Inputs,
    /// By the name of their entry.
    sources: BTreeMap<String, Source>,
    /// The links that may read a source, and its name.
    served: BTreeMap<LinkId, (String, Serving)>,
    receiving: Option<Receiving>,
}

impl Transfers {
    pub(super) fn new(home: PathBuf, inputs: Inputs) -> Self {
        let receiving = Folder::exists_in(&home).then(|| Receiving::start(&home, inputs.clone()));
        Self { home, inputs, sources: BTreeMap::new(), served: BTreeMap::new(), receiving }
    }

    /// Returns the answer, if that takes no work.
    pub(super) fn carry_out(&mut self, order: Order, mesh: &Mesh) -> Option<Input> {
        match order {
            Order::List(list) => {
                let source = self.sources.entry(list.entry.name.clone());
                source.or_insert_with(|| Source::start(self.inputs.clone())).list(list);
            }
            Order::Serve(entries) => self.serve(entries, mesh),
            Order::Sync(sync) => {
                let start = || Receiving::start(&self.home, self.inputs.clone());
                let connection = mesh.connection(sync.link);
                self.receiving.get_or_insert_with(start).order(Job::Sync(sync, connection));
            }
            Order::Clear => match &self.receiving {
                Some(receiving) => receiving.order(Job::Clear),
                None => return Some(Input::Transfer(joins::Input::Cleared(Ok(())))),
            },
        }
        None
    }

    fn serve(&mut self, entries: BTreeMap<LinkId, String>, mesh: &Mesh) {
        self.sources.retain(|name, _| entries.values().any(|entry| entry == name));
        self.served.retain(|link, (name, _)| entries.get(link) == Some(name));
        for (link, entry) in entries {
            if let Some((source, connection)) = self.sources.get(&entry).zip(mesh.connection(link))
            {
                let start = || (entry, Serving::start(connection, source.latest()));
                self.served.entry(link).or_insert_with(start);
            }
        }
    }
}
