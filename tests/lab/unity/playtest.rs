//! The package's side of a playtest, with a real node: builds as players, consent and suspects.

use EditorState::{Editing, Paused, Playing, Stopped};
use playsync_protocol::status::StopMethod;

use crate::harness::*;

#[test]
#[ignore = "needs Mono"]
fn one_press_of_play_starts_builds_that_know_their_part_and_pause_and_step() {
    lab(1, |lab| {
        let host = lab.host(1);
        let build = Unity::command(&["--build", "--plant", "part,watch each frame,assert"]);
        host.write(
            "Kart/playsync.toml",
            format!(
                "[[editor]]\nname = 'host'\nunity = '.'\nrole = 'server'\nport = 7777\n\
                 [[editor]]\nname = 'guest'\ncommand = {build}\nrole = 'client'\nplayer = true\n"
            ),
        );
        host.write("Kart/ProjectSettings/ProjectVersion.txt", "m_EditorVersion: 6000.0.23f1\n");
        host.ok(&["install", "Kart"]);
        host.node(&[]);
        let unity = Unity::open(&host, "Kart", "Game", &["--plant", "part,serve"]);
        host.wait_editor("host", Editing);
        host.wait_editor("guest", Stopped);
        wait_until("the editor to know its entry", || {
            unity.act("preferences");
            unity.process.stdout().contains("This is host in the session Game, as server")
        });

        unity.act("play");
        unity.process.wait_line("host is 'server' 1 of 1 [], 2 meet at 127.0.0.1:7777");
        host.wait_editor("guest", Playing);
        let status = host.wait_status("the guest's error and frame rate", |status| {
            status
                .named("guest")
                .is_some_and(|editor| !editor.errors.is_empty() && editor.fps.is_some())
        });
        let errors = &status.named("guest").unwrap().errors;
        let error = errors[0].to_string();
        assert!(error.starts_with("Assets/Faults.cs:") && error.ends_with("no fuel"), "{error}");
        assert_eq!(errors.len(), 1);
        host.ok(&["logs"]).expect_text("guest is 'client' 1 of 1 [], 2 meet at 127.0.0.1:7777");

        host.ok(&["pause", "--wait"]);
        let frame = host.wait_editor("guest", Paused).frame.unwrap() + 3;
        host.ok(&["step", "3", "--wait"]);
        host.wait_status("three frames", |status| {
            status.named("guest").unwrap().frame >= Some(frame)
        });
        let guest = host.wait_editor("guest", Paused);
        assert_eq!((guest.frame, &guest.values["frame"]), (Some(frame), &json!(frame)));
        assert_eq!(guest.values["fixed step"], true);

        unity.act("menu Tools/Playsync/Session");
        wait_until("the window to list the error", || {
            unity.act("window");
            unity.process.stdout().contains(&format!("\n  script-error: guest: {error}"))
        });
        unity.act("resume");
        host.wait_status("the guest to run on", |status| {
            status.named("guest").unwrap().frame > Some(frame)
        });
        unity.act("stop");
        assert_eq!(host.wait_editor("guest", Stopped).stop_method, Some(StopMethod::Quit));
        assert_eq!(host.status().rejected, []);
    });
}

#[test]
#[ignore = "needs Mono"]
fn a_release_build_ignores_the_variables_of_a_player() {
    lab(1, |lab| {
        let host = lab.host(1);
        let mut mono = host.command("mono");
        mono.arg(Unity::built().join("Host.exe")).args(["--build", "--release", "--plant", "part"]);
        mono.envs([("PLAYSYNC_PLAYER", "1"), ("PLAYSYNC_ROLE", "server")]);
        assert!(Process::start("build", &mut mono).wait_line("meet at").contains("is '' 1 of 1"));
    });
}

#[test]
#[ignore = "needs Mono"]
fn an_editor_that_asks_follows_another_machine_once_its_user_agrees() {
    lab(2, |lab| {
        lab.nodes(&[]);
        lab.host(1).write("Kart/ProjectSettings/Playsync.json", r#"{"ask": true}"#);
        let unity = Unity::open(&lab.host(1), "Kart", "Game", &["--no-reload"]);
        let other = lab.host(2).editor_with("Other", json!({"session": "Game"}));
        lab.host(2).wait_editor("Kart", Editing);

        other.press(Action::Play);
        unity.process.wait_line("is playing. To follow it");
        assert_eq!(unity.count("playing"), 0);
        unity.act("menu Tools/Playsync/Session");
        unity.act("window This Time");
        lab.host(2).wait_editor("Kart", Playing);
    });
}

#[test]
#[ignore = "needs Mono"]
fn objects_that_pile_up_are_a_note_that_fails_a_run_only_on_request() {
    lab(1, |lab| {
        let host = lab.host(1);
        let editor = Unity::command(&["--no-reload", "--plant", "growth,success"]);
        host.write(
            "playsync.toml",
            format!(
                "[[editor]]\nname = 'kart'\ncommand = {editor}\njudge = true\n\
                 ready = {{ bridge = true }}\n"
            ),
        );
        for (flags, code) in [(&[][..], 0), (&["--fail-on", "suspect"], 1)] {
            let mut run = host.spawn(&[&["run", "--verdict", "--repeat", "3"], flags].concat());
            run.finish_within(4 * DEADLINE).expect_code(code).expect_text("Material");
        }
    });
}

#[test]
#[ignore = "needs Mono"]
fn a_build_that_has_not_got_its_fresh_saves_fails_the_play() {
    lab(1, |lab| {
        let host = lab.host(1);
        let build = Unity::command(&["--build"]).to_string();
        let deaf = build.replacen('[', "['env', 'XDG_CONFIG_HOME=usual', ", 1);
        let entry = |name, command| {
            format!("[[editor]]\nname = '{name}'\ncommand = {command}\nplayer = true\n")
        };
        host.write("playsync.toml", entry("sound", build) + &entry("deaf", deaf));
        host.node(&[]);
        crate::fresh::play_fresh(&host);
        let status = host.wait_status("both to begin, and the finding", |status| {
            status.editors.iter().all(|row| row.state.is_in_play()) && status.findings().count() > 0
        });
        let findings = Vec::from_iter(status.findings().map(ToString::to_string));
        assert!(findings[0].starts_with("script-error: deaf: "), "{findings:?}");
        assert!(findings.len() == 1 && findings[0].contains("uses usual/unity3d"), "{findings:?}");
    });
}
