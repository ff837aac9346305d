//! The dashboard in a real terminal.

use std::time::Duration;
use std::{env, fs};

use playsync_tui::{Dashboard, Options, Update};

use crate::harness::*;

/// Runs `command` so that [`expect_restored`] can tell what it did to the terminal.
fn open(host: &Host, command: &str) -> Terminal {
    let script = format!(
        "before=$(stty -g)
         sh -c 'echo $$ >pid; exec {command}'
         code=$?
         [ \"$(stty -g)\" = \"$before\" ] && echo \"exit $code, line settings as before\""
    );
    host.write("open.sh", script);
    host.terminal(80, 24, "sh open.sh")
}

#[track_caller]
fn expect_restored(terminal: &Terminal, code: u8) -> String {
    let screen = terminal.wait_text(&format!("exit {code}, line settings as before"));
    assert_eq!(modes(terminal), "alternate 0, mouse 0, cursor 1");
    screen
}

fn modes(terminal: &Terminal) -> String {
    let format = "alternate #{alternate_on}, mouse #{mouse_any_flag}, cursor #{cursor_flag}";
    terminal.tmux(&["display-message", "-p", format]).trim().to_owned()
}

#[test]
#[ignore = "needs tmux"]
#[cfg(feature = "bevy")]
fn keys_play_pause_step_stop_quit_and_kill_real_editors() {
    lab(1, |lab| {
        let host = lab.host(1);
        let entry = |name: &str, flag: &str| {
            let command = json!([binary(), "sample-editor", flag]);
            format!("[[editor]]\nname = \"{name}\"\ncommand = {command}\n")
        };
        host.write("playsync.toml", entry("alpha", "--leak") + &entry("beta", "--hang"));
        let terminal = open(&host, "playsync");
        let press = |key, state: EditorState| {
            terminal.press(&[key]);
            for name in ["alpha", "beta"] {
                host.wait_editor(name, state);
                terminal.wait_row(&[name, &format!(" {state}  ")]);
            }
        };
        terminal.wait_text("p play");
        press("U", EditorState::Editing);
        press("p", EditorState::Playing);
        press("Space", EditorState::Paused);

        let next = host.wait_editor("alpha", EditorState::Paused).frame.unwrap() + 1;
        terminal.press(&["."]);
        terminal.wait_row(&["alpha", "‖ paused", &format!(" {next} ")]);
        press("s", EditorState::Editing);
        terminal.wait_text("leaked 3 texture");

        terminal.press(&["g", "Q"]);
        terminal.wait_text("Quit alpha on host1?");
        terminal.press(&["y"]);
        terminal.wait_row(&["alpha", "■ stopped", "Quit"]);

        let pid = host.wait_editor("beta", EditorState::Editing).pid.unwrap();
        terminal.press(&["j", "Q", "y"]);
        terminal.wait_row(&["beta is quitting", "K kills it now"]);
        terminal.press(&["K", "y"]);
        terminal.wait_row(&["beta", "■ stopped", "ForceKill"]);
        let reason = host.wait_editor("beta", EditorState::Stopped).stop_reason.unwrap();
        assert!(reason.contains("force"), "the countdown ran out instead: {reason}");
        wait_until("beta's process to be gone", || !fs::exists(format!("/proc/{pid}")).unwrap());

        terminal.press(&["q"]);
        expect_restored(&terminal, 0);
    });
}

#[test]
#[ignore = "needs tmux"]
#[cfg(feature = "bevy")]
fn a_panic_on_another_machine_is_shown_with_its_place_until_the_next_play() {
    lab(2, |lab| {
        let here = lab.host(1);
        let there = lab.host(2);
        lab.colleagues(&[]);
        let server = here.sample_editor("server", &["--succeed-at", "1"]);
        let _client = there.sample_editor("client", &["--panic-at", "30", "--error-pause"]);
        let terminal = open(&here, "playsync");
        terminal.wait_row(&["server", "○ editing"]);
        terminal.wait_row(&["client", "○ editing"]);
        terminal.wait_text("all well");

        terminal.press(&["p"]);
        terminal.wait_row(&["paused by client:", "faults.rs:"]);
        terminal.wait_row(&["server", "‖ paused"]);
        wait_until("the server's own notice", || server.stderr().contains("faults.rs:"));

        terminal.press(&["s"]);
        terminal.wait_row(&["server", "○ editing"]);
        terminal.wait_row(&["!client", "○ editing", " 1 "]);
        let screen = terminal.wait_row(&["! client:", "faults.rs:"]);
        assert!(screen.contains("1 problem") && screen.contains("panicked: a ball"), "{screen}");
        terminal.press(&["]"]);
        terminal.wait_row(&["▌client"]);

        // A step is a new play, which stays short of the planted panic.
        terminal.press(&["1", "."]);
        terminal.wait_row(&["client", "‖ paused"]);
        terminal.wait_text("all well");
    });
}

#[test]
#[ignore = "needs tmux"]
fn a_terminal_that_reports_no_size_is_drawn_on_and_can_still_be_resized() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        host.editor("Kites");
        let terminal = host.terminal(80, 24, "stty rows 0 cols 0; playsync");
        terminal.wait_row(&["Kites", "○ editing"]);
        terminal.wait_text("q close");
        terminal.resize(160, 30);
        terminal.wait_text("Follows");

        if cfg!(feature = "bevy") {
            let editor = host.terminal(80, 24, "stty rows 0 cols 0; playsync sample-editor");
            editor.wait_row(&["o  ", "| editing"]);
        }
    });
}

