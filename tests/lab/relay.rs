//! A bad network for one player. The test is both the player's game and the server's.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::thread;
use std::time::{Duration, Instant};

use crate::harness::*;
use crate::ladder::fixture::*;

const MOMENT: Duration = Duration::from_millis(300);

/// Writes a project whose players write down where they are told that the server is.
fn write_players(host: &Host, network: &str) {
    let script =
        "echo $PLAYSYNC_SERVER_ADDRESS:$PLAYSYNC_SERVER_PORT >$PLAYSYNC_NAME; exec sleep 600";
    let [slow, direct] =
        ["slow", "direct"].map(|name| shell(name, script) + "during_play = true\n");
    project(host, &format!("{slow}network = {network}\n{direct}"));
}

/// Opens a server on `host` that echoes on port 7777, over both protocols.
fn serve(host: &Host) -> Editor {
    let bind =
        || (UdpSocket::bind("0.0.0.0:7777").unwrap(), TcpListener::bind("0.0.0.0:7777").unwrap());
    let (socket, listener) = host.within(bind);
    thread::spawn(move || {
        let mut buffer = [0; 2048];
        while let Ok((length, from)) = socket.recv_from(&mut buffer) {
            socket.send_to(&buffer[..length], from).unwrap();
        }
    });
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || std::io::copy(&mut &stream, &mut &stream));
        }
    });
    host.editor_with("server", json!({"role": "server", "port": 7777}))
}

/// Plays, and returns what `slow` and `direct` were told.
fn play(host: &Host) -> [SocketAddr; 2] {
    host.wait_editor("server", EditorState::Editing);
    host.ok(&["play", "--wait"]);
    ["slow", "direct"]
        .map(|name| wait(name, || read(host, name).trim().parse().map_err(|_| String::new())))
}

/// How long a datagram takes to come back, if it does within `patience`.
fn ping(socket: &UdpSocket, patience: Duration) -> Option<Duration> {
    let (began, sent, mut echo) = (Instant::now(), fastrand::u64(..).to_le_bytes(), [0; 8]);
    socket.set_read_timeout(Some(patience)).unwrap();
    socket.send(&sent).unwrap();
    socket.recv(&mut echo).ok()?;
    assert_eq!(echo, sent);
    Some(began.elapsed())
}

#[test]
fn datagrams_are_delayed_lost_and_cut_live_and_the_row_says_so_everywhere() {
    lab(2, |lab| {
        let (here, there) = (lab.host(1), lab.host(2));
        write_players(&here, "{}");
        let _nodes = lab.nodes(&[]);
        let _server = serve(&there);
        let [relay, direct] = play(&here);
        assert!(relay.ip().is_loopback() && relay.port() != 7777);
        assert_eq!(direct.to_string(), "10.52.0.2:7777");
        let game = here.within(|| UdpSocket::bind("127.0.0.1:0")).unwrap();
        game.connect(relay).unwrap();
        assert!(ping(&game, DEADLINE).is_some());

        here.ok(&["network", "slow", "--delay", "150ms"]).expect_text("slow: 150 ms");
        assert!(ping(&game, DEADLINE) >= Some(MOMENT), "the delay is each way");
        for flags in [&["--cut"][..], &["--clear", "--loss", "100%"]] {
            here.ok(&[&["network", "slow"], flags].concat());
            assert_eq!(ping(&game, 2 * MOMENT), None);
        }
        here.ok(&["network", "slow", "--preset", "broadband"]);
        assert!(ping(&game, DEADLINE).is_some());
        let shown = "20+-2 ms (8 packets, 0.1 kB, 2 lost)";
        wait_until("the other machine shows it", || there.ok(&["status"]).stdout.contains(shown));
        there.ok(&["network"]).expect_text(&format!("slow@host1: {shown}"));

        here.run(&["network", "--cut"]).expect_code(2).expect_text("NAME");
        here.run(&["network", "direct", "--cut"]).expect_code(1).expect_text("`network = {}`");
        here.run(&["network", "nobody", "--cut"])
            .expect_code(2)
            .expect_text("with a relay are slow");
        here.run(&["network", "slow", "--delay", "11s"]).expect_code(2).expect_text("0 to 10 s");
        there.run(&["network", "slow", "--cut"]).expect_code(2).expect_text("say slow@host1");
        there.run(&["network", "slow@host1", "--cut"]).expect_code(1).expect_text("not paired");
    });
}

#[test]
fn a_stream_arrives_whole_through_loss_jitter_and_a_cut() {
    lab(1, |lab| {
        let host = lab.host(1);
        write_players(&host, "{ delay = '10ms', jitter = '10ms', loss = 30 }");
        let _node = host.node(&[]);
        let _server = serve(&host);
        let [relay, _] = play(&host);
        let mut game = host.within(|| TcpStream::connect(relay)).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let sent: Vec<u8> = (0..1 << 20).map(|_| rng.u8(..)).collect();
        game.write_all(&sent).unwrap();
        let mut echo = vec![0; sent.len()];
        game.read_exact(&mut echo).unwrap();
        assert!(echo == sent);
        host.wait_status("stalls", |status| {
            status.named("slow").unwrap().network.unwrap().traffic.lost > 0
        });

        host.ok(&["network", "slow", "--clear", "--cut"]);
        game.write_all(b"held").and_then(|()| game.shutdown(Shutdown::Write)).unwrap();
        game.set_read_timeout(Some(MOMENT)).unwrap();
        assert!(game.read(&mut echo).is_err());
        host.ok(&["network", "slow", "--clear"]);
        game.set_read_timeout(Some(DEADLINE)).unwrap();
        assert_eq!(std::io::read_to_string(game).unwrap(), "held", "and then the server's end");
    });
}

#[test]
fn another_machine_changes_it_only_with_allow_control() {
    lab(2, |lab| {
        let (here, there) = (lab.host(1), lab.host(2));
        write_players(&here, "'wifi'");
        let mut nodes = lab.team(&[]);
        let cut = || there.run(&["network", "slow@host1", "--cut"]);
        cut().expect_code(1).expect_text("runs without --allow-control");
        nodes[0].terminate();
        let _node = here.node(&["--secure", "--allow-control"]);
        wait_until("it is allowed", || cut().stdout.contains("slow: cut"));
        assert!(here.status().named("slow").unwrap().network.unwrap().conditions.cut);
    });
}

#[test]
fn a_server_without_a_port_is_a_named_problem() {
    lab(1, |lab| {
        let host = lab.host(1);
        write_players(&host, "'mobile'");
        let _node = host.node(&[]);
        let _server = host.editor_with("server", json!({"role": "server"}));
        host.ok(&["status"]).expect_text("the `network` of slow has no effect");
        host.run(&["network", "server", "--cut"]).expect_code(1).expect_text("name a player");
    });
}

#[test]
fn a_player_whose_relay_went_with_its_node_is_a_named_problem_until_the_next_play() {
    lab(1, |lab| {
        let host = lab.host(1);
        write_players(&host, "{}");
        let mut node = host.node(&[]);
        let _server = serve(&host);
        play(&host);
        let problems = || host.status().session.problems.concat();
        assert_eq!(problems(), "");
        node.terminate();
        let _node = host.node(&[]);
        wait_until("it is named", || problems().contains("began before its relay"));
        host.ok(&["stop", "--wait"]);
        host.ok(&["play", "--wait"]);
        assert_eq!(problems(), "");
    });
}
