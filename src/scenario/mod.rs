//! Scenarios: files of commands that drive games, one a line.

mod grammar;
mod network;
#[cfg(test)]
mod tests;

use std::path::Path;

use clap::Parser;
use playsync_node::drive::{Command, Deed, Scenario, Step, Verb};
use playsync_node::supervisor::api::{self, Terms};
use playsync_node::supervisor::project::Environment;
use playsync_protocol::api::Lead;
use playsync_protocol::{Action, limits};

pub(crate) use self::grammar::Drive;
pub(crate) use self::network::Change;
use crate::project::{self, Mistake, Source};

/// How long a monkey plays in a scenario, unless its line says.
const MONKEY_MS: u64 = 10_000;

#[derive(Debug, Parser)]
#[command(
    name = "",
    no_binary_name = true,
    disable_help_flag = true,
    disable_help_subcommand = true
)]
enum Line {
    #[command(flatten)]
    Drive(Drive),
    Pause(Leading),
    Resume(Leading),
    Step {
        #[arg(default_value_t = 1, value_parser = grammar::frames())]
        frames: u64,
        #[command(flatten)]
        leading: Leading,
    },
    Network {
        name: String,
        #[command(flatten)]
        change: Change,
    },
    Launch {
        name: String,
    },
    Quit(Quitting),
    Restart(Quitting),
}

#[derive(Debug, clap::Args)]
struct Leading {
    #[arg(long, value_name = "NAME")]
    only: Option<String>,
    /// A scenario always waits.
    #[arg(long = "wait")]
    _wait: bool,
}

#[derive(Debug, clap::Args)]
struct Quitting {
    name: String,
    #[arg(long)]
    force: bool,
}

/// What a scenario's lines are read against.
pub(crate) struct Surroundings<'a> {
    /// Where relative paths start.
    pub folder: &'a Path,
    pub shell: &'a Environment,
    /// The games' names, if no others can turn up.
    pub names: Option<&'a [String]>,
}

/// Reads `file`. Findings will call it `name`.
pub(crate) fn read(
    file: &Path,
    name: String,
    around: &Surroundings,
) -> Result<Scenario, project::Error> {
    let source = Source::read(file).map_err(|error| match error {
        project::Error::Absent(file) => {
            project::Error::Unreadable(file, std::io::ErrorKind::NotFound.into())
        }
        error => error,
    })?;
    let steps = parse(&source.text, around).map_err(|mistake| source.explain(mistake))?;
    Ok(Scenario { file: name, steps })
}

/// The `on_play` of the project in `file`, if it has one; or its name and what is wrong with it.
pub(crate) fn read_on_play(
    file: &Path,
    shell: &Environment,
) -> Option<Result<Scenario, (String, String)>> {
    let name = project::load(file).ok()?.on_play?;
    let folder = file.parent()?;
    let read =
        read(&folder.join(&name), name.clone(), &Surroundings { folder, shell, names: None });
    Some(read.map_err(|error| (name, error.in_one_line())))
}

pub(crate) fn parse(text: &str, around: &Surroundings) -> Result<Vec<Step>, Mistake> {
    let mut steps = Vec::new();
    let mut at = 0;
    let mut is_paused = false;
    // Where the first input is that waits for a tick.
    let mut unplayed = None;
    for (line, text) in (1..).zip(text.split_inclusive('\n')) {
        let mistake =
            |(problem, suggestion): (String, String)| Mistake::new(at, problem, suggestion);
        if let Some(deed) = parse_line(text.trim(), around).map_err(mistake)? {
            match &deed {
                Deed::Lead(lead) => {
                    is_paused = lead.action != Action::Resume;
                    unplayed.take_if(|_| lead.action != Action::Pause);
                }
                Deed::Drive(Command {
                    verb:
                        Verb::Press { .. }
                        | Verb::Hold { .. }
                        | Verb::Click { .. }
                        | Verb::Type { .. }
                        | Verb::Monkey { .. },
                    ..
                }) if is_paused => _ = unplayed.get_or_insert(at),
                _ => {}
            }
            steps.push(Step { line, text: text.trim().to_owned(), deed });
        }
        if steps.len() > limits::SCENARIO_LINES {
            let problem = format!("a scenario has at most {} commands", limits::SCENARIO_LINES);
            return Err(Mistake::new(at, problem, "split it into several files"));
        }
        at += text.len();
    }
    if let Some(at) = unplayed {
        return Err(Mistake::new(
            at,
            "the games are paused, and would never get this",
            "add `step` or `resume` after it",
        ));
    }
    match steps.is_empty() {
        true => Err(Mistake::new(
            0,
            "the scenario has no command",
            "write one a line, as in `click host Start`",
        )),
        false => Ok(steps),
    }
}

