//! Reads the `[[editor]]` tables.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use playsync_node::session::Ignores;
use playsync_node::supervisor::variables;
use playsync_protocol::api::{Playtest, Server};
use playsync_protocol::limits;
use playsync_protocol::network::{Conditions, OneWay, parse_bandwidth};
use playsync_protocol::text::check_name;

use super::source::{Mistake, Source};
use super::value::{Key, Table, Value};
use super::{Entry, Instance, Program, Project, Ready, normalize};
use crate::engines::{self, Facts};
use crate::settings::Wait;

const IGNORED_TEXTS: usize = 256;

const FILE_KEYS: &[Key] = &[
    ("version", "1"),
    ("ignore_errors", r#"["shader cache"]"#),
    ("ignore_leaks", r#"["clock-sample"]"#),
    ("on_play", r#""lobby.play""#),
    ("tile", "false"),
    ("pause_on_desync", "true"),
    ("editor", "[[editor]]"),
];

static EDITOR_KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| {
    let first = [("name", r#""server""#), ("command", r#"["./server", "--port", "7777"]"#)];
    let engines = engines::ALL.map(|engine| (engine.facts().name, engine.facts().example));
    [&first[..], &engines, OPTIONAL_KEYS].concat()
});

const OPTIONAL_KEYS: &[Key] = &[
    ("executable", r#""/opt/engine/editor""#),
    ("args", r#"["--level", "arena"]"#),
    ("role", r#""server""#),
    ("count", "2"),
    ("env", r#"{ LEVEL = "arena" }"#),
    ("cwd", r#""build""#),
    ("tags", r#"["red", "host"]"#),
    ("ready", r#"{ port = 7777 } or { log = "listening" }"#),
    ("during_play", "true"),
    ("late", "true"),
    ("fresh", "false"),
    ("after", r#"["world"]"#),
    ("connect", r#""gate""#),
    ("judge", "true"),
    ("player", "true"),
    ("scene", r#""res://arena.tscn""#),
    ("port", PORT),
    ("terminal", "true"),
    ("network", r#"{ delay = "40ms", jitter = "10ms", loss = 2 }, "mobile" or {}"#),
    ("prepare", r#"["git", "pull", "--ff-only"]"#),
];

const PORT: &str = r#"7777 or "777${PLAYSYNC_INDEX}""#;

const READY_KEYS: &[Key] =
    &[("port", PORT), ("log", r#""listening""#), ("bridge", "true"), ("timeout", "120")];

const NETWORK_KEYS: &[Key] = &[
    ("delay", r#""40ms""#),
    ("jitter", r#""10ms""#),
    ("loss", "2.5"),
    ("bandwidth", r#""256kbit" or "2mbit""#),
    ("cut", "true"),
    ("up", "{ loss = 10 }"),
    ("down", r#"{ bandwidth = "256kbit" }"#),
];
/// The keys of `up` and `down`.
const ONE_WAY_KEYS: &[Key] = NETWORK_KEYS.split_at(5).0;

pub(super) fn parse(source: &Source) -> Result<Project, Mistake> {
    let root = source.table()?;
    let root = Table::new(&root, FILE_KEYS)?;
    if let Some(version) = root.get("version")
        && version.number(1..=u16::MAX)? > 1
    {
        return Err(version.mistake("this file is for a later release", "upgrade playsync"));
    }
    let mut instances: Vec<Instance> = Vec::new();
    let mut origins = Vec::new();
    let tables = root.read("editor", Value::list)?.unwrap_or_default();
    let tile = root.read("tile", Value::flag)?.unwrap_or(true);
    let server = tables.iter().find_map(|table| server(*table));
    for table in tables {
        let entry = Entry { tile, ..entry(table, source.folder())? };
        let earlier = instances.len();
        for index in 1..=entry.count {
            let mut instance = Instance::new(entry.clone(), index);
            set_ports(&mut instance, &table.table(&EDITOR_KEYS)?, server)?;
            check_name(&instance.name)
                .map_err(|error| table.mistake(format!("the name {error}"), "shorten `name`"))?;
            if let Some(name) = [&instance.name, &entry.name]
                .into_iter()
                .find(|name| instances[..earlier].iter().any(|other| other.answers_to(name)))
            {
                let problem = format!("there is already an editor named {name}");
                return Err(table.mistake(problem, "rename one, or use `count` for copies"));
            }
            instances.push(instance);
            origins.push(table);
        }
        if instances.len() > limits::EDITORS {
            let problem = format!("a node runs at most {} editors", limits::EDITORS);
            return Err(table.mistake(problem, "lower `count`, or use a second machine"));
        }
    }
    super::order::resolve(&mut instances, &origins)?;
    let errors = root.read("ignore_errors", ignored_texts)?;
    let leaks = root.read("ignore_leaks", ignored_texts)?;
    if instances.is_empty() && errors.is_none() && leaks.is_none() {
        let suggestion = "add an [[editor]] table with a `name` and a `command`";
        return Err(Mistake::new(0, "the file names no editor", suggestion));
    }
    let ignores = Ignores { errors: errors.unwrap_or_default(), leaks: leaks.unwrap_or_default() };
    let pause_on_desync = root.read("pause_on_desync", Value::flag)?.unwrap_or(false);
    let on_play = root.read("on_play", Value::text)?;
    Ok(Project { file: source.file.clone(), instances, ignores, pause_on_desync, on_play })
}

fn ignored_texts(value: Value<'_>) -> Result<Vec<String>, Mistake> {
    let text = |value: Value<'_>| match value.text()? {
        text if text.trim().is_empty() => Err(value.must("cannot have a blank text in it")),
        text => Ok(text),
    };
    let texts = value.list()?.into_iter().map(text).collect::<Result<Vec<_>, _>>()?;
    if texts.len() > IGNORED_TEXTS {
        return Err(value.must(format!("takes up to {IGNORED_TEXTS} texts")));
    }
    Ok(texts)
}

fn entry(value: Value<'_>, folder: &Path) -> Result<Entry, Mistake> {
    for (key, misplaced) in value.pairs()? {
        if FILE_KEYS.iter().any(|(name, _)| *name == key) {
            let suggestion = "move it to the top of the file, above the first [[editor]]";
            return Err(misplaced.mistake(format!("`{key}` is not an editor's key"), suggestion));
        }
    }
    let table = value.table(&EDITOR_KEYS)?;
    let name = table
        .read("name", name)?
        .ok_or_else(|| value.mistake("this editor has no name", r#"add name = "client""#))?;
    let path = |value: Value<'_>| Ok(normalize(&locate(folder, &value.path()?)));
    let mut args = Vec::new();
    let all = engines::ALL.map(|engine| engine.facts());
    let given: Vec<_> =
        all.iter().filter_map(|facts| Some((facts, table.get(facts.name)?))).collect();
    let program = match (table.get("command"), &given[..]) {
        (Some(command), []) => {
            let words = command.list()?;
            let (program, rest) = words.split_first().ok_or_else(|| command.must("is empty"))?;
            args = rest.iter().map(|word| word.word()).collect::<Result<_, _>>()?;
            if let Some(executable) = table.get("executable") {
                let suggestion = "put the program first in `command`";
                let titles = list_engines("and", |facts| facts.title.to_owned());
                return Err(executable.mistake(format!("`executable` is for {titles}"), suggestion));
            }
            Program::Command(program.path()?)
        }
        (None, [(facts, project)]) => {
            Program::Engine { name: facts.name, project: path(*project)? }
        }
        _ => {
            let keys = list_engines("and", |facts| format!("`{}`", facts.name));
            let examples =
                list_engines("or", |facts| format!("{} = {}", facts.name, facts.example));
            return Err(value.mistake(
                format!("{name} needs exactly one of `command`, {keys}"),
                format!(r#"write command = ["./server"], {examples}"#),
            ));
        }
    };
    for word in table.read("args", Value::list)?.unwrap_or_default() {
        args.push(word.word()?);
    }
    for key in ["player", "scene"] {
        if let [(facts, _)] = given[..]
            && !facts.runs_players
            && let Some(value) = table.get(key)
        {
            let suggestion =
                "make a development build, and run it with `command` and `player = true`";
            return Err(value.mistake(format!("`{key}` is not for {}", facts.title), suggestion));
        }
    }
    let flag = |key| Ok(table.read(key, Value::flag)?.unwrap_or(false));
    if let Some(value) = table.get("during_play")
        && flag("player")?
        && !flag("during_play")?
    {
        return Err(value.mistake("a player runs only during play", "remove `during_play`"));
    }
    let entry = Entry {
        name,
        program,
        executable: table.read("executable", Value::path)?.map(|file| locate(folder, &file)),
        args,
        role: table.read("role", Value::name)?,
        count: table.read("count", |n| n.number(1..=limits::EDITORS as u16))?.unwrap_or(1).into(),
        env: table.read("env", env)?.unwrap_or_default(),
        cwd: table.read("cwd", path)?.unwrap_or_else(|| folder.to_owned()),
        tags: table.read("tags", tags)?.unwrap_or_default(),
        ready: table.read("ready", ready)?.unwrap_or_default(),
        during_play: flag("during_play")? || flag("player")?,
        late: flag("late")?,
        keeps_saves: table.read("fresh", Value::flag)? == Some(false),
        after: table
            .read("after", |names| names.list()?.into_iter().map(Value::name).collect())?
            .unwrap_or_default(),
        connect: table.read("connect", Value::name)?,
        judge: flag("judge")?,
        player: flag("player")?,
        scene: table.read("scene", Value::path)?,
        terminal: flag("terminal")?,
        network: table.read("network", network)?,
        prepare: table.read("prepare", prepare)?.unwrap_or_default(),
        ..Entry::default()
    };
    if let Some(value) = table.get("late").filter(|_| entry.late && !entry.during_play) {
        let suggestion = "add `player = true` or `during_play = true`";
        return Err(value.mistake("`late` is for what runs only during a play", suggestion));
    }
    match table.get("network").filter(|_| entry.is_server()) {
        Some(value) => {
            Err(value.mistake("a server has no `network`", "move it to a player's entry"))
        }
        None => Ok(entry),
    }
}

/// What `describe` says of each engine, as in "A, B and C".
fn list_engines(conjunction: &str, describe: fn(&Facts) -> String) -> String {
    let [others @ .., last] = engines::ALL.map(|engine| describe(engine.facts()));
    format!("{} {conjunction} {last}", others.join(", "))
}

fn network(value: Value<'_>) -> Result<Conditions, Mistake> {
    if let Ok(name) = value.text() {
        return Conditions::preset(&name)
            .map_err(|error| value.mistake(error, r#"or write { delay = "40ms" }"#));
    }
    let table = value.table(NETWORK_KEYS)?;
    let one_way = |way: Value<'_>| network_figures(&way.table(ONE_WAY_KEYS)?);
    let mut conditions = Conditions::default().with(network_figures(&table)?);
    conditions.up = table.read("up", one_way)?.unwrap_or_default();
    conditions.down = table.read("down", one_way)?.unwrap_or_default();
    conditions.check().map_err(|error| value.mistake(error, "correct that figure"))?;
    Ok(conditions)
}

fn network_figures(table: &Table<'_>) -> Result<OneWay, Mistake> {
    let time = |value: Value<'_>| {
        let wait = value.text().ok().and_then(|text| text.parse::<Wait>().ok());
        wait.map(Wait::millis).ok_or_else(|| value.must("is a time with its unit, in quotes"))
    };
    let percent = |value: Value<'_>| {
        value
            .word()?
            .trim_end_matches('%')
            .parse()
            .map_err(|_| value.must("is a number, in percent"))
    };
    let bandwidth = |value: Value<'_>| {
        parse_bandwidth(&value.word()?).map_err(|_| value.must("is in kbit or mbit a second"))
    };
    let mut figures = OneWay::default();
    figures.delay_ms = table.read("delay", time)?;
    figures.jitter_ms = table.read("jitter", time)?;
    figures.loss = table.read("loss", percent)?;
    figures.bandwidth_kbps = table.read("bandwidth", bandwidth)?;
    figures.cut = table.read("cut", Value::flag)?.unwrap_or(false);
    Ok(figures)
}

fn prepare(value: Value<'_>) -> Result<Vec<String>, Mistake> {
    let words = value.list()?;
    let (program, args) = words.split_first().ok_or_else(|| value.must("is empty"))?;
    [program.path()].into_iter().chain(args.iter().map(|word| word.word())).collect()
}

/// The server that `table` describes, if it does. Its mistakes are reported in their turn.
fn server(table: Value<'_>) -> Option<Server> {
    let mut first = Instance::new(entry(table, Path::new("")).ok().filter(Entry::is_server)?, 1);
    let table = table.table(&EDITOR_KEYS).ok()?;
    // Its `ready.port` may name its own `port`, which is set by then.
    let _ = set_ports(&mut first, &table, None);
    Some(Server::local(first.entry.port))
}

/// Reads the ports, which can differ between instances. A server is ready when its port is bound.
fn set_ports(
    Instance { entry, index, .. }: &mut Instance,
    table: &Table<'_>,
    server: Option<Server>,
) -> Result<(), Mistake> {
    let mut playtest = Playtest::default();
    playtest.server = server;
    let variables = variables::replaceable(*index, entry.count, playtest);
    let port = |value: Value<'_>| match value.text() {
        Ok(text) => {
            let text = variables::replace(&text, &variables);
            let port = text.parse().map(NonZeroU16::get);
            port.map_err(|_| value.must(format!("is from 1 to 65535, and not {text:.64?}")))
        }
        Err(_) => value.number(1..=u16::MAX),
    };
    entry.port = table.read("port", port)?;
    let awaited =
        table.read("ready", |ready| ready.table(READY_KEYS)?.read("port", port))?.flatten();
    entry.ready.port = awaited.or(entry.port.filter(|_| entry.is_server()));
    entry.port = entry.port.or(awaited);
    Ok(())
}

/// `path` as seen from `folder`, with a leading `~/` for the user's home.
///
/// Links stay: snaps, `rustup` and Python's environments go by the name they are run as.
pub(super) fn locate(folder: &Path, path: &str) -> PathBuf {
    let in_home =
        path.strip_prefix('~').and_then(|rest| rest.strip_prefix(std::path::is_separator));
    match (in_home, std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => folder.join(path).components().collect(),
    }
}

fn name(value: Value<'_>) -> Result<String, Mistake> {
    let name = value.name()?;
    if name.contains('@') {
        return Err(value.must("cannot hold `@`, which separates NAME@NODE"));
    }
    Ok(name)
}

fn env(value: Value<'_>) -> Result<BTreeMap<String, String>, Mistake> {
    let variable = |(name, value): (&str, Value<'_>)| {
        if name.is_empty() || name.contains(['=', '\0']) {
            return Err(value.must(format!("cannot have a variable named {name:?}")));
        }
        Ok((name.to_owned(), value.word()?))
    };
    value.pairs()?.into_iter().map(variable).collect()
}

fn tags(value: Value<'_>) -> Result<Vec<String>, Mistake> {
    let tags = value.list()?.into_iter().map(Value::name).collect::<Result<Vec<_>, _>>()?;
    if tags.len() > limits::TAGS || tags.iter().any(|tag| tag.contains(',')) {
        return Err(value.must(format!("takes up to {} tags, without commas", limits::TAGS)));
    }
    Ok(tags)
}

fn ready(value: Value<'_>) -> Result<Ready, Mistake> {
    let table = value.table(READY_KEYS)?;
    let log = |value: Value<'_>| match value.text()? {
        text if text.is_empty() || text.contains('\n') => Err(value.must("is part of one line")),
        text => Ok(text),
    };
    let seconds = table.read("timeout", |n| n.number(1..=u16::MAX))?;
    Ok(Ready {
        port: None,
        log: table.read("log", log)?,
        bridge: table.read("bridge", Value::flag)?,
        timeout: seconds.map(|seconds| Duration::from_secs(seconds.into())),
    })
}
