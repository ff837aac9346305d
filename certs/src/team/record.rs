use playsync_protocol::{NodeId, limits, text};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Identity, PublicKey, Signature};

/// One node's signed word about another. It bears no date, and is never withdrawn.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Record {
    pub(super) act: Act,
    pub(super) subject: NodeId,
    /// What the subject was called, if the signer knew.
    pub(super) name: String,
    pub(super) signer: PublicKey,
    pub(super) signature: Signature,
}

/// What a [`Record`] says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Act {
    /// The signer let the subject in.
    Admit,
    /// The signer typed the subject's code. This grants the same trust as an
    /// admission, and differs only in how it is shown.
    Join,
    /// The subject's key is out for good.
    Remove,
}

impl Record {
    /// The word of `signer`. The name is cut to the limit.
    pub fn sign(signer: &Identity, act: Act, subject: NodeId, name: &str) -> Self {
        let name = label(name);
        let signature = signer.sign(&statement(act, subject, &name));
        Self { act, subject, name, signer: signer.public_key(), signature }
    }

    pub(super) fn is_genuine(&self) -> bool {
        let statement = statement(self.act, self.subject, &self.name);
        self.name == label(&self.name) && self.signer.verify(&statement, &self.signature)
    }
}

/// Reads a peer's records, without those of kinds that a later release added. Refusing them all
/// would lose the removals among them.
pub(crate) fn known_records<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Record>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Item {
        Known(Record),
        Later(IgnoredAny),
    }
    let known = |item| if let Item::Known(record) = item { Some(record) } else { None };
    Ok(Vec::deserialize(from)?.into_iter().filter_map(known).collect())
}

/// `name` as it is kept: short, and without control characters.
pub(crate) fn label(name: &str) -> String {
    // Not `text::printable`: a later release may widen that, and must still
    // accept the records that this one signed.
    let mut name = name.replace(char::is_control, "\u{fffd}");
    text::shorten(&mut name, limits::NAME_BYTES);
    name
}

fn statement(act: Act, subject: NodeId, name: &str) -> Vec<u8> {
    let act: &[u8] = match act {
        Act::Admit => b"team admit\0",
        Act::Join => b"team join\0",
        Act::Remove => b"team remove\0",
    };
    [act, subject.as_bytes(), name.as_bytes()].concat()
}
