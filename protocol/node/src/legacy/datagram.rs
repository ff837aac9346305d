//! The legacy format: `{name}:{state}`, as plain text.

use playsync_protocol::{NodeId, limits, text};

use crate::model::digest;

/// One of Unity's four `PlayModeStateChange`s.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::Display)]
#[allow(clippy::enum_variant_names, reason = "the names are Unity's")]
#[strum(ascii_case_insensitive)]
pub(crate) enum Change {
    ExitingEditMode,
    EnteredPlayMode,
    ExitingPlayMode,
    EnteredEditMode,
}

/// The two changes that a listener follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Move {
    Enter,
    Exit,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Datagram {
    pub name: String,
    pub change: Change,
}

/// What a node's name ends with: `#`, its short id, `-` and a digest of the session.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Signature<'a> {
    pub node: &'a str,
    session: &'a str,
}

/// Why a legacy datagram was turned away.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum LegacyRefusal {
    /// It is not `{name}:{state}`.
    #[error("malformed legacy datagram; expected text such as Game:EnteredPlayMode")]
    Malformed,
    /// Its state is none of Unity's.
    #[error("legacy datagram with an unknown state; expected one such as EnteredPlayMode")]
    UnknownState,
    /// Its name is past the limit.
    #[error("legacy datagram with a name over {} bytes; shorten it", limits::NAME_BYTES)]
    LongName,
    /// The table of names is full.
    #[error(
        "legacy datagram past the limit of {} names; find what floods the port",
        limits::LEGACY_NAMES
    )]
    TooManyNames,
    /// It may have waited in the socket through a sleep.
    #[error("legacy Play or Stop that came while this node was asleep; press it again")]
    Stale,
    /// Nothing unauthenticated is obeyed in secure mode.
    #[error(
        "legacy datagram, which secure mode never obeys; run `playsync install` on that project"
    )]
    SecureMode,
}

impl Datagram {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, LegacyRefusal> {
        let text = str::from_utf8(bytes).map_err(|_| LegacyRefusal::Malformed)?;
        let is_padding = |c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}';
        let (name, state) = text.rsplit_once(':').ok_or(LegacyRefusal::Malformed)?;
        let name = name.trim_matches(is_padding);
        let change = state.trim_matches(is_padding).parse().or(Err(LegacyRefusal::UnknownState))?;
        match text::check_name(name) {
            Ok(()) => Ok(Self { name: name.to_owned(), change }),
            Err(text::InvalidName::TooLong(_)) => Err(LegacyRefusal::LongName),
            Err(_) => Err(LegacyRefusal::Malformed),
        }
    }

    /// The text that a node broadcasts: plain ASCII with one colon, since anything else may make
    /// the legacy script stop listening.
    pub(crate) fn compose(session: &str, host: &str, node: NodeId, direction: Move) -> String {
        let plain = |name: &str| -> String {
            let keep =
                |c: char| if c.is_ascii_alphanumeric() || "-.".contains(c) { c } else { '_' };
            name.chars().map(keep).take(limits::NAME_BYTES / 3).collect()
        };
        let state = match direction {
            Move::Enter => Change::EnteredPlayMode,
            Move::Exit => Change::ExitingPlayMode,
        };
        format!("{}@{}#{}-{}:{state}", plain(session), plain(host), node.short(), tag(session))
    }

    /// Its signature, if a node sent it.
    pub(crate) fn signature(&self) -> Option<Signature<'_>> {
        let (label, signature) = self.name.rsplit_once('#')?;
        let (node, session) = signature.split_once('-')?;
        let is_hex =
            |text: &str| text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        (label.contains('@') && is_hex(node) && is_hex(session))
            .then_some(Signature { node, session })
    }
}

impl Signature<'_> {
    pub(crate) fn is_for(&self, session: &str) -> bool {
        self.session == tag(session)
    }
}

impl Change {
    pub(crate) fn to_move(self) -> Option<Move> {
        match self {
            Self::EnteredPlayMode => Some(Move::Enter),
            Self::ExitingPlayMode => Some(Move::Exit),
            Self::ExitingEditMode | Self::EnteredEditMode => None,
        }
    }
}

/// Names that differ only outside ASCII are the same once they are plain.
fn tag(session: &str) -> String {
    format!("{:08x}", digest(session) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_scripts_and_people_send_is_forgiven() {
        for (bytes, name) in [
            ("Game:EnteredPlayMode", "Game"),
            (r"C:\Work\Game:EnteredPlayMode", r"C:\Work\Game"),
            ("\u{feff} ゲーム : enteredplaymode \r\n\0", "ゲーム"),
        ] {
            let expected = Datagram { name: name.to_owned(), change: Change::EnteredPlayMode };
            assert_eq!(Datagram::parse(bytes.as_bytes()), Ok(expected));
        }
    }

    #[test]
    fn what_is_not_a_datagram_says_why() {
        let named = |length| format!("{}:EnteredEditMode", "n".repeat(length)).into_bytes();
        assert!(Datagram::parse(&named(128)).is_ok());
        assert_eq!(Datagram::parse(&named(129)), Err(LegacyRefusal::LongName));
        assert_eq!(Datagram::parse(&named(0)), Err(LegacyRefusal::Malformed));
        assert_eq!(Datagram::parse(b"Game"), Err(LegacyRefusal::Malformed));
        assert_eq!(Datagram::parse(b"\xff:EnteredPlayMode"), Err(LegacyRefusal::Malformed));
        assert_eq!(Datagram::parse(b"Game:Paused"), Err(LegacyRefusal::UnknownState));
    }

    #[test]
    fn a_node_sends_these_bytes() {
        let sent = Datagram::compose("Gäme: 2", "pc", NodeId::from_bytes([0xab; 16]), Move::Exit);
        assert_eq!(sent, "G_me__2@pc#abababab-bf601339:ExitingPlayMode");
    }

    #[test]
    fn the_longest_names_still_make_a_datagram_that_tells_sessions_apart() {
        let session = "é".repeat(64);
        let other = "è".repeat(64);
        let sent = Datagram::compose(&session, &"h".repeat(128), NodeId::default(), Move::Enter);
        let datagram = Datagram::parse(sent.as_bytes()).unwrap();
        let signature = datagram.signature().unwrap();
        assert!(signature.is_for(&session) && !signature.is_for(&other));
    }
}
