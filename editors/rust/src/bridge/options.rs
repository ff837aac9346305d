use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::{env, io, process};

use playsync_protocol::api::{EditorProfile, Playtest, Server};
use playsync_protocol::text::{InvalidName, check_name};

use crate::default_home;

/// Who an editor is, and where its node lives.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The node's home. Without one the editor never attaches.
    pub home: Option<PathBuf>,
    /// What the editor says about itself.
    pub profile: EditorProfile,
    /// Which of several launched instances this is, from `PLAYSYNC_INDEX`.
    pub index: Option<u32>,
    /// How many instances were launched, from `PLAYSYNC_COUNT`.
    pub count: Option<u32>,
    /// The players and the server, as far as they were known at its launch.
    pub playtest: Playtest,
}

/// Why a bridge could not start. A missing node is not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The editor's name, session or role is one that a node would refuse.
    #[error("the editor's {0} {1}")]
    Name(&'static str, InvalidName),
    /// The system has no thread to spare.
    #[error("cannot start the bridge's thread: {0}")]
    Thread(#[from] io::Error),
}

impl Options {
    /// An editor called `name`, unless `playsync launch` gave it another.
    ///
    /// Reads `PLAYSYNC_HOME`, `_NAME`, `_SESSION`, `_ROLE`, `_TAGS` (separated by
    /// commas), `_INDEX`, `_COUNT`, `_PLAYERS`, `_SERVER_ADDRESS` and `_SERVER_PORT`.
    /// Set a field afterwards to overrule them.
    pub fn new(name: impl Into<String>) -> Self {
        let variable = |key: &str| env::var(format!("PLAYSYNC_{key}")).ok();
        Self { home: default_home(), ..Self::from_variables(name.into(), variable) }
    }

    pub(super) fn check(&self) -> Result<(), StartError> {
        let EditorProfile { name, session, role, .. } = &self.profile;
        let names = [("name", Some(name)), ("session", session.as_ref()), ("role", role.as_ref())];
        for (what, name) in names {
            name.map_or(Ok(()), |name| check_name(name))
                .map_err(|why| StartError::Name(what, why))?;
        }
        Ok(())
    }

    fn from_variables(name: String, variable: impl Fn(&str) -> Option<String>) -> Self {
        let variable = |key| variable(key).filter(|value| !value.trim().is_empty());
        let number = |key| variable(key)?.trim().parse().ok();
        let tags = variable("TAGS").unwrap_or_default();
        let tags = tags.split(',').map(str::trim).filter(|tag| !tag.is_empty());

        let mut profile = EditorProfile::default();
        profile.name = variable("NAME").unwrap_or(name);
        profile.instance = format!("{:016x}", RandomState::new().hash_one(process::id()));
        profile.session = variable("SESSION");
        profile.role = variable("ROLE");
        profile.tags = tags.map(str::to_owned).collect();
        profile.pid = Some(process::id());
        let mut playtest = Playtest::default();
        playtest.players = number("PLAYERS");
        let address = variable("SERVER_ADDRESS").and_then(|address| address.parse().ok());
        let port = variable("SERVER_PORT").and_then(|port| port.parse().ok());
        playtest.server = address.map(|address| Server::new(address, port));
        Self { home: None, profile, index: number("INDEX"), count: number("COUNT"), playtest }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launched_with(variables: &[(&str, &str)]) -> Options {
        Options::from_variables("game".to_owned(), |key| {
            variables.iter().find(|(name, _)| *name == key).map(|(_, value)| (*value).to_owned())
        })
    }

    #[test]
    fn a_launched_editor_takes_its_identity_from_the_environment() {
        let Options { profile, index, count, playtest, .. } = launched_with(&[
            ("NAME", "client-2"),
            ("SESSION", "arena"),
            ("ROLE", "client"),
            ("TAGS", "red, bot,"),
            ("INDEX", "2"),
            ("COUNT", "3"),
            ("PLAYERS", "4"),
            ("SERVER_ADDRESS", "10.0.0.7"),
            ("SERVER_PORT", "7777"),
        ]);
        assert_eq!(playtest.players, Some(4));
        assert_eq!(playtest.server, Some(Server::new([10, 0, 0, 7].into(), Some(7777))));
        assert_eq!(profile.name, "client-2");
        assert_eq!(profile.session.as_deref(), Some("arena"));
        assert_eq!(profile.role.as_deref(), Some("client"));
        assert_eq!(profile.tags, ["red", "bot"]);
        assert_eq!((index, count), (Some(2), Some(3)));
    }

    #[test]
    fn blank_variables_count_as_unset() {
        let options = launched_with(&[("NAME", " "), ("ROLE", ""), ("INDEX", "")]);
        assert_eq!(options.profile.name, "game");
        assert_eq!((options.profile.role, options.index), (None, None));
    }

    #[test]
    fn editors_of_one_name_are_different_instances() {
        assert_ne!(launched_with(&[]).profile.instance, launched_with(&[]).profile.instance);
    }

    #[test]
    fn a_name_that_the_node_would_refuse_is_refused_at_once() {
        let error = launched_with(&[("ROLE", &"r".repeat(129))]).check().unwrap_err();
        assert_eq!(error.to_string(), "the editor's role has 129 bytes; shorten it to 128");
    }
}
