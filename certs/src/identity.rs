use std::fmt;
use std::path::{Path, PathBuf};

use playsync_protocol::NodeId;
use ring::signature::{Ed25519KeyPair, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde::{Deserialize, Serialize};

use crate::key::{self, PublicKey, Signature};
use crate::stored::{self, Stored};
use crate::team::Team;

/// A node's private key.
#[derive(Clone)]
pub struct Identity {
    seed: [u8; 32],
    public: PublicKey,
}

#[derive(Serialize, Deserialize)]
struct IdentityFile {
    /// Any 32 bytes are a key, so only this shows that the secret was damaged.
    id: NodeId,
    secret: String,
}

impl Stored for IdentityFile {
    const FIX: &'static str = "restore it from a backup, or run `playsync id --new` and pair again";
}

impl Identity {
    /// The file's name within a home.
    pub const FILE: &str = "identity.json";

    /// A new key, which is stored nowhere.
    pub fn generate() -> Self {
        Self::from_seed(key::random())
    }

    /// The key that this Ed25519 seed stands for.
    pub fn from_seed(seed: [u8; 32]) -> Self {
        let public = key_pair(&seed).public_key().as_ref().try_into();
        Self { seed, public: PublicKey(public.expect("an Ed25519 public key has 32 bytes")) }
    }

    /// The key in `home`, if it has one.
    pub fn load(home: &Path) -> Result<Option<Self>, stored::Error> {
        let path = home.join(Self::FILE);
        let Some(file) = stored::read::<IdentityFile>(&path)? else { return Ok(None) };
        match hex::FromHex::from_hex(&file.secret).map(Self::from_seed) {
            Ok(identity) if identity.id() == file.id => Ok(Some(identity)),
            _ => Err(stored::damaged::<IdentityFile>(&path, "its secret does not match its id")),
        }
    }

    /// The key in `home`, made on first use. Processes that start together get the same one.
    pub fn load_or_create(home: &Path) -> Result<Self, stored::Error> {
        if let Some(identity) = Self::load(home)? {
            return Ok(identity);
        }
        let path = home.join(Self::FILE);
        let _lock = stored::lock(&path)?;
        match Self::load(home)? {
            Some(identity) => Ok(identity),
            // A new key would take this machine out of its team without a word.
            None if home.join(Team::FILE).exists() => {
                Err(stored::damaged::<IdentityFile>(&path, "it is missing, but a team needs it"))
            }
            None => Self::generate().save(home),
        }
    }

    /// Gives `home` a new key. The old file, sound or damaged, is kept at the path returned.
    pub fn renew(home: &Path) -> Result<(Self, Option<PathBuf>), stored::Error> {
        let path = home.join(Self::FILE);
        let _lock = stored::lock(&path)?;
        if let Err(newer @ stored::Error::Newer { .. }) = Self::load(home) {
            return Err(newer);
        }
        let old = stored::set_aside(&path)?;
        let saved = Self::generate().save(home);
        if let (Err(_), Some(old)) = (&saved, &old) {
            // Should this fail too, the old key is still there under its other name.
            let _ = std::fs::rename(old, &path);
        }
        Ok((saved?, old))
    }

    /// The fingerprint of the public key.
    pub fn id(&self) -> NodeId {
        self.public.id()
    }

    /// The key that others verify with.
    pub fn public_key(&self) -> PublicKey {
        self.public
    }

    /// Signs `message`, for [`PublicKey::verify`].
    pub fn sign(&self, message: &[u8]) -> Signature {
        let signature = key_pair(&self.seed).sign(&key::in_context(message));
        Signature(signature.as_ref().try_into().expect("an Ed25519 signature has 64 bytes"))
    }

    pub(crate) fn pkcs8(&self) -> PrivatePkcs8KeyDer<'static> {
        // RFC 8410, section 7: all of the encoding but the seed is constant.
        const HEADER: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
        [HEADER, &self.seed].concat().into()
    }

    fn save(self, home: &Path) -> Result<Self, stored::Error> {
        let file = IdentityFile { id: self.id(), secret: hex::encode(self.seed) };
        stored::write(&home.join(Self::FILE), &file).map(|()| self)
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Identity({})", self.id().short())
    }
}

fn key_pair(seed: &[u8; 32]) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(seed).expect("any 32 bytes are an Ed25519 seed")
}
