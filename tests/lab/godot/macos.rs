//! A game that starts as on macOS: with none of its editor's environment, and another parent.

use EditorState::{Editing, Paused};

use super::project::Project;
use crate::harness::*;

/// Like the pid that macOS gives Godot, this process lasts as long as the game.
const LAUNCHER: &str = r#"#!/bin/sh
exec 9>"$HOME/game-$$" && flock 9
env -i HOME="$HOME" setsid -f sh -c '"$@"; echo $? >"$HOME/status"' game "$@"
exec 9>&- flock "$HOME/game-$$" true
"#;
/// Stands in for `playsync exit-status`, whose system call only macOS has.
const EXIT_STATUS: &str = r#"#!/bin/sh
[ "$1" = exit-status ] && [ -d "/proc/$2" ] || exit 2
rm -f "$HOME/status"
until [ -s "$HOME/status" ]; do sleep 0.02; done
cat "$HOME/status"
"#;

#[test]
#[ignore = "needs Godot 4"]
fn a_godot_game_that_is_not_its_editors_child_is_led_judged_and_killed() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let project = Project::installed(&host, "racer");
        let launcher = host.write("launcher", LAUNCHER);
        // Where the installer puts it, which is not on the editor's path.
        host.write(".local/bin/playsync", EXIT_STATUS);
        host.sh("chmod +x launcher .local/bin/playsync; rm .playsync/last-run.json");
        let run = format!("[editor]\nrun/main_run_args=\"{} %command%\"\n", launcher.display());
        project.write("project.godot", &(project.read("project.godot") + &run));
        let editor = project.open_with(&[("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")]);
        host.wait_editor("racer", Editing);

        project.set_mode("status");
        host.ok(&["play"]);
        let reason = Some("the game exited with status 3");
        host.wait_status("its status", |status| status.editors[0].reason.as_deref() == reason);
        host.ok(&["stop"]);

        project.set_mode("");
        project.user("run_instances:2");
        project.user("prefer:role:server");
        host.wait_status("the role", |status| status.editors[0].role.is_some());
        host.ok(&["play", "--wait"]);
        host.ok(&["step", "2", "--wait"]);
        host.wait_editor("racer", Paused);
        let logs = host.ok(&["logs", "racer"]);
        logs.expect_text("racer, a server, 1 of 2").expect_text("racer#2, a client, 2 of 2");

        editor.freeze();
        let answer = host.ok(&["quit", "racer", "--force", "--json"]).json();
        assert_eq!(answer["stop_method"], "ForceKill", "{answer}");
        assert_eq!(project.processes(), [""; 0]);
    });
}
