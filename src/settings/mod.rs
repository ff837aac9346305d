//! How a node is set up: defaults, under `config.toml`, under flags.

mod last_run;
mod options;
mod values;

use std::path::{Path, PathBuf};
use std::time::Duration;

use playsync_protocol::status::Mode;
use playsync_protocol::{limits, text};

pub(crate) use self::last_run::LastRun;
pub(crate) use self::options::Options;
pub(crate) use self::values::{PeerAddress, Wait, time};
use self::values::{StartMode, Switch};
use crate::Error;
use crate::node::mesh::Scope;
use crate::recordings::Bounds;

/// The name of the configuration file within a home.
pub(crate) const CONFIG_FILE: &str = "config.toml";

/// The settings of a node.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The folder that holds its identity and `node.json`.
    pub home: PathBuf,
    /// Its label. The default is the machine's name.
    pub name: String,
    /// The session of its commands, and of editors that name none.
    pub session: Option<String>,
    /// Whether it links with paired nodes only.
    pub secure: bool,
    /// Whether paired nodes may launch and quit its editors.
    pub allow_control: bool,
    /// Nodes to dial, as `HOST:PORT` or `HOST`.
    pub peers: Vec<String>,
    /// Its QUIC port. Without one it takes 8053, or else any that is free.
    pub port: Option<u16>,
    /// The names or addresses of the interfaces to use; all of them if empty.
    pub interfaces: Vec<String>,
    /// Whether it finds nodes, and can be found, over mDNS.
    pub discovery: bool,
    /// Whether it uses the legacy port.
    pub legacy: bool,
    /// The legacy port.
    pub legacy_port: u16,
    /// How long its editors wait before they follow into or out of Play.
    pub follow_delay: Duration,
    /// Whether the plays that it leads start together.
    pub together: bool,
    /// How long those plays wait for a server or a slow editor.
    pub start_timeout: Duration,
    /// How many plays' recordings it keeps. With none, it records nothing.
    pub keep_plays: u32,
    /// The megabytes that those may take.
    pub keep_mb: u32,
    /// The `playsync.toml` that names its editors.
    pub file: Option<PathBuf>,
    /// It stops once it has had no editor and no client for this long.
    pub exit_when_unused: Option<Duration>,
    /// It neither reads nor writes `peers.json`, and without `discovery` answers only its `peers`.
    pub(crate) isolated: bool,
    /// The flags to record as the last run's, before anybody can find the node.
    pub(crate) flags: Option<Options>,
}

impl Settings {
    /// Whether it runs mDNS, which never crosses loopback.
    pub(crate) fn discovers(&self) -> bool {
        self.discovery && !matches!(Scope::new(&self.interfaces), Scope::Loopback(_))
    }

    /// The defaults, for a node in `home`.
    pub fn new(home: impl Into<PathBuf>) -> Self {
        Self {
            home: home.into(),
            name: machine_name(),
            session: None,
            secure: false,
            allow_control: false,
            peers: Vec::new(),
            port: None,
            interfaces: Vec::new(),
            discovery: true,
            legacy: true,
            legacy_port: 8052,
            follow_delay: Duration::ZERO,
            together: false,
            start_timeout: Duration::from_secs(60),
            keep_plays: 20,
            keep_mb: 500,
            file: None,
            exit_when_unused: None,
            isolated: false,
            flags: None,
        }
    }

    /// The defaults, and over them the `config.toml` in `home`, if there is one.
    pub fn load(home: impl Into<PathBuf>) -> Result<Self, Error> {
        let mut settings = Self::new(home);
        settings.apply(&read_config(&settings.home.join(CONFIG_FILE))?);
        Ok(settings)
    }

    /// [`Settings::load`], and over that the flags of a command.
    pub(crate) fn resolve(home: &Path, flags: &Options) -> Result<Self, Error> {
        let mut settings = Self::load(home)?;
        settings.apply(flags);
        settings.check()?;
        Ok(settings)
    }

    /// Keeps the node from every machine that `flags` do not ask for, whatever the home says.
    pub(crate) fn isolate(&mut self, flags: &Options) {
        self.discovery &= flags.discovery.is_some();
        self.legacy &= flags.legacy.is_some();
        self.peers = flags.peers.iter().cloned().map(String::from).collect();
        self.isolated = true;
    }

    pub(crate) fn bounds(&self) -> Bounds {
        Bounds { plays: self.keep_plays as usize, bytes: u64::from(self.keep_mb) * 1_000_000 }
    }

    pub(crate) fn mode(&self) -> Mode {
        if self.secure { Mode::Secure } else { Mode::Lan }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let wrong = |message: String| Err(Error::Settings(message));
        for (what, name) in [("name", Some(&self.name)), ("session", self.session.as_ref())] {
            if let Some(Err(why)) = name.map(|name| text::check_name(name)) {
                return wrong(format!("the node's {what} {why}"));
            }
        }
        if self.keep_mb == 0 {
            return wrong(
                "--keep-mb cannot be 0; use `--keep-plays 0` to record nothing".to_owned(),
            );
        }
        if self.legacy_port == 0 {
            return wrong("--legacy-port cannot be 0; use `--legacy off` to do without it".into());
        }
        for (what, wait) in
            [("--follow-delay", self.follow_delay), ("--start-timeout", self.start_timeout)]
        {
            if wait > limits::LONGEST_WAIT {
                return wrong(format!("{what} can be ten minutes at most"));
            }
        }
        Ok(())
    }

    fn apply(&mut self, options: &Options) {
        fn set<T>(setting: &mut T, value: Option<T>) {
            if let Some(value) = value {
                *setting = value;
            }
        }
        let given = |list: Vec<String>| Some(list).filter(|list| !list.is_empty());
        let options = options.clone();
        set(&mut self.name, options.name);
        set(&mut self.session, options.session.map(Some));
        self.secure |= options.secure;
        self.allow_control |= options.allow_control;
        set(&mut self.peers, given(options.peers.into_iter().map(String::from).collect()));
        set(&mut self.port, options.port.map(Some));
        set(&mut self.interfaces, given(options.interfaces));
        set(&mut self.discovery, options.discovery.map(|switch| switch == Switch::On));
        set(&mut self.legacy, options.legacy.map(|switch| switch == Switch::On));
        set(&mut self.legacy_port, options.legacy_port);
        set(&mut self.follow_delay, options.follow_delay.map(Duration::from));
        set(&mut self.together, options.start.map(|start| start == StartMode::Together));
        set(&mut self.start_timeout, options.start_timeout.map(Duration::from));
        set(&mut self.keep_plays, options.keep_plays);
        set(&mut self.keep_mb, options.keep_mb);
    }
}

fn read_config(path: &Path) -> Result<Options, Error> {
    let options = crate::project::read_toml(path);
    Ok(options.map_err(|error| Error::Settings(error.to_string()))?.unwrap_or_default())
}

fn machine_name() -> String {
    let host = sysinfo::System::host_name().unwrap_or_default();
    let mut name = host.strip_suffix(".local").unwrap_or(&host).trim().to_owned();
    text::shorten(&mut name, limits::NAME_BYTES);
    if name.is_empty() { "node".to_owned() } else { name }
}
