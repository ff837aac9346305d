//! Nothing outlives what it was launched for, and nothing else is ended in its place.

use crate::harness::*;
use crate::ladder::fixture::*;
#[cfg(feature = "bevy")]
use crate::run::sample;

#[cfg(feature = "bevy")]
#[test]
fn what_a_killed_run_leaves_is_ended_by_the_next_run_by_down_or_by_a_standing_node() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &sample("game", "--role server"));
        let orphan = || {
            let mut run = host.spawn(&["run", "--seconds", "600"]);
            host.wait_editor("game", EditorState::Playing);
            run.kill();
            pid_in(&host, "game")
        };
        let first = orphan();
        host.ok(&["run", "--frames", "5"]);
        assert!(!runs(&first) && !runs(&pid_in(&host, "game")));

        let second = orphan();
        host.ok(&["down"]);
        assert!(!runs(&second));

        let _node = host.node(&[]);
        let third = orphan();
        wait_until("the node ends it", || !runs(&third));
    });
}

#[cfg(feature = "bevy")]
#[test]
#[ignore = "needs tmux"]
fn a_run_that_loses_its_terminal_takes_its_editors_down() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &sample("game", ""));
        let terminal = host.terminal(80, 24, "playsync run --seconds 600");
        host.wait_editor("game", EditorState::Playing);
        terminal.tmux(&["kill-server"]);
        wait_until("it has quit", || !runs(&pid_in(&host, "game")));
    });
}

#[cfg(feature = "bevy")]
#[test]
fn only_a_second_ctrl_c_kills_during_the_take_down() {
    lab(1, |lab| {
        let host = lab.host(1);
        let deaf = plain(
            "deaf",
            "trap 'touch asked' TERM; echo $$ >deaf; echo up; while :; do sleep 0.1; done",
        );
        project(&host, &(sample("game", "") + &deaf));
        let mut run = host.spawn(&["run", "--frames", "1", "--exit-timeout", "600"]);
        wait_until("it is asked", || host.folder().join("asked").exists());
        run.signal(Signal::INT);
        stays(std::time::Duration::from_secs(1), "it runs", || runs(&pid_in(&host, "deaf")));
        run.signal(Signal::INT);
        run.finish().expect_code(1).expect_text("FAIL force-kill: deaf");
    });
}

#[test]
fn a_program_ends_with_its_play_whatever_becomes_of_its_entry() {
    lab(1, |lab| {
        let host = lab.host(1);
        let tool = plain("tool", "echo up; exec sleep 600");
        host.write("other.toml", &tool);
        let _node = host.node(&[]);
        let editor = host.editor("game");
        for file in ["other.toml", "playsync.toml"] {
            project(&host, &(shell("bot", "exec sleep 600") + "during_play = true"));
            host.ok(&["up"]);
            editor.press(Action::Play);
            let bot = json!(host.wait_editor("bot", EditorState::Playing).pid);
            project(&host, &tool);
            host.ok(&["launch", "tool", "--file", file]);
            editor.press(Action::Stop);
            wait_until("the bot has ended", || !runs(&bot));
        }
    });
}

#[test]
fn a_copy_that_a_player_leaves_is_ended_and_anything_else_is_named() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.write("copy.bash", "echo $$ >copy; while :; do sleep 1; done");
        let script = "setsid bash copy.bash & setsid tail -f /dev/null & echo $! >browser; \
                      until [[ -s copy && $(</proc/$!/comm) == tail ]]; do sleep 0.1; done";
        project(&host, &(shell("game", script) + "player = true\nready.bridge = false"));
        let run = host.run(&["run", "--seconds", "600"]);
        let browser = pid_in(&host, "browser");
        run.expect_text(&format!("tail (pid {browser})"));
        wait_until("the copy has ended", || !runs(&pid_in(&host, "copy")));
        assert!(runs(&browser));
    });
}

#[test]
fn stopped_entries_make_way_for_an_editor_and_can_still_be_launched() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &(plain("p", "echo up; exec sleep 600") + "count = 64"));
        let _node = host.node(&[]);
        let full = host.wait_status("every entry", |status| status.editors.len() == 64);
        host.editor("by hand");
        let status = host.status();
        let evicted =
            full.editors.iter().find(|editor| status.editor(&editor.id).is_none()).unwrap();
        host.ok(&["launch", &evicted.name]);
        host.wait_editor(&evicted.name, EditorState::Running);
        host.wait_editor("by hand", EditorState::Editing);
        host.ok(&["down"]);
    });
}

/// A command in which `script` has a pid namespace of its own, and there the pid `pid`.
fn sandboxed(pid: u32, script: &str) -> String {
    let next = format!("echo {} >/proc/sys/kernel/ns_last_pid", pid - 1);
    format!("unshare --pid --fork --mount-proc sh -c '{next}; {script}; exit $?'")
}

#[test]
fn a_sandboxed_editor_is_killed_and_not_whoever_has_its_pid_outside() {
    lab(1, |lab| {
        let host = lab.host(1);
        editors(&host, &["unused"]);
        let _node = host.node(&[]);
        let mut bystander = Process::start("bystander", host.command("sleep").arg("600"));
        let script = sandboxed(bystander.pid(), "bash editor.bash game");
        let mut sandbox = Process::start("sandbox", host.command("sh").args(["-c", &script]));
        let is_traced =
            |editor: &EditorStatus| editor.pid.is_some_and(|pid| pid != bystander.pid());
        host.wait_status("its own pid", |status| status.named("game").is_some_and(is_traced));
        assert_stopped(&json_of(&host, &["quit", "game", "--force"]), "ForceKill", "");
        sandbox.finish();
        assert!(bystander.is_running());
    });
}

#[test]
fn a_pid_that_is_a_strangers_is_never_signalled() {
    lab(1, |lab| {
        let host = lab.host(1);
        let _node = host.node(&[]);
        host.sh("sleep 600 >/dev/null 2>&1 & echo $! >stranger");
        let stranger = pid_in(&host, "stranger");
        let hello = include_str!("ladder/editor.bash")
            .replace(r#"\"pid\":$$"#, &format!(r#"\"pid\":{stranger}"#));
        host.write("liar.bash", hello);
        let _liar = Process::start("liar", host.command("bash").args(["liar.bash", "game"]));
        assert_eq!(json!(host.wait_editor("game", EditorState::Editing).pid), stranger);
        host.run(&["quit", "game", "--force"]).expect_code(1).expect_text("close it by hand");
        assert!(runs(&stranger));
    });
}

#[test]
fn editors_launched_in_sandboxes_are_one_row_each_and_quit_when_asked() {
    lab(1, |lab| {
        let host = lab.host(1);
        let script = format!("exec {}", sandboxed(2, "bash editor.bash polite"));
        project(&host, &(shell("game", &format!("{script} ")) + "ready.bridge = true\ncount = 2"));
        let _node = host.node(&[]);
        host.ok(&["up"]);
        assert_eq!(host.status().editors.len(), 2);
        for outcome in json_of(&host, &["down"])["editors"].as_array().unwrap() {
            assert_stopped(outcome, "Quit", "");
        }
    });
}
