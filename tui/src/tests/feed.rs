//! What the feed keeps while the terminal is slow.

use std::time::Duration;

use serde_json::json;

use crate::model::{EVENTS_KEPT, LOG_LINES_KEPT};
use crate::{Dashboard, Feed, Options, Update};

fn status(schema: u32) -> Update {
    Update::Status(serde_json::from_value(json!({"schema": schema})).unwrap())
}

#[test]
fn only_the_latest_status_waits_and_it_keeps_its_place() {
    let feed = Feed::new();
    let lost = Update::Disconnected("gone".to_owned());
    for update in [status(1), lost.clone(), status(2)] {
        feed.send(update);
    }
    assert_eq!(feed.take(Duration::ZERO).updates, [lost, status(2)]);
}

#[test]
fn floods_are_bounded_counted_and_never_push_out_the_status() {
    let feed = Feed::new();
    feed.send(status(1));
    let line = json!({"time_ms": 0, "event": "log", "id": "", "name": "", "level": "", "text": ""});
    let line = Update::Event(serde_json::from_value(line).unwrap());
    for _ in 0..LOG_LINES_KEPT + 5 {
        feed.send(line.clone());
        feed.send(Update::Progress(String::new()));
    }
    let batch = feed.take(Duration::ZERO);
    assert_eq!((batch.logs.len(), batch.logs_dropped), (LOG_LINES_KEPT, 5));
    assert_eq!((batch.updates.len(), &batch.updates[0]), (EVENTS_KEPT, &status(1)));
}

#[test]
fn senders_learn_that_the_dashboard_has_gone() {
    let dashboard = Dashboard::new(Options::default());
    let feed = dashboard.feed();
    assert!(feed.send(status(1)));
    drop(dashboard);
    assert!(!feed.send(status(1)));
}
