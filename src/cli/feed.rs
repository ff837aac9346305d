//! The status document as it changes.

use std::time::{Duration, Instant};

use anyhow::Result;
use playsync_protocol::status::Status;

use crate::client::Client;

/// The status now. The subscription's older documents are dropped.
pub(crate) fn current(client: &mut Client) -> Result<Status> {
    let status = client.status()?;
    client.discard_backlog();
    Ok(status)
}

/// The next document of the subscription.
pub(crate) fn next(client: &mut Client, deadline: Instant) -> Result<Option<Status>> {
    while let Some(notification) = client.next(Some(deadline))? {
        if notification.method == "status" {
            return Ok(Some(notification.read()?));
        }
    }
    Ok(None)
}

/// The status once `holds` is false of it, or after `patience`.
pub(crate) fn wait_while(
    client: &mut Client,
    patience: Duration,
    holds: impl Fn(&Status) -> bool,
) -> Result<Status> {
    let deadline = Instant::now() + patience;
    let mut status = current(client)?;
    while holds(&status)
        && let Some(newer) = next(client, deadline)?
    {
        status = newer;
    }
    Ok(status)
}
