//! Mutual TLS 1.3 in which a certificate is only the wrapping of a key.
//!
//! A finished handshake proves that the peer holds the key that [`peer_id`]
//! names, and no more. Whether that key is welcome is decided afterwards, so
//! that a stranger can be told why not, and can pair.

use std::sync::Arc;

use playsync_protocol::NodeId;
use rustls::client::Resumption;
use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::sign::any_eddsa_type;
use rustls::pki_types::CertificateDer;
use rustls::server::{NoServerSessionStorage, ParsedCertificate};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::TLS13;
use rustls::{CertificateError, ClientConfig, Error, ServerConfig};

use crate::{Identity, PublicKey};

mod verifier;

use verifier::AnyKey;

/// The one application protocol. Versions are agreed within the connection.
pub const ALPN: &[u8] = b"playsync";
/// The name to dial with. It is neither sent nor checked.
pub const SERVER_NAME: &str = "playsync";

/// The configuration for accepting connections as `identity`.
pub fn server_config(identity: &Identity) -> Result<ServerConfig, Error> {
    let mut config = ServerConfig::builder_with_provider(Arc::new(provider()))
        .with_protocol_versions(&[&TLS13])?
        .with_client_cert_verifier(Arc::new(AnyKey))
        .with_cert_resolver(credentials(identity)?);
    config.alpn_protocols = vec![ALPN.to_vec()];
    // A resumed session proves no key, and early data can be replayed.
    config.session_storage = Arc::new(NoServerSessionStorage {});
    config.send_tls13_tickets = 0;
    config.max_early_data_size = 0;
    Ok(config)
}

/// The configuration for dialling as `identity`.
pub fn client_config(identity: &Identity) -> Result<ClientConfig, Error> {
    let mut config = ClientConfig::builder_with_provider(Arc::new(provider()))
        .with_protocol_versions(&[&TLS13])?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(AnyKey))
        .with_client_cert_resolver(credentials(identity)?);
    config.alpn_protocols = vec![ALPN.to_vec()];
    config.resumption = Resumption::disabled();
    config.enable_early_data = false;
    config.enable_sni = false;
    Ok(config)
}

/// The id of the node that presented `certificate`, the first of its chain.
pub fn peer_id(certificate: &CertificateDer<'_>) -> Result<NodeId, Error> {
    // RFC 8410, section 4: all of the encoding but the key is constant.
    const HEADER: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";
    let info = ParsedCertificate::try_from(certificate)?.subject_public_key_info();
    let key = info.strip_prefix(HEADER).and_then(|key| key.try_into().ok());
    Ok(PublicKey(key.ok_or(CertificateError::BadEncoding)?).id())
}

/// The self-signed certificate of `identity`. It holds the public key, and no name.
pub fn certificate(identity: &Identity) -> Result<CertificateDer<'static>, Error> {
    let mut params = rcgen::CertificateParams::default();
    params.distinguished_name = rcgen::DistinguishedName::new();
    let key = rcgen::KeyPair::from_pkcs8_der_and_sign_algo(&identity.pkcs8(), &rcgen::PKCS_ED25519);
    let signed = key.and_then(|key| params.self_signed(&key));
    signed.map(Into::into).map_err(|error| Error::General(error.to_string()))
}

fn credentials(identity: &Identity) -> Result<Arc<SingleCertAndKey>, Error> {
    let key = CertifiedKey::new(vec![certificate(identity)?], any_eddsa_type(&identity.pkcs8())?);
    Ok(Arc::new(key.into()))
}

/// ring has no post-quantum key exchange. The provider that does is a large C
/// library, which every user would have to build.
#[allow(deprecated, reason = "rustls flags ring for that alone")]
fn provider() -> CryptoProvider {
    use rustls::crypto::ring::{default_provider, kx_group};
    // The default offers P-384 first, which takes half of the time of a large mesh's start.
    CryptoProvider { kx_groups: vec![kx_group::X25519], ..default_provider() }
}
