//! Starting together, servers first and pausing on one frame, with sample editors on three hosts.
#![cfg(feature = "bevy")]

use playsync_protocol::status::Outcome;

use crate::harness::EditorState::{Editing, Held, Paused, Playing};
use crate::harness::*;

fn frames(status: &Status) -> Vec<u64> {
    status.editors.iter().map(|editor| editor.frame.unwrap()).collect()
}

#[test]
fn editors_wait_for_the_slowest_then_pause_on_one_frame_and_step_as_one() {
    lab(3, |lab| {
        lab.nodes(&[]);
        let editors = [("quick", "0s", "20"), ("middling", "400ms", "21"), ("slow", "1s", "22")];
        let editors: Vec<_> = lab
            .hosts()
            .iter()
            .zip(editors)
            .map(|(host, (name, load, fps))| {
                host.sample_editor(name, &["--load-time", load, "--fps", fps])
            })
            .collect();
        let host = lab.host(1);
        host.wait_status("three editors", |status| status.count(Editing) == 3);

        editors[2].freeze();
        let mut play = host.spawn(&["play", "--together", "--wait"]);
        let status = host.wait_status("two to be held", |status| {
            status.count(Held) == 2 && status.session.waiting_for.len() == 1
        });
        assert_eq!(status.session.waiting_for, [status.named("slow").unwrap().id.clone()]);
        editors[2].thaw();
        play.finish().expect_code(0);
        for editor in editors.iter() {
            editor.wait_line("playing at frame 0");
        }
        let status =
            host.wait_status("the spread", |status| status.session.start_spread_ms.is_some());
        assert!(status.named("slow").unwrap().enter_ms >= Some(1000));

        host.wait_status("frames to run", |status| frames(status).iter().all(|&frame| frame > 10));
        host.ok(&["pause", "--wait"]);
        let status = host.wait_status("one frame", |status| {
            status.count(Paused) == 3 && status.session.frame_spread == Some(0)
        });
        lab.host(3).ok(&["step", "5"]);
        editors[1].send("step");
        host.wait_status("six more", |now| frames(now) == [frames(&status)[0] + 6; 3]);
    });
}

#[test]
fn play_pressed_in_an_editor_starts_together_when_the_configuration_says_so() {
    lab(2, |lab| {
        lab.host(1).write(".playsync/config.toml", "start = \"together\"\n");
        lab.nodes(&[]);
        // Without a load, a busy node's hold may come after the first frame.
        let leader = lab.host(1).sample_editor("leader", &["--load-time", "2s"]);
        let slow = lab.host(2).sample_editor("slow", &[]);
        lab.host(1).wait_editor("slow", Editing);
        slow.freeze();
        leader.send("play");
        leader.wait_line("held at frame 0");
        slow.thaw();
        lab.host(1).wait_status("both to run", |status| status.count(Playing) == 2);
    });
}

#[test]
fn clients_enter_play_only_when_the_server_is_playing() {
    lab(3, |lab| {
        lab.nodes(&[]);
        let server =
            lab.host(3).sample_editor("server", &["--role", "server", "--load-time", "300ms"]);
        let clients = [lab.host(1).sample_editor("a", &[]), lab.host(2).sample_editor("b", &[])];
        for host in &lab.hosts() {
            host.wait_editor("server", Editing);
        }
        server.freeze();
        let mut play = lab.host(1).spawn(&["play", "--wait"]);
        lab.host(2).wait_status("the wait", |status| status.session.waiting_for.len() == 1);
        stays(std::time::Duration::from_millis(300), "the clients to wait", || {
            clients.iter().all(|client| !client.stdout().contains("entering"))
        });
        server.thaw();
        play.finish().expect_code(0);
        assert_eq!(lab.host(1).status().count(Playing), 3);
    });
}

#[test]
fn losing_the_leading_node_leaves_nobody_held() {
    lab(2, |lab| {
        let mut nodes = lab.nodes(&["--start-timeout", "4s"]);
        lab.host(1).sample_editor("stuck", &[]).freeze();
        let other = lab.host(2).sample_editor("other", &[]);
        lab.host(1).ok(&["play", "--together"]);
        other.wait_line("held");
        nodes[0].kill();
        other.wait_line("playing");
    });
}

#[test]
fn promise_1_a_step_in_a_stopped_client_pauses_it_and_its_server() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let server = host.editor_with("server", json!({"role": "server"}));
        server.set_load_time(std::time::Duration::from_millis(300));
        let client = host.sample_editor("client", &["--load-time", "300ms"]);
        client.send("step");
        server.wait_for(Paused);
        host.wait_status("the client to rest on frame 1", |status| {
            let client = status.named("client").unwrap();
            let is_done = client
                .progress
                .as_ref()
                .is_some_and(|progress| progress.outcome == Outcome::Reached);
            is_done && (client.state, client.frame) == (Paused, Some(1))
        });
        assert!(!client.stdout().contains("playing"), "{}", client.stdout());
    });
}
