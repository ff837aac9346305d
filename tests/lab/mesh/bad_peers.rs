//! Peers that are broken, hostile, or of another release.

use std::net::UdpSocket;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use playsync_certs::tls;
use playsync_node::wire::{Close, Envelope, Kind, Preface, Purpose, Refusal};
use playsync_protocol::limits;
use playsync_protocol::status::Mode;
use tokio::task::JoinSet;

use super::impostor::{Impostor, endpoint, first_packets, node_of, play, stranger, wait_status};
use super::rejects;
use crate::harness::*;

#[test]
fn a_bad_greeting_is_refused_with_its_reason() {
    lab(2, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let preface = Preface::new(Mode::Lan, Purpose::Link).to_bytes();
        let greetings = [
            (b"GET / HTTP/1.1\r\n".to_vec(), Refusal::Malformed),
            (b"playsync\x01\0\x01\0\0\0".to_vec(), Refusal::Older),
            (b"playsync\x07\0\0\0\0\0".to_vec(), Refusal::Newer),
            (Preface::new(Mode::Secure, Purpose::Link).to_bytes().to_vec(), Refusal::OtherMode),
            ([&preface[..], b"\x03\0\0\0\0\0\xff"].concat(), Refusal::Malformed),
            ([&preface[..], &5000u32.to_le_bytes()].concat(), Refusal::TooLarge),
        ];
        play(&lab.host(2), async || {
            for (bytes, refusal) in &greetings {
                let mut peer = Impostor::connect(&endpoint("0.0.0.0:0"), node_of(&host)).await;
                peer.write(bytes).await;
                assert_eq!(peer.closed().await.0, Close::Refused(*refusal));
            }
        });
        let status = host.wait_status("every reason to be shown", |status| {
            greetings.iter().all(|(_, refusal)| rejects(status, &refusal.to_string()))
        });
        assert_eq!(status.peers, []);
    });
}

#[test]
fn a_secure_node_writes_nothing_to_a_stranger() {
    lab(2, |lab| {
        lab.host(1).node(&["--secure"]);
        play(&lab.host(2), async || {
            let mut peer = Impostor::connect(&endpoint("0.0.0.0:0"), node_of(&lab.host(1))).await;
            peer.write(&Preface::new(Mode::Secure, Purpose::Link).to_bytes()).await;
            assert_eq!(peer.closed().await, (Close::Refused(Refusal::NotPaired), Vec::new()));
        });
    });
}

#[test]
fn unknown_kinds_are_skipped_and_malformed_ones_counted() {
    lab(2, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        play(&lab.host(2), async || {
            let name = "n".repeat(10 * limits::NAME_BYTES);
            let mut peer = Impostor::link(&endpoint("0.0.0.0:0"), node_of(&host), &name).await;
            for kind in [31, 63, 95, 175, 191, 207, 224, u16::MAX] {
                let envelope = Envelope { kind: Kind(kind), body: vec![0xff; 20] };
                peer.write(&envelope.to_frame().unwrap()).await;
                peer.datagram(&envelope.to_datagram());
            }
            let longest = Envelope { kind: Kind(u16::MAX), body: vec![0; Envelope::BODY_BYTES] };
            peer.write(&longest.to_frame().unwrap()).await;
            peer.write(b"\x01\0\0\0x").await;
            peer.datagram(b"\x01\0\xff");

            let status = wait_status(&host, "both malformed messages", |status| {
                rejects(status, "it has no kind") && rejects(status, "cannot be read")
            });
            let status = status.await;
            assert_eq!(status.rejected.iter().map(|row| row.count).sum::<u64>(), 2);
            assert_eq!(status.linked(), 1);
            assert_eq!(status.peers[0].name.len(), limits::NAME_BYTES);

            peer.write(&(limits::MESSAGE_BYTES as u32 + 1).to_le_bytes()).await;
            assert_eq!(peer.closed().await.0, Close::Refused(Refusal::TooLarge));
        });
        host.wait_status("the frame to be rejected", |status| rejects(status, "larger than"));
    });
}

