//! `playsync.toml` at work: launching, readiness, crashes, and other machines.

use std::net::{TcpListener, UdpSocket};
use std::time::Duration;

use playsync_protocol::status::StopMethod;

use crate::harness::*;
use crate::ladder::fixture::*;

const MOMENT: Duration = Duration::from_millis(500);
const IDLE: &str = "echo up; exec sleep 600";

#[test]
fn a_node_started_as_last_time_takes_the_file_that_it_is_given() {
    lab(1, |lab| {
        let host = lab.host(1);
        let file = host.write("elsewhere/editors.toml", plain("c", IDLE));
        let _node = host.node(&["--auto", "--file", file.to_str().unwrap()]);
        assert!(host.wait_editor("c", EditorState::Stopped).managed);
    });
}

#[test]
fn nothing_runs_until_asked_and_a_second_launch_is_harmless() {
    lab(1, |lab| {
        let host = lab.host(1);
        let script = "echo $PLAYSYNC_{NAME,ROLE,INDEX,COUNT,TAGS,HOME} $FROM_FILE $FROM_SHELL \
            >>../told; echo up; exec sleep 600";
        let keys = "count = 2\nrole = 'r'\ntags = ['a', 'b']\ncwd = 'é x'\nenv.FROM_FILE = 'f'";
        host.write("é x/keep", "");
        project(&host, &format!("\u{feff}{}{keys}", plain("c", script)).replace('\n', "\r\n"));
        let _node = host.node(&[]);
        assert!(host.wait_editor("c-2", EditorState::Stopped).managed);
        assert_eq!(read(&host, "told"), "");

        host.sh("FROM_SHELL=s playsync launch c-2");
        assert_eq!(read(&host, "told"), format!("c-2 r 2 2 a,b {} f s\n", host.home().display()));
        host.ok(&["launch", "c"]).expect_text("c-1: ready").expect_text("c-2: already running");
        assert_eq!(read(&host, "told").lines().count(), 2);
        host.wait_editor("c-1", EditorState::Running);
    });
}

#[test]
fn launch_waits_for_a_tcp_or_udp_port_and_refuses_one_that_is_taken() {
    lab(1, |lab| {
        let host = lab.host(1);
        let table = |name, port| format!("{}ready.port = {port}\n", shell(name, IDLE));
        project(&host, &(table("tcp", 7001) + &table("udp", 7002)));
        let _node = host.node(&[]);
        let mut up = host.spawn(&["up"]);
        up.wait_line("udp: waiting for port 7002");
        wait_until("both to start", || {
            host.status().editors.iter().all(|editor| editor.pid.is_some())
        });
        let _tcp = host.within(|| TcpListener::bind("127.0.0.1:7001")).unwrap();
        host.wait_editor("tcp", EditorState::Running);
        stays(MOMENT, "it waits", || up.is_running());
        let _udp = host.within(|| UdpSocket::bind("[::]:7002")).unwrap();
        up.finish().expect_code(0);

        host.run(&["restart", "tcp"]).expect_code(1).expect_text("port 7001 is in use");
    });
}

#[test]
fn a_launch_that_fails_says_why() {
    lab(1, |lab| {
        let host = lab.host(1);
        let absent = "[[editor]]\nname = 'absent'\ncommand = ['./absent']\n";
        let dies = plain("dies", "echo no licence >&2; exit 3");
        project(&host, &format!("{absent}{dies}{}", plain("mute", "exec sleep 600")));
        let _node = host.node(&[]);
        let fails = |args: &[&str], code, text| host.run(args).expect_code(code).expect_text(text);
        fails(&["launch", "absent"], 1, "build it");
        fails(&["launch", "dies"], 1, "status 3; last lines: no licence");
        fails(&["launch", "mute", "--timeout", "0.2"], 1, "not ready after 0.2 s");
        fails(&["launch", "mutte"], 2, "did you mean mute?");
        fails(&["up", "--file", "other.toml"], 2, "there is no");
        host.write("bad.toml", "[[editor]]\nname = 'a'\nunity = \"C:\\Work\\Game\"");
        fails(&["up", "--file", "bad.toml"], 2, "bad.toml:3").expect_text("forward slashes");
    });
}

/// Under a node that `env` started with `setting`, a program runs and its exit status is known.
fn launches_under(lab: &Lab, setting: &str) {
    let host = lab.host(1);
    project(&host, &plain("dies", "exit 3"));
    Process::start("node", host.command("env").arg(setting).arg(binary()).arg("node"));
    host.wait_status("the node", |_| true);
    host.run(&["launch", "dies"]).expect_code(1).expect_text("exited with status 3");
}

