//! The tutorial's commands and files, taken from its page.

use std::path::Path;

use EditorState::{Editing, Stopped};

use super::project::{PLAY, Project, STOP, godot};
use crate::harness::*;

const PAGE: &str = include_str!("../../../docs/guides/first-playtest.md");

/// The page's blocks in `language`. One that is added fails the test until the test uses it.
fn blocks<const N: usize>(language: &str) -> [&'static str; N] {
    let fenced = PAGE.split("```").skip(1).step_by(2);
    let found: Vec<_> =
        fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect();
    found.try_into().expect("the test uses every block of the page")
}

/// Runs `script` as typed into a shell in `folder`, on a machine with no display.
#[track_caller]
fn type_in(host: &Host, folder: &Path, script: &str) -> Finished {
    let mut shell = host.command("sh");
    shell.args(["-ec", script]).current_dir(folder).env("GODOT", godot());
    shell.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    Process::start("the tutorial", &mut shell).finish_within(4 * DEADLINE).expect_code(0)
}

#[test]
#[ignore = "needs Godot 4"]
fn the_tutorial_leads_from_init_to_a_second_machine_and_a_check() {
    lab(2, |lab| {
        let [init, look, up, follow_studio, follow_laptop, down, check] = blocks("sh");
        let [first_file, slip, visitor] = blocks("toml");
        let [scenario] = blocks("text");
        let studio = lab.host(1);
        let laptop = lab.host(2);
        studio.write(".playsync/config.toml", "name = 'studio'");
        laptop.write(".playsync/config.toml", "name = 'laptop'");
        let dots = studio.folder().join("dots");
        let copy = laptop.folder().join("dots");

        type_in(&studio, Path::new(env!("CARGO_MANIFEST_DIR")), init);
        let project = Project::with_user(&studio, "dots");
        let written = project.read("playsync.toml");
        assert!(written.contains(first_file), "`init` wrote\n{written}");
        let mut editor = project.open();
        studio.wait_editor("host", Editing);

        laptop.sh(&format!("cp -r '{}' dots", dots.display()));
        laptop.write("dots/playsync.toml", visitor);
        type_in(&laptop, &copy, up);
        wait_linked(&[studio.clone(), laptop.clone()]);
        studio.wait_editor("visitor", Stopped);
        type_in(&laptop, &copy, follow_studio);
        type_in(&studio, &dots, follow_laptop);

        project.write("playsync.toml", &format!("{written}{slip}"));
        project.user(PLAY);
        studio.wait_imported("visitor");
        project.wait_dock(&["ball/place/0 differs on tick 120", "dots 5 5 5 5 5"]);
        type_in(&studio, &dots, look).expect_text("Godot Engine");
        project.user(STOP);
        studio.wait_editor("host", Editing);
        project.write("playsync.toml", &written);
        type_in(&laptop, &copy, down);

        studio.ok(&["quit", "host"]);
        editor.finish();
        project.write("dots.play", scenario);
        type_in(&studio, &dots, check).expect_text("passed: 1 play").expect_text("checks compared");
    });
}
