//! The release's projects, with today's program.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::harness::*;
use crate::release;

#[test]
fn its_godot_game_is_told_to_install_todays_addon_and_then_plays() {
    lab(1, |lab| {
        let new = lab.host(1);
        release::copy_godot_game(&new, "kart");
        release::on(&new).ok(&["install", "kart"]);
        write_godot_entry(&new);
        new.node(&[]);
        new.run(&["launch", "kart"]).expect_code(1).expect_text("run `playsync install");
        new.ok(&["install", "kart"]);
        new.spawn(&["launch", "kart"]).finish_within(Duration::from_secs(120)).expect_code(0);
        new.ok(&["play", "--wait"]);
        let greeting = "I am kart, a client, 1 of 1, tagged red";
        wait_until("the game to say who it is", || new.ok(&["logs"]).stdout.contains(greeting));
        new.ok(&["stop", "--wait"]);
    });
}

fn write_godot_entry(new: &Host) {
    let fetched = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools/godot/bin/godot");
    let godot = json!(env::var_os("GODOT").map_or(fetched, PathBuf::from));
    let entry =
        "name = 'kart'\ngodot = 'kart'\nargs = ['--headless']\nrole = 'client'\ntags = ['red']";
    new.write("playsync.toml", format!("[[editor]]\n{entry}\nexecutable = {godot}\n"));
}