#[test]
fn a_node_with_an_empty_tmpdir_can_launch() {
    lab(1, |lab| launches_under(lab, "TMPDIR="));
}

#[test]
fn an_exit_status_is_known_under_a_node_that_ignores_sigchld() {
    lab(1, |lab| launches_under(lab, "--ignore-signal=CHLD"));
}

#[test]
fn servers_come_up_first_and_go_down_last() {
    lab(1, |lab| {
        let host = lab.host(1);
        let script = |start: f32, stop: f32| {
            format!(
                "trap 'sleep {stop}; echo -$PLAYSYNC_NAME >>order; exit' TERM
                sleep {start}; echo +$PLAYSYNC_NAME >>order; echo up; sleep 600 & wait"
            )
        };
        let client = plain("client", &script(0., 0.3));
        let server = plain("server", &script(0.3, 0.));
        project(&host, &format!("{client}{server}role = 'server'"));
        let _node = host.node(&[]);
        host.ok(&["up"]);
        host.ok(&["down"]);
        assert_eq!(read(&host, "order"), "+server\n+client\n-client\n-server\n");

        project(&host, &format!("{client}{}role = 'server'", plain("server", "exit 1")));
        host.run(&["up"]).expect_code(1).expect_text("client: not launched");
    });
}

#[test]
fn an_exit_that_nobody_asked_for_is_a_crash_even_with_no_node() {
    lab(1, |lab| {
        let host = lab.host(1);
        let dies = |name, end| {
            plain(
                name,
                &format!("echo up; until [ -e {name} ]; do sleep 0.05; done; printf oops; {end}"),
            )
        };
        project(&host, &(dies("seen", "kill -SEGV $$") + &dies("unseen", "exit 7")));
        let mut node = host.node(&[]);
        let up = json_of(&host, &["up"]);
        host.write("seen", "");
        let row = host.wait_editor("seen", EditorState::Crashed);
        assert_eq!(row.reason.unwrap(), "it ended by signal 11 (SIGSEGV); last lines: up | oops");
        assert_eq!(row.stop_method, None);

        node.kill();
        host.write("unseen", "");
        wait_until("it exits", || !runs(&up["editors"][1]["current_pid"]));
        node.restart();
        let row = host.wait_editor("unseen", EditorState::Crashed);
        assert_eq!(row.reason.unwrap(), "it exited with status 7; last lines: up | oops");
    });
}

#[test]
fn a_during_play_program_follows_play_once_its_user_has_asked() {
    lab(2, |lab| {
        let host = lab.host(1);
        let colleague = lab.host(2);
        project(&host, &format!("{}during_play = true", plain("player", IDLE)));
        let _nodes = lab.nodes(&[]);
        let editor = host.editor("game");
        colleague.ok(&["play"]);
        editor.wait_for(EditorState::Playing);
        let is_idle = || host.status().named("player").unwrap().state == EditorState::Stopped;
        stays(MOMENT, "it has not started", is_idle);
        colleague.ok(&["stop"]);
        editor.wait_for(EditorState::Editing);

        host.ok(&["up"]).expect_text("will start on play");
        assert!(is_idle());
        colleague.ok(&["play"]);
        let row =
            host.wait_status("the player", |status| status.named("player").unwrap().pid.is_some());
        colleague.ok(&["stop"]);
        let stopped = host.wait_editor("player", EditorState::Stopped);
        assert_eq!(stopped.stop_method, Some(StopMethod::Quit));
        assert!(!runs(&json!(row.named("player").unwrap().pid)));
    });
}

#[test]
fn clients_enter_play_when_the_server_editor_says_that_it_listens() {
    lab(1, |lab| {
        let host = lab.host(1);
        let keys = "role = 'server'\nready = { bridge = true, log = 'listening' }";
        project(&host, &format!("{}{keys}", shell("server", "exec sleep 600")));
        let _node = host.node(&[]);
        let mut up = host.spawn(&["up"]);
        let pid = host.wait_editor("server", EditorState::Starting).pid;
        let server = host.editor_with("server", json!({"pid": pid}));
        let client = host.editor("c");
        up.finish().expect_code(0);

        host.ok(&["play"]);
        server.wait_for(EditorState::Playing);
        stays(MOMENT, "the client waits", || client.state() == EditorState::Editing);
        server.notify("log", json!({"level": "info", "text": "listening on 7777"}));
        client.wait_for(EditorState::Playing);
    });
}

