//! How the sample editor behaves, and misbehaves.

use std::time::Duration;

use bevy_ecs::resource::Resource;

/// The flags of `playsync sample-editor`.
#[derive(Debug, Clone, Resource, clap::Args)]
#[command(after_help = "\
In a terminal: p plays, space pauses or resumes, n steps, s stops and q quits.
Without one it reads the words play, pause, resume, step [N], stop and quit, one a line.")]
pub struct Config {
    /// Its label [default: the one it was launched with, else sample]
    #[arg(long)]
    pub(super) name: Option<String>,

    /// Its session [default: the node's]
    #[arg(long, value_name = "NAME")]
    pub(super) session: Option<String>,

    /// Its role; a server enters Play before the others
    #[arg(long)]
    pub(super) role: Option<String>,

    /// Leak textures in every play
    #[arg(long)]
    pub(super) leak: bool,

    /// Add a contribution that fails in every play
    #[arg(long)]
    pub(super) refuse: bool,

    /// Freeze when asked to quit
    #[arg(long)]
    pub(super) hang: bool,

    /// Take this long to enter Play, such as 2s
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = time)]
    pub(super) load_time: Duration,

    /// Frames a second
    #[arg(long, value_name = "N", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub(super) fps: u32,

    /// Neither follow nor lead
    #[arg(long)]
    pub(super) solo: bool,

    /// Have unsaved work
    #[arg(long)]
    pub(super) unsaved: bool,

    /// Log this many lines a second
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=100_000))]
    pub(super) log_rate: u32,

    /// Report an error at these frames of every play, and carry on
    #[arg(long, value_name = "FRAMES", value_delimiter = ',', value_parser = frame)]
    pub(super) error_at: Vec<u64>,

    /// Panic in a system at this frame, which pauses this editor
    #[arg(long, value_name = "FRAME", value_parser = frame)]
    pub(super) panic_at: Option<u64>,

    /// Let a panic pause the whole session
    #[arg(long)]
    pub(super) error_pause: bool,

    /// Exit with status 70 at this frame
    #[arg(long, value_name = "FRAME", value_parser = frame)]
    pub(super) crash_at: Option<u64>,

    /// Say at this frame that the play has passed
    #[arg(long, value_name = "FRAME", value_parser = frame)]
    pub(super) succeed_at: Option<u64>,

    /// Say at this frame that the play has failed
    #[arg(long, value_name = "FRAME", value_parser = frame)]
    pub(super) fail_at: Option<u64>,

    /// Watch the balls and their bounces
    #[arg(long)]
    pub(super) watch: bool,

    /// Check the balls in every frame, under this many keys
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=256))]
    pub(super) checks: u32,

    /// Nudge a ball at this frame, which --checks finds
    #[arg(long, value_name = "FRAME", value_parser = frame)]
    pub(super) desync_at: Option<u64>,

    /// Exchange packets with the session's server on this machine, and watch the round trip
    #[arg(long)]
    pub(super) echo: bool,
}

fn frame(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|frame| *frame > 0).ok_or("give a frame's number; the first is 1")
}

fn time(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text).or(Err("expected a time with its unit, such as 1s or 250ms"))
}
