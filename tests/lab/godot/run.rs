//! `playsync run` on a machine with no display.

use super::project::{Project, godot};
use crate::harness::*;

#[test]
#[ignore = "needs Godot 4"]
fn a_run_needs_no_display_and_takes_a_godot_games_verdict() {
    lab(1, |lab| {
        let host = lab.host(1);
        Project::installed(&host, "racer").set_mode("quit");
        host.write("playsync.toml", "[[editor]]\nname = 'racer'\ngodot = 'racer'\n");
        let mut run = host.command(binary());
        run.args(["run", "--verdict"]).env("GODOT", godot());
        run.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        let run = Process::start("run", &mut run).finish_within(3 * DEADLINE);
        run.expect_code(0).expect_text("succeeded");
    });
}

#[test]
#[ignore = "needs Godot 4"]
fn a_run_waits_for_a_player_that_loads_a_level_across_stop() {
    lab(1, |lab| {
        let host = lab.host(1);
        Project::installed(&host, "racer").set_mode("long load");
        host.write("playsync.toml", "[[editor]]\nname = 'racer'\ngodot = 'racer'\nplayer = true");
        let run = |args: &[&str]| {
            let mut run = host.command(binary());
            run.args(["run", "--verdict"]).args(args).env("GODOT", godot());
            run.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
            Process::start("run", &mut run).finish_within(3 * DEADLINE)
        };
        run(&[]).expect_code(0);
        run(&["--answer-timeout", "0.1"]).expect_code(1).expect_text("raise --answer-timeout");
    });
}