#[test]
#[ignore = "needs tmux"]
fn it_says_when_the_node_has_gone_and_leads_again_once_it_is_back() {
    lab(1, |lab| {
        let host = lab.host(1);
        let mut node = host.node(&[]);
        let editor = host.editor("Game");
        let terminal = open(&host, "playsync");
        terminal.wait_row(&["Game", "○ editing"]);

        node.kill();
        terminal.wait_text("the node has stopped");
        terminal.press(&["p"]);
        terminal.wait_text("not sent");

        node.restart();
        terminal.wait_text("all well");
        assert_eq!(editor.methods(), [""; 0]);
        terminal.press(&["p"]);
        terminal.wait_row(&["Game", "► playing"]);

        terminal.press(&["s", "q"]);
        expect_restored(&terminal, 0);
        editor.wait_for(EditorState::Editing);
    });
}

#[test]
#[ignore = "needs tmux"]
fn a_dashboard_that_is_the_node_warns_before_it_takes_that_away() {
    lab(1, |lab| {
        let host = lab.host(1);
        let terminal = open(&host, "playsync");
        terminal.wait_text("playsync install PROJECT");
        assert_eq!(modes(&terminal), "alternate 1, mouse 1, cursor 0");
        host.editor("Game");
        terminal.wait_row(&["Game", "○ editing"]);

        terminal.resize(1, 1);
        terminal.wait_screen("a picture of one cell", |screen| screen.trim().chars().count() <= 1);
        terminal.resize(80, 24);
        terminal.press(&["q"]);
        terminal.wait_text("1 attached editor");
        terminal.press(&["y"]);
        expect_restored(&terminal, 0);
        host.run(&["status"]).expect_code(1).expect_text("no node");
    });
}

#[test]
#[ignore = "needs tmux"]
fn signals_restore_the_terminal_and_stop_its_own_node() {
    lab(1, |lab| {
        let host = lab.host(1);
        for signal in ["TERM", "INT", "HUP"] {
            let terminal = open(&host, "playsync");
            terminal.wait_text("No editors");
            host.sh(&format!("kill -{signal} $(cat pid)"));
            expect_restored(&terminal, 0);
            assert!(!host.home().join("node.json").exists(), "SIG{signal} left the node's file");
        }
    });
}

