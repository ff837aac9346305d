//! Keeps a report small enough to open: what is far from the start, the end and the findings goes.

use std::collections::BTreeMap;

use super::document::{Document, Dropped, Event, Picture, Series};

/// The bytes of JSON that each part may take.
const LOGS: usize = 6 << 20;
const EVENTS: usize = 2 << 20;
const SERIES: usize = 3 << 20;
const PICTURES: usize = 11 << 20;
/// What a log line takes at least, which limits them to about 100,000.
const LINE: usize = 64;
/// Pictures and values from this long before a finding are the last to go.
const LEAD_UP_MS: u64 = 10_000;
/// The findings whose surroundings are kept.
const FINDINGS: usize = 4;

pub(super) fn thin(document: &mut Document) {
    let findings: Vec<_> = document.findings.iter().take(FINDINGS).map(|found| found.t).collect();
    let end = document.play.duration_ms;
    let distance = |t: u64| {
        findings.iter().chain(&[0, end]).map(|moment| moment.abs_diff(t)).min().unwrap_or(0)
    };
    // Reversed bits order a sequence so that each start of it is spread evenly.
    let evenly = |index: usize, t: u64| {
        let lead = findings.iter().filter_map(|found| found.checked_sub(t)).min();
        let lead = lead.filter(|lead| *lead <= LEAD_UP_MS);
        lead.unwrap_or(LEAD_UP_MS + u64::from((index as u32).reverse_bits()))
    };

    let logs = &mut document.logs;
    let before = logs.len();
    let rank =
        cutoff(logs.iter().map(|line| (distance(line.0), (line.3.len() + 24).max(LINE))), LOGS);
    logs.retain(|line| distance(line.0) < rank);
    let lines = before - logs.len();

    let events = &mut document.events;
    let before = events.len();
    let rank_of = |event: &Event| match event.event {
        "input" => end + distance(event.t),
        _ => distance(event.t),
    };
    let rank = cutoff(events.iter().map(|event| (rank_of(event), size(event))), EVENTS);
    events.retain(|event| rank_of(event) < rank);
    let events = before - events.len();

    let games = document.games.iter_mut();
    let series = games.flat_map(|game| game.values.values_mut().chain(game.metrics.values_mut()));
    let values = thin_series(series.collect(), &evenly);
    let pictures = thin_pictures(document, &evenly);

    for (what, count) in
        [("log lines", lines), ("events", events), ("values", values), ("pictures", pictures)]
    {
        let why = "to keep the report under 25 MB";
        let dropped = Dropped { what, count: count as u64, game: None, why };
        document.dropped.extend((count > 0).then_some(dropped));
    }
}

fn thin_series(all: Vec<&mut Series>, evenly: &dyn Fn(usize, u64) -> u64) -> usize {
    let rank_of = |series: &Series, at: usize| match at + 1 == series.t.len() {
        true => 0,
        false => evenly(at, series.t[at]),
    };
    let points = all.iter().flat_map(|series| {
        (0..series.t.len()).map(|at| (rank_of(series, at), size(&series.v[at]) + 8))
    });
    let rank = cutoff(points, SERIES);
    let mut dropped = 0;
    for series in all {
        let is_kept: Vec<_> = (0..series.t.len()).map(|at| rank_of(series, at) < rank).collect();
        let mut times = is_kept.iter();
        series.t.retain(|_| times.next() == Some(&true));
        let mut values = is_kept.iter();
        series.v.retain(|_| values.next() == Some(&true));
        dropped += is_kept.len() - series.t.len();
    }
    dropped
}

fn thin_pictures(document: &mut Document, evenly: &dyn Fn(usize, u64) -> u64) -> usize {
    let end = document.play.duration_ms;
    // Those with a reason come first, the earliest before the others.
    let rank_of = |at: usize, picture: &Picture| match picture.why {
        Some(_) => picture.t,
        None => end + 1 + evenly(at, picture.t),
    };
    let mut costs = Vec::new();
    let mut image_ranks = vec![u64::MAX; document.images.len()];
    for (at, picture) in document.games.iter().flat_map(|game| game.pictures.iter().enumerate()) {
        costs.push((rank_of(at, picture), size(picture)));
        if let Some(image) = picture.image {
            image_ranks[image] = image_ranks[image].min(rank_of(at, picture));
        }
    }
    let before = costs.len();
    let sizes = document.images.iter().map(|image| image.data.as_ref().map_or(0, String::len) + 32);
    let rank = cutoff(costs.into_iter().chain(image_ranks.iter().copied().zip(sizes)), PICTURES);

    let kept = (0..image_ranks.len()).filter(|image| image_ranks[*image] < rank);
    let new_index: BTreeMap<_, _> = kept.zip(0..).collect();
    let mut ranks = image_ranks.iter();
    document.images.retain(|_| ranks.next().is_some_and(|own| *own < rank));
    for game in &mut document.games {
        let mut places = 0..;
        game.pictures.retain(|picture| places.next().is_some_and(|at| rank_of(at, picture) < rank));
        for picture in &mut game.pictures {
            picture.image = picture.image.and_then(|image| new_index.get(&image).copied());
        }
    }
    before - document.games.iter().map(|game| game.pictures.len()).sum::<usize>()
}

/// The lowest rank that has to go, for the costs of the rest to fit in `budget`.
fn cutoff(items: impl Iterator<Item = (u64, usize)>, budget: usize) -> u64 {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable();
    let mut total = 0;
    for (rank, cost) in items {
        total += cost;
        if total > budget {
            return rank;
        }
    }
    u64::MAX
}

fn size(value: &impl serde::Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len() + 1)
}
