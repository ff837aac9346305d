//! Today's commands in a script that was written for the release.

use std::collections::BTreeSet;

use crate::harness::*;
use crate::release;

#[test]
fn todays_commands_print_every_json_key_that_its_did() {
    const SCRIPT: [&str; 13] = [
        "id",
        "trust list",
        "up",
        "launch kart",
        "play --wait",
        "pause --wait",
        "step --wait",
        "status",
        "stop --wait",
        "restart kart",
        "down",
        "run --frames 5",
        "quit nobody",
    ];
    lab(2, |lab| {
        let hosts = [release::on(&lab.host(1)), lab.host(2)];
        for host in &hosts {
            release::write_project(host, "kart");
            host.node(&["--discovery", "off", "--legacy", "off"]);
        }
        for line in SCRIPT {
            let args: Vec<_> = line.split(' ').chain(["--json"]).collect();
            let [old, new] = hosts.each_ref().map(|host| host.run(&args));
            assert_eq!(old.code, new.code, "{old}\n{new}");
            let lost = &shape(&old.json()) - &shape(&new.json());
            assert!(lost.is_empty(), "`{line}` no longer prints {lost:?}");
        }
    });
}

#[test]
fn todays_commands_have_every_flag_that_its_had() {
    lab(1, |lab| {
        let new = lab.host(1);
        let mut commands = vec![String::from("--help")];
        let mut flags_seen = 0;
        while let Some(command) = commands.pop() {
            let args: Vec<_> = command.split(' ').collect();
            let [old, new] = [&release::on(&new), &new].map(|host| host.ok(&args).stdout);
            let lost = &flags(&old) - &flags(&new);
            assert!(lost.is_empty(), "`{command}` no longer has {lost:?}");
            flags_seen += flags(&old).len();
            commands.extend(
                subcommands(&old).map(|name| command.replace("--help", &format!("{name} --help"))),
            );
        }
        assert!(flags_seen > 100, "the help was not understood: it had {flags_seen} flags");
    });
}

/// Checks that `new` has every value of `old`, in the same place. It may have more keys.
#[track_caller]
pub(crate) fn assert_keeps(old: &Value, new: &Value) {
    let new = leaves(new, "");
    let lost: Vec<_> = leaves(old, "").into_iter().filter(|leaf| !new.contains(leaf)).collect();
    assert!(lost.is_empty(), "{lost:?} is not among {new:?}");
}

/// The place and type of every value in a document.
fn shape(document: &Value) -> BTreeSet<(String, &'static str)> {
    let kind = |value: &Value| match value {
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        _ => "string",
    };
    leaves(document, "").into_iter().map(|(path, value)| (path, kind(value))).collect()
}

/// Every boolean, number and string in `value`, with its JSON pointer.
fn leaves<'a>(value: &'a Value, path: &str) -> Vec<(String, &'a Value)> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(i, item)| leaves(item, &format!("{path}/{i}")))
            .collect(),
        Value::Object(keys) => {
            keys.iter().flat_map(|(key, item)| leaves(item, &format!("{path}/{key}"))).collect()
        }
        _ => vec![(path.to_owned(), value)],
    }
}

/// The flags that begin the lines of a help text, such as `-h` and `--help`.
fn flags(help: &str) -> BTreeSet<&str> {
    let is_flag = |word: &&str| word.starts_with('-') && word.len() > 1;
    // Descriptions are indented further.
    let entries = help.lines().filter(|line| !line.starts_with("       "));
    let words = entries.flat_map(|line| line.split_whitespace().take_while(is_flag));
    words.map(|word| word.trim_end_matches(',')).collect()
}

fn subcommands(help: &str) -> impl Iterator<Item = &str> {
    let section = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let entries =
        section.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    entries.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help")
}
