//! `playsync completions`: shell completions and man pages, made from the command line's definition.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context as _;
use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use super::{Cli, Context};

const WHERE_TO_PUT_THEM: &str = "\
To have them in every new shell:
  bash        echo 'source <(playsync completions bash)' >> ~/.bashrc
  zsh         echo 'source <(playsync completions zsh)' >> ~/.zshrc     (after compinit)
  fish        playsync completions fish > ~/.config/fish/completions/playsync.fish
  powershell  Add-Content $PROFILE 'playsync completions powershell | Out-String | iex'
  man pages   playsync completions --man ~/.local/share/man/man1";

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = false)]
#[command(after_help = WHERE_TO_PUT_THEM)]
pub(super) struct Args {
    /// The shell to print completions for
    shell: Option<Shell>,

    /// Write a man page for each command into this folder
    #[arg(long, value_name = "DIR")]
    man: Option<PathBuf>,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    if let Some(shell) = args.shell {
        // The generators panic on a failed write, as when the reader of a pipe has left.
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut without_hidden_commands(), "playsync", &mut script);
        io::stdout().write_all(&script)?;
    }
    if let Some(folder) = args.man {
        let name = folder.display().to_string();
        let write = |()| clap_mangen::generate_to(Cli::command(), &folder);
        let written = std::fs::create_dir_all(&folder).and_then(write);
        written.with_context(|| format!("cannot write man pages to {name}"))?;
        context
            .report(&json!({"ok": true, "folder": name}), format!("wrote man pages to {name}"))?;
    }
    Ok(())
}

/// The generators offer hidden commands like any other, and clap cannot remove one.
fn without_hidden_commands() -> clap::Command {
    let all = Cli::command();
    clap::Command::new("playsync")
        .version(env!("CARGO_PKG_VERSION"))
        .args(all.get_arguments())
        .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()))
}
