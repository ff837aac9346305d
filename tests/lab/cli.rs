//! What all commands share: errors, exit statuses, and the manual.

use crate::harness::*;

const MANUAL: &str = include_str!("../../docs/reference/node.md");

#[test]
fn a_command_without_a_node_says_how_to_start_one() {
    lab(1, |lab| {
        let host = lab.host(1);
        for has_stale_file in [false, true] {
            if has_stale_file {
                host.node(&[]).kill();
            }
            for command in ["status", "watch", "play", "pause", "resume", "step", "stop"] {
                host.run(&[command]).expect_code(1).expect_text("`playsync node`");
            }
            assert_eq!(host.run(&["status", "--json"]).json()["ok"], false);
        }
    });
}

#[test]
fn wrong_usage_has_its_own_exit_status_and_starts_nothing() {
    lab(1, |lab| {
        let host = lab.host(1);
        for (args, advice) in [
            (&["--secure", "node"][..], "after it"),
            (&["node", "--legacy", "maybe"], "maybe"),
            (&["node", "--peer", "pc:port"], "HOST:PORT"),
            (&["node", "--follow-delay", "1"], "with its unit"),
            (&["node", "--follow-delay", "1h"], "ten minutes"),
            (&["step", "0"], "1..="),
        ] {
            host.run(args).expect_code(2).expect_text(advice);
        }
        assert!(host.node_file().is_none());
    });
}

#[test]
fn the_home_comes_from_a_flag_on_either_side_or_from_the_environment() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.spawn(&["node", "--home", "my hömé"]).wait_line("is up");
        host.ok(&["--home", "my hömé", "status"]);
        host.sh("PLAYSYNC_HOME='my hömé' playsync status");
        host.run(&["status"]).expect_code(1);
    });
}

#[test]
fn a_node_whose_log_nobody_reads_keeps_serving() {
    lab(1, |lab| {
        let host = lab.host(1);
        let script = "playsync node 2>&1 | sleep 600";
        Process::start("unread node", host.command("sh").args(["-c", script]));
        host.wait_status("the node", |_| true);
        let editor = host.editor(&"n".repeat(128));
        let mut client = host.client();
        for _ in 0..150 {
            for (action, state) in [("play", EditorState::Playing), ("stop", EditorState::Editing)]
            {
                client.call("lead", json!({"action": action, "session": "s".repeat(128)})).unwrap();
                editor.set_state(state);
            }
        }
        host.ok(&["play", "--wait"]);
    });
}

#[test]
fn a_closed_pipe_leaves_the_exit_status_as_it_would_be() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let editor = host.editor("broken");
        editor.refuse("play", "error CS1002");
        host.wait_editor("broken", EditorState::Editing);
        host.write("playsync.toml", "[[editor]]\nname = 'absent'\ncommand = ['./absent']");
        host.write(".playsync/config.toml", "secrue = true");
        for (line, code) in [("status", 0), ("play --wait", 1), ("up --json", 1), ("doctor", 1)] {
            let (reader, writer) = std::io::pipe().unwrap();
            drop(reader);
            let status = host.command(binary()).args(line.split(' ')).stdout(writer).status();
            assert_eq!(status.unwrap().code(), Some(code), "{line}");
        }
    });
}

#[test]
fn the_manuals_configuration_starts_a_node() {
    lab(1, |lab| {
        let sample = MANUAL.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
        lab.host(1).write(".playsync/config.toml", sample);
        lab.host(1).node(&[]);
        assert_eq!(lab.host(1).status().session.name, "Racer");
    });
}
