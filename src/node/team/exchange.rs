//! One pairing over one connection.
//!
//! After the three messages of [`playsync_certs::pairing`] come three of JSON, each behind its
//! length: the guest's introduction, the host's, and the guest's word that it has saved the team.
//! In place of either of the last two may come the reason why not.

use std::sync::Mutex;
use std::time::Duration;

use playsync_certs::pairing::{self, Binding, Code, Guest, Introduction, Offer};
use playsync_certs::team::Act;
use playsync_node::team::Unproven;
use playsync_node::team::api::Paired;
use playsync_node::wire::frame;
use playsync_protocol::api::RpcError;
use playsync_protocol::{NodeId, limits, text};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::Shared;
use crate::node::mesh::Channel;
use crate::sync::lock;

/// How long the other end may take over one message.
const PATIENCE: Duration = Duration::from_secs(5);
/// How long a last message is given to arrive.
const LINGER: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply<T> {
    Accepted(T),
    Refused(String),
}

/// Has a guest prove that it has the code of `offer`.
pub(super) async fn challenge(
    channel: &mut Channel,
    me: NodeId,
    offer: &Mutex<Offer>,
) -> Result<(), Unproven> {
    let binding = bind(channel, me, channel.peer)?;
    let opening = read_array(channel).await.ok_or(Unproven::Broken)?;
    let (host, reply) = lock(offer).answer(&binding, &opening).map_err(|_| Unproven::Wrong)?;
    // A guest that sees from the reply that it was wrong just leaves.
    write(channel, &reply).await.ok_or(Unproven::Wrong)?;
    let proof = read_array(channel).await.ok_or(Unproven::Wrong)?;
    host.finish(&proof).map_err(|_| Unproven::Wrong)
}

/// Proves to a host that we have `code`, once it has proved the same.
pub(super) async fn prove(channel: &mut Channel, me: NodeId, code: &Code) -> Result<(), Unproven> {
    let (guest, opening) = Guest::open(code, bind(channel, channel.peer, me)?);
    write(channel, &opening).await.ok_or(Unproven::Broken)?;
    let reply = read_array(channel).await.ok_or(Unproven::Broken)?;
    let proof = guest.finish(&reply).map_err(|_| Unproven::Wrong)?;
    write(channel, &proof).await.ok_or(Unproven::Broken)
}

/// The host's part, after [`challenge`].
pub(super) async fn admit(mut channel: Channel, shared: &Shared) -> Result<Paired, RpcError> {
    let theirs: Introduction = receive(&mut channel).await?;
    let ours = shared.state().introduction();
    let paired = match shared.pair(Act::Admit, &channel, theirs).await {
        Ok(paired) => paired,
        Err(error) => {
            send_last(&mut channel, &Reply::<()>::Refused(error.to_string())).await;
            return Err(error);
        }
    };
    send(&mut channel, &Reply::Accepted(ours)).await?;
    receive::<Reply<()>>(&mut channel).await?.into_result().map(|()| paired)
}

/// The guest's part, after [`prove`].
pub(super) async fn join(mut channel: Channel, shared: &Shared) -> Result<Paired, RpcError> {
    let ours = shared.state().introduction();
    send(&mut channel, &ours).await?;
    let theirs = receive::<Reply<Introduction>>(&mut channel).await?.into_result()?;
    let result = shared.pair(Act::Join, &channel, theirs).await;
    let reply = match &result {
        Ok(_) => Reply::Accepted(()),
        Err(error) => Reply::Refused(error.to_string()),
    };
    send_last(&mut channel, &reply).await;
    result
}

impl<T> Reply<T> {
    fn into_result(self) -> Result<T, RpcError> {
        match self {
            Self::Accepted(value) => Ok(value),
            Self::Refused(mut reason) => {
                text::shorten(&mut reason, limits::TEXT_BYTES);
                let reason = text::printable(&reason);
                Err(RpcError::failed(format!("the other machine could not pair: {reason}")))
            }
        }
    }
}

fn bind(channel: &Channel, host: NodeId, guest: NodeId) -> Result<Binding, Unproven> {
    let mut exporter = [0; 32];
    let exported =
        channel.connection.export_keying_material(&mut exporter, pairing::EXPORTER_LABEL, b"");
    exported.map(|()| Binding { host, guest, exporter }).map_err(|_| Unproven::Broken)
}

async fn send(channel: &mut Channel, message: &impl Serialize) -> Result<(), RpcError> {
    let json = serde_json::to_vec(message).map_err(RpcError::failed)?;
    write(channel, &frame(&[&json])).await.ok_or_else(broken)
}

/// Closing first could discard the message, so the receiver closes.
async fn send_last(channel: &mut Channel, message: &impl Serialize) {
    if send(channel, message).await.is_ok() {
        let _ = timeout(LINGER, channel.connection.closed()).await;
    }
}

async fn receive<T: DeserializeOwned>(channel: &mut Channel) -> Result<T, RpcError> {
    let garbled = "the other machine makes no sense; install one release on both";
    let json = timeout(PATIENCE, channel.read_frame(limits::MESSAGE_BYTES)).await;
    let json = json.ok().and_then(Result::ok).ok_or_else(broken)?;
    serde_json::from_slice(&json).map_err(|_| RpcError::failed(garbled))
}

async fn write(channel: &mut Channel, bytes: &[u8]) -> Option<()> {
    timeout(PATIENCE, channel.write(bytes)).await.ok()?.ok()
}

async fn read_array<const N: usize>(channel: &mut Channel) -> Option<[u8; N]> {
    timeout(PATIENCE, channel.read_array()).await.ok()?.ok()
}

fn broken() -> RpcError {
    RpcError::failed("the code was right, but the connection broke; pair again with a new code")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn golden_replies() {
        let replies = [Reply::Accepted(()), Reply::Refused("why".to_owned())];
        let golden = r#"[{"accepted":null},{"refused":"why"}]"#;
        assert_eq!(serde_json::to_string(&replies).unwrap(), golden);
    }
}
