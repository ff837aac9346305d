//! A paddle that `playsync press NAME key:Left` and `key:Right` move, by one in each frame.

use bevy_ecs::prelude::*;
use playsync_editor::protocol::drive::InputKind;
use playsync_editor::{Driven, Gesture};

use crate::Playsync;

pub(super) struct Keys;

/// It appears with the first key of a play.
#[derive(Resource, Default)]
pub(super) struct Paddle {
    position: i64,
    left: bool,
    right: bool,
}

impl Driven<World> for Keys {
    fn inputs(&self, _: &World, kind: InputKind) -> Result<Vec<String>, String> {
        match kind {
            InputKind::Key => Ok(["Left", "Right", "Up", "Down"].map(String::from).into()),
            _ => Err("has only the arrow keys, such as key:Left".to_owned()),
        }
    }

    fn apply(&mut self, world: &mut World, gesture: Gesture) {
        let Gesture::Set(_, key, value) = gesture else { return };
        let mut paddle = world.get_resource_or_init::<Paddle>();
        match key.as_str() {
            "Left" => paddle.left = value != 0.0,
            "Right" => paddle.right = value != 0.0,
            _ => {}
        }
    }
}

pub(super) fn steer(paddle: Option<ResMut<Paddle>>, playsync: Res<Playsync>) {
    if let Some(mut paddle) = paddle {
        paddle.position += i64::from(paddle.right) - i64::from(paddle.left);
        playsync.watch("paddle", paddle.position);
    }
}
