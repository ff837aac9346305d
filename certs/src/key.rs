use std::fmt;

use playsync_protocol::NodeId;
use ring::digest::{SHA256, digest};
use ring::signature::{ED25519, UnparsedPublicKey};
use serde::{Deserialize, Serialize};

/// A node's Ed25519 public key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PublicKey(#[serde(with = "hex")] pub(crate) [u8; 32]);

/// What [`Identity::sign`](crate::Identity::sign) makes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Signature(#[serde(with = "hex")] pub(crate) [u8; 64]);

impl PublicKey {
    /// The fingerprint: the first half of the key's SHA-256.
    pub fn id(&self) -> NodeId {
        let hash = digest(&SHA256, &self.0);
        NodeId::from_bytes(std::array::from_fn(|index| hash.as_ref()[index]))
    }

    /// Whether this key's owner signed `message`.
    #[must_use]
    pub fn verify(&self, message: &[u8], signature: &Signature) -> bool {
        UnparsedPublicKey::new(&ED25519, self.0).verify(&in_context(message), &signature.0).is_ok()
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({})", self.id().short())
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Signature({})", hex::encode(&self.0[..4]))
    }
}

/// The same key signs handshakes and certificates, which never begin like this.
pub(crate) fn in_context(message: &[u8]) -> Vec<u8> {
    [b"playsync signature\0", message].concat()
}

/// Bytes from the system's generator.
pub(crate) fn random<const N: usize>() -> [u8; N] {
    let random = ring::rand::generate::<[u8; 32]>(&ring::rand::SystemRandom::new());
    let bytes = random.expect("the system has a random number generator").expose();
    const { assert!(N <= 32) };
    std::array::from_fn(|index| bytes[index])
}
