//! `playsync logs`.

use clap::ValueEnum;
use playsync_node::logs::{Lines, OUTPUT, Params};
use playsync_protocol::event::{Event, EventKind};
use playsync_protocol::text::printable;

use super::Context;
use super::watch::time_of_day;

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

    /// Print only the lines of this level and worse
    #[arg(long, value_name = "LEVEL", ignore_case = true)]
    level: Option<Level>,
}

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
enum Level {
    Debug,
    Info,
    #[value(alias = "warn")]
    Warning,
    Error,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let Args { name, follow, lines: count, level } = args;
    let mut client = context.connect()?;
    // The last lines of a level may lie anywhere in what is kept.
    let lines = count.filter(|_| level.is_none());
    let mut past = filter(client.call("logs", Params { name, lines, follow })?, level);
    if let Some(surplus) = count.and_then(|count| past.lines.len().checked_sub(count)) {
        past.lines.drain(..surplus);
        past.dropped = 0;
    }
    print(context, past)?;
    while follow && let Some(notification) = client.next(None)? {
        if notification.method == "lines" {
            print(context, filter(notification.read()?, level))?;
        }
    }
    Ok(())
}

/// The lines that show a log event. Each has the prefix, so that none can pose as another editor's.
pub(super) fn describe(event: &Event) -> Vec<String> {
    let EventKind::Log { name, level, text, .. } = &event.kind else { return Vec::new() };
    let level = if level == OUTPUT { String::new() } else { format!(" [{level}]") };
    let prefix = format!("{} {}", time_of_day(event), printable(&format!("{name}{level}")));
    text.trim_end().split('\n').map(|line| format!("{prefix} | {line}")).collect()
}

/// Plain output, the marks of plays and levels that are not known count as `info`.
fn filter(mut lines: Lines, least: Option<Level>) -> Lines {
    lines.lines.retain(|event| {
        let EventKind::Log { level, .. } = &event.kind else { return false };
        least.is_none_or(|least| Level::from_str(level, true).unwrap_or(Level::Info) >= least)
    });
    lines
}

fn print(context: &Context, Lines { lines, dropped }: Lines) -> anyhow::Result<()> {
    if dropped > 0 {
        let document = serde_json::json!({"event": "dropped", "count": dropped});
        context.report(&document, format_args!("[{dropped} lines dropped]"))?;
    }
    Ok(lines.iter().try_for_each(|event| context.report(event, describe(event).join("\n")))?)
}
