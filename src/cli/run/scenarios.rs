//! The scenario files of a run.

use std::path::{Path, PathBuf};

use anyhow::Result;
use playsync_node::drive::{Deed, Scenario};
use playsync_node::session::is_instance;
use playsync_node::supervisor::api::Verb;
use playsync_node::supervisor::project::Environment;
use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::status::{ScenarioStatus, Status};

use super::cast::{Cast, has_bridge};
use crate::cli::{Context, Usage};
use crate::project;
use crate::scenario::{self, Surroundings};

/// What the plays of a run are given to do.
pub(super) struct Scenarios {
    /// Each has a play of its own, with fresh saves.
    pub files: Vec<Scenario>,
    /// Without any, the project's `on_play`. The run hands it over too, so that no play can be over
    /// before the node has read it.
    pub on_play: Option<Scenario>,
}

/// Reads `files`, or without any the `on_play` of `project`, before anything is started.
pub(super) fn read(context: &Context, project: &Path, files: &[PathBuf]) -> Result<Scenarios> {
    let shell = &Environment::new();
    if files.is_empty() {
        let on_play = scenario::read_on_play(project, shell).transpose();
        let on_play = on_play.map_err(|(_, mistake)| Usage::new(mistake))?;
        return Ok(Scenarios { on_play, files: Vec::new() });
    }
    let instances = project::load(project)?.instances.into_iter();
    let mut names: Vec<_> =
        instances.flat_map(|instance| [instance.entry.name, instance.name]).collect();
    // A node that runs already may know other games, here and elsewhere.
    if let Ok(status) = context.connect().and_then(|mut client| client.status()) {
        let entry = |name: &str| name.rsplit_once('-').map_or(name, |(entry, _)| entry).to_owned();
        names.extend(status.editors.into_iter().flat_map(|row| [entry(&row.name), row.name]));
    }
    names.sort();
    names.dedup();
    let around = Surroundings { folder: &std::env::current_dir()?, shell, names: Some(&names) };
    let read = |file: &PathBuf| scenario::read(file, file.display().to_string(), &around);
    let files = files.iter().map(read).collect::<Result<_, _>>().map_err(Usage::new)?;
    Ok(Scenarios { files, on_play: None })
}

/// The scenario of the latest play: one of the run's, or `on_play`.
pub(super) fn latest<'s>(cast: &Cast, status: &'s Status) -> Option<&'s ScenarioStatus> {
    cast.sessions(status).find_map(|session| session.scenario.as_ref())
}

pub(super) fn is_running(cast: &Cast, status: &Status) -> bool {
    latest(cast, status).is_some_and(|scenario| scenario.running)
}

/// What is owed by a play that nothing failed, if its scenario, which may have been `asked` for,
/// did not come to its end with all its games.
pub(super) fn shortfall(asked: Option<&Scenario>, cast: &Cast, status: &Status) -> Option<Finding> {
    let (file, line) = match latest(cast, status) {
        Some(scenario) if scenario.passed => return deserter(asked?, cast, status),
        Some(scenario) => (&scenario.file, scenario.line),
        None => (&asked?.file, None),
    };
    let place = line.map_or(file.clone(), |line| format!("{file}:{line}"));
    let mut finding = Finding::new(FindingKind::Scenario, format!("{place}: the play ended first"));
    finding.file = Some(file.clone());
    finding.line = line;
    Some(finding)
}

/// A game that has quit by itself, and of which `scenario` does not say that it would.
fn deserter(scenario: &Scenario, cast: &Cast, status: &Status) -> Option<Finding> {
    let is_foreseen = |name: &str| {
        scenario.steps.iter().any(|step| match &step.deed {
            Deed::Process(Verb::Quit | Verb::Restart, named, _) => is_instance(name, named),
            _ => false,
        })
    };
    let mut quitters = cast.quitters(status);
    let row = quitters.find(|row| {
        has_bridge(row) && !cast.has_succeeded(status, row) && !is_foreseen(&row.name)
    })?;
    let message =
        format!("quit during {}; if it should, add the line `quit {}`", scenario.file, row.name);
    Some(Finding::new(FindingKind::Scenario, message).about(&row.id, &row.name))
}
