//! Finds what a command means among the things on the screen.

use playsync_protocol::drive::MissKind;
use serde_json::{Value, json};

use super::{Failure, Target};

const NODES: usize = 2000;
const TEXTS: usize = 1000;
const TEXT_BYTES: usize = 256;

/// The one that `sought` means. What is visible outranks what is hidden.
pub(super) fn find<'a>(all: &'a [Target], sought: &str) -> Result<&'a Target, Failure> {
    let rank = |target: &Target| (!target.hidden, !target.disabled);
    let mut matches = Vec::from_iter(all.iter().filter(|target| {
        let rest = target.name.strip_suffix(sought);
        rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
            || text(target) == Some(sought)
    }));
    let best = matches.iter().map(|target| rank(target)).max();
    matches.retain(|target| Some(rank(target)) == best);
    match matches[..] {
        [target] => Ok(target),
        [] => {
            let names = all.iter().map(|target| target.name.clone());
            Err(Failure::miss(MissKind::Missing, texts(all).into_iter().chain(names), None))
        }
        _ => {
            let names = matches.iter().map(|target| target.name.clone());
            Err(Failure::miss(MissKind::Ambiguous, names, None))
        }
    }
}

/// The one that `sought` means, if a user could click it now.
pub(super) fn usable(all: &[Target], sought: &str) -> Result<Target, Failure> {
    match find(all, sought)? {
        Target { hidden: true, .. } => Err(Failure::miss(MissKind::Hidden, [], None)),
        Target { disabled: true, .. } => Err(Failure::miss(MissKind::Disabled, [], None)),
        target => Ok(target.clone()),
    }
}

/// The point that `X,Y` names.
pub(super) fn point(sought: &str) -> Option<[f64; 2]> {
    let (x, y) = sought.split_once(',')?;
    let read = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    Some([read(x)?, read(y)?])
}

pub(super) fn texts(all: &[Target]) -> Vec<String> {
    let visible = all.iter().filter(|target| !target.hidden).filter_map(text);
    visible.take(TEXTS).map(|text| shortened(text).to_owned()).collect()
}

pub(super) fn tree(all: &[Target]) -> Value {
    let nodes = all.iter().take(NODES).map(|target| {
        json!({
            "depth": 0,
            "name": shortened(&target.name),
            "kind": "Target",
            "text": text(target).map(shortened),
            "hidden": target.hidden,
            "disabled": target.disabled,
        })
    });
    json!({"nodes": Vec::from_iter(nodes), "more": all.len().saturating_sub(NODES)})
}

fn text(target: &Target) -> Option<&str> {
    Some(target.text.trim()).filter(|text| !target.secret && !text.is_empty())
}

fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(TEXT_BYTES)]
}
