//! The commands that drive games. The command line and scenarios both read them with this.

use std::path::{Path, PathBuf};
use std::time::Duration;

use playsync_node::drive::{self, Command, Test, Verb};
use playsync_node::supervisor::project::Environment;
use playsync_protocol::drive::Input;
use playsync_protocol::limits;
use serde_json::Value;

use crate::project::plan::variable;
use crate::settings::time;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Drive {
    /// Press an action, a key or a button in games, and release it
    Press {
        #[command(flatten)]
        games: Games,
        #[command(flatten)]
        input: OneInput,
        /// Hold it this long
        #[arg(long = "for", value_name = "TIME", value_parser = time, conflicts_with = "frames")]
        time: Option<Duration>,
        /// Hold it for this many ticks [default: 5]
        #[arg(long, value_name = "N", value_parser = frames())]
        frames: Option<u64>,
    },
    /// Press an input in games, until `release` or Stop
    Hold {
        #[command(flatten)]
        games: Games,
        #[command(flatten)]
        input: OneInput,
    },
    /// Release an input that `hold` has pressed
    Release {
        #[command(flatten)]
        games: Games,
        /// The input [default: all that is held]
        input: Option<Input>,
    },
    /// Click in games, once the target is there, visible and enabled
    Click {
        #[command(flatten)]
        games: Games,
        /// A control's text, a node's name, the end of its path, or X,Y
        #[arg(allow_hyphen_values = true)]
        target: String,
    },
    /// Type in games
    Type {
        #[command(flatten)]
        games: Games,
        /// The text
        #[arg(allow_hyphen_values = true, required_unless_present = "env")]
        text: Option<String>,
        /// Type this environment variable's value instead, such as a password
        #[arg(long, value_name = "NAME", conflicts_with = "text")]
        env: Option<String>,
        /// Replace this field's text [default: type where the focus is]
        #[arg(long, value_name = "TARGET", allow_hyphen_values = true)]
        into: Option<String>,
    },
    /// List the nodes and controls in games
    Tree {
        #[command(flatten)]
        games: Games,
        /// Only this node, and what is under it
        target: Option<String>,
    },
    /// Read a value in games, side by side
    Get {
        #[command(flatten)]
        games: Games,
        /// A watched key, or TARGET:PROPERTY, such as Player2:position:y
        what: String,
    },
    /// Call a method in games, to set a scene up or to cheat
    Call {
        #[command(flatten)]
        games: Games,
        /// A node and one of its methods
        #[arg(value_name = "TARGET:METHOD", value_parser = method)]
        method: (String, String),
        /// Its arguments: JSON, or else text
        #[arg(value_name = "ARG", value_parser = value, allow_negative_numbers = true)]
        args: Vec<Value>,
    },
    /// Wait until something holds in games, and fail if it does not
    Expect {
        #[command(flatten)]
        games: Games,
        /// A watched key, or TARGET:PROPERTY; or a TARGET, which must be visible or --gone
        #[arg(required_unless_present_any = ["same", "text", "log"])]
        what: Option<String>,
        #[command(flatten)]
        test: Tests,
        /// Numbers this near are equal
        #[arg(long, value_name = "N", default_value_t = 0.0, value_parser = tolerance)]
        tolerance: f64,
    },
    /// Wait for a time, or for some ticks of every game
    Wait {
        /// Such as 500ms or 2s
        #[arg(value_parser = time, required_unless_present = "frames", conflicts_with = "frames")]
        time: Option<Duration>,
        /// The number of ticks
        #[arg(long, value_name = "N", value_parser = frames())]
        frames: Option<u64>,
    },
    /// Take a picture of games
    Shot {
        #[command(flatten)]
        games: Games,
        /// The folder for NAME.png
        #[arg(long, value_name = "DIR", default_value = ".")]
        out: PathBuf,
    },
    /// Make what you do in one game happen in the others, until Stop
    Mirror {
        /// The game that you play
        #[arg(required_unless_present = "off")]
        from: Option<String>,
        /// The games that follow [default: all others]
        #[arg(long, value_name = "WHO")]
        to: Option<String>,
        /// End mirroring
        #[arg(long, conflicts_with_all = ["from", "to"])]
        off: bool,
    },
    /// Play games at random, with their own actions
    Monkey {
        #[command(flatten)]
        games: Games,
        /// Repeat the input of an earlier monkey
        #[arg(long, value_name = "N")]
        seed: Option<u64>,
        /// Play this long [default: until Stop; in a scenario, 10s]
        #[arg(long = "for", value_name = "TIME", value_parser = time)]
        time: Option<Duration>,
        /// Use only these inputs
        #[arg(long, value_name = "A,B", value_delimiter = ',')]
        inputs: Vec<Input>,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct Games {
    /// A name, an entry, NAME@NODE or `all`, or several with commas
    who: String,

    /// Wait this long for the target or the value [default: 5s]
    #[arg(long, value_name = "TIME", value_parser = time)]
    within: Option<Duration>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct OneInput {
    /// One of the game's actions, or key:Space, mouse:left, pad:a, pad:left_x=-1
    input: Input,
}

#[derive(Debug, clap::Args)]
#[group(multiple = false)]
pub(crate) struct Tests {
    /// It equals V, which is JSON or else text
    #[arg(long, value_name = "V", value_parser = value, allow_hyphen_values = true)]
    is: Option<Value>,
    /// It is there, and differs from V
    #[arg(long, value_name = "V", value_parser = value, allow_hyphen_values = true)]
    not: Option<Value>,
    /// It is more than N
    #[arg(long, value_name = "N", value_parser = number, allow_hyphen_values = true)]
    above: Option<f64>,
    /// It is less than N
    #[arg(long, value_name = "N", value_parser = number, allow_hyphen_values = true)]
    below: Option<f64>,
    /// It is a text, a list or a dictionary with V in it
    #[arg(long, value_name = "V", value_parser = value, allow_hyphen_values = true)]
    contains: Option<Value>,
    /// All the games agree on it; without WHAT, on all that they replicate
    #[arg(long)]
    same: bool,
    /// The target, which has been seen in this play, is hidden or there no longer
    #[arg(long)]
    gone: bool,
    /// This text is on the screen
    #[arg(long, value_name = "TEXT", conflicts_with = "what", allow_hyphen_values = true)]
    text: Option<String>,
    /// This text is in the play's log
    #[arg(long, value_name = "TEXT", conflicts_with = "what", allow_hyphen_values = true)]
    log: Option<String>,
}

impl Drive {
    /// The command for the node. Relative paths start at `folder`, and `shell` has its variables.
    pub(crate) fn into_command(
        self,
        folder: &Path,
        shell: &Environment,
    ) -> Result<Command, String> {
        let millis = |time: Option<Duration>| time.map(|time| time.as_millis() as u64);
        let (games, verb) = match self {
            Self::Press { games, input, time, frames } => (
                games,
                Verb::Press { input: input.input.to_string(), for_ms: millis(time), frames },
            ),
            Self::Hold { games, input } => (games, Verb::Hold { input: input.input.to_string() }),
            Self::Release { games, input } => {
                (games, Verb::Release { input: input.map(|input| input.to_string()) })
            }
            Self::Click { games, target } => (games, Verb::Click { target }),
            Self::Type { games, text, env, into } => {
                let name = env.as_deref().unwrap_or_default();
                let text = text.or_else(|| variable(shell, name)?.into_string().ok());
                let text = text.ok_or(format!("the environment variable {name} is not set"))?;
                (games, Verb::Type { text, into, variable: env })
            }
            Self::Tree { games, target } => (games, Verb::Tree { target }),
            Self::Get { games, what } => (games, Verb::Get { what }),
            Self::Call { games, method: (target, method), args } => {
                (games, Verb::Call { target, method, args })
            }
            Self::Expect { games, what, test, tolerance } => {
                (games, Verb::Expect { test: test.one(what.as_deref())?, what, tolerance })
            }
            Self::Wait { time, frames } => {
                return Ok(Command::new("", Verb::Wait { for_ms: millis(time), frames }));
            }
            Self::Shot { games, out } => {
                (games, Verb::Shot { out: folder.join(out).components().collect() })
            }
            Self::Mirror { from, to, .. } => {
                return Ok(Command::new(from.unwrap_or_default(), Verb::Mirror { to }));
            }
            Self::Monkey { games, seed, time, inputs } => {
                let seed = seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
                let inputs = inputs.iter().map(Input::to_string).collect();
                (games, Verb::Monkey { seed, for_ms: millis(time), inputs })
            }
        };
        let command = Command { who: games.who, within_ms: millis(games.within), verb };
        command.check().map_err(|error| error.message)?;
        Ok(command)
    }
}

impl Tests {
    fn one(self, what: Option<&str>) -> Result<Test, String> {
        let given = [
            self.is.map(Test::Is),
            self.not.map(Test::Not),
            self.above.map(Test::Above),
            self.below.map(Test::Below),
            self.contains.map(Test::Contains),
            self.same.then_some(Test::Same),
            self.gone.then_some(Test::Gone),
            self.text.map(Test::Text),
            self.log.map(Test::Log),
        ];
        match given.into_iter().flatten().next() {
            Some(test) => Ok(test),
            // A property that merely exists proves nothing, so its test was forgotten.
            None if what.is_some_and(|what| what.trim_end_matches(':').contains(':')) => {
                Err("say what it should be: --is, --not, --above, --below, --contains or --same"
                    .into())
            }
            None => Ok(Test::There),
        }
    }
}

pub(super) fn frames() -> clap::builder::RangedU64ValueParser {
    clap::value_parser!(u64).range(1..=limits::STEP_FRAMES)
}

fn value(word: &str) -> Result<Value, std::convert::Infallible> {
    Ok(drive::value(word))
}

fn number(word: &str) -> Result<f64, &'static str> {
    word.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number")
}

fn tolerance(word: &str) -> Result<f64, &'static str> {
    number(word).ok().filter(|number| *number >= 0.0).ok_or("expected a number from 0 up")
}

fn method(word: &str) -> Result<(String, String), &'static str> {
    let parts =
        word.rsplit_once(':').filter(|(target, method)| !target.is_empty() && !method.is_empty());
    let (target, method) = parts.ok_or("expected a node and its method, as in Player:heal")?;
    Ok((target.to_owned(), method.to_owned()))
}
