//! Stand-ins for other nodes, which speak real QUIC but need not keep its rules.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use playsync_certs::{Identity, tls};
use playsync_node::wire::{Close, Preface, Purpose, Refusal};
use playsync_protocol::status::Mode;
use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::rustls::sign::{CertifiedKey, SingleCertAndKey};
use quinn::rustls::{ClientConfig, SignatureScheme};
use quinn::{Connection, ConnectionError, Endpoint};

use crate::harness::*;

pub(crate) const PORT: u16 = 8053;

/// Runs `work` on the network of `host`, within the deadline.
pub(crate) fn run_on<T: Send>(host: &Host, work: impl AsyncFnOnce() -> T + Send) -> T {
    host.within(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async { tokio::time::timeout(DEADLINE, work()).await.unwrap() })
    })
}

/// The TLS of a node that nobody knows.
pub(crate) fn stranger() -> ClientConfig {
    tls::client_config(&Identity::generate()).unwrap()
}

/// The TLS of a stranger who shows the certificate of `owner`.
pub(crate) fn with_certificate_of(owner: &Identity) -> ClientConfig {
    let mut config = stranger();
    let own = config.client_auth_cert_resolver.resolve(&[], &[SignatureScheme::ED25519]).unwrap();
    let borrowed = CertifiedKey::new(vec![tls::certificate(owner).unwrap()], own.key.clone());
    config.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(borrowed));
    config
}

/// An endpoint at the usual port, which accepts as a stranger and dials with `client`.
pub(crate) fn endpoint(client: ClientConfig) -> Endpoint {
    let server = QuicServerConfig::try_from(tls::server_config(&Identity::generate()).unwrap());
    let server = quinn::ServerConfig::with_crypto(Arc::new(server.unwrap()));
    let mut endpoint = Endpoint::server(server, (Ipv4Addr::UNSPECIFIED, PORT).into()).unwrap();
    let client = Arc::new(QuicClientConfig::try_from(client).unwrap());
    endpoint.set_default_client_config(quinn::ClientConfig::new(client));
    endpoint
}

pub(crate) async fn dial(endpoint: &Endpoint, to: &Host) -> Result<Connection, ConnectionError> {
    endpoint.connect(SocketAddr::from((to.address(), PORT)), tls::SERVER_NAME).unwrap().await
}

/// The preface of a node in secure mode that wants a link.
pub(crate) fn link_preface() -> [u8; Preface::BYTES] {
    Preface::new(Mode::Secure, Purpose::Link).to_bytes()
}

/// Sends `preface`, and returns all that the node says and the refusal with which it ends.
pub(crate) async fn greet(
    client: ClientConfig,
    to: &Host,
    preface: &[u8],
) -> (Vec<u8>, Option<Refusal>) {
    let endpoint = endpoint(client);
    let mut said = Vec::new();
    let Ok(connection) = dial(&endpoint, to).await else { return (said, None) };
    if let Ok((mut send, mut recv)) = connection.open_bi().await {
        let _ = send.write_all(preface).await;
        while let Ok(Some(chunk)) = recv.read_chunk(usize::MAX, true).await {
            said.extend(chunk.bytes);
        }
    }
    let ConnectionError::ApplicationClosed(close) = connection.closed().await else {
        return (said, None);
    };
    let Close::Refused(refusal) = Close::from_code(close.error_code.into()) else {
        return (said, None);
    };
    (said, Some(refusal))
}

/// Ends one caller's TLS, and passes its stream to and from `to` over a connection of its own.
pub(crate) async fn relay(endpoint: Endpoint, to: &Host) {
    let caller = endpoint.accept().await.unwrap().await.unwrap();
    let (mut to_caller, mut from_caller) = caller.accept_bi().await.unwrap();
    let callee = dial(&endpoint, to).await.unwrap();
    let (mut to_callee, mut from_callee) = callee.open_bi().await.unwrap();
    tokio::select! {
        _ = tokio::io::copy(&mut from_caller, &mut to_callee) => {}
        _ = tokio::io::copy(&mut from_callee, &mut to_caller) => {}
    }
    endpoint.close(0u8.into(), b"");
    endpoint.wait_idle().await;
}