/// What a line does, unless it is blank; or what is wrong with it, and the fix.
fn parse_line(text: &str, around: &Surroundings) -> Result<Option<Deed>, (String, String)> {
    let words = shell_words::split(text).map_err(|_| {
        (
            "a quote is not closed".to_owned(),
            "put a text with ' in it between double quotes".to_owned(),
        )
    })?;
    if words.is_empty() {
        return Ok(None);
    }
    let lead = |action, frames, Leading { only, .. }| {
        let mut lead = Lead::new(action);
        lead.frames = frames;
        lead.only = only;
        Deed::Lead(lead)
    };
    let quit = |verb, Quitting { name, force }| {
        Deed::Process(verb, name, Terms { force, ..Terms::default() })
    };
    let deed = match Line::try_parse_from(&words).map_err(|error| explain(&error, text))? {
        Line::Drive(drive) => {
            let command = drive.into_command(around.folder, around.shell);
            let mut command = command.map_err(|problem| (problem, help_for(&words[0])))?;
            if let Verb::Monkey { for_ms, .. } = &mut command.verb {
                for_ms.get_or_insert(MONKEY_MS);
            }
            Deed::Drive(command)
        }
        Line::Pause(leading) => lead(Action::Pause, None, leading),
        Line::Resume(leading) => lead(Action::Resume, None, leading),
        Line::Step { frames, leading } => lead(Action::Step, Some(frames), leading),
        Line::Network { name, change } => Deed::Network(change.of(name)),
        Line::Launch { name } => Deed::Process(api::Verb::Launch, name, Terms::default()),
        Line::Quit(quitting) => quit(api::Verb::Quit, quitting),
        Line::Restart(quitting) => quit(api::Verb::Restart, quitting),
    };
    check_names(&deed, around.names).map(|()| Some(deed))
}

fn check_names(deed: &Deed, known: Option<&[String]>) -> Result<(), (String, String)> {
    let who = match deed {
        Deed::Drive(command) => &command.who,
        Deed::Lead(lead) => lead.only.as_deref().unwrap_or_default(),
        Deed::Network(change) => &change.name,
        Deed::Process(_, name, _) => name,
    };
    let Some(known) =
        known.filter(|known| !who.is_empty() && !known.iter().any(|name| name == who))
    else {
        return Ok(());
    };
    let local = who.split(',').map(str::trim).filter(|name| *name != "all" && !name.contains('@'));
    let mut names = local.map(|name| name.split('#').next().unwrap_or(name));
    let Some(name) = names.find(|name| !known.iter().any(|known| known == name)) else {
        return Ok(());
    };
    let suggestion = match project::closest(name, known.iter().map(String::as_str)) {
        Some(close) => format!("did you mean {close}?"),
        None => format!("there are {}; another machine's is NAME@NODE", known.join(", ")),
    };
    Err((format!("no game is named {name:.128}"), suggestion))
}

/// Makes a problem and a fix of clap's paragraphs.
fn explain(error: &clap::Error, line: &str) -> (String, String) {
    let text = error.render().to_string();
    let problem = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let problem =
        Vec::from_iter(problem.split_whitespace()).join(" ").replace("subcommand", "command");
    let tip = text
        .lines()
        .find_map(|line| line.trim().strip_prefix("tip: ").filter(|tip| tip.contains("similar")));
    let first = line.split_whitespace().next().unwrap_or_default();
    let suggestion = if first == "playsync" {
        "leave out the word `playsync`".to_owned()
    } else if line.contains(['“', '”', '‘', '’']) {
        "replace the curly quotes with straight ones (\")".to_owned()
    } else if let Some(tip) = tip {
        tip.replace("subcommand", "command")
    } else if error.kind() == clap::error::ErrorKind::InvalidSubcommand {
        let grammar = <Line as clap::CommandFactory>::command();
        let names = Vec::from_iter(grammar.get_subcommands().map(clap::Command::get_name));
        format!("a scenario has {}", names.join(", "))
    } else {
        format!("put a text with spaces in quotes; {}", help_for(first))
    };
    (problem, suggestion)
}

fn help_for(command: &str) -> String {
    format!("see `playsync {command:.32} --help`")
}