#[test]
fn unity_that_is_open_already_is_noticed_and_restarted_with_its_own_version() {
    lab(1, |lab| {
        let host = lab.host(1);
        let unity = "Unity/Hub/Editor/6000.0.9f1/Editor/Unity";
        host.write(unity, "#!/bin/bash\nPROJECT=$PWD/Game; . editor.bash agree\n");
        host.sh(&format!("chmod +x {unity}"));
        host.write("Game/ProjectSettings/ProjectVersion.txt", "m_EditorVersion: 6000.0.9f1\n");
        host.write("Game/Packages/manifest.json", r#"{"dependencies": {"dev.playsync": "1"}}"#);
        let lock = host.write("Game/Temp/UnityLockfile", "");
        project(&host, "[[editor]]\nname = 'game'\nunity = 'Game'");
        let _node = host.node(&[]);
        let open = Process::start(
            "unity",
            host.command(host.folder().join(unity)).args(["-projectpath", "Game"]),
        );
        host.wait_editor("game", EditorState::Editing);

        let launched = json_of(&host, &["launch", "game"]);
        assert_eq!(launched["result"], "already_running");
        assert_eq!(launched["current_pid"], open.pid());
        assert!(lock.exists());
        let restarted = json_of(&host, &["restart", "game"]);
        assert_stopped(&restarted, "Quit", "agreed");
        assert!(runs(&restarted["current_pid"]) && !lock.exists());
    });
}

#[test]
fn an_editor_opened_by_hand_restarts_with_its_command_line_and_twins_need_ids() {
    lab(1, |lab| {
        let host = lab.host(1);
        editors(&host, &["unused"]);
        let _node = host.node(&[]);
        let open = || Process::start("twin", host.command("bash").args(["editor.bash", "twin"]));
        let first = open();
        let mut second = open();
        let status = host.wait_status("both", |status| status.count(EditorState::Editing) == 2);
        host.run(&["quit", "twin"]).expect_code(2).expect_text("ambiguous");

        let id = &status.editors.iter().find(|editor| editor.pid == Some(first.pid())).unwrap().id;
        let restarted = json_of(&host, &["restart", id]);
        assert_stopped(&restarted, "Quit", "agreed");
        assert!(runs(&restarted["current_pid"]) && second.is_running());
    });
}

#[test]
fn a_restart_crosses_to_a_paired_machine_that_allows_it() {
    lab(2, |lab| {
        let here = lab.host(1);
        let there = lab.host(2);
        editors(&there, &["agree"]);
        let mut nodes = lab.team(&["--allow-control"]);
        let launched = json_of(&here, &["launch", "agree@host2"]);
        let restarted = json_of(&here, &["restart", "agree@host2"]);
        assert_stopped(&restarted, "Quit", "agreed");
        assert_eq!(restarted["previous_pid"], launched["current_pid"]);
        here.wait_status("the method", |status| {
            status.named("agree").is_some_and(|row| row.stop_method == Some(StopMethod::Quit))
        });
        here.run(&["quit", "agree"]).expect_code(2).expect_text("say agree@host2");

        let private = there.editor("private");
        here.run(&["quit", "private@host2"]).expect_code(2).expect_text("playsync.toml");
        assert!(private.methods().is_empty());

        nodes[1].terminate();
        let _node = there.node(&["--secure"]);
        wait_linked(&lab.hosts());
        here.run(&["down", "--on", "host2"]).expect_code(1).expect_text("without --allow-control");
        assert!(runs(&restarted["current_pid"]));
    });
}

#[test]
fn in_lan_mode_nothing_crosses_until_the_machines_are_paired() {
    lab(2, |lab| {
        let here = lab.host(1);
        let there = lab.host(2);
        editors(&there, &["agree"]);
        let _nodes = lab.colleagues(&["--allow-control"]);
        for command in ["launch", "quit", "logs"] {
            here.run(&[command, "agree@host2"]).expect_code(1).expect_text("not paired");
        }
        here.ok(&["trust", "add", &there.id()]);
        here.run(&["launch", "agree@host2"]).expect_code(1).expect_text("not paired");
        assert_eq!(there.status().named("agree").unwrap().pid, None);

        there.ok(&["trust", "add", &here.id()]);
        for command in ["launch", "logs", "quit"] {
            here.ok(&[command, "agree@host2"]);
        }
    });
}
