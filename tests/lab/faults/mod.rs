//! One fault at a time, in each form of game and on either machine. Whatever shows a play agrees on it.

use std::collections::BTreeSet;

use crate::harness::*;
use crate::ladder::fixture::*;

/// Each fault, the kind that it fails a play by, and whether a program without a bridge can have it.
const FAULTS: [(&str, &str, bool); 14] = [
    ("script-error", "script-error", true),
    ("flood", "script-error", true),
    ("error-on-exit", "script-error", false),
    ("crash", "crash", true),
    ("crash-on-exit", "crash", true),
    ("fails-and-quits", "verdict", false),
    ("no-verdict", "verdict", false),
    ("leak", "leak", false),
    ("will-not-stop", "force-kill", false),
    ("desync", "desync", false),
    ("dropped", "unchecked", false),
    ("never-compared", "unchecked", false),
    ("never-listens", "error", true),
    ("second-server", "error", true),
];

/// A server in the form `form` on host `number`, and a sound client on host 1, which leads.
struct Trial {
    leader: Host,
    owner: Host,
    dashboard: Terminal,
}

impl Trial {
    fn new(lab: &Lab, form: &str, number: u8) -> Self {
        let leader = lab.host(1);
        let owner = lab.host(number);
        lab.colleagues(&["--start-timeout", "6s"]);
        let keys = match form {
            "editor" => "judge = true\nready = { bridge = true, log = 'listening' }",
            "player" => "judge = true\nplayer = true\nready = { bridge = true, log = 'listening' }",
            _ => "during_play = true\nready.log = 'listening'",
        };
        let server =
            shell("server", &format!("exec bash game.bash {form}")) + "role = 'server'\n" + keys;
        let client = shell("client", "exec bash game.bash editor") + "ready.bridge = true\n";
        project(&owner, &server);
        project(&leader, &if number == 1 { client + &server } else { client });
        for host in [&owner, &leader] {
            host.write("game.bash", include_str!("game.bash"));
            host.ok(&["up"]);
        }
        leader.wait_status("both games", |status| {
            status.editors.iter().filter(|row| row.is_expected()).count() == 2
        });
        let dashboard = leader.terminal(120, 30, "playsync");
        Self { leader, owner, dashboard }
    }

    /// Plays twice, by `run` and by hand, and checks that `expected` is all that fails either play.
    fn play(&self, fault: &str, expected: Option<&str>) {
        self.owner.write("server.fault", fault);
        let rival = (fault == "second-server")
            .then(|| self.leader.editor_with("rival", json!({"role": "server"})));
        let expected = BTreeSet::from_iter(expected.map(str::to_owned));
        let code = expected.len() as i32;

        let run = self.leader.run(&["run", "--seconds", "1", "--answer-timeout", "5", "--json"]);
        assert_eq!(failing(&run.json()), expected, "{fault}: {run}");
        run.expect_code(code);

        self.owner.ok(&["up"]);
        self.leader.run(&["play", "--wait"]);
        self.leader.wait_status("the start", |status| status.session.waiting_for.is_empty());
        if matches!(fault, "script-error" | "flood" | "crash" | "fails-and-quits" | "no-verdict") {
            self.leader.wait_status(fault, |status| status.findings().any(|found| found.fails));
        }
        let stop = self.leader.run(&["stop", "--wait", "--json"]);
        assert_eq!(failing(&stop.json()), expected, "{fault}: {stop}");
        stop.expect_code(code);

        if let Some(rival) = rival {
            rival.quit();
        }
        assert_eq!(failing(&self.leader.status_json()["session"]), expected, "{fault}");
        assert_eq!(self.leader.ok(&["status"]).stdout.contains("FAIL"), code == 1, "{fault}");
        wait("the dashboard to count as `status` does", || {
            let status = self.leader.ok(&["status"]).stdout;
            let count = status.lines().find_map(|line| line.strip_suffix(", listed below"));
            assert_eq!(count.is_some(), code == 1, "{fault}: {status}");
            let count = count.map_or("all well".to_owned(), |count| format!("! {count} "));
            let screen = self.dashboard.screen() + " ";
            if screen.replace('\n', " ").contains(&count) { Ok(()) } else { Err(screen + &status) }
        });
    }
}

