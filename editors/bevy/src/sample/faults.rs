//! Faults and verdicts that are planted at a frame.

use std::process;

use bevy_ecs::prelude::*;

use super::scene::{Position, Velocity};
use super::{Config, terminal};
use crate::{AddSystems, Bevy, Contribution, PlayTime, Playsync};

const CRASH_STATUS: i32 = 70;

/// The contribution that plants them, if there are any.
pub(super) fn referee(config: Config) -> Option<Contribution<Bevy>> {
    let Config { panic_at, crash_at, succeed_at, fail_at, desync_at, .. } = config;
    let has_any = [panic_at, crash_at, succeed_at, fail_at, desync_at].iter().any(Option::is_some);
    (has_any || !config.error_at.is_empty()).then(|| {
        Contribution::<Bevy>::new("referee", move |play| {
            play.world_mut().insert_resource(config.clone());
            play.add_systems((nudge, judge));
            Ok(())
        })
    })
}

fn nudge(
    planted: Res<Config>,
    time: Res<PlayTime>,
    mut balls: Query<&mut Position, With<Velocity>>,
) {
    if planted.desync_at == Some(time.number)
        && let Some(mut ball) = balls.iter_mut().nth(1)
    {
        ball.0 += 0.01;
    }
}

fn judge(planted: Res<Config>, time: Res<PlayTime>, playsync: Res<Playsync>) {
    let now = Some(time.number);
    if planted.error_at.contains(&time.number) {
        playsync.error("a spark has no texture");
    }
    if planted.succeed_at == now {
        playsync.succeed("every ball is in the arena");
    }
    if planted.fail_at == now {
        playsync.fail("a ball left the arena");
    }
    if planted.crash_at == now {
        terminal::restore();
        eprintln!("the physics ran out of memory");
        process::exit(CRASH_STATUS);
    }
    assert!(planted.panic_at != now, "a ball is inside a wall");
}
