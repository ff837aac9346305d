//! Launching, asking to close, killing, and taking over.

use crate::harness::EditorState::{Editing, Playing};
use crate::harness::*;
use crate::machine::{PROGRAM, Windows};

fn launch(windows: &Windows, command: &[&str]) {
    windows
        .write("playsync.toml", format!("[[editor]]\nname = 'it'\ncommand = {}", json!(command)));
    windows.ok(&["up"]);
}

#[test]
fn a_restarted_node_takes_over_the_editors_of_one_that_was_killed() {
    lab(1, |lab| {
        let windows = Windows::boot(lab.host(1));
        windows.sample_project(&[("kart", &[])]);
        windows.node(&[]);
        windows.ok(&["up"]);
        windows.ok(&["play", "--wait"]);
        let pid = windows.wait_editor("kart", Playing).pid;
        let file = windows.windows(&["cmd", "/c", "type", r"%USERPROFILE%\.playsync\node.json"]);
        let node = file.json()["pid"].to_string();
        windows.windows(&["taskkill", "/f", "/pid", &node]).expect_code(0);

        windows.node(&[]);
        assert_eq!(windows.wait_editor("kart", Playing).pid, pid);
        windows.ok(&["stop", "--wait"]);
        windows.wait_editor("kart", Editing);
        windows.ok(&["logs", "kart"]).expect_text("playing");
        assert_eq!(windows.ok(&["down", "--json"]).json()["stop_method"], "Quit");
    });
}

#[test]
fn a_program_with_a_window_is_asked_to_close_it() {
    lab(1, |lab| {
        let windows = Windows::boot(lab.host(1));
        // The first program with a window starts Wine's desktop, as a child of its own.
        windows.start(&["notepad"]);
        wait_until("the desktop", || windows.running("explorer.exe") == 1);
        // `cmd` has no window, as Godot's console wrapper has none.
        launch(&windows, &["cmd", "/c", "start", "/wait", "notepad"]);
        wait_until("its window", || windows.running("notepad.exe") == 2);
        let outcome = windows.ok(&["quit", "it", "--json"]).json();
        assert_eq!(outcome["stop_method"], "Quit", "{outcome}");
        assert_eq!(windows.running("notepad.exe"), 1, "the user's own is left");
    });
}

#[test]
fn a_console_program_gets_ctrl_break_and_leaves_no_survivor() {
    lab(1, |lab| {
        let windows = Windows::boot(lab.host(1));
        // Under Wine it ends a thread and calls no handler, so this program has only one.
        launch(&windows, &["ping", "-n", "300", "127.0.0.1"]);
        let outcome = windows.ok(&["quit", "it", "--json"]).json();
        assert_eq!(outcome["stop_method"], "Quit", "{outcome}");
        assert_eq!(outcome["survivors"], json!([]), "{outcome}");
    });
}

#[test]
fn a_kill_takes_a_descendant_that_has_lost_its_parent_and_its_mark() {
    lab(1, |lab| {
        let windows = Windows::boot(lab.host(1));
        let script = "set PLAYSYNC_LAUNCH=\r\ncmd /c start /b ping -n 300 127.0.0.1\r\nnotepad\r\n";
        windows.write("game.bat", script);
        launch(&windows, &["cmd", "/c", "game.bat"]);
        wait_until("both", || {
            ["ping.exe", "notepad.exe"].map(|program| windows.running(program)) == [1, 1]
        });
        assert_eq!(
            windows.ok(&["quit", "it", "--force", "--json"]).json()["stop_method"],
            "ForceKill"
        );
        assert_eq!(windows.running("ping.exe"), 0);
    });
}

#[test]
fn ctrl_c_ends_a_run_that_is_waiting_for_its_node() {
    lab(1, |lab| {
        let windows = Windows::boot(lab.host(1));
        windows.sample_project(&[("kart", &[])]);
        let mut run = windows.spawn(&["run", "--seconds", "600"]);
        windows.wait_editor("kart", Playing);
        // Wine makes Ctrl-C of it.
        run.signal(Signal::INT);
        run.finish().expect_text("interrupted");
        wait_until("every process to end", || windows.running("playsync.exe") == 0);
    });
}

#[test]
fn a_hidden_node_holds_neither_the_program_nor_the_project_nor_a_pipe() {
    lab(1, |lab| {
        let windows = Windows::boot(lab.host(1));
        windows
            .write("playsync.toml", "[[editor]]\nname = 'it'\ncommand = ['notepad']\ncwd = 'C:/'");
        windows.sh("../../../playsync up | cat").expect_text("it");
        let delete = format!(r#"del "{PROGRAM}" && rmdir /s /q "D:\Mes jeux""#);
        let drive = windows.folder().ancestors().nth(2).unwrap();
        windows.write(drive.join("delete.bat"), delete);
        windows.windows(&["cmd", "/c", r"D:\delete.bat"]).expect_code(0);
        assert!(!windows.folder().exists() && !drive.join("Program Files/playsync.exe").exists());
        assert_eq!(windows.running("playsync.exe"), 2, "the node and a keeper");
    });
}
