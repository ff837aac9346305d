//! Both ends of a game's traffic, for the benchmark of a player's relay.
//!
//! `ping echo PORT` returns every datagram. `ping SECONDS PORT...` sends 1,000 a second to each port
//! of this host, and prints each round trip in milliseconds.

use std::net::{Ipv4Addr, UdpSocket};
use std::time::{Duration, Instant};
use std::{env, io, thread};

const RATE: u32 = 1000;
const BYTES: usize = 200;
/// After this much silence, the rest are lost.
const PATIENCE: Duration = Duration::from_secs(2);

fn main() -> io::Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let mut ports = arguments[1..].iter().map(|port| port.parse::<u16>().expect("a port"));
    let Ok(seconds) = arguments[0].parse::<u32>() else {
        return ports.try_for_each(echo);
    };
    let players: Vec<_> = ports.map(|port| thread::spawn(move || ping(port, seconds))).collect();
    let trips: Vec<_> =
        players.into_iter().map(|player| player.join().expect("no panic")).collect();
    for trip in trips.into_iter().collect::<io::Result<Vec<_>>>()?.concat() {
        println!("{}", trip.as_secs_f64() * 1e3);
    }
    Ok(())
}

fn echo(port: u16) -> io::Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, port))?;
    let mut datagram = [0; BYTES];
    loop {
        let (length, from) = socket.recv_from(&mut datagram)?;
        socket.send_to(&datagram[..length], from)?;
    }
}

fn ping(port: u16, seconds: u32) -> io::Result<Vec<Duration>> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    socket.connect((Ipv4Addr::LOCALHOST, port))?;
    socket.set_read_timeout(Some(PATIENCE))?;
    let began = Instant::now();
    let count = seconds * RATE;
    let receive = || {
        let mut datagram = [0; BYTES];
        socket.recv(&mut datagram).ok()?;
        let sent = u128::from_le_bytes(*datagram.first_chunk()?);
        Some(began.elapsed() - Duration::from_nanos_u128(sent))
    };
    thread::scope(|scope| {
        let trips = scope.spawn(|| (0..count).map_while(|_| receive()).collect());
        for number in 0..count {
            thread::sleep(
                (Duration::from_secs(number.into()) / RATE).saturating_sub(began.elapsed()),
            );
            let mut datagram = [0; BYTES];
            datagram[..16].copy_from_slice(&began.elapsed().as_nanos().to_le_bytes());
            socket.send(&datagram)?;
        }
        Ok(trips.join().expect("no panic"))
    })
}