#[test]
fn random_messages_of_every_kind_leave_the_node_serving() {
    lab(3, |lab| {
        let hosts = [lab.host(1), lab.host(2)];
        lab.nodes_on(&hosts, &[]);
        let editors = hosts.each_ref().map(|host| host.editor("Game"));
        play(&lab.host(3), async || {
            let mut random = fastrand::Rng::with_seed(1);
            let mut peer =
                Impostor::link(&endpoint("0.0.0.0:0"), node_of(&hosts[0]), "noise").await;
            for kind in (0..160).cycle().take(3200) {
                let body =
                    (0..random.usize(..40)).map(|_| random.u8(..) >> random.u8(..8)).collect();
                peer.write(&Envelope { kind: Kind(kind), body }.to_frame().unwrap()).await;
            }
            peer.write(&u32::MAX.to_le_bytes()).await;
            assert_eq!(peer.closed().await.0, Close::Refused(Refusal::TooLarge));
        });
        editors[1].press(Action::Play);
        editors[0].wait_for(EditorState::Playing);
    });
}

#[test]
fn the_node_past_the_limit_is_refused() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&["--discovery", "off"]);
        play(&host, async || {
            let node = ([127, 0, 0, 1], 8053).into();
            let mut peers = Vec::new();
            for n in 1..limits::NODES {
                // One address may only start so many handshakes in a second.
                let from = endpoint(&format!("127.0.1.{}:0", n % 16 + 1));
                peers.push(Impostor::link(&from, node, "one of many").await);
            }
            wait_status(&host, "a full mesh", |status| status.linked() == limits::NODES - 1).await;
            let extra = Impostor::link(&endpoint("127.0.2.1:0"), node, "one too many").await;
            assert_eq!(extra.closed().await.0, Close::Refused(Refusal::Full));

            peers[0].connection.close(Close::Goodbye.code().into(), b"");
            wait_status(&host, "one to leave", |status| status.linked() == limits::NODES - 2).await;
            let _next = Impostor::link(&endpoint("127.0.2.1:0"), node, "next").await;
            let status = wait_status(&host, "its place to be taken", |status| {
                status.peers.iter().any(|peer| peer.name == "next")
            });
            assert_eq!(status.await.peers.len(), limits::NODES - 1);
        });
    });
}

#[test]
fn a_flood_of_handshakes_keeps_no_member_out() {
    lab(3, |lab| {
        let target = lab.host(1);
        let member = lab.host(2);
        let flooder = lab.host(3);
        let mut nodes = lab.team_on(&[target.clone(), member.clone()], &[]);
        let editors = [target.editor("Game"), member.editor("Game")];
        flooder.sh("for n in $(seq 100 107); do ip addr add 10.52.0.$n/24 dev eth0; done");
        let over = AtomicBool::new(false);
        let began = Instant::now();
        let flood = async || {
            let unanswered = first_packets(50).await;
            let blind = UdpSocket::bind("0.0.0.0:0").unwrap();
            let sources: Vec<_> = (100..108).map(|n| endpoint(&format!("10.52.0.{n}:0"))).collect();
            let config = stranger();
            let mut idlers = JoinSet::new();
            while !over.load(Relaxed) && began.elapsed() < DEADLINE {
                for packet in &unanswered {
                    blind.send_to(packet, node_of(&target)).unwrap();
                }
                while idlers.try_join_next().is_some() {}
                for from in sources.iter().take(200 - idlers.len()) {
                    let dial =
                        from.connect_with(config.clone(), node_of(&target), tls::SERVER_NAME);
                    idlers.spawn(async { Some(dial.ok()?.await.ok()?.closed().await) });
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        std::thread::scope(|scope| {
            scope.spawn(|| play(&flooder, flood));
            target
                .wait_status("the flood to show", |status| rejects(status, "too many handshakes"));
            nodes[1].restart();
            wait_linked(&[target.clone(), member.clone()]);
            editors[1].id();
            editors[1].press(Action::Play);
            editors[0].wait_for(EditorState::Playing);
            assert!(began.elapsed() < DEADLINE, "the flood ended first");
            over.store(true, Relaxed);
        });
        assert_eq!(target.status().peers.len(), 1);
    });
}
