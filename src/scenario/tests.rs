use playsync_node::drive::Test;
use serde_json::json;

use super::*;

fn with_file<T>(bytes: &[u8], then: impl FnOnce(Result<Scenario, project::Error>) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.play");
    std::fs::write(&file, bytes).unwrap();
    let shell = Environment::from([("PASS".to_owned(), "hunter2".to_owned())]);
    let names = ["host", "guest", "guest-1"].map(str::to_owned);
    let around = Surroundings { folder: &std::env::temp_dir(), shell: &shell, names: Some(&names) };
    then(read(&file, "a.play".to_owned(), &around))
}

fn command(line: &str) -> Command {
    match with_file(line.as_bytes(), Result::unwrap).steps.remove(0).deed {
        Deed::Drive(command) => command,
        deed => panic!("{deed:?}"),
    }
}

#[test]
fn a_command_is_written_as_it_is_read() {
    for line in [
        "press host,guest jump --frames 30",
        "press all 'pad:left_x=-1' --for 1.5s --within 20s",
        "hold 'host#2' key:Ctrl+S",
        "release host",
        "click guest-1 'Join game'",
        "click host -5,10",
        "type host '# it'\\''s --into' --into Name",
        "type host --env PASS --into Login/Password",
        "call host Player:heal -5 '[1,2]' full '\"7\"'",
        "expect all Score:text --is '\"5\"'",
        "expect all Player:position:x --below -3.5",
        "expect all --same --tolerance 0.5",
        "expect guest Rock --gone",
        "expect guest@desk --text -",
        "wait 250ms",
        "wait --frames 3",
        "mirror host --to guest",
        "mirror --off",
        "monkey guest --seed 7 --for 60s --inputs jump,key:A",
    ] {
        assert_eq!(command(line).to_string(), line);
    }
}

#[test]
fn a_value_is_json_or_else_text() {
    for (word, value) in [("5", json!(5)), ("five", json!("five")), ("'[1, 2]'", json!([1, 2]))] {
        let Verb::Expect { test, .. } = command(&format!("expect host a --is {word}")).verb else {
            panic!()
        };
        assert_eq!(test, Test::Is(value));
    }
}

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let clean = "# Lobby\n\nclick host Host  # first\n\ttype guest-1 Zoë --into Name \nstep 2\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let wide: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = with_file(clean.as_bytes(), Result::unwrap);
    assert_eq!(Vec::from_iter(expected.steps.iter().map(|step| step.line)), [3, 4, 5]);
    for saved in [windows.as_bytes(), &wide, clean.trim_end().as_bytes()] {
        assert_eq!(with_file(saved, Result::unwrap), expected);
    }
}

#[test]
fn a_mistake_comes_with_its_line_and_a_fix() {
    for (line, fix) in [
        ("clik host Host", "'click'"),
        ("playsync click host Host", "leave out"),
        ("stop", "'step'"),
        ("click host Start game", "in quotes"),
        ("click host “Start game”", "curly"),
        ("click host Don't", "not closed"),
        ("click gest Host", "did you mean guest?"),
        ("quit nobody", "there are host"),
        ("press host pad:z", "a pad has"),
        ("press host jump --frames 0", "1..="),
        ("expect host Score:text", "say what it should be"),
        ("expect host --text ''", "always there"),
        ("expect host a --is 1 --above 0", "cannot be used with"),
        ("type host --env PLAYSYNC_UNSET_VARIABLE", "is not set"),
        ("wait soon", "500ms"),
    ] {
        let error =
            with_file(format!("wait 1s\n{line}\n").as_bytes(), Result::unwrap_err).to_string();
        assert!(error.contains("a.play:2: ") && error.contains(fix), "{line}: {error}");
    }
    assert!(
        with_file(b"pause\nclick host Host\n", Result::unwrap_err).to_string().contains(":2: ")
    );
    assert!(with_file(b"# nothing\n", Result::unwrap_err).to_string().contains("no command"));
}
