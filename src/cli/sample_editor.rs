//! `playsync sample-editor`.

pub(super) use playsync_bevy::sample::Config as Args;
use playsync_editor::StartError;

use super::{Context, Usage};

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let ran = playsync_bevy::sample::run(&context.home, &args, context.json);
    ran.map_err(|error| match error.downcast_ref() {
        Some(StartError::Name(..)) => Usage::new(error).into(),
        _ => anyhow::Error::from_boxed(error),
    })
}
