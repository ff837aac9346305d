//! A host and clients that greet each other over UDP.
//!
//! Build it with `cargo build -p playsync-bevy --example lobby`, and then run
//! `playsync run --verdict --file editors/bevy/examples/lobby.toml`. `lobby.play` plays it.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use bevy_app::{App, AppExit, FixedUpdate, ScheduleRunnerPlugin, Startup, Update};
use bevy_ecs::prelude::*;
use bevy_input::keyboard::{Key, KeyboardInput};
use bevy_input::{InputPlugin, prelude::*};
use bevy_time::TimePlugin;
use bevy_window::{Window, WindowPlugin};
use playsync_bevy::{Playsync, PlaysyncPlugin, Target};

const NAME_FIELD: [f64; 2] = [100.0, 50.0];
const READY_BUTTON: [f64; 2] = [100.0, 150.0];

#[derive(Resource)]
struct Socket(UdpSocket);

#[derive(Resource, Default)]
struct Me {
    name: String,
    is_ready: bool,
    x: i32,
    jumps: u32,
}

fn main() -> AppExit {
    App::new()
        .add_plugins((ScheduleRunnerPlugin::run_loop(Duration::from_millis(8)), TimePlugin))
        .add_plugins((InputPlugin, WindowPlugin::default()))
        .add_plugins(PlaysyncPlugin::default().targets(targets))
        .insert_resource(Me { name: "Player".to_owned(), ..Me::default() })
        .add_systems(Update, menu)
        .add_systems(FixedUpdate, walk)
        .add_systems(Startup, (open, check_rules))
        .add_systems(FixedUpdate, (host.run_if(is_host), join.run_if(not(is_host))))
        .run()
}

/// What `playsync click` and `playsync type` can name.
fn targets(world: &mut World) -> Vec<Target> {
    let me = world.resource::<Me>();
    let mut ready = Target::new("Menu/Ready", "Ready", READY_BUTTON);
    ready.disabled = me.is_ready;
    vec![Target::new("Menu/Name", &me.name, NAME_FIELD), ready]
}

fn menu(
    mut me: ResMut<Me>,
    mut keys: MessageReader<KeyboardInput>,
    window: Single<&Window>,
    mouse: Res<ButtonInput<MouseButton>>,
    playsync: Res<Playsync>,
) {
    if let Some(cursor) = window.cursor_position()
        && mouse.just_pressed(MouseButton::Left)
    {
        me.is_ready |= cursor.as_dvec2().distance(READY_BUTTON.into()) < 20.0;
    }
    for key in keys.read().filter(|key| key.state.is_pressed()) {
        match &key.logical_key {
            Key::Character(text) => me.name.push_str(text),
            Key::Backspace => _ = me.name.pop(),
            _ => continue,
        }
        playsync.watch("name", &me.name);
    }
}

fn walk(
    mut me: ResMut<Me>,
    keys: Res<ButtonInput<KeyCode>>,
    pads: Query<&Gamepad>,
    playsync: Res<Playsync>,
) {
    me.x += i32::from(keys.pressed(KeyCode::ArrowRight));
    me.x -= i32::from(keys.pressed(KeyCode::ArrowLeft));
    me.jumps += u32::from(keys.just_pressed(KeyCode::Space));
    for pad in &pads {
        me.x += pad.left_stick().x.round() as i32;
        me.jumps += u32::from(pad.just_pressed(GamepadButton::South));
    }
    playsync.watch("x", me.x);
    playsync.watch("jumps", me.jumps);
}

fn is_host(playsync: Res<Playsync>) -> bool {
    playsync.role().as_deref() != Some("client")
}

fn open(mut commands: Commands, playsync: Res<Playsync>) -> Result {
    let address = playsync.server_address().unwrap_or(Ipv4Addr::LOCALHOST.into());
    let server = SocketAddr::new(address, playsync.server_port().unwrap_or(7777));
    let socket = if is_host(playsync) {
        UdpSocket::bind((Ipv4Addr::UNSPECIFIED, server.port()))?
    } else {
        let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
        socket.connect(server)?;
        socket
    };
    socket.set_nonblocking(true)?;
    commands.insert_resource(Socket(socket));
    Ok(())
}

/// Games that differ in these would drift apart, so a difference is a desync.
fn check_rules(playsync: Res<Playsync>) {
    let speed = 0.1_f32;
    let spawn = [1.0_f32, 0.3, -2.0];
    playsync.check("rules", 0, (playsync.players(), "café", speed, spawn));
}

/// Answers each greeting with the number of players in the lobby.
fn host(
    socket: Res<Socket>,
    playsync: Res<Playsync>,
    mut guests: Local<HashMap<SocketAddr, bool>>,
) {
    let mut greeting = [0; 8];
    while let Ok((length, guest)) = socket.0.recv_from(&mut greeting) {
        guests.insert(guest, &greeting[..length] == b"ready");
        playsync.watch("ready", guests.values().filter(|is_ready| **is_ready).count());
        let present = guests.len() as u32 + 1;
        playsync.watch("present", present);
        // A guest that misses the answer greets again.
        let _ = socket.0.send_to(&present.to_be_bytes(), guest);
        if present == playsync.players() {
            playsync.succeed(format!("{present} players are in"));
        }
    }
}

fn join(socket: Res<Socket>, me: Res<Me>, playsync: Res<Playsync>) {
    let _ = socket.0.send(if me.is_ready { b"ready" } else { b"hello" });
    let mut present = [0; 4];
    while socket.0.recv(&mut present).is_ok() {
        playsync.watch("present", u32::from_be_bytes(present));
        if u32::from_be_bytes(present) == playsync.players() {
            playsync.succeed(format!("guest {} sees everyone", playsync.index()));
        }
    }
}
