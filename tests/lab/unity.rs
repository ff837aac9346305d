//! The Unity package under Mono, in the imitation of the editor that is in `tests/unity`.

use std::time::Duration;

use crate::harness::*;

mod playtest;

const LONG: Duration = Duration::from_secs(240);

/// Each runs one class of `tests/unity/Scenarios`, in which the package meets a mock node.
macro_rules! scenarios {
    ($($test:ident: $class:literal,)*) => {$(
        #[test]
        #[ignore = "needs Mono"]
        fn $test() {
            lab(1, |lab| {
                let mut mono = lab.host(1).command("mono");
                mono.arg("--debug").arg(Unity::built().join("Scenarios.exe")).arg(concat!($class, "."));
                Process::start($class, &mut mono).finish_within(LONG).expect_code(0);
            });
        }
    )*};
}

scenarios! {
    the_package_attaches_and_starts_a_node: "Attaching",
    the_package_follows: "Following",
    the_package_gives_a_game_its_part_and_lists_the_session: "Playtests",
    the_package_halts_before_it_stops: "Halting",
    the_package_is_driven: "Driving",
    the_package_knows_which_editor_it_is: "Identities",
    the_package_leads: "Leading",
    the_package_quits: "Quitting",
    the_package_reports: "Reporting",
    the_package_reports_errors: "Errors",
    the_package_reports_leaks_and_suspects: "Leaking",
    the_package_reports_values_and_checks: "Values",
    the_package_reports_verdicts: "Verdicts",
    the_package_says_why_it_paused: "Pauses",
    the_package_works_in_clones: "Clones",
    the_package_works_without_the_focus: "Unfocused",
}

#[test]
#[ignore = "needs Mono"]
fn fifty_plays_with_a_reload_in_each_are_neither_lost_nor_repeated() {
    const PLAYS: usize = 50;
    lab(2, |lab| {
        lab.nodes(&[]);
        let unity = Unity::open(&lab.host(1), "Kart", "Game", &["--update-period", "3"]);
        let other = lab.host(2).editor_with("Other", json!({"session": "Game"}));
        let id = lab.host(2).wait_editor("Kart", EditorState::Editing).id;

        for play in 1..=PLAYS {
            // Each of the two starts and ends plays, in all four combinations.
            let lead = |by_unity, action: Action| match by_unity {
                true => unity.act(&action.to_string()),
                false => other.press(action),
            };
            lead(play % 2 == 0, Action::Play);
            other.wait_for(EditorState::Playing);
            assert_eq!(lab.host(2).wait_editor("Kart", EditorState::Playing).id, id);
            lead(play % 4 < 2, Action::Stop);
            other.wait_for(EditorState::Editing);
            let row = lab.host(2).wait_editor("Kart", EditorState::Editing);
            assert_eq!((row.report.leaked(), row.reason), (Some(0), None));
        }

        assert_eq!(["playing", "reloaded", "editing"].map(|line| unity.count(line)), [PLAYS; 3]);
        assert_eq!(other.methods().len(), PLAYS, "{:?}", other.methods());
        assert_eq!(lab.host(1).status().editors.len(), 2);
        assert!(!unity.process.stdout().contains("Warning"), "{}", unity.process.stdout());
    });
}

#[test]
#[ignore = "needs Mono"]
fn two_editors_start_together_and_pause_and_step_to_the_same_frame() {
    lab(2, |lab| {
        lab.nodes(&[]);
        let host = lab.host(1);
        let left = Unity::open(&host, "Left", "Game", &[]);
        let right = Unity::open(&lab.host(2), "Right", "Game", &["--no-reload"]);
        host.wait_status("both editors", |status| status.count(EditorState::Editing) == 2);
        let both_paused_at = |frame: Option<u64>| {
            let status = host.wait_status("one frame", |status| {
                let frame = frame.or(status.editors[0].frame);
                let there = |editor: &EditorStatus| {
                    editor.state == EditorState::Paused && editor.frame == frame
                };
                status.editors.iter().all(there)
            });
            status.editors[0].frame.unwrap()
        };

        host.ok(&["play", "--together", "--wait"]);
        assert_eq!([left.count("resumed"), right.count("resumed")], [1, 1], "both were held");
        host.ok(&["pause", "--wait"]);
        let frame = both_paused_at(None);
        host.ok(&["step", "5", "--wait"]);
        both_paused_at(Some(frame + 5));
        right.act("step");
        both_paused_at(Some(frame + 6));
        host.ok(&["step", "--wait"]);
        both_paused_at(Some(frame + 7));
        left.act("resume");
        host.wait_status("both to run", |status| status.count(EditorState::Playing) == 2);
        host.ok(&["stop", "--wait"]);
    });
}

#[test]
#[ignore = "needs Mono"]
fn compile_errors_leaks_refusals_and_console_lines_reach_the_command_line() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let unity = Unity::open(&host, "Kart", "Game", &[]);
        host.wait_editor("Kart", EditorState::Editing);

        unity.act("edit-scripts error CS1002");
        host.run(&["play", "--wait"]).expect_code(1).expect_text("error CS1002");
        host.run(&["stop", "--wait"]).expect_code(1).expect_text("script error: error CS1002");

        unity.act("edit-scripts");
        unity.act("plant leak,refusal");
        host.ok(&["play", "--wait"]);
        host.run(&["stop", "--wait"]).expect_code(1).expect_text("Kart");
        let report = host.wait_editor("Kart", EditorState::Editing).report;
        assert_eq!(report.leaked(), Some(1));
        assert_eq!(report.refused.unwrap()[0].name, "Second");
        host.ok(&["logs"]).expect_text("I am Kart");
    });
}

