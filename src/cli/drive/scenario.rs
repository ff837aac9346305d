//! `playsync scenario`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use playsync_node::drive::Written;
use serde_json::json;

use crate::cli::{Context, Usage};
use crate::{disk, project, text_file};

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    /// Write it to this file [default: print it]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Also do it at every Run: write it to lobby.play or --out, and set `on_play` in playsync.toml
    #[arg(long)]
    on_play: bool,
}

pub(in crate::cli) fn run(context: &Context, args: Args) -> Result<()> {
    let Written { lines } = context.connect()?.call("scenario", json!({}))?;
    ensure!(!lines.is_empty(), "nothing was done in the latest play; press Run, and play first");
    let text = lines.join("\n") + "\n";
    let project = args.on_play.then(|| project::load(project::FILE_NAME.as_ref()));
    let project = project.transpose().map_err(Usage::new)?;
    let Some(file) = args.out.or_else(|| args.on_play.then(|| free_name(&text))) else {
        return Ok(context.report(&json!({"ok": true, "lines": lines}), text.trim_end())?);
    };
    fs::write(&file, &text).with_context(disk::cannot("write", &file))?;
    let mut said = format!("wrote {} lines to {}", lines.len(), file.display());
    if let Some(project) = project {
        set_on_play(&project.file, &file)?;
        said += ", which now runs at every Run";
    }
    let mut variables: Vec<_> = lines.iter().filter_map(|line| variable_of(line)).collect();
    variables.sort();
    variables.dedup();
    if !variables.is_empty() {
        said += &format!("; set {} in the environment to the secret text", variables.join(" and "));
    }
    Ok(context.report(&json!({"ok": true, "lines": lines, "file": file}), said)?)
}

/// A name under which `text` replaces nobody's file.
fn free_name(text: &str) -> PathBuf {
    let numbered = (2..).map(|number| format!("lobby-{number}.play"));
    let mut names = ["lobby.play".to_owned()].into_iter().chain(numbered).map(PathBuf::from);
    let is_free =
        |name: &PathBuf| !name.exists() || text_file::read(name).is_ok_and(|old| old == text);
    names.find(is_free).expect("the numbers never end")
}

fn variable_of(line: &str) -> Option<String> {
    let words = shell_words::split(line).ok().filter(|words| words[0] == "type")?;
    words.into_iter().skip_while(|word| word != "--env").nth(1)
}

fn set_on_play(project: &Path, scenario: &Path) -> Result<()> {
    let name = project::plan::text(scenario)?.replace(std::path::MAIN_SEPARATOR, "/");
    let text = with_on_play(&text_file::read(project)?, &name);
    // The file is replaced whole or not at all, and stays behind any link that leads to it.
    let real = project.canonicalize()?;
    let written = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real)).and_then(|new| {
        fs::write(&new, text)?;
        fs::set_permissions(&new, real.metadata()?.permissions())?;
        Ok(new.persist(&real)?)
    });
    written.map(drop).with_context(disk::cannot("write", project))
}

/// Sets the key in place, or else before the first line that is no comment.
fn with_on_play(project: &str, name: &str) -> String {
    let end = if project.contains("\r\n") { "\r\n" } else { "\n" };
    let setting = format!("on_play = {}{end}", toml::Value::from(name));
    let mut lines: Vec<_> = project.split_inclusive('\n').collect();
    let mut top = lines.iter().take_while(|line| !line.trim_start().starts_with("[["));
    match top.position(|line| line.split('=').next().is_some_and(|key| key.trim() == "on_play")) {
        Some(at) => lines[at] = &setting,
        None => {
            let header = lines.iter().take_while(|line| line.starts_with('#')).count();
            let is_apart = lines.get(header).is_some_and(|line| line.trim().is_empty());
            let at = if is_apart { header + 1 } else { 0 };
            lines.splice(at..at, [setting.as_str(), end]);
        }
    }
    lines.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_play_is_set_above_the_tables_and_only_once() {
        let set = with_on_play("# Ours\r\n\r\n[[editor]]\r\nname = \"a\"\r\n", "a.play");
        assert_eq!(set, "# Ours\r\n\r\non_play = \"a.play\"\r\n\r\n[[editor]]\r\nname = \"a\"\r\n");
        assert_eq!(with_on_play(&set, "b.play"), set.replace("a.play", "b.play"));
    }
}
