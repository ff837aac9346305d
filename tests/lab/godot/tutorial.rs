//! The tutorial's commands and files, taken from its page.

use std::path::Path;

use EditorState::{Editing, Stopped};

use super::project::{PLAY, Project, STOP, godot};
use crate::harness::*;
use crate::joins::wait_log;

const PAGE: &str = include_str!("../../../docs/guides/first-playtest.md");

/// The page's blocks in `language`. One that is added fails the test until the test uses it.
fn blocks<const N: usize>(language: &str) -> [&'static str; N] {
    let fenced = PAGE.split("```").skip(1).step_by(2);
    let found: Vec<_> =
        fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect();
    found.try_into().expect("the test uses every block of the page")
}

/// Starts `script` as typed into a shell in `folder`, on a machine with no display.
fn start(host: &Host, folder: &Path, script: &str) -> Process {
    let mut shell = host.command("sh");
    shell.args(["-ec", script]).current_dir(folder).env("GODOT", godot());
    shell.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    Process::start("the tutorial", &mut shell)
}

#[track_caller]
fn type_in(host: &Host, folder: &Path, script: &str) -> Finished {
    start(host, folder, script).finish_within(4 * DEADLINE).expect_code(0)
}

#[test]
#[ignore = "needs Godot 4"]
fn the_tutorial_leads_from_init_to_a_second_machine_and_a_check() {
    lab(2, |lab| {
        let [init, look, invite, join, leave, check] = blocks("sh");
        let [first_file, slip] = blocks("toml");
        let [scenario] = blocks("text");
        let studio = lab.host(1);
        let laptop = lab.host(2);
        studio.write(".playsync/config.toml", "name = 'studio'");
        laptop.write(".playsync/config.toml", "name = 'laptop'");
        let dots = studio.folder().join("dots");

        type_in(&studio, Path::new(env!("CARGO_MANIFEST_DIR")), init);
        let project = Project::with_user(&studio, "dots");
        let written = project.read("playsync.toml");
        assert!(written.contains(first_file), "`init` wrote\n{written}");
        let mut editor = project.open();
        studio.wait_editor("host", Editing);

        let mut shown = start(&studio, &dots, invite);
        let command = shown.wait_line("playsync join ");
        type_in(&laptop, laptop.folder(), &join.replace("playsync join K73X-Q9FD", &command));
        shown.finish().expect_code(0);
        studio.wait_editor("guest-4", Stopped);
        project.wait_dock(&["guest-4 on laptop: up to date"]);

        // A new texture has yet to be imported when Run is pressed.
        let script = project.read("main.gd");
        let ready = "func _ready() -> void:\n";
        let edit =
            format!("{ready}\tif Playsync.index == 4: print(load('res://new.svg').get_size())\n");
        let script = script.replace(ready, &edit);
        project.write(
            "new.svg",
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="12" height="34"/>"#,
        );
        project.write("main.gd", &script);
        project.write("playsync.toml", &format!("{written}{slip}"));
        project.user(PLAY);
        studio.wait_imported("guest-4");
        project.wait_dock(&["ball/place/0 differs on tick 120", "dots 5 5 5 5 5"]);
        type_in(&studio, &dots, look).expect_text("Godot Engine");
        wait_log(&studio, "guest-4", "(12.0, 34.0)");
        let dots_line = r#"Playsync.watch("dots", _dots.size())"#;
        project.write("main.gd", &script.replace(dots_line, "Playsync.watch('dots', 'saved')"));
        studio.wait_status("the saved script", |status| {
            status
                .named("guest-4")
                .is_some_and(|row| row.values.get("dots") == Some(&json!("saved")))
        });
        project.user(STOP);
        studio.wait_editor("host", Editing);
        project.write("playsync.toml", &written);
        project.write("main.gd", &script);
        type_in(&laptop, laptop.folder(), leave);

        studio.ok(&["quit", "host"]);
        editor.finish();
        project.write("dots.play", scenario);
        type_in(&studio, &dots, check).expect_text("passed: 1 play").expect_text("checks compared");
    });
}
