//! The file work of driving, on the runtime's threads for what blocks.

use std::fs;
use std::path::PathBuf;

use playsync_node::node::Input;
use playsync_node::supervisor::Ticket;
use playsync_node::supervisor::project::Environment;

use super::inputs::Inputs;
use crate::scenario;

pub(super) struct Errands(pub Inputs);

impl Errands {
    pub(super) fn read_on_play(&self, project: PathBuf, shell: Environment) {
        self.run(move || scenario::read_on_play(&project, &shell).map(Input::OnPlay));
    }

    pub(super) fn write_picture(&self, ticket: Ticket, path: PathBuf, bytes: Vec<u8>) {
        self.run(move || {
            let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
            let written = folder.and_then(|()| fs::write(&path, bytes));
            let explain = |error| format!("cannot write {}: {error}", path.display());
            Some(Input::PictureWritten(ticket, written.map_err(explain)))
        });
    }

    fn run(&self, work: impl FnOnce() -> Option<Input> + Send + 'static) {
        let inputs = self.0.clone();
        tokio::task::spawn_blocking(move || work().map(|input| inputs.blocking(input)));
    }
}
