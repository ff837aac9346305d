//! Trust and pairing.
use super::{
    api::Reply,
    core::Core,
    mesh::{Gate, PairChannel},
};
use playsync_protocol::{
    NodeId,
    peer::{Envelope, Malformed, Refusal},
};
pub(crate) struct Team;
impl Team {
    pub(crate) const METHODS: &[&str] = &[];
    pub(crate) fn new(
        _: &crate::Settings,
        _: &playsync_certs::Identity,
    ) -> Result<Self, crate::Error> {
        Ok(Self)
    }
    pub(crate) fn gate(&self) -> Gate {
        std::sync::Arc::new(|_| Err(Refusal::NotPaired))
    }
    pub(crate) async fn next(&mut self) {
        std::future::pending().await
    }
    pub(crate) fn handle(&mut self, _: (), _: &mut Core) {}
    pub(crate) fn call(&mut self, _: &str, _: serde_json::Value, _: Reply, _: &mut Core) {}
    pub(crate) fn handle_pairing(&mut self, _: PairChannel) {}
    pub(crate) fn handle_linked(&mut self, _: NodeId, _: &str, _: &mut Core) {}
    pub(crate) fn handle_gone(&mut self, _: NodeId, _: &mut Core) {}
    pub(crate) fn handle_peer(
        &mut self,
        _: NodeId,
        _: Envelope,
        _: &mut Core,
    ) -> Result<(), Malformed> {
        Ok(())
    }
    pub(crate) fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}
