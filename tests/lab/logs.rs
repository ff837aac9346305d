//! `playsync logs`, and the files behind it.

use crate::harness::*;
use crate::ladder::fixture::*;

/// Prints each line that is appended to the file `say`.
const TALKER: &str = "touch say; echo up; exec tail -s 0.05 -f say";

fn texts(host: &Host, args: &[&str]) -> Vec<String> {
    let output = host.ok(&[&["logs", "--json"], args].concat()).stdout;
    let events = output.lines().map(|line| line.parse::<Value>().unwrap());
    events.filter_map(|event| Some(event["text"].as_str()?.to_owned())).collect()
}

#[test]
fn output_and_bridge_logs_are_merged_by_time_and_can_be_followed() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &plain("server", TALKER));
        let _node = host.node(&[]);
        let editor = host.editor("game");
        host.ok(&["up"]);
        let follower = host.spawn(&["logs", "--follow"]);
        follower.wait_line("server | up");

        editor.notify("log", json!({"level": "error", "text": "first\u{1b}[2J\nframe"}));
        follower.wait_line("game [error] | frame");
        host.sh("echo second >>say");
        follower.wait_line("server | second");
        editor.notify("log", json!({"text": "third"}));
        follower.wait_line("game [info] | third");
        assert_eq!(follower.stdout().lines().count(), 5);
        assert!(!follower.stdout().contains('\u{1b}'));

        assert_eq!(texts(&host, &[]), ["up", "first\u{1b}[2J\nframe", "second", "third"]);
        assert_eq!(texts(&host, &["server", "-n", "1"]), ["second"]);
        host.run(&["logs", "nobody"]).expect_code(2).expect_text("nobody");
    });
}

#[test]
fn a_flood_with_no_node_neither_blocks_nor_fills_the_disk_nor_loses_its_end() {
    lab(1, |lab| {
        let host = lab.host(1);
        let script = "echo up; until [ -e go ]; do sleep 0.05; done
            seq -f %0400.0f 30000; printf 'the end'; touch done; exit 1";
        project(&host, &plain("flood", script));
        let mut node = host.node(&[]);
        host.ok(&["up"]);
        node.kill();
        host.write("go", "");
        wait_until("it has written 12 MB", || host.folder().join("done").exists());
        let bytes = host.sh("cat .playsync/processes/*/* | wc -c").stdout;
        assert!(bytes.trim().parse::<u64>().unwrap() < 5 << 20, "{bytes}");

        node.restart();
        let row = host.wait_editor("flood", EditorState::Crashed);
        let lines = texts(&host, &["flood"]);
        assert_eq!(lines[lines.len() - 2..], [format!("{:0400}", 30_000), "the end".to_owned()]);
        let dropped = host.status().editor(&row.id).unwrap().dropped["logs"];
        assert_eq!(lines.len() as u64 + dropped, 30_002);
    });
}

#[test]
fn a_paired_machine_reads_and_follows_logs_without_control() {
    lab(2, |lab| {
        let here = lab.host(1);
        let there = lab.host(2);
        project(&there, &(plain("server", TALKER) + &plain("other", "echo up; exec sleep 600")));
        let _nodes = lab.team(&[]);
        there.ok(&["up"]);
        assert_eq!(texts(&here, &[]), ["up", "up"]);
        here.run(&["logs", "nobody@host2"]).expect_code(2).expect_text("no editor on host2");

        let follower = here.spawn(&["logs", "server@host2", "--follow"]);
        follower.wait_line("server | up");
        there.sh("seq 5000 >>say; echo last >>say");
        follower.wait_line("server | last");
        assert!(!follower.stdout().contains("other"));
    });
}
