//! What the node reads in an editor's project, at its `hello` and at each play.

use std::path::PathBuf;

use super::{EditorId, Output, Sessions};
use crate::api::Capability;
use crate::text;

/// A project for the driver to look at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Survey {
    /// Whose it is.
    pub id: EditorId,
    /// Its folder.
    pub folder: PathBuf,
    /// Its engine, if that is known.
    pub engine: Option<String>,
}

/// The answer to a [`Survey`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Surveyed {
    /// The git commit that is checked out.
    pub revision: Option<String>,
    /// What to tell its user, if its copy of playsync's bridge is outdated.
    pub outdated: Option<String>,
}

impl Sessions {
    /// The survey of an editor's project, if it has one.
    pub(crate) fn survey_of(&self, id: &EditorId) -> Option<Survey> {
        let editor = self.editors.get(id)?;
        let profile = editor.bridge.as_ref().map(|bridge| &bridge.profile);
        let process = editor.process.as_ref();
        let project = profile.and_then(|profile| profile.project.clone());
        let engine = profile.and_then(|profile| profile.engine.clone());
        Some(Survey {
            id: id.clone(),
            folder: project.or_else(|| process?.project.clone())?.into(),
            engine: engine.or_else(|| process?.engine.clone()),
        })
    }

    pub(crate) fn handle_survey(&mut self, id: &EditorId, found: Surveyed) {
        let Some(editor) = self.editors.get_mut(id) else { return };
        if found.outdated != editor.surveyed.outdated
            && let Some(advice) = &found.outdated
            && let Some(bridge) = &editor.bridge
            && let Some(connection) = bridge.connection
            && bridge.profile.can.contains(&Capability::Notice)
        {
            self.outputs
                .push_back(Output::Notice(connection, text::printable(advice).into_owned()));
        }
        editor.surveyed = found;
    }
}
