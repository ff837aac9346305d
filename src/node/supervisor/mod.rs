//! Editors' processes.
use super::{api::Reply, core::Core};
use playsync_protocol::{
    NodeId,
    api::Hello,
    event::Event,
    hub::{Duty, EditorId},
    peer::{Envelope, Malformed},
};
pub(crate) struct Supervisor;
impl Supervisor {
    pub(crate) const METHODS: &[&str] = &[];
    pub(crate) fn new(
        _: &crate::Settings,
        _: &playsync_certs::Identity,
    ) -> Result<Self, crate::Error> {
        Ok(Self)
    }
    pub(crate) async fn next(&mut self) {
        std::future::pending().await
    }
    pub(crate) fn handle(&mut self, _: (), _: &mut Core) {}
    pub(crate) fn call(&mut self, _: &str, _: serde_json::Value, _: Reply, _: &mut Core) {}
    pub(crate) fn slot_of(&self, _: &Hello) -> Option<String> {
        None
    }
    pub(crate) fn arm(&mut self, _: &mut Core) {}
    pub(crate) fn handle_duty(&mut self, _: Duty, _: &mut Core) {}
    pub(crate) fn handle_line(
        &mut self,
        _: EditorId,
        _: String,
        _: String,
        _: String,
        _: &mut Core,
    ) {
    }
    pub(crate) fn history(&self) -> Vec<Event> {
        Vec::new()
    }
    pub(crate) fn handle_linked(&mut self, _: NodeId) {}
    pub(crate) fn handle_gone(&mut self, _: NodeId) {}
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
