//! `playsync sample-editor`.

use playsync_bevy::sample::{self, Config};
use playsync_editor::{Options, StartError};
use playsync_protocol::api::Follow;

use super::{Context, Usage};
use crate::settings::Wait;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
In a terminal: p plays, space pauses or resumes, n steps, s stops and q quits.
Without one it reads the words play, pause, resume, step [N], stop and quit, one a line.")]
pub(super) struct Args {
    /// Its label [default: the one it was launched with, else sample]
    #[arg(long)]
    name: Option<String>,

    /// Its session [default: the node's]
    #[arg(long, value_name = "NAME")]
    session: Option<String>,

    /// Its role; a server enters Play before the others
    #[arg(long)]
    role: Option<String>,

    /// Leak textures in every play
    #[arg(long)]
    leak: bool,

    /// Add a contribution that fails in every play
    #[arg(long)]
    refuse: bool,

    /// Freeze when asked to quit
    #[arg(long)]
    hang: bool,

    /// Take this long to enter Play, such as 2s
    #[arg(long, value_name = "TIME", default_value = "0s")]
    load_time: Wait,

    /// Frames a second
    #[arg(long, value_name = "N", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=10_000))]
    fps: u32,

    /// Neither follow nor lead
    #[arg(long)]
    solo: bool,

    /// Have unsaved work
    #[arg(long)]
    unsaved: bool,

    /// Log this many lines a second
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=100_000))]
    log_rate: u32,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let Args { name, session, role, leak, refuse, hang, load_time, fps, solo, unsaved, log_rate } =
        args;
    let mut options = Options::new("sample");
    options.home = Some(context.home.clone());
    let profile = &mut options.profile;
    if let Some(name) = name {
        profile.name = name;
    }
    profile.session = session.or(profile.session.take());
    profile.role = role.or(profile.role.take());
    profile.engine = Some("bevy".to_owned());
    profile.follow = if solo { Follow::SOLO } else { Follow::ALL };

    let (load_time, json) = (load_time.into(), context.json);
    let config = Config { leak, refuse, hang, unsaved, load_time, fps, log_rate, json };
    sample::run(options, &config).map_err(|error| match error.downcast_ref() {
        Some(StartError::Name(..)) => Usage::new(error).into(),
        _ => anyhow::Error::from_boxed(error),
    })
}
