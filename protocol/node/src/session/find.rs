//! Finds the editor that a name means.

use playsync_protocol::api::RpcError;
use playsync_protocol::status::{EditorStatus, Status};

/// The one editor that `name` means: an id, a name, or `NAME@NODE`.
pub fn find_editor<'a>(status: &'a Status, name: &str) -> Result<&'a EditorStatus, RpcError> {
    let is_on = |editor: &EditorStatus, node: &str| {
        editor.address.as_deref() == Some(node)
            || editor.node.is_some_and(|id| {
                status.node_name(id) == Some(node)
                    || node.len() >= 8 && id.to_string().starts_with(node)
            })
    };
    let is_meant = |editor: &&EditorStatus| {
        let node = name.strip_prefix(&editor.name).and_then(|rest| rest.strip_prefix('@'));
        editor.id == name || editor.name == name || node.is_some_and(|node| is_on(editor, node))
    };
    let mut found: Vec<_> = status.editors.iter().filter(is_meant).collect();
    // The row of an editor that has gone does not make a running editor's name ambiguous.
    let matters = |editor: &&EditorStatus| editor.managed || !editor.state.is_absent();
    if found.iter().any(matters) {
        found.retain(matters);
    }
    let list = |editors: &mut dyn Iterator<Item = &EditorStatus>| {
        editors.take(8).map(|editor| status.label(editor)).collect::<Vec<_>>().join(", ")
    };
    let problem = match found[..] {
        [editor] => return Ok(editor),
        [] if status.editors.is_empty() => "names no editor; none is attached".to_owned(),
        [] => format!("names no editor; there are {}", list(&mut status.editors.iter())),
        _ => format!("is ambiguous; give NAME@NODE or an id: {}", list(&mut found.into_iter())),
    };
    Err(RpcError::invalid(format!("{name:.200} {problem}")))
}
