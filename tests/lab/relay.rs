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
    let began = Instant::now();
    let sent = fastrand::u64(..).to_le_bytes();
    let mut echo = [0; 8];
    socket.set_read_timeout(Some(patience)).unwrap();
    socket.send(&sent).unwrap();
    socket.recv(&mut echo).ok()?;
    assert_eq!(echo, sent);
    Some(began.elapsed())
}

#[test]
fn datagrams_are_delayed_lost_and_cut_live_and_the_row_says_so_everywhere() {
    lab(2, |lab| {
        let here = lab.host(1);
        let there = lab.host(2);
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
fn a_cap_slows_one_direction_and_its_queue_is_counted_and_bounded() {
    lab(1, |lab| {
        let host = lab.host(1);
        write_players(&host, "{ up = { bandwidth = '80kbit' } }");
        let _node = host.node(&[]);
        let _server = serve(&host);
        let [relay, _] = play(&host);
        let mut stream = host.within(|| TcpStream::connect(relay)).unwrap();
        let began = Instant::now();
        stream.write_all(&[7; 3000]).and_then(|()| stream.read_exact(&mut [0; 3000])).unwrap();
        assert!(began.elapsed() >= Duration::from_millis(300), "10 kB a second");

        let game = host.within(|| UdpSocket::bind("127.0.0.1:0")).unwrap();
        let traffic = |status: &Status| status.named("slow").unwrap().network.unwrap().traffic;
        host.wait_status("a full queue", |status| {
            // It empties in a second, so it is filled again for each look.
            for _ in 0..100 {
                game.send_to(&[7; 1000], relay).unwrap();
            }
            traffic(status).queued > 0 && traffic(status).overflowed > 0
        });

        host.ok(&["network", "slow", "--bandwidth", "0"]).expect_text("slow: clear");
        host.ok(&["network", "slow", "--down", "--cut"]).expect_text("up clear; down cut");
        stream.write_all(b"x").unwrap();
        stream.set_read_timeout(Some(MOMENT)).unwrap();
        assert!(stream.read(&mut [0]).is_err());
        host.ok(&["network", "slow", "--up", "--delay", "5ms"]).expect_text("up 5 ms; down clear");
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        stream.read_exact(&mut [0]).expect("the cut has ended");
        host.run(&["network", "slow", "--bandwidth", "64"]).expect_code(2).expect_text("256kbit");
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
        let here = lab.host(1);
        let there = lab.host(2);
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
fn a_server_whose_port_is_not_found_is_a_named_problem() {
    lab(1, |lab| {
        let host = lab.host(1);
        write_players(&host, "'mobile'");
        let _node = host.node(&[]);
        let _server = host.editor_with("server", json!({"role": "server"}));
        host.ok(&["play"]);
        host.wait_status("the problem", |status| {
            status.session.problems.concat().contains("the `network` of slow has no effect")
        });
        host.run(&["network", "server", "--cut"]).expect_code(1).expect_text("name a player");
    });
}

/// A server's row whose game is played by the test, and its listener on TCP port 7777.
fn listen(host: &Host) -> (Editor, TcpListener) {
    let listener = host.within(|| TcpListener::bind("0.0.0.0:7777")).unwrap();
    (host.editor_with("server", json!({"role": "server", "port": 7777})), listener)
}

fn descriptors_of(host: &Host) -> usize {
    let pid = host.node_file().unwrap().pid;
    std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count()
}

/// A new socket of the game.
fn join(host: &Host, relay: SocketAddr) -> UdpSocket {
    let game = host.within(|| UdpSocket::bind("127.0.0.1:0")).unwrap();
    game.connect(relay).unwrap();
    game
}

#[test]
fn a_restarted_node_gives_a_player_its_port_back_and_the_server_knows_it() {
    lab(1, |lab| {
        let host = lab.host(1);
        write_players(&host, "{}");
        let mut node = host.node(&[]);
        let server = host.within(|| UdpSocket::bind("0.0.0.0:7777")).unwrap();
        server.set_read_timeout(Some(MOMENT)).unwrap();
        let _row = host.editor_with("server", json!({"role": "server", "port": 7777}));
        let game = join(&host, play(&host)[0]);
        let heard_from = |word: u8| {
            wait("the server hears it", || {
                let _ = game.send(&[word]);
                let mut heard = [0];
                let (_, from) = server.recv_from(&mut heard).map_err(|error| error.to_string())?;
                if heard == [word] { Ok(from) } else { Err(String::new()) }
            })
        };
        let before = heard_from(1);
        node.terminate();
        let _node = host.node(&[]);
        assert_eq!(heard_from(2), before);
        assert_eq!(host.status().session.problems.concat(), "");
    });
}

#[test]
fn the_sockets_of_a_play_are_closed_when_it_ends() {
    lab(1, |lab| {
        let host = lab.host(1);
        write_players(&host, "{}");
        let _node = host.node(&[]);
        let _server = serve(&host);
        let [relay, _] = play(&host);
        let before = descriptors_of(&host);
        let games: Vec<_> = (0..20).map(|_| join(&host, relay)).collect();
        for game in &games {
            assert!(ping(game, DEADLINE).is_some());
        }
        let streams = [(); 10].map(|()| host.within(|| TcpStream::connect(relay)).unwrap());
        wait_until("they are served", || descriptors_of(&host) >= before + 35);
        // The cut keeps the server from hearing that these have closed.
        host.ok(&["network", "slow", "--cut"]);
        drop(streams);
        host.ok(&["stop", "--wait"]);
        wait_until("they are closed", || descriptors_of(&host) <= before);
    });
}

#[test]
fn a_node_that_is_out_of_descriptors_says_so_and_goes_on_answering() {
    lab(1, |lab| {
        let host = lab.host(1);
        write_players(&host, "{}");
        let _node = host.node(&[]);
        let _server = serve(&host);
        let [relay, _] = play(&host);
        let node = host.node_file().unwrap();
        let limit = (descriptors_of(&host) + 20) * 4 / 3;
        host.sh(&format!("prlimit --pid {} --nofile={limit}", node.pid));
        let games: Vec<_> = (0..32).map(|_| join(&host, relay)).collect();
        for game in &games {
            game.send(b"hello").unwrap();
        }
        let is_short = |status: &Status| status.warnings.concat().contains("file descriptors");
        host.wait_status("the warning", is_short);
        host.ok(&["stop", "--wait"]);
        host.wait_status("the end of the warning", |status| !is_short(status));

        let connect = || TcpStream::connect(("127.0.0.1", node.port)).unwrap();
        let free = limit - descriptors_of(&host);
        let idle: Vec<_> = host.within(|| (0..free + 6).map(|_| connect()).collect());
        host.run(&["status"]).expect_code(1).expect_text("out of file descriptors");
        drop(idle);
        host.wait_status("an answer", |status| status.named("slow").is_some());
    });
}

#[test]
fn what_the_server_said_before_it_closed_reaches_a_player_that_is_still_sending() {
    lab(1, |lab| {
        let host = lab.host(1);
        write_players(&host, "{ delay = '100ms' }");
        let _node = host.node(&[]);
        let (_row, listener) = listen(&host);
        let [relay, _] = play(&host);
        let mut game = host.within(|| TcpStream::connect(relay)).unwrap();
        let mut input = game.try_clone().unwrap();
        input.set_nodelay(true).unwrap();
        let steering = thread::spawn(move || {
            wait_until("the game learns of the close", || input.write_all(b"input").is_err());
        });
        let (mut server, _) = listener.accept().unwrap();
        server.read_exact(&mut [0; 50]).unwrap();
        server.write_all(b"the lobby is full").unwrap();
        drop(server);
        let mut words = [0; 17];
        game.read_exact(&mut words).unwrap();
        assert_eq!(&words, b"the lobby is full");
        steering.join().unwrap();
    });
}

#[test]
fn no_connection_succeeds_through_a_cut_or_to_a_server_that_does_not_listen() {
    lab(1, |lab| {
        let host = lab.host(1);
        write_players(&host, "{}");
        let _node = host.node(&[]);
        let (_row, listener) = listen(&host);
        let [relay, _] = play(&host);
        let connects = || host.within(|| TcpStream::connect(relay)).is_ok();
        assert!(connects());
        host.ok(&["network", "slow", "--cut"]);
        wait_until("the cut refuses it", || !connects());
        host.ok(&["network", "slow", "--clear"]);
        wait_until("the cut is over", connects);
        drop(listener);
        wait_until("it is refused as the server would", || !connects());
        let _listener = host.within(|| TcpListener::bind("0.0.0.0:7777")).unwrap();
        wait_until("the server is back", connects);
    });
}

#[test]
fn a_run_fails_if_its_bad_network_carried_nothing_and_shows_a_cut_that_lasted() {
    lab(1, |lab| {
        let host = lab.host(1);
        let _node = host.node(&[]);
        let _server = serve(&host);
        write_players(&host, "{}");
        host.ok(&["run", "--seconds", "0.1"]);
        host.write("cut.play", "network slow --cut\n");
        host.sh("sed -i '1i on_play = \"cut.play\"' playsync.toml");
        let run = host.run(&["run", "--seconds", "0.1", "--json"]).expect_code(1).json();
        assert_eq!(run["findings"][0]["kind"], "unchecked", "{run}");
        assert_eq!(run["editors"][0]["network"]["cut"], true, "{run}");
    });
}
