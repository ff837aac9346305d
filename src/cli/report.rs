//! `playsync report`: a recorded play as one page, or as JSON.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use playsync_node::recording::format::Summary;
use playsync_node::recording::{Params, Recorded};
use serde_json::json;

use super::{Context, Usage, table};
use crate::client::Client;
use crate::disk;
use crate::recordings::{self, Recording};
use crate::report::{Document, FILE_NAME, Outcome, duration_ms};

/// How long the program that opens a page is given to fail.
const OPENING: Duration = Duration::from_secs(2);
const NO_ROOM: &str = "was not recorded, since the disk was full";

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Write the page to this file [default: playsync-report.html, and none with --json]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// The play's number, as --list shows it [default: the latest]
    #[arg(long, value_name = "N")]
    play: Option<u64>,

    /// List the recorded plays
    #[arg(long, conflicts_with_all = ["out", "play", "open"])]
    list: bool,

    /// Show the page in the browser; without --out it is kept beside the recording
    #[arg(long)]
    open: bool,
}

pub(super) fn run(context: &Context, args: Args) -> Result<()> {
    if args.list {
        return list(context);
    }
    let (recording, mut document) = read(&context.home, args.play)?;
    let usual = match args.open {
        true => Some(recording.folder.join(FILE_NAME)),
        false => (!context.json).then(|| FILE_NAME.into()),
    };
    let file = args.out.or(usual).map(|file| write(&document, &file, &context.home)).transpose()?;
    if let Some(file) = file.as_ref().filter(|_| args.open) {
        open(file)?;
    }
    if context.json {
        document.move_images_to(&recording.folder);
    }
    Ok(context.report(&document, file.unwrap_or_default().display())?)
}

/// Shows the latest play in the browser, and says where its page is.
pub(super) fn show_latest(home: &Path) -> Result<String> {
    let (recording, document) = read(home, None)?;
    let file = write(&document, &recording.folder.join(FILE_NAME), home)?;
    open(&file)?;
    Ok(format!("the report is {}", file.display()))
}

/// Writes the page, and returns its whole path. In `home` it is its owner's alone, as recordings are.
pub(super) fn write(document: &Document, file: &Path, home: &Path) -> Result<PathBuf> {
    let file = std::path::absolute(file)?;
    let page = document.to_html()?;
    let is_private = file.starts_with(std::path::absolute(home)?);
    let written =
        file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| match is_private {
            true => recordings::write_private(&file, page.as_bytes()),
            false => fs::write(&file, page),
        });
    written.with_context(disk::cannot("write", &file))?;
    Ok(file)
}

fn read(home: &Path, number: Option<u64>) -> Result<(Recording, Document)> {
    let running = catch_up(home);
    let all = recordings::list(home);
    for recording in
        all.iter().rev().filter(|known| number.is_none_or(|number| known.number == number))
    {
        if let Some(summary) = recording.summary()? {
            let is_running = running.contains(&summary.id);
            return Ok((recording.clone(), Document::new(summary, Some(recording), is_running)));
        }
        ensure!(!recording.was_full(), "play {} {NO_ROOM}", recording.number);
    }
    Err(match number.filter(|_| !all.is_empty()) {
        Some(number) => Usage::new(format!(
            "there is no recording of play {number}; `playsync report --list` shows those that are kept"
        ))
        .into(),
        None => anyhow!("no play has been recorded in {}; press Play, or use `playsync run`", home.display()),
    })
}

/// Has a running node write down all that has happened, and returns the plays that are going on.
fn catch_up(home: &Path) -> Vec<String> {
    // The recordings of a node that has ended or hangs are worth reading too.
    let client = Client::connect(home);
    let recorded =
        client.and_then(|mut client| client.call::<Recorded>("record", Params::default()));
    recorded.unwrap_or_default().running
}

fn list(context: &Context) -> Result<()> {
    let running = catch_up(&context.home);
    let mut plays = Vec::new();
    let mut rows = Vec::new();
    for recording in recordings::list(&context.home) {
        let summary = match recording.summary().map_err(|error| error.to_string()).transpose() {
            Some(Ok(summary)) => summary,
            None if !recording.was_full() => continue,
            failure => {
                let error =
                    failure.and_then(Result::err).unwrap_or_else(|| format!("it {NO_ROOM}"));
                plays.push(json!({"number": recording.number, "error": error}));
                let mut row: [String; 6] = Default::default();
                row[0] = recording.number.to_string();
                row[5] = error;
                rows.push(row);
                continue;
            }
        };
        let outcome = Outcome::of(&summary, running.contains(&summary.id));
        let duration_ms =
            duration_ms(&summary, || recording.entries().last().map_or(0, |last| last.t));
        let first = summary.findings.first().map(|found| &found.finding);
        rows.push([
            recording.number.to_string(),
            started(&summary),
            format!("{:.1} s", duration_ms as f64 / 1000.0),
            summary.session.clone(),
            outcome.as_str().to_owned(),
            first.map(ToString::to_string).unwrap_or_default(),
        ]);
        plays.push(json!({
            "number": recording.number,
            "id": summary.id,
            "session": summary.session,
            "started_ms": summary.started_ms,
            "duration_ms": duration_ms,
            "outcome": outcome,
            "finding": first,
            "bytes": recording.bytes(),
        }));
    }
    let titles = ["PLAY", "BEGAN", "LENGTH", "SESSION", "OUTCOME", "FIRST FINDING"];
    let text = match rows.is_empty() {
        true => "no play has been recorded".to_owned(),
        false => table::lay_out(titles, rows.into_iter()).join("\n"),
    };
    Ok(context.report(&json!({"plays": plays}), text)?)
}

fn started(summary: &Summary) -> String {
    let time = jiff::Timestamp::from_millisecond(summary.started_ms as i64).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

fn open(file: &Path) -> Result<()> {
    let program = match std::env::consts::OS {
        "windows" => "explorer",
        "macos" => "open",
        _ => "xdg-open",
    };
    let mut command = Command::new(program);
    command.arg(file).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let started = command.spawn();
    let mut opener = started
        .with_context(|| format!("cannot run {program}; open {} yourself", file.display()))?;
    // It may last as long as the browser does.
    let (has_ended, end) = mpsc::channel();
    std::thread::spawn(move || has_ended.send(opener.wait()));
    let has_failed = matches!(end.recv_timeout(OPENING), Ok(Ok(status)) if !status.success());
    // Explorer exits with 1 whatever has happened.
    ensure!(
        !has_failed || cfg!(windows),
        "{program} could not start a browser; open {} yourself",
        file.display()
    );
    Ok(())
}