#[test]
#[ignore = "needs tmux"]
fn closing_the_terminal_ends_the_dashboard_and_its_node() {
    lab(1, |lab| {
        let host = lab.host(1);
        let terminal = open(&host, "playsync");
        terminal.wait_text("No editors");
        let pid = fs::read_to_string(host.folder().join("pid")).unwrap();
        terminal.tmux(&["kill-server"]);
        wait_until("its process to end", || !fs::exists(format!("/proc/{}", pid.trim())).unwrap());
        assert!(!host.home().join("node.json").exists());
    });
}

#[test]
#[ignore = "needs tmux"]
fn a_panic_restores_the_terminal_before_its_message() {
    const NAME: &str = "dashboard::a_panic_restores_the_terminal_before_its_message";
    // The product has no key that panics, so this test is also the program in the terminal.
    if env::var_os("PLAYSYNC_TEST_PANIC").is_some() {
        let dashboard = Dashboard::new(Options::default());
        dashboard.feed().send(Update::Status(Box::default()));
        return dashboard.run(|_| panic!("a planted bug")).unwrap();
    }
    lab(1, |lab| {
        let tests = env::current_exe().unwrap();
        let variables = "env PLAYSYNC_TEST_PANIC=1 RUST_BACKTRACE=0";
        let command = format!("{variables} {tests:?} --ignored --nocapture --exact {NAME}");
        let terminal = open(&lab.host(1), &command);
        terminal.wait_text("No editors");
        terminal.press(&["p"]);
        assert!(expect_restored(&terminal, 101).contains("a planted bug"));
    });
}

#[test]
#[ignore = "needs tmux"]
fn two_dashboards_pair_their_machines_and_one_removes_the_other() {
    lab(2, |lab| {
        let [first, second] = [1, 2].map(|number| open(&lab.host(number), "playsync --secure"));
        first.wait_text("SECURE");
        second.wait_text("SECURE");
        let show_code = || {
            first.press(&["c"]);
            let screen = first.wait_text("playsync pair ");
            screen.split("playsync pair ").nth(1).unwrap().split('`').next().unwrap().to_owned()
        };
        let withdrawn = show_code();
        first.press(&["Escape"]);
        first.wait_text("pairing cancelled");
        let code = show_code();
        assert_ne!(code, withdrawn);

        second.type_text(&format!("C{code}"));
        second.press(&["Enter"]);
        first.wait_text("paired with host2");
        second.wait_text("paired with host1");
        first.press(&["3"]);
        first.wait_row(&["host2", "connected", "paired"]);
        first.wait_text("admitted by host1");

        first.press(&["X", "y"]);
        first.wait_text("removed host2");
        lab.host(1).wait_status("the link to close", |status| status.linked() == 0);
    });
}

#[test]
#[ignore = "needs tmux"]
fn a_read_only_dashboard_moves_nobody_and_writes_only_on_change() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let editor = host.editor("Game");
        let terminal = open(&host, "playsync --read-only --ascii");
        terminal.wait_row(&["Game", "o editing"]);
        terminal.press(&["4", "p"]);
        assert!(terminal.wait_text("this dashboard is read-only").is_ascii());

        let output = host.write("output", "");
        terminal.tmux(&["pipe-pane", &format!("cat >>{output:?}")]);
        let written = || fs::read_to_string(&output).unwrap();
        stays(Duration::from_millis(1500), "nothing is written", || written().is_empty());
        assert_eq!(editor.methods(), [""; 0]);

        editor.notify("log", json!({"level": "info", "text": "\u{1b}]2;retitled\u{7}"}));
        wait_until("the line to be written", || written().contains("retitled"));
        assert!(!written().contains("\u{1b}]2;"));
    });
}

#[test]
#[ignore = "needs tmux"]
fn asking_for_secure_mode_never_shows_a_lan_node() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        assert!(expect_restored(&open(&host, "playsync --secure"), 2).contains("LAN mode"));
    });
}

#[test]
fn without_a_terminal_it_says_what_to_use_and_starts_nothing() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.run(&[]).expect_code(2).expect_text("needs a terminal").expect_text("playsync status");
        assert!(!host.home().exists());
    });
}
