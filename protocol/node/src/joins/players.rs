//! An entry's players, as a joined machine is told of them and runs them.

use std::path::{Path, PathBuf};

use playsync_protocol::network::Conditions;
use playsync_protocol::text::check_name;
use playsync_protocol::{NodeId, limits};
use serde::{Deserialize, Serialize};

use super::io::Layout;
use crate::model::Ignores;
use crate::supervisor::api::Terms;
use crate::supervisor::project::{Entry, Environment, FILE_NAME, Instance, Program, Ready};

/// The engines that run a project without their editor.
const ENGINES: [&str; 1] = ["godot"];

/// The keys of an `[[editor]]` table that mean the same on another machine.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Players {
    pub entry: String,
    pub session: String,
    /// Each player's index, and its `port`.
    pub indices: Vec<(usize, Option<u16>)>,
    /// The highest index of the entry, on all machines that are linked.
    pub count: usize,
    /// Absent for a build.
    pub engine: Option<String>,
    /// The inviter's operating system.
    pub system: String,
    pub ignores: Ignores,
    /// How long a game may take to stop.
    pub terms: Terms,
    has_bridge: bool,
    args: Vec<String>,
    env: Environment,
    role: Option<String>,
    tags: Vec<String>,
    connect: Option<String>,
    scene: Option<String>,
    network: Option<Conditions>,
    judge: bool,
    late: bool,
    keeps_saves: bool,
    terminal: bool,
    tile: bool,
}

/// The instances of the entry that joined machines run: the one that is `wanted`, or else the first
/// whose players start with each play.
pub fn choose_entry<'a>(
    instances: impl Iterator<Item = &'a Instance> + Clone,
    wanted: Option<&str>,
) -> Result<Vec<&'a Instance>, String> {
    let entries = instances.clone().map(|instance| &instance.entry);
    let possible = entries.filter(|entry| entry.player && !entry.is_server());
    let chosen = match wanted {
        Some(wanted) => possible.clone().find(|entry| entry.name == wanted),
        None => possible.clone().min_by_key(|entry| entry.late),
    };
    if let Some(chosen) = chosen {
        return Ok(instances.filter(|instance| instance.entry.name == chosen.name).collect());
    }
    let mut names: Vec<_> = possible.map(|entry| entry.name.as_str()).collect();
    names.dedup();
    Err(match wanted.filter(|_| !names.is_empty()) {
        Some(wanted) => {
            format!("no entry of players is named {wanted:.128}; there are {}", names.join(", "))
        }
        None => format!("{FILE_NAME} has no players; give a client's entry `player = true`"),
    })
}

impl Players {
    /// `players` more like those that the inviter runs itself, numbered from `first`.
    pub(super) fn like(own: &[&Instance], first: usize, players: u8) -> Self {
        let entry = own[0].entry.clone();
        let ports = own.iter().map(|instance| instance.entry.port).cycle();
        Self {
            indices: (first..).zip(ports).take(players.into()).collect(),
            count: first + usize::from(players) - 1,
            engine: entry.engine().map(str::to_owned),
            system: std::env::consts::OS.to_owned(),
            has_bridge: entry.ready.bridge.unwrap_or(own[0].has_bridge),
            entry: entry.name,
            args: entry.args,
            env: entry.env,
            role: entry.role,
            tags: entry.tags,
            connect: entry.connect,
            scene: entry.scene,
            network: entry.network,
            judge: entry.judge,
            late: entry.late,
            keeps_saves: entry.keeps_saves,
            terminal: entry.terminal,
            tile: entry.tile,
            ..Self::default()
        }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = String> {
        self.indices.iter().map(|(index, _)| format!("{}-{index}", self.entry))
    }

    /// Whether a node could have made this of a project file.
    pub(super) fn is_well_formed(&self) -> bool {
        let mut names = self.names().chain([self.session.clone()]).chain(self.role.clone());
        self.indices.len() <= limits::EDITORS
            && self.count > 1
            && self.indices.is_sorted_by(|earlier, later| earlier.0 < later.0)
            && names.all(|name| check_name(&name).is_ok())
            && self.network.is_none_or(|network| network.check().is_ok())
            && self.engine.as_deref().is_none_or(|engine| ENGINES.contains(&engine))
    }

    /// The instances that run the files of `inviter` in `folder`.
    pub(super) fn instances(
        &self,
        inviter: NodeId,
        folder: &Path,
        layout: &Layout,
    ) -> Vec<Instance> {
        let engine = ENGINES.into_iter().find(|name| self.engine.as_deref() == Some(name));
        let program = within(folder, layout.program.as_deref().unwrap_or_default());
        let own = self.clone();
        let entry = Entry {
            name: own.entry,
            program: match engine {
                Some(name) => Program::Engine { name, project: folder.to_owned() },
                None => Program::Command(program.to_string_lossy().into_owned()),
            },
            cwd: within(folder, &layout.cwd),
            count: own.count,
            player: true,
            during_play: true,
            ready: Ready { bridge: Some(own.has_bridge), ..Ready::default() },
            inviter: Some(inviter),
            args: own.args,
            env: own.env,
            role: own.role,
            tags: own.tags,
            connect: own.connect,
            scene: own.scene,
            network: own.network,
            judge: own.judge,
            late: own.late,
            keeps_saves: own.keeps_saves,
            terminal: own.terminal,
            tile: own.tile,
            ..Entry::default()
        };
        let instance = |&(index, port): &(usize, Option<u16>)| Instance {
            has_bridge: self.has_bridge,
            session: Some(self.session.clone()),
            ..Instance::new(Entry { port, ..entry.clone() }, index)
        };
        self.indices.iter().map(instance).collect()
    }
}

/// `path` in `folder`, without the parts that would lead out of it.
fn within(folder: &Path, path: &str) -> PathBuf {
    let parts = Path::new(path).components();
    let mut inner = folder.to_owned();
    inner.extend(parts.filter(|part| matches!(part, std::path::Component::Normal(_))));
    inner
}
