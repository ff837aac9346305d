//! Whether everyone runs the same game.

use crate::harness::*;

/// An editor whose project has two scripts, a cache, and a log that git ignores.
fn open(host: &Host, name: &str, line_end: &str) -> Editor {
    for file in ["ball.gd", "ui/menu.gd"] {
        host.write(format!("game/{file}"), format!("const SPEED = 80{line_end}"));
    }
    host.write("game/.gitignore", "*.log");
    host.write("game/run.log", name);
    host.write("game/.godot/cache", name);
    let project = host.folder().join("game");
    host.editor_with(name, json!({"engine": "godot", "project": project, "can": ["notice"]}))
}

/// Plays, and returns what each editor differs in, as `host` shows it, and how many more.
fn play(host: &Host) -> [(String, Option<u64>); 2] {
    host.ok(&["stop", "--wait"]);
    host.ok(&["play", "--wait"]);
    let status = host.wait_status("the comparison", |status| !status.session.comparing);
    let rows = ["ours", "theirs"].map(|name| status.named(name).unwrap());
    rows.map(|row| (row.differs.join(" "), row.differs_more))
}

fn both(names: &str, more: Option<u64>) -> [(String, Option<u64>); 2] {
    [(names.to_owned(), more), (names.to_owned(), more)]
}

#[test]
fn an_edit_on_one_machine_is_named_at_play_and_a_file_that_only_it_has_is_counted() {
    lab(2, |lab| {
        let _nodes = lab.colleagues(&[]);
        let here = lab.host(1);
        let there = lab.host(2);
        let ours = open(&here, "ours", "\n");
        let _theirs = open(&there, "theirs", "\r\n");
        there.editor_with("other engine", json!({"engine": "unity", "project": there.folder()}));
        here.wait_editor("other engine", EditorState::Editing);
        there.wait_editor("ours", EditorState::Editing);
        assert_eq!(play(&here), both("", None));

        there.write("game/ball.gd", "const SPEED = 90\r\n");
        assert_eq!(play(&here), both("ball.gd", None));
        here.ok(&["status"]).expect_text("ball.gd differs in ");
        let is_notice = |(_, params): &(String, Value)| {
            params["text"].as_str().is_some_and(|text| text.contains("ball.gd differs"))
        };
        wait_until("the leader's console names it", || ours.requests().iter().any(is_notice));

        there.write("game/secret.gd", "");
        assert_eq!(play(&here), both("ball.gd", Some(1)));
        assert_eq!(play(&there), both("ball.gd secret.gd", None));
        here.write("game/secret.gd", "");
        here.write("game/ball.gd", "const SPEED = 90\n");
        assert_eq!(play(&here), both("", None));
    });
}

#[test]
fn paired_machines_tell_each_other_the_names() {
    lab(2, |lab| {
        let _nodes = lab.team(&[]);
        let here = lab.host(1);
        let there = lab.host(2);
        let _editors = (open(&here, "ours", "\n"), open(&there, "theirs", "\n"));
        there.write("game/ui/new.gd", "");
        here.wait_editor("theirs", EditorState::Editing);
        there.wait_editor("ours", EditorState::Editing);
        assert_eq!(play(&here), both("ui/new.gd", None));
        wait_until("`play --wait` names it", || {
            here.ok(&["stop", "--wait"]);
            here.ok(&["play", "--wait"]).stdout.contains("ui/new.gd differs in ")
        });
    });
}

#[test]
fn a_comparison_that_could_not_be_made_is_said_and_fails_a_run_that_asked_for_it() {
    lab(2, |lab| {
        let _nodes = lab.nodes(&[]);
        let here = lab.host(1);
        let there = lab.host(2);
        let _editors = (open(&here, "ours", "\n"), open(&there, "theirs", "\n"));
        here.write(
            "playsync.toml",
            "[[editor]]\nname = 'bot'\ncommand = ['sleep', '600']\nduring_play = true",
        );
        here.wait_editor("theirs", EditorState::Editing);
        let why = "the files of theirs@host2 were not compared, since they are withheld";
        here.ok(&["play", "--wait"]).expect_text(why);
        let run = ["run", "--seconds", "0.2", "--fail-on", "differs"];
        here.run(&run).expect_code(1).expect_text(why);

        accept_each_other(&lab.hosts());
        here.ok(&run);
        let movie = std::fs::File::create(here.folder().join("game/movie.bin")).unwrap();
        movie.set_len(1 << 40).unwrap();
        let slow = here.run(&[&run[..], &["--timeout", "5s"]].concat());
        slow.expect_code(1).expect_text("the files were not compared within 5s");
    });
}
