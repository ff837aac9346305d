//! `playsync follow`.

use playsync_node::setup::{Choice, Consent, Consented};

use super::Context;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A machine's name or id, or a legacy editor's name
    node: String,

    /// Drop what was chosen for it, so that editors ask again
    #[arg(long)]
    forget: bool,
}

pub(super) fn run(context: &Context, Args { node, forget }: Args) -> anyhow::Result<()> {
    let answer = if forget { Choice::Forget } else { Choice::Always };
    let done: Consented = context.connect()?.call("follow", Consent { node, answer })?;
    let name = &done.name;
    let text = if forget {
        format!("editors here ask again before they follow {name}")
    } else {
        format!("editors here follow {name} from now on, and it sees their errors and values")
    };
    Ok(context.report(&done, text)?)
}
