//! A host and clients that greet each other over UDP.
//!
//! Build it with `cargo build -p playsync-bevy --example lobby`, and then run
//! `playsync run --verdict --file editors/bevy/examples/lobby.toml`.

use std::collections::HashSet;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use bevy_app::{App, AppExit, FixedUpdate, ScheduleRunnerPlugin, Startup};
use bevy_ecs::prelude::*;
use bevy_time::TimePlugin;
use playsync_bevy::{Playsync, PlaysyncPlugin};

#[derive(Resource)]
struct Socket(UdpSocket);

fn main() -> AppExit {
    App::new()
        .add_plugins((ScheduleRunnerPlugin::run_loop(Duration::from_millis(8)), TimePlugin))
        .add_plugins(PlaysyncPlugin::default())
        .add_systems(Startup, (open, check_rules))
        .add_systems(FixedUpdate, (host.run_if(is_host), join.run_if(not(is_host))))
        .run()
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
fn host(socket: Res<Socket>, playsync: Res<Playsync>, mut guests: Local<HashSet<SocketAddr>>) {
    while let Ok((_, guest)) = socket.0.recv_from(&mut [0; 8]) {
        guests.insert(guest);
        let present = guests.len() as u32 + 1;
        playsync.watch("present", present);
        // A guest that misses the answer greets again.
        let _ = socket.0.send_to(&present.to_be_bytes(), guest);
        if present == playsync.players() {
            playsync.succeed(format!("{present} players are in"));
        }
    }
}

fn join(socket: Res<Socket>, playsync: Res<Playsync>) {
    let _ = socket.0.send(b"hello");
    let mut present = [0; 4];
    while socket.0.recv(&mut present).is_ok() {
        playsync.watch("present", u32::from_be_bytes(present));
        if u32::from_be_bytes(present) == playsync.players() {
            playsync.succeed(format!("guest {} sees everyone", playsync.index()));
        }
    }
}