#[test]
#[ignore = "needs Mono"]
fn an_exception_pauses_everyone_and_the_other_console_says_who_where_and_why() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let broken = Unity::open(&host, "Broken", "Game", &[]);
        let other = Unity::open(&host, "Other", "Game", &["--no-reload"]);
        host.wait_status("both editors", |status| status.count(EditorState::Editing) == 2);
        broken.act("error-pause");
        broken.act("plant error on disable,failure,exception");
        broken.act("play");

        let row = host.wait_editor("Broken", EditorState::Paused);
        let errors: Vec<_> = row.errors.iter().map(|error| error.kind.to_string()).collect();
        assert_eq!(errors, ["logged", "script"], "one is from before the reload");
        let exception = row.errors[1].to_string();
        assert!(exception.starts_with("Assets/Faults.cs:") && exception.ends_with("no wheels"));
        assert_eq!(row.reason.as_ref(), Some(&exception));
        assert!(!row.verdict.unwrap().passed);
        assert!(other.process.wait_line(&exception).contains("Broken"));

        assert_eq!(host.wait_editor("Other", EditorState::Paused).errors, []);
        assert!(!host.ok(&["logs", "Other"]).stdout.contains("no wheels"));
        assert_eq!(host.status().rejected, []);
    });
}

#[test]
#[ignore = "needs Mono"]
fn a_launched_editor_knows_its_role_and_quits_after_saving() {
    lab(1, |lab| {
        let host = lab.host(1);
        let command = Unity::command(&["--unsaved"]);
        host.write(
            "playsync.toml",
            format!("[[editor]]\nname = \"kart\"\nrole = \"server\"\ncommand = {command}\n"),
        );
        host.node(&[]);
        host.ok(&["launch", "kart"]);
        assert!(host.wait_editor("kart", EditorState::Editing).unsaved);
        let other = host.editor_with("Other", json!({"session": "Game"}));
        host.ok(&["play", "--wait"]);
        host.ok(&["logs"]).expect_text("I am kart, role 'server', 1 of 1");

        assert_eq!(
            host.ok(&["quit", "kart", "--unsaved", "save", "--json"]).json()["stop_method"],
            "Quit"
        );
        host.ok(&["logs"]).expect_text("saved Assets/Main.unity");
        assert_eq!(other.methods(), ["play"], "a quit stops nobody else");
    });
}

#[test]
#[ignore = "needs Mono"]
fn the_node_that_an_editor_starts_is_as_secure_as_the_last_and_outlives_the_editor() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&["--secure"]).terminate();
        let mut unity = Unity::open(&host, "Kart", "Game", &[]);
        host.wait_editor("Kart", EditorState::Editing);
        assert_eq!(host.status_json()["node"]["mode"], "secure");
        unity.act("preferences");
        unity.process.wait_line("Connected to a node in secure mode");
        unity.process.kill();
        host.wait_status("the editor to be missed", |status| {
            status.count(EditorState::Editing) == 0
        });
    });
}

#[test]
#[ignore = "needs Mono"]
fn an_editor_that_also_has_the_legacy_script_acts_once() {
    lab(2, |lab| {
        lab.nodes(&[]);
        let unity = Unity::open(&lab.host(1), "Kart", "Game", &["--legacy-script"]);
        let other = lab.host(2).editor_with("Other", json!({"session": "Game"}));
        let both_reach = |state| {
            other.wait_for(state);
            lab.host(2).wait_editor("Kart", state);
            // The script acts a second after it hears.
            stays(Duration::from_millis(1500), "the state", || other.state() == state);
        };
        lab.host(2).wait_editor("Kart", EditorState::Editing);

        other.press(Action::Play);
        both_reach(EditorState::Playing);
        unity.act("stop");
        both_reach(EditorState::Editing);
        unity.act("play");
        both_reach(EditorState::Playing);
        other.press(Action::Stop);
        both_reach(EditorState::Editing);

        // Stopped during its reload, so that the script announces a Play that is already over.
        unity.act("play");
        other.wait_for(EditorState::Playing);
        other.press(Action::Stop);
        unity.wait_count("editing", 3);
        both_reach(EditorState::Editing);

        assert_eq!([unity.count("playing"), unity.count("editing")], [3, 3]);
        assert_eq!(other.methods(), ["stop", "play", "play"]);
    });
}

#[test]
#[ignore = "needs Mono"]
fn promise_10_holds_though_the_legacy_script_obeys_a_stranger() {
    lab(2, |lab| {
        let host = lab.host(1);
        host.node(&["--secure"]);
        let unity = Unity::open(&host, "Kart", "Game", &["--legacy-script"]);
        let other = host.editor_with("Other", json!({"session": "Game"}));
        unity.process.wait_line("this editor never leads");

        lab.host(2).legacy_editor("Stranger", &[]).press(Action::Play);
        host.wait_editor("Kart", EditorState::Playing);
        assert_eq!(host.status().session.state, SessionState::Editing);
        assert!(other.methods().is_empty());
    });
}

#[test]
#[ignore = "needs Mono"]
fn virtual_clones_stay_out_and_batch_mode_joins_only_when_asked() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        for flag in ["--virtual-project-clone", "-scenarioClone", "-batchmode"] {
            let unity = Unity::open(&host, "Unasked", "Game", &[flag, "-name", "Player 2"]);
            unity.act("play");
            unity.process.wait_line("I am Player 2");
            unity.act("preferences");
            unity.process.wait_line("Playsync is off");
        }
        Unity::open(&host, "Asked", "Game", &["-batchmode", "-playsync"]);
        host.wait_editor("Asked", EditorState::Editing);
        assert_eq!(host.status().editors.len(), 1);
    });
}