fn failing(document: &Value) -> BTreeSet<String> {
    let findings = document["findings"].as_array().expect("findings").iter();
    let failures = findings.filter(|finding| finding["fails"] == true);
    failures.map(|finding| finding["kind"].as_str().unwrap().to_owned()).collect()
}

fn plant_each(form: &'static str, number: u8, seed: u64) {
    lab(2, move |lab| {
        let trial = Trial::new(lab, form, number);
        let mut faults = FAULTS.to_vec();
        faults.retain(|(.., suits_a_program)| form != "program" || *suits_a_program);
        fastrand::Rng::with_seed(seed).shuffle(&mut faults);
        trial.play("", None);
        for (fault, kind, _) in faults {
            trial.play(fault, Some(kind));
        }
        trial.play("", None);
    });
}

#[test]
#[ignore = "needs tmux"]
fn no_fault_passes_in_an_editors_game_on_the_leading_machine() {
    plant_each("editor", 1, 1);
}

#[test]
#[ignore = "needs tmux"]
fn no_fault_passes_in_an_editors_game_on_another_machine() {
    plant_each("editor", 2, 2);
}

#[test]
#[ignore = "needs tmux"]
fn no_fault_passes_in_a_player_on_the_leading_machine() {
    plant_each("player", 1, 3);
}

#[test]
#[ignore = "needs tmux"]
fn no_fault_passes_in_a_player_on_another_machine() {
    plant_each("player", 2, 4);
}

#[test]
#[ignore = "needs tmux"]
fn no_fault_passes_in_a_program_on_the_leading_machine() {
    plant_each("program", 1, 5);
}

#[test]
#[ignore = "needs tmux"]
fn no_fault_passes_in_a_program_on_another_machine() {
    plant_each("program", 2, 6);
}

/// A project of one player, which has `fault`.
fn one_player(host: &Host, fault: &str) {
    host.write("game.bash", include_str!("game.bash"));
    host.write("guest.fault", fault);
    project(
        host,
        &(shell("guest", "exec bash game.bash player") + "player = true\nready.bridge = true"),
    );
}

#[test]
fn a_game_that_quits_early_fails_a_run_that_asked_for_a_length() {
    lab(1, |lab| {
        let host = lab.host(1);
        one_player(&host, "no-verdict");
        host.ok(&["run"]).expect_text("note quit: guest: the game quit");
        host.run(&["run", "--seconds", "600"]).expect_code(1).expect_text("before its 10m");
        host.run(&["run", "--frames", "3000"]).expect_code(1).expect_text("0 of 3000 frames");
    });
}

#[test]
fn a_restart_keeps_the_errors_of_its_play() {
    lab(1, |lab| {
        let host = lab.host(1);
        one_player(&host, "script-error");
        let _node = host.node(&[]);
        host.ok(&["play"]);
        host.wait_status("the error", |status| !status.session.findings.is_empty());
        host.write("guest.fault", "");
        host.ok(&["restart", "guest"]);
        host.wait_editor("guest", EditorState::Playing);
        host.run(&["stop", "--wait"]).expect_code(1).expect_text("planted");
        host.ok(&["play", "--wait"]);
        host.ok(&["stop", "--wait"]);
    });
}

#[test]
fn a_leak_that_the_project_ignores_is_listed_and_fails_nothing() {
    lab(1, |lab| {
        let host = lab.host(1);
        one_player(&host, "leak");
        host.run(&["run", "--seconds", "0.2"]).expect_code(1).expect_text("leaked 1 Texture");
        host.write(
            "playsync.toml",
            format!("ignore_leaks = ['Textu']\n{}", read(&host, "playsync.toml")),
        );
        let summary = json_of(&host, &["run", "--seconds", "0.2"]);
        assert!(!summary["findings"].to_string().contains("leak"), "{summary}");
        assert_eq!(summary["editors"][0]["leaks"][0]["ignored"], true);
    });
}

#[test]
fn a_pause_gives_up_on_a_player_that_has_no_bridge() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &(shell("release", "exec sleep 600") + "player = true"));
        let _node = host.node(&[]);
        let _editor = host.editor("game");
        host.ok(&["play"]);
        host.wait_editor("game", EditorState::Playing);
        let pause = host.run(&["pause", "--wait", "--timeout", "10min"]);
        pause.expect_code(1).expect_text("only a development build has one");
    });
}
