//! `playsync logs`.

use playsync_protocol::event::EventKind;
use playsync_protocol::text::printable;

use super::Context;
use super::watch::time_of_day;
use crate::node::logs::{Lines, OUTPUT, Params};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A name, an id or NAME@NODE [default: every editor]
    name: Option<String>,

    /// Go on printing new lines
    #[arg(short, long)]
    follow: bool,

    /// Begin with the last N lines [default: all that are kept]
    #[arg(short = 'n', long, value_name = "N")]
    lines: Option<usize>,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let Args { name, follow, lines } = args;
    let mut client = context.connect()?;
    let mut past: Lines = client.call("logs", Params { name, lines, follow })?;
    if lines.is_some_and(|asked| asked == past.lines.len()) {
        past.dropped = 0;
    }
    print(context, past)?;
    while follow && let Some(notification) = client.next(None)? {
        if notification.method == "lines" {
            print(context, notification.read()?)?;
        }
    }
    Ok(())
}

fn print(context: &Context, Lines { lines, dropped }: Lines) -> anyhow::Result<()> {
    if dropped > 0 {
        let document = serde_json::json!({"event": "dropped", "count": dropped});
        context.report(&document, format_args!("[{dropped} lines dropped]"))?;
    }
    for event in &lines {
        let EventKind::Log { name, level, text, .. } = &event.kind else { continue };
        let level = if level == OUTPUT { String::new() } else { format!(" [{level}]") };
        // Every line of a stack trace gets the prefix, so that none can pose as another editor's.
        let prefix = format!("{} {}", time_of_day(event), printable(&format!("{name}{level}")));
        let text: Vec<_> =
            text.trim_end().split('\n').map(|line| format!("{prefix} | {line}")).collect();
        context.report(event, text.join("\n"))?;
    }
    Ok(())
}
