//! Says what was sought in a game, and what was found instead.

use playsync_protocol::drive::{Miss, MissKind};
use playsync_protocol::text;
use serde_json::Value;

const NEAREST: usize = 5;
const SHOWN_BYTES: usize = 200;

/// Why `sought`, a target or an input, could not be used.
pub(super) fn explain(sought: &str, miss: &Miss) -> String {
    let by = miss.by.as_deref();
    match miss.why {
        MissKind::Loading => "has not finished loading".to_owned(),
        MissKind::Hidden => format!("{sought:?} is hidden"),
        MissKind::Disabled => format!("{sought:?} is disabled"),
        MissKind::Covered => format!("{sought:?} is covered by {:?}", by.unwrap_or("something")),
        MissKind::Ambiguous => {
            format!("{sought:?} is ambiguous; say one of {}", quoted(&miss.candidates))
        }
        _ => {
            let part = match by {
                Some("property" | "method") => sought.split_once(':').map(|(_, part)| part),
                Some(_) => Some(sought),
                None => sought.split(':').next(),
            };
            let near = nearest(part.unwrap_or(sought), &miss.candidates);
            format!("{} {sought:?} is missing{near}", by.unwrap_or("target"))
        }
    }
}

/// The end of a sentence that lists the `candidates` that are most like `sought`.
pub(super) fn nearest(sought: &str, candidates: &[String]) -> String {
    let sought = format!("{:.256}", sought.to_lowercase());
    let likeness = |name: &String| {
        let name = format!("{:.256}", name.to_lowercase());
        strsim::normalized_damerau_levenshtein(&sought, &name) + f64::from(name.contains(&sought))
    };
    let mut scored: Vec<_> = candidates.iter().map(|name| (likeness(name), name.clone())).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    scored.dedup();
    let names: Vec<_> = scored.into_iter().take(NEAREST).map(|(_, name)| name).collect();
    if names.is_empty() { String::new() } else { format!("; the nearest are {}", quoted(&names)) }
}

/// A value, short enough for a message.
pub(super) fn shown(value: &Value) -> String {
    let mut text = value.to_string();
    text::shorten(&mut text, SHOWN_BYTES);
    text
}

/// One sentence of what is wrong in each game. Games with the same trouble share a part.
pub(super) fn by_game<'a>(troubles: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let mut parts: Vec<(Vec<&str>, String)> = Vec::new();
    for (label, trouble) in troubles {
        match parts.iter_mut().find(|(_, known)| *known == trouble) {
            Some((labels, _)) => labels.push(label),
            None => parts.push((vec![label], trouble)),
        }
    }
    let parts = parts.iter().map(|(labels, trouble)| format!("{}: {trouble}", labels.join(", ")));
    Vec::from_iter(parts).join(" | ")
}

fn quoted(names: &[String]) -> String {
    Vec::from_iter(names.iter().take(20).map(|name| format!("{:?}", format!("{name:.80}"))))
        .join(", ")
}
