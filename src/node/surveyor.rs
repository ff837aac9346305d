//! Looks at editors' projects on a thread of its own, since a disk can be slow.

use std::sync::mpsc;
use std::{io, thread};

use playsync_node::node::Input;
use playsync_node::session::{Survey, Surveyed};

use super::inputs::Inputs;
use crate::clone;
use crate::engines;
use crate::project::{bridge_copy, git};

/// Surveys that can wait. A further one is left for the editor's next play.
const WAITING: usize = 256;

pub(super) struct Surveyor(mpsc::SyncSender<Survey>);

impl Surveyor {
    pub(super) fn start(inputs: Inputs) -> io::Result<Self> {
        let (orders, queue) = mpsc::sync_channel(WAITING);
        thread::Builder::new().name("surveys".to_owned()).spawn(move || serve(&queue, &inputs))?;
        Ok(Self(orders))
    }

    pub(super) fn order(&self, survey: Survey) {
        let _ = self.0.try_send(survey);
    }
}

fn serve(queue: &mpsc::Receiver<Survey>, inputs: &Inputs) {
    // A relative path would be read from wherever the node was started.
    for Survey { id, folder, engine } in queue.iter().filter(|survey| survey.folder.is_absolute()) {
        let original = clone::original_of(&folder).unwrap_or(folder);
        let revision = git::revision(&original);
        let outdated =
            engine.and_then(|name| bridge_copy::check(&original, engines::named(&name)?).err());
        let outdated = outdated.map(|advice| advice.to_string());
        inputs.blocking(Input::Surveyed(id, Surveyed { revision, outdated }));
    }
}
