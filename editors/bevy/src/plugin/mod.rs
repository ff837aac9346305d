//! Makes an `App` a player.

mod devices;
mod driving;
mod keys;
mod player;

use std::path::PathBuf;

use bevy_app::RunFixedMainLoopSystems::{AfterFixedMainLoop, BeforeFixedMainLoop};
use bevy_app::{MainScheduleOrder, prelude::*};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_time::{Fixed, Time, TimeSystems, Virtual};
use playsync_editor::{Options, Target};

use self::devices::Hooks;
use self::player::Player;
use crate::Playsync;

/// Makes the game of a `player = true` entry a full member of its session.
///
/// It adds the [`Playsync`] resource, delays `Startup` until the server is ready, and holds, pauses
/// and steps the game through `Time<Virtual>`. A frame is one run of `FixedUpdate`. Input from
/// playsync's commands arrives as Bevy's own messages.
///
/// In a game that playsync did not launch, and in a release build, it adds only the resource,
/// which then has its defaults.
#[derive(Debug, Clone, Default)]
pub struct PlaysyncPlugin {
    in_release_builds: bool,
    hooks: Hooks,
}

impl PlaysyncPlugin {
    /// Takes part in a release build too. Do not ship such a build.
    pub fn in_release_builds(mut self) -> Self {
        self.in_release_builds = true;
        self
    }

    /// Lets `click`, `type --into`, `tree` and `expect --text` find what `list` says is on the
    /// screen. It is called for each such command.
    pub fn targets(mut self, list: fn(&mut World) -> Vec<Target>) -> Self {
        self.hooks.targets = Some(list);
        self
    }

    /// Lets `shot` see the game. `save` has a PNG written to the file, now or within ten seconds.
    pub fn picture(mut self, save: fn(&mut World, PathBuf)) -> Self {
        self.hooks.picture = Some(save);
        self
    }
}

impl Plugin for PlaysyncPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Playsync>();
        let is_launched = std::env::var_os("PLAYSYNC_PLAYER").is_some_and(|value| value == "1");
        if is_launched && (cfg!(debug_assertions) || self.in_release_builds) {
            join(app, Options::new("game"), self.hooks.clone());
        }
    }
}

fn join(app: &mut App, options: Options, hooks: Hooks) {
    let player = match Player::start(options) {
        Ok(player) => player,
        Err(error) => return eprintln!("playsync: {error}"),
    };
    let mark_loop = |is_in| move |mut player: ResMut<Player>| player.is_in_fixed_loop = is_in;
    app.insert_resource(Playsync(player.reporter()))
        .insert_resource(player)
        .add_systems(Main, follow.before(Main::run_main))
        .add_systems(First, (hold_time.before(TimeSystems), step_time.after(TimeSystems)))
        .add_systems(RunFixedMainLoop, mark_loop(true).in_set(BeforeFixedMainLoop))
        .add_systems(RunFixedMainLoop, mark_loop(false).in_set(AfterFixedMainLoop))
        .add_systems(FixedLast, |mut player: ResMut<Player>| player.count_frame())
        .add_systems(Last, report);
    driving::add(app, hooks);
}

fn report(mut player: ResMut<Player>) {
    player.report();
}

fn follow(
    mut player: ResMut<Player>,
    mut order: ResMut<MainScheduleOrder>,
    mut exit: MessageWriter<AppExit>,
    mut has_begun: Local<bool>,
) {
    let is_first = !std::mem::replace(&mut *has_begun, true);
    if is_first {
        player.wait_for_play();
    } else {
        player.obey();
    }
    if player.is_quitting() {
        exit.write(AppExit::Success);
        // No frame runs, so the game reads nothing more from its network. Systems that act on
        // `AppExit` are in `Last`, which runs if the game ever began.
        order.startup_labels.clear();
        order.labels.retain(|label| !is_first && *label == Last.intern());
    }
}

/// Pauses time while the session says so, and then gives the game its own setting back.
fn hold_time(player: Res<Player>, mut time: ResMut<Time<Virtual>>, mut own: Local<Option<bool>>) {
    if !player.runs_freely() {
        own.get_or_insert(time.is_paused());
        time.pause();
    } else if own.take() == Some(false) {
        time.unpause();
    }
}

fn step_time(
    player: Res<Player>,
    fixed: Res<Time<Fixed>>,
    mut virtual_time: ResMut<Time<Virtual>>,
    mut time: ResMut<Time>,
) {
    if player.owes_a_frame() {
        virtual_time.advance_by(fixed.timestep());
        *time = virtual_time.as_generic();
    }
}
