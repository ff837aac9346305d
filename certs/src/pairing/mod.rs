//! Turns a short code into trust, with SPAKE2 inside a TLS connection.
//!
//! The host shows the code and the guest types it. Three messages of fixed size
//! prove to each that the other has it:
//!
//! 1. guest to host: [`Opening`], its SPAKE2 element;
//! 2. host to guest: [`Reply`], its element and its [`Proof`];
//! 3. guest to host: its [`Proof`].
//!
//! The proofs cover both keys, both roles and a secret of this very connection,
//! so a relay that ends TLS on each side cannot pass them on. An exchange tests
//! one guess at the code, and leaves nothing to test more against. Only then do
//! the two send their names and teams, each in an [`Introduction`].

use playsync_protocol::NodeId;
use ring::hmac;
use serde::{Deserialize, Serialize};
use spake2::{Ed25519Group, Password, Spake2};

use crate::Identity;
use crate::team::{self, Act, Member, Record, Team};

mod code;

pub use code::{Code, InvalidCode};

/// Exchanges that one code is good for, on either side, whether or not they end.
pub const GUESSES: u8 = 3;
/// The label under which both ends export [`Binding::exporter`] from TLS.
pub const EXPORTER_LABEL: &[u8] = b"EXPORTER-playsync-pairing";

const ELEMENT_BYTES: usize = 33;
const PROOF_BYTES: usize = 32;

type Spake = Spake2<Ed25519Group>;

/// The first message.
pub type Opening = [u8; ELEMENT_BYTES];
/// The second message.
pub type Reply = [u8; ELEMENT_BYTES + PROOF_BYTES];
/// The third message, and the end of the second.
pub type Proof = [u8; PROOF_BYTES];

/// The connection that an exchange runs in, as one end sees it.
#[derive(Clone)]
pub struct Binding {
    /// The key of the end that shows the code.
    pub host: NodeId,
    /// The key of the end that typed it.
    pub guest: NodeId,
    /// Keying material exported from TLS, with an empty context.
    pub exporter: [u8; 32],
}

/// The other end has another code, or is not the end that it seems to be.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("wrong code")]
#[non_exhaustive]
pub struct WrongCode;

/// A code on show, and the guesses that it has left.
#[derive(Debug)]
pub struct Offer {
    code: Code,
    guesses: u8,
}

/// The host's end of an exchange, waiting for the guest's proof.
pub struct Host(Keyed);

/// The guest's end of an exchange, waiting for the reply.
pub struct Guest {
    spake: Spake,
    binding: Binding,
}

/// Who one end is, and its team. It is sent only after the other's proof.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Introduction {
    name: String,
    #[serde(deserialize_with = "team::known_records")]
    records: Vec<Record>,
}

impl Offer {
    /// Offers `code`.
    pub fn new(code: Code) -> Self {
        Self { code, guesses: GUESSES }
    }

    /// The code to show.
    pub fn code(&self) -> &Code {
        &self.code
    }

    /// How many more openings will be answered.
    pub fn guesses_left(&self) -> u8 {
        self.guesses
    }

    /// Answers a guest. That spends a guess at once, since the reply tells the
    /// guest whether it was right, and it may then hang up.
    pub fn answer(
        &mut self,
        binding: &Binding,
        opening: &Opening,
    ) -> Result<(Host, Reply), WrongCode> {
        self.guesses = self.guesses.checked_sub(1).ok_or(WrongCode)?;
        let (guest, host) = binding.parties();
        let (spake, element) = Spake2::start_b(&Password::new(self.code.0), &guest, &host);
        let keyed = Keyed::new(spake, opening, binding)?;
        let reply = [element.as_slice(), &keyed.proof(HOST)].concat();
        Ok((Host(keyed), reply.try_into().expect("an element has a fixed size")))
    }
}

impl Host {
    /// Checks that the guest has the code.
    pub fn finish(self, proof: &Proof) -> Result<(), WrongCode> {
        self.0.check(GUEST, proof)
    }
}

impl Guest {
    /// Begins an exchange.
    pub fn open(code: &Code, binding: Binding) -> (Self, Opening) {
        let (guest, host) = binding.parties();
        let (spake, element) = Spake2::start_a(&Password::new(code.0), &guest, &host);
        (Self { spake, binding }, element.try_into().expect("an element has a fixed size"))
    }

    /// Checks that the host has the code, and returns the proof that the guest has too.
    pub fn finish(self, reply: &Reply) -> Result<Proof, WrongCode> {
        let (element, proof) = reply.split_at(ELEMENT_BYTES);
        let keyed = Keyed::new(self.spake, element, &self.binding)?;
        keyed.check(HOST, proof).map(|()| keyed.proof(GUEST))
    }
}

impl Introduction {
    /// Introduces the node called `name`, and its team.
    pub fn new(name: &str, team: &Team) -> Self {
        Self { name: team::label(name), records: team.records().cloned().collect() }
    }

    /// `team` as it is with `peer`, who sent this, and the peer's team in it.
    ///
    /// The host passes [`Act::Admit`] and the guest [`Act::Join`].
    pub fn accept(
        self,
        team: &Team,
        me: &Identity,
        act: Act,
        peer: NodeId,
    ) -> Result<(Team, Member), team::Error> {
        let mut team = team.clone();
        team.declare(me, act, peer, &self.name)?;
        team.merge(self.records)?;
        match [me.id(), peer].into_iter().find(|&id| !team.is_member(id)) {
            Some(removed) => Err(team::Error::Removed(removed)),
            None => Ok((team, Member::new(peer, &self.name))),
        }
    }
}

const HOST: &[u8] = b"playsync pairing host\0";
const GUEST: &[u8] = b"playsync pairing guest\0";

/// The key that SPAKE2 gave, which covers both elements and both ids.
struct Keyed {
    key: hmac::Key,
    exporter: [u8; 32],
}

impl Keyed {
    fn new(spake: Spake, element: &[u8], binding: &Binding) -> Result<Self, WrongCode> {
        let key = spake.finish(element).map_err(|_| WrongCode)?;
        Ok(Self { key: hmac::Key::new(hmac::HMAC_SHA256, &key), exporter: binding.exporter })
    }

    fn proof(&self, role: &[u8]) -> Proof {
        let tag = hmac::sign(&self.key, &[role, &self.exporter].concat());
        tag.as_ref().try_into().expect("SHA-256 has 32 bytes")
    }

    fn check(&self, role: &[u8], proof: &[u8]) -> Result<(), WrongCode> {
        hmac::verify(&self.key, &[role, &self.exporter].concat(), proof).map_err(|_| WrongCode)
    }
}

impl Binding {
    fn parties(&self) -> (spake2::Identity, spake2::Identity) {
        (spake2::Identity::new(self.guest.as_bytes()), spake2::Identity::new(self.host.as_bytes()))
    }
}
