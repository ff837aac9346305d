//! Makes the manual's page of commands from their help, and tests that the page is up to date.

use std::{env, fs};

use clap::{Arg, Command, CommandFactory};

use super::Cli;

const PAGE: &str = "docs/reference/commands.md";
const REGENERATE: &str = "PLAYSYNC_TEST_WRITE=1 cargo test --workspace --lib cli::reference";

#[test]
fn the_manual_has_the_help_of_every_command() {
    let path = format!("{}/{PAGE}", env!("CARGO_MANIFEST_DIR"));
    let page = page();
    if env::var_os("PLAYSYNC_TEST_WRITE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    let is_current = fs::read_to_string(&path).is_ok_and(|committed| committed == page);
    assert!(is_current, "{PAGE} is out of date; write it again with\n\n    {REGENERATE}\n");
}

fn page() -> String {
    let mut root = Cli::command();
    root.build();
    let mut blocks = vec![
        format!("<!-- Made from the program's help by `{REGENERATE}`. -->"),
        "# Commands".to_owned(),
        "Every command takes these. See also [exit statuses and JSON](scripting.md).".to_owned(),
        table(root.get_arguments().filter(|arg| arg.is_global_set())),
    ];
    describe(&root, &mut blocks);
    blocks.push("## A node's flags".to_owned());
    blocks.push("These can also be [keys of `config.toml`](node.md#settings).".to_owned());
    blocks.push(table(root.get_arguments().filter(|arg| is_node_flag(arg))));
    blocks.join("\n\n") + "\n"
}

/// Adds a section for `command`, and one for each command under it.
fn describe(command: &Command, blocks: &mut Vec<String>) {
    let name = command.get_bin_name().unwrap_or(command.get_name());
    let about = command.get_long_about().or(command.get_about()).expect("a command has help");
    blocks.push(format!("## {name}"));
    blocks.push(format!("{}.", about.to_string().trim_end_matches('.')));

    let mut own: Vec<_> = command.get_arguments().filter(|arg| is_own(arg)).collect();
    own.sort_by_key(|arg| !arg.is_positional());
    if !own.is_empty() {
        blocks.push(table(own.into_iter()));
    }
    if command.get_arguments().any(is_node_flag) {
        blocks.push("It takes [a node's flags](#a-nodes-flags).".to_owned());
    }
    if let Some(text) = command.get_after_help() {
        blocks.push(format!("```text\n{text}\n```"));
    }
    for child in command.get_subcommands() {
        if !child.is_hide_set() && child.get_name() != "help" {
            describe(child, blocks);
        }
    }
}

fn is_node_flag(arg: &Arg) -> bool {
    arg.get_help_heading() == Some("Node")
}

fn is_own(arg: &Arg) -> bool {
    let is_built_in = matches!(arg.get_id().as_str(), "help" | "version");
    !(is_built_in || arg.is_global_set() || arg.is_hide_set() || is_node_flag(arg))
}

fn table<'a>(args: impl Iterator<Item = &'a Arg>) -> String {
    let mut table = "| Argument | Meaning |\n|---|---|".to_owned();
    for arg in args {
        let short = arg.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
        let cells = [format!("`{short}{arg}`"), meaning(arg)];
        table += &format!("\n| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
    }
    table
}

/// An argument's help, with what clap adds to it in `--help`.
fn meaning(arg: &Arg) -> String {
    let mut text = arg.get_help().expect("an argument has help").to_string();
    if let Some(variable) = arg.get_env() {
        text += &format!(" [env: {}]", variable.display());
    }
    if !arg.get_action().takes_values() {
        return text;
    }
    if let Some(default) = arg.get_default_values().first() {
        text += &format!(" [default: {}]", default.display());
    }
    let choices = arg.get_possible_values();
    let shown = choices.iter().filter(|choice| !choice.is_hide_set());
    let names: Vec<_> = shown.map(|choice| choice.get_name()).collect();
    if !names.is_empty() && !arg.is_hide_possible_values_set() {
        text += &format!(" [possible values: {}]", names.join(", "));
    }
    text
}
