//! Which machine a name means.

use playsync_protocol::api::RpcError;
use playsync_protocol::status::{EditorStatus, Link, Status, Trust};
use playsync_protocol::{EditorState, NodeId};

use crate::access::Ground;
use crate::model::{EditorId, is_instance};
use crate::session::Audience;

/// Where an editor is, and its name there. Without a name, all of that machine's are meant.
#[derive(Debug, PartialEq)]
pub(crate) enum Place {
    Here {
        name: Option<String>,
        /// What to say if no editor here has the name.
        hint: Option<String>,
    },
    Peer {
        peer: NodeId,
        name: Option<String>,
    },
}

impl Place {
    /// Reads `NAME`, an id, `NAME@NODE` or `@NODE`. On other machines, a bare name means only this
    /// one's own players.
    pub(crate) fn find_all(name: Option<String>, status: &Status) -> Result<Vec<Self>, RpcError> {
        let here = Some(status.node.id);
        let is_meant = |row: &&EditorStatus| {
            name.as_deref().is_some_and(|name| is_instance(&row.name, name))
                && (row.node == here
                    || row.inviter == here && row.state != EditorState::Unreachable)
        };
        let rows = status.editors.iter().filter(is_meant);
        let (own, joined): (Vec<_>, Vec<_>) = rows.partition(|row| row.node == here);
        if joined.is_empty() {
            return Ok(vec![Self::find(name, status)?]);
        }
        // By their ids, since a joined machine may have players of its own with such names.
        let place =
            |row: &EditorStatus| Some(Self::Peer { peer: row.node?, name: Some(row.id.clone()) });
        let own = (!own.is_empty()).then_some(Self::Here { name, hint: None });
        Ok(own.into_iter().chain(joined.into_iter().filter_map(place)).collect())
    }

    fn find(name: Option<String>, status: &Status) -> Result<Self, RpcError> {
        let Some(name) = name else { return Ok(Self::Here { name: None, hint: None }) };
        let given = |name: &str| Some(name.to_owned()).filter(|name| !name.is_empty());
        let (node, name) = match (status.editor(&name).and_then(|e| e.node), name.rsplit_once('@'))
        {
            (Some(node), _) => (node, given(&name)),
            (None, Some((editor, node))) if let Some(node) = find_node(node, status)? => {
                (node, given(editor))
            }
            _ => return Ok(Self::Here { hint: hint(&name, status), name: Some(name) }),
        };
        if node == status.node.id {
            return Ok(Self::Here { name, hint: None });
        }
        let label = status.node_name(node).unwrap_or_default();
        match status.peers.iter().find(|peer| peer.id == node && peer.trust == Trust::Paired) {
            None => Err(unpaired(label)),
            Some(peer) if peer.link == Link::Gone => Err(unlinked(label)),
            Some(_) => Ok(Self::Peer { peer: node, name }),
        }
    }

    /// Where the editor `id` of `node` is.
    pub(crate) fn of(id: &EditorId, node: NodeId, audience: Audience) -> Result<Self, RpcError> {
        let name = Some(id.to_string());
        if node == audience.own() {
            Ok(Self::Here { name, hint: None })
        } else if !audience.access.has(node, Ground::Paired) {
            Err(unpaired(&audience.machines.name(node)))
        } else if !audience.is_linked(node) {
            Err(unlinked(&audience.machines.name(node)))
        } else {
            Ok(Self::Peer { peer: node, name })
        }
    }
}

fn unpaired(machine: &str) -> RpcError {
    RpcError::failed(format!(
        "refused: {machine} is not paired with this machine; run `playsync pair` on one and \
         `playsync pair CODE` on the other (and that one with --allow-control, to change anything there)"
    ))
}

fn unlinked(machine: &str) -> RpcError {
    RpcError::failed(format!("{machine} is not linked; see `playsync doctor`"))
}

fn find_node(label: &str, status: &Status) -> Result<Option<NodeId>, RpcError> {
    let peers = status.peers.iter().map(|peer| (peer.id, &peer.name, peer.link == Link::Gone));
    let mut nodes: Vec<_> =
        [(status.node.id, &status.node.name, false)].into_iter().chain(peers).collect();
    nodes.retain(|(id, name, _)| {
        name.eq_ignore_ascii_case(label) || label.len() >= 8 && id.to_string().starts_with(label)
    });
    if nodes.iter().any(|(.., is_gone)| !is_gone) {
        nodes.retain(|(.., is_gone)| !is_gone);
    }
    if nodes.len() > 1 {
        let ids = nodes.iter().map(|(id, ..)| id.short()).collect::<Vec<_>>().join(", ");
        return Err(RpcError::invalid(format!("{label} is ambiguous; use one of the ids {ids}")));
    }
    Ok(nodes.first().map(|(id, ..)| *id))
}

fn hint(name: &str, status: &Status) -> Option<String> {
    let mut elsewhere = status.editors.iter().filter(|editor| editor.node != Some(status.node.id));
    match (elsewhere.find(|editor| editor.name == name || editor.id == name), name.rsplit_once('@'))
    {
        (Some(editor), _) if editor.node.is_some() => {
            Some(format!("for the one on another machine, say {}", status.label(editor)))
        }
        (Some(_), _) => Some("that is a legacy editor, which only plays and stops".to_owned()),
        (None, Some((_, node))) => Some(format!("no linked node is named {node:.128} either")),
        (None, None) => None,
    }
}
