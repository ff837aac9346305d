//! `playsync watch`.

use playsync_protocol::api::Subscribe;
use playsync_protocol::event::Event;
use serde_json::Value;

use super::Context;

pub(super) fn run(context: &Context) -> anyhow::Result<()> {
    let mut client = context.connect()?;
    client.call::<Value>("subscribe", Subscribe::default())?;
    while let Some(notification) = client.next(None)? {
        if notification.method == "event" {
            // The document goes out as it came, with whatever a later node has added.
            let document = notification.params.clone();
            let event: Event = notification.read()?;
            context.report(&document, format_args!("{} {}", time_of_day(&event), event.kind))?;
        }
    }
    Ok(())
}

/// When `event` happened, on the user's clock.
pub(super) fn time_of_day(event: &Event) -> String {
    let time = jiff::Timestamp::from_millisecond(event.time_ms as i64).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%H:%M:%S%.3f").to_string()
}
