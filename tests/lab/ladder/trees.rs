//! What a stop does to the processes that an editor started.

use super::fixture::*;
use super::{PATIENT, quit};
use crate::harness::*;

#[test]
fn a_grandchild_that_ignores_sigterm_is_killed_before_the_stop_is_done() {
    lab(1, |lab| {
        let host = lab.host(1);
        let script = "(trap '' TERM; echo $BASHPID >grandchild; echo up; exec sleep 600) & wait";
        project(&host, &plain("server", script));
        let _node = host.node(&[]);
        host.ok(&["up"]);
        let result = quit(&host, "server", &["--exit-timeout", "0.5"]);
        assert_stopped(&result, "ForceKill", "did not exit");
        assert!(!runs(&pid_in(&host, "grandchild")));
    });
}

#[test]
fn a_kill_reaches_an_orphan_in_another_session_with_no_environment() {
    lab(1, |lab| {
        let host = lab.host(1);
        let script = "(env -i setsid sleep 600 & echo $! >orphan); echo up; exec sleep 600";
        project(&host, &plain("server", script));
        let _node = host.node(&[]);
        host.ok(&["up"]);
        assert_stopped(&quit(&host, "server", &["--force"]), "ForceKill", "forced");
        assert!(!runs(&pid_in(&host, "orphan")));
    });
}

#[test]
fn quit_waits_for_the_game_and_lists_and_leaves_other_survivors() {
    lab(1, |lab| {
        let host = lab.host(1);
        let script = format!(
            "setsid sleep 600 & echo $! >ide
            setsid sh -c 'until [ -e close ]; do sleep 0.05; done' game --editor-pid $$ &
            echo $! >game; {}",
            bridge("agree")
        );
        project(&host, &format!("{}ready.bridge = true", shell("editor", &script)));
        let _node = host.node(&[]);
        let editor = json_of(&host, &["up"])["current_pid"].clone();
        let mut quitting = host.spawn(&[&["quit", "editor", "--json"], &PATIENT[..]].concat());
        wait_until("the editor exits", || !runs(&editor));
        stays(std::time::Duration::from_millis(1500), "quit waits", || quitting.is_running());

        host.write("close", "");
        let result = quitting.finish().expect_code(0).json();
        let ide = pid_in(&host, "ide");
        assert_stopped(&result, "Quit", "agreed");
        assert_eq!(result["survivors"], json!([{"pid": ide, "name": "sleep"}]));
        assert!(runs(&ide) && !runs(&pid_in(&host, "game")));
    });
}

#[test]
fn an_editor_opened_by_hand_loses_its_descendants_and_not_its_process_group() {
    lab(1, |lab| {
        let host = lab.host(1);
        editors(&host, &["unused"]);
        let _node = host.node(&[]);
        let terminal = format!(
            "sleep 600 & echo $! >sibling; (sleep 600 & echo $! >child; {}) & wait",
            bridge("eof")
        );
        let mut terminal = Process::start("terminal", host.command("bash").args(["-c", &terminal]));
        host.wait_editor("eof", EditorState::Editing);
        assert_stopped(&quit(&host, "eof", &PATIENT), "ForceKill", "EOF");
        assert!(!runs(&pid_in(&host, "child")));
        assert!(runs(&pid_in(&host, "sibling")) && terminal.is_running());
    });
}

#[test]
fn what_a_crashed_script_left_in_its_group_is_still_stopped() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &plain("script", "sleep 600 & echo $! >server; exit 1"));
        let _node = host.node(&[]);
        host.run(&["up"]).expect_code(1);
        let server = pid_in(&host, "server");
        assert!(runs(&server));
        assert_eq!(quit(&host, "script", &PATIENT)["stop_method"], "Quit");
        assert!(!runs(&server));
    });
}

#[test]
fn a_program_outlives_a_sigterm_to_every_playsync_process() {
    lab(1, |lab| {
        let host = lab.host(1);
        let script = "echo $PPID >keeper; echo up; until [ -e go ]; do sleep 0.05; done
            echo afterwards; exec sleep 600";
        project(&host, &plain("server", script));
        let mut node = host.node(&[]);
        host.ok(&["up"]);
        let line = format!("/proc/{}/cmdline", pid_in(&host, "keeper"));
        assert_eq!(std::fs::read_to_string(line).unwrap(), "playsync\0keep\0");
        node.terminate();
        host.sh("kill $(cat keeper); touch go");
        node.restart();
        host.spawn(&["logs", "--follow"]).wait_line("afterwards");
        assert_stopped(&quit(&host, "server", &PATIENT), "Quit", "SIGTERM");
        wait_until("the keeper ends with its program", || !runs(&pid_in(&host, "keeper")));
    });
}
