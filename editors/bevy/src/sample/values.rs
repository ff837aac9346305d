//! What the sample game watches and checks.

use bevy_ecs::prelude::*;

use super::scene::{Bounces, Position, Velocity};
use crate::{AddSystems, Bevy, Contribution, PlayTime, Playsync};

/// Checks the balls' positions under `checks` keys. Games at one frame rate have the same.
pub(super) fn inspector(watch: bool, checks: u32) -> Contribution<Bevy> {
    Contribution::<Bevy>::new("inspector", move |play| {
        let keys = Vec::from_iter((1..=checks).map(|number| match number {
            1 => "balls".to_owned(),
            _ => format!("balls-{number}"),
        }));
        let inspect = move |playsync: Res<Playsync>,
                            time: Res<PlayTime>,
                            bounces: Res<Bounces>,
                            balls: Query<&Position, With<Velocity>>| {
            let balls = Vec::from_iter(balls.iter().map(|position| position.0));
            for key in keys.iter() {
                playsync.check(key, time.number, &balls);
            }
            if watch {
                playsync.watch("bounces", bounces.0);
                for (number, position) in (1..).zip(balls) {
                    playsync.watch(&format!("ball {number}"), position);
                }
            }
        };
        play.add_systems(inspect);
        Ok(())
    })
}
