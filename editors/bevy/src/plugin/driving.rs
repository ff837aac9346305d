//! Fits input to ticks. Bevy reads input once in an update, which may run any number of ticks.
//!
//! So input changes only in an update that runs a tick. That update runs no second one, and
//! another ends before a tick that has input of its own. The ticks left over run in the next.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_input::keyboard::KeyCode;
use bevy_input::{ButtonInput, InputSystems};
use bevy_time::{Fixed, Time, Virtual};
use playsync_editor::Driver;

use super::devices::{self, Devices, Hooks};
use super::player::Player;

#[derive(Resource)]
struct Driving {
    driver: Driver<World>,
    update: Update,
    /// The time of the ticks that were left over.
    owed: Duration,
}

/// What this update is to the driver.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Update {
    Plain,
    HasInput,
    /// The game has stopped its own time, as in a menu, so the update counts as a tick.
    Timeless,
}

pub(super) fn add(app: &mut App, hooks: Hooks) {
    let driver = Driver::new(hooks);
    let is_driven = || resource_exists::<Devices>;
    let is_busy = |player: Res<Player>, driving: Res<Driving>| {
        !player.orders.is_empty() || !driving.driver.is_idle() || !driving.owed.is_zero()
    };
    let begin = (begin_update.run_if(is_busy), devices::show_pointer.run_if(is_driven()));
    let keep_keys_down =
        devices::keep_keys_down.run_if(is_driven()).run_if(resource_exists::<ButtonInput<KeyCode>>);
    app.insert_resource(Driving { driver, update: Update::Plain, owed: Duration::ZERO })
        .add_systems(First, begin.chain().after(super::step_time))
        .add_systems(PreUpdate, keep_keys_down.after(InputSystems))
        .add_systems(FixedLast, end_tick)
        .add_systems(PostUpdate, devices::hide_pointer.run_if(is_driven()))
        .add_systems(Last, end_update.after(super::report));
}

fn begin_update(world: &mut World) {
    let mut player = world.resource_mut::<Player>();
    let orders = std::mem::take(&mut player.orders);
    let runs_freely = player.runs_freely();
    world.resource_scope(|world, mut driving: Mut<Driving>| {
        for call in orders {
            driving.driver.serve(world, call);
        }
        let time = world.resource::<Time<Virtual>>();
        let delta = time.delta();
        let owed = std::mem::take(&mut driving.owed).min(time.max_delta());
        let is_timeless = runs_freely && time.effective_speed() == 0.0;
        let mut fixed = world.resource_mut::<Time<Fixed>>();
        if runs_freely && !is_timeless {
            fixed.accumulate_overstep(owed);
        }
        let will_tick = fixed.overstep() + delta >= fixed.timestep();
        let has_input = (will_tick || is_timeless) && driving.driver.begin_tick(world);
        driving.update = match (is_timeless, has_input) {
            (true, _) => Update::Timeless,
            (false, true) => Update::HasInput,
            (false, false) => Update::Plain,
        };
    });
}

fn end_tick(player: Res<Player>, mut driving: ResMut<Driving>, mut fixed: ResMut<Time<Fixed>>) {
    if !player.is_in_fixed_loop {
        return;
    }
    driving.driver.end_tick();
    if driving.update == Update::HasInput || driving.driver.is_changing() {
        let left_over = fixed.timestep() * fixed.overstep_fraction_f64() as u32;
        fixed.discard_overstep(left_over);
        driving.owed += left_over;
    }
}

fn end_update(mut driving: ResMut<Driving>) {
    if std::mem::replace(&mut driving.update, Update::Plain) == Update::Timeless {
        driving.driver.end_tick();
    }
    driving.driver.poll();
}
