//! An entry's `prepare`.

use crate::harness::*;
use crate::ladder::fixture::*;

const PREPARE: &str = "prepare = ['bash', '-c', 'echo pulled | tee -a order; [ ! -e broken ] || { echo no remote; exit 3; }']\n";

#[test]
fn it_runs_once_before_each_play_that_the_user_has_allowed_and_its_failure_is_a_refusal() {
    lab(2, |lab| {
        let here = lab.host(1);
        let there = lab.host(2);
        let bot = shell("bot", "echo started >>order; exec sleep 600");
        project(&here, &format!("{bot}during_play = true\ncount = 2\n{PREPARE}"));
        let _nodes = lab.colleagues(&[]);
        let _theirs = there.editor("theirs");
        let replay = || {
            there.ok(&["stop", "--wait"]);
            there.run(&["play", "--wait"])
        };
        replay().expect_code(0);
        here.wait_editor("theirs", EditorState::Playing);
        assert_eq!(read(&here, "order"), "", "nobody here has asked for it");

        there.ok(&["stop", "--wait"]);
        here.wait_editor("theirs", EditorState::Editing);
        here.ok(&["up"]);
        there.wait_status("the bots", |status| {
            status.editors.iter().filter(|editor| editor.during_play).count() == 2
        });
        for plays in 1..=2 {
            replay().expect_code(0);
            wait_until("both start after it", || {
                read(&here, "order") == "pulled\nstarted\nstarted\n".repeat(plays)
            });
        }

        here.write("broken", "");
        replay()
            .expect_code(1)
            .expect_text("bot-2@host1 is stopped: its `prepare` exited with status 3");
        here.ok(&["status"]).expect_text("status 3: pulled | no remote");
        here.ok(&["logs", "bot"]).expect_text("no remote");
        assert!(read(&here, "order").ends_with("started\npulled\n"));
    });
}

#[test]
fn an_editor_is_told_to_play_only_after_it() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.write("game/project.godot", "");
        let script = "until [ -e pulled ]; do sleep 0.02; done";
        project(
            &host,
            &format!(
                "[[editor]]\nname = 'main'\ngodot = 'game'\nprepare = ['sh', '-c', '{script}']"
            ),
        );
        let _node = host.node(&[]);
        let editor = host.editor_with("Game", json!({"project": host.folder().join("game")}));
        host.wait_editor("main", EditorState::Editing);
        host.ok(&["play"]);
        host.ok(&["status"]).expect_text("running its `prepare`");
        assert_eq!(editor.methods(), [""; 0]);
        host.write("pulled", "");
        editor.wait_for(EditorState::Playing);
    });
}

#[test]
fn one_that_hangs_is_named_by_the_run_that_it_fails_and_ends_with_that() {
    lab(1, |lab| {
        let host = lab.host(1);
        let prepare = "prepare = ['sh', '-c', 'echo $$ >pid; exec sleep 600']";
        project(&host, &format!("{}during_play = true\n{prepare}", shell("bot", "exec sleep 600")));
        let output = host.run(&["run", "--timeout", "8s"]);
        output.expect_code(1).expect_text("running its `prepare`; still so after 8s");
        let pid: u32 = read(&host, "pid").trim().parse().unwrap();
        wait_until("it has ended", || !runs(&json!(pid)));
    });
}

#[test]
fn the_host_waits_for_that_of_its_guests_and_is_told_if_its_game_began_first() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.write("game/project.godot", "");
        host.write("game/main.gd", "1");
        let script = "until [ -e go ]; do sleep 0.02; done; \
                      [ ! -e new ] || mv new game/main.gd; [ ! -e broken ]";
        let guest = shell("guest", "exec sleep 600");
        let main = "[[editor]]\nname = 'main'\ngodot = 'game'\n";
        let keys = format!("during_play = true\nprepare = ['sh', '-c', '{script}']");
        project(&host, &format!("{main}{guest}{keys}"));
        let _node = host.node(&[]);
        let hello = json!({"project": host.folder().join("game"), "can": ["notice"]});
        let editor = host.editor_with("Game", hello);
        host.wait_editor("main", EditorState::Editing);
        host.ok(&["play"]);
        host.ok(&["status"]).expect_text("running its `prepare`");
        assert_eq!(editor.methods(), [""; 0]);
        host.write("go", "");
        editor.wait_for(EditorState::Playing);

        let press_play = || {
            host.ok(&["stop", "--wait"]);
            editor.press(Action::Play);
            let status = host.wait_editor("guest", EditorState::Playing);
            assert_eq!(status.reason, None);
            host.status().named("main").unwrap().reason.clone().unwrap_or_default()
        };
        host.write("new", "2");
        assert_eq!(press_play(), "it began before `prepare` changed main.gd; start it again");
        let is_notice = |(_, params): &(String, Value)| {
            params["text"].as_str().is_some_and(|text| text.contains("main runs old files"))
        };
        wait_until("its console says so", || editor.requests().iter().any(is_notice));
        assert!(host.status_json()["session"]["findings"].to_string().contains("runs old files"));
        assert_eq!(press_play(), "", "nothing has changed this time");

        host.ok(&["stop", "--wait"]);
        host.write("broken", "");
        let refused = host.run(&["play", "--wait"]).expect_code(1);
        refused.expect_text("the `prepare` of guest exited with status 1");
        assert_eq!(editor.state(), EditorState::Editing);
    });
}

#[test]
fn files_are_compared_as_it_has_left_them() {
    lab(1, |lab| {
        let host = lab.host(1);
        for file in ["a/project.godot", "a/main.gd", "b/project.godot", "b/main.gd"] {
            host.write(file, "");
        }
        let keys = "cwd = 'a'\nprepare = ['sh', '-c', 'sleep 0.5; echo pulled >main.gd']";
        project(&host, &format!("[[editor]]\nname = 'a'\ngodot = 'a'\n{keys}"));
        let _node = host.node(&[]);
        let _editors = ["a", "b"].map(|name| {
            host.editor_with(name, json!({"engine": "godot", "project": host.folder().join(name)}))
        });
        host.wait_editor("a", EditorState::Editing);
        host.ok(&["play", "--wait"]);
        let status = host.wait_status("the comparison", |status| !status.session.comparing);
        assert_eq!(status.named("a").unwrap().differs, ["main.gd"]);
    });
}
