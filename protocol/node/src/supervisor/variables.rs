//! The `PLAYSYNC_` variables that describe a playtest, and their `${…}` in a project file.

use std::collections::BTreeMap;

use playsync_protocol::api::{Playtest, Server};

use super::project::Instance;

/// `text` with each `${NAME}` of `variables` replaced. Anything else stays as it is.
pub fn replace(text: &str, variables: &[(&str, String)]) -> String {
    let replace =
        |text: String, (name, value): &(&str, String)| text.replace(&format!("${{{name}}}"), value);
    variables.iter().fold(text.to_owned(), replace)
}

/// The variables that `${…}` can name, for instance `index` of `count`.
pub fn replaceable(index: usize, count: usize, playtest: Playtest) -> [(&'static str, String); 4] {
    [
        ("PLAYSYNC_INDEX", index.to_string()),
        ("PLAYSYNC_COUNT", count.to_string()),
        ("PLAYSYNC_SERVER_ADDRESS", or_empty(playtest.server.map(|server| server.address))),
        ("PLAYSYNC_SERVER_PORT", or_empty(playtest.server.and_then(|server| server.port))),
    ]
}

impl Instance {
    /// The instance as it is launched for `playtest`.
    ///
    /// What is unknown is set too, to nothing: the node may have inherited another launch's value.
    pub(super) fn for_launch(
        mut self,
        playtest: Playtest,
        servers: &BTreeMap<String, Server>,
    ) -> Self {
        let entry = &mut self.entry;
        let named: Vec<_> =
            servers.iter().flat_map(|(name, server)| of_server(name, *server)).collect();
        let mut variables: Vec<(&str, _)> = replaceable(self.index, entry.count, playtest).into();
        variables.extend(named.iter().map(|(name, value)| (name.as_str(), value.clone())));
        for text in entry.args.iter_mut().chain(entry.env.values_mut()) {
            *text = replace(text, &variables);
        }
        let tile = playtest.tile.filter(|_| entry.player);
        let further = [
            ("PLAYSYNC_PLAYERS", or_empty(playtest.players.filter(|_| entry.during_play))),
            ("PLAYSYNC_TILE", or_empty(tile.map(|tile| format!("{}/{}", tile.index, tile.count)))),
            ("PLAYSYNC_PLAYER", or_empty(entry.player.then_some(1))),
            ("PLAYSYNC_PORT", or_empty(entry.port)),
            ("PLAYSYNC_SCENE", or_empty(entry.scene.as_ref())),
        ];
        for (name, value) in variables.into_iter().chain(further) {
            entry.env.entry(name.to_owned()).or_insert(value);
        }
        self
    }
}

/// The variables that say where the server `name` is.
fn of_server(name: &str, server: Server) -> [(String, String); 2] {
    let name = name.to_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    [
        (format!("PLAYSYNC_SERVER_{name}_ADDRESS"), server.address.to_string()),
        (format!("PLAYSYNC_SERVER_{name}_PORT"), or_empty(server.port)),
    ]
}

fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build::build;
    use crate::supervisor::project::Entry;

    #[test]
    fn four_names_are_replaced_and_anything_else_stays() {
        let args = [
            "${PLAYSYNC_INDEX}/${PLAYSYNC_COUNT}",
            "${PLAYSYNC_SERVER_ADDRESS}:${PLAYSYNC_SERVER_PORT}",
            "${PLAYSYNC_NAME} ${HOME} $PLAYSYNC_INDEX ${",
        ];
        let env = [("SAVE".to_owned(), "save-${PLAYSYNC_INDEX}".to_owned())].into();
        let entry =
            Entry { args: args.map(String::from).into(), env, count: 3, ..Entry::default() };
        let playtest = build!(Playtest { server: Some(Server::local(Some(7777))) });
        let entry = Instance::new(entry, 2).for_launch(playtest, &BTreeMap::new()).entry;
        assert_eq!(entry.args, ["2/3", "127.0.0.1:7777", args[2]]);
        assert_eq!(entry.env["SAVE"], "save-2");
        assert_eq!(entry.env["PLAYSYNC_SERVER_PORT"], "7777");
        assert_eq!(entry.env["PLAYSYNC_PLAYER"], "");
    }
}
