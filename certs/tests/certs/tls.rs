use std::sync::Arc;
use std::time::Duration;

use playsync_certs::{Identity, tls};
use rustls::client::ResolvesClientCert;
use rustls::pki_types::UnixTime;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::time_provider::TimeProvider;
use rustls::{CertificateError, ClientConfig, Connection, Error, HandshakeKind, ServerConfig};

use crate::key;

const NOT_THE_OWNER: Error = Error::InvalidCertificate(CertificateError::BadSignature);

fn configs() -> (ClientConfig, ServerConfig) {
    (tls::client_config(&key(1)).unwrap(), tls::server_config(&key(2)).unwrap())
}

/// The client's end and the server's, after a handshake in memory.
fn connect(client: ClientConfig, server: ServerConfig) -> Result<[Connection; 2], Error> {
    let name = tls::SERVER_NAME.try_into().unwrap();
    let mut ends: [Connection; 2] = [
        rustls::ClientConnection::new(Arc::new(client), name)?.into(),
        rustls::ServerConnection::new(Arc::new(server))?.into(),
    ];
    for from in [0, 1, 0, 1] {
        let mut flight = Vec::new();
        while ends[from].wants_write() {
            ends[from].write_tls(&mut flight).unwrap();
        }
        let mut flight = flight.as_slice();
        while !flight.is_empty() {
            ends[1 - from].read_tls(&mut flight).unwrap();
            ends[1 - from].process_new_packets()?;
        }
    }
    assert!(ends.iter().all(|end| !end.is_handshaking()));
    Ok(ends)
}

/// The certificate of `owner`, with a key that is not its own.
fn borrowed_certificate(owner: &Identity) -> Arc<SingleCertAndKey> {
    let other = rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap().serialize_der();
    let other = rustls::crypto::ring::sign::any_eddsa_type(&other.into()).unwrap();
    Arc::new(CertifiedKey::new(vec![tls::certificate(owner).unwrap()], other).into())
}

#[test]
fn each_end_learns_the_id_of_the_other() {
    let (client, server) = configs();
    let ends = connect(client, server).unwrap();
    let ids = ends.map(|end| tls::peer_id(&end.peer_certificates().unwrap()[0]).unwrap());
    assert_eq!(ids, [key(2).id(), key(1).id()]);
}

#[test]
fn a_certificate_without_its_key_fails_at_either_end() {
    let (mut client, server) = configs();
    client.client_auth_cert_resolver = borrowed_certificate(&key(1));
    assert_eq!(connect(client, server).unwrap_err(), NOT_THE_OWNER);

    let (client, mut server) = configs();
    server.cert_resolver = borrowed_certificate(&key(2));
    assert_eq!(connect(client, server).unwrap_err(), NOT_THE_OWNER);
}

#[test]
fn a_client_without_a_certificate_is_refused() {
    #[derive(Debug)]
    struct Nameless;
    impl ResolvesClientCert for Nameless {
        fn resolve(&self, _: &[&[u8]], _: &[rustls::SignatureScheme]) -> Option<Arc<CertifiedKey>> {
            None
        }

        fn has_certs(&self) -> bool {
            false
        }
    }
    let (mut client, server) = configs();
    client.client_auth_cert_resolver = Arc::new(Nameless);
    assert_eq!(connect(client, server).unwrap_err(), Error::NoCertificatesPresented);
}

#[test]
fn a_second_connection_proves_its_key_again() {
    let (client, server) = configs();
    connect(client.clone(), server.clone()).unwrap();
    let kinds = connect(client, server).unwrap().map(|end| end.handshake_kind());
    assert_eq!(kinds, [Some(HandshakeKind::Full); 2]);
}

#[test]
fn wrong_clocks_do_not_matter() {
    #[derive(Debug)]
    struct Stopped(u64);
    impl TimeProvider for Stopped {
        fn current_time(&self) -> Option<UnixTime> {
            Some(UnixTime::since_unix_epoch(Duration::from_secs(self.0)))
        }
    }
    let (mut client, mut server) = configs();
    client.time_provider = Arc::new(Stopped(0));
    server.time_provider = Arc::new(Stopped(1 << 40));
    assert_eq!(connect(client, server).unwrap()[0].alpn_protocol(), Some(tls::ALPN));
}

#[test]
fn only_an_ed25519_certificate_has_an_id() {
    let ecdsa = rcgen::generate_simple_self_signed([]).unwrap().cert;
    assert!(tls::peer_id(ecdsa.der()).is_err());
    assert!(tls::peer_id(&b"not a certificate".as_slice().into()).is_err());
}
