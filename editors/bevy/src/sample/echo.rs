//! Real packets between sample editors on one machine, for a simulated network to act on.

use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::sync::Arc;
use std::time::Instant;

use bevy_ecs::prelude::*;

use crate::{AddSystems, Bevy, Contribution, Playsync};

/// The most packets that are read in one frame.
const PACKETS: usize = 1024;

/// Sends each packet back, on the port that it returns.
pub(super) fn server() -> io::Result<(u16, Contribution<Bevy>)> {
    let socket = Arc::new(open()?);
    let port = socket.local_addr()?.port();
    let server = Contribution::<Bevy>::new("echo", move |play| {
        let socket = Arc::clone(&socket);
        play.add_systems(move || {
            let mut packet = [0; 8];
            for _ in 0..PACKETS {
                match socket.recv_from(&mut packet) {
                    Ok((length, client)) => _ = socket.send_to(&packet[..length], client),
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                    // Windows reports here that an earlier client has gone.
                    Err(_) => {}
                }
            }
        });
        Ok(())
    });
    Ok((port, server))
}

/// Sends the time to the session's server in each frame, and watches the round trip.
pub(super) fn client() -> Contribution<Bevy> {
    Contribution::<Bevy>::new("echo", |play| {
        let socket = open()?;
        let began = Instant::now();
        play.add_systems(move |playsync: Res<Playsync>| {
            let now_ms = began.elapsed().as_millis() as u64;
            let address = playsync.server_address().filter(|address| address.is_loopback());
            if let Some(server) = address.zip(playsync.server_port()) {
                // The next frame sends another.
                let _ = socket.send_to(&now_ms.to_be_bytes(), server);
            }
            let mut sent = [0; 8];
            let answers = std::iter::from_fn(|| socket.recv(&mut sent).ok().map(|_| sent));
            if let Some(sent_ms) = answers.take(PACKETS).map(u64::from_be_bytes).last() {
                playsync.watch("round trip ms", now_ms.saturating_sub(sent_ms));
            }
        });
        Ok(())
    })
}

fn open() -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}
