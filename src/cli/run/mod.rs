//! `playsync run`: up, play, stop, down, and a verdict for CI.

mod cast;
mod fail_on;
mod interrupts;
mod joined;
mod junit;
mod length;
mod logs;
mod plays;
mod report;
mod scenarios;
mod stopwatch;
mod summary;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context as _, Result};
use playsync_node::supervisor::api::Effect;
use playsync_node::supervisor::ladder::Unsaved;
use playsync_protocol::findings::FindingKind;
use playsync_protocol::status::StopMethod;

use self::cast::{Cast, Instance};
use self::fail_on::FailOn;
use self::interrupts::Interrupts;
use self::length::Length;
use self::plays::Plays;
use self::report::Reporter;
use self::scenarios::Scenarios;
use self::summary::Summary;
use super::processes::{self, Outcomes, Params, Spinner, Terms, Verb, Waits};
use super::{Context, Usage, conclude, node};
use crate::process::{ProcessId, ProcessIdExt};
use crate::project;

/// A loaded build machine starts programs slowly, and one that attaches late would not play.
const BRIDGE_WAIT_MS: u64 = 10_000;
/// A game answers nothing while it loads a level, and Stop may come just then.
const GAME_ANSWER_MS: u64 = 30_000;
/// How long a play lasts if nothing is said.
const GLANCE: Duration = Duration::from_secs(3);

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Scenarios: each is a play of its own, with empty saves, that lasts until its last line
    #[arg(value_name = "FILE.play")]
    scenarios: Vec<PathBuf>,

    /// Play until every editor has run this many frames
    #[arg(long, value_name = "N", conflicts_with = "seconds")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,

    /// Play for this long [default: 3, or until a game quits]
    #[arg(long, value_name = "S", value_parser = processes::time)]
    seconds: Option<Duration>,

    /// Play until a game calls `fail`, or every `judge` has called `succeed`
    #[arg(long, conflicts_with_all = ["frames", "seconds"])]
    verdict: bool,

    /// Play this many times
    #[arg(long, value_name = "K", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100_000))]
    repeat: u32,

    /// The findings that fail the run, separated by commas [default: those that fail a play]
    #[arg(long, value_name = "KINDS", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = FailOn::parser())]
    fail_on: Option<Vec<FindingKind>>,

    /// Write the result to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Write the report of the first play that fails, or else of the last, to this file
    /// [default: playsync-report.html, if the run fails]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Write each instance's log to NAME.log in this folder
    #[arg(long, value_name = "DIR")]
    logs: Option<PathBuf>,

    /// Wait this long for an editor to be ready, to follow, to run another frame, or for the verdict
    #[arg(long, value_name = "TIME", value_parser = processes::time)]
    timeout: Option<Duration>,

    #[command(flatten)]
    waits: Waits,

    #[command(flatten)]
    node: node::Flags,
}

/// A run, from the moment that it has a node.
struct Runner<'a> {
    context: &'a Context,
    args: &'a Args,
    interrupts: Interrupts,
    spinner: Spinner,
    summary: Summary,
    reporter: Reporter,
    /// The editors that were not running before, and the sessions that are in Play.
    ours: Vec<String>,
    playing: Vec<String>,
    /// The engines' editors. Their games are other processes, so how they exit says nothing of those.
    engines: Vec<String>,
}

pub(super) fn run(context: &Context, args: Args) -> Result<()> {
    let began = Instant::now();
    let began_ms =
        SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
    let file = args.node.file.as_deref().unwrap_or(project::FILE_NAME.as_ref());
    let project = processes::project_params(Some(file))?;
    let scenarios =
        scenarios::read(context, project.file.as_deref().unwrap_or(file), &args.scenarios)?;
    // A bad path is better found before the run than after it.
    let junit = args.junit.as_deref().map(create).transpose()?;
    args.report.as_deref().map(create).transpose()?;
    if let Some(folder) = &args.logs {
        let created = fs::create_dir_all(folder);
        created.with_context(|| Usage::new(format!("cannot create {}", folder.display())))?;
    }
    let interrupts = Interrupts::catch()?;
    let _own_node = args.node.start_unless_running(context, project.file.as_deref())?;

    let mut run = Runner {
        context,
        args: &args,
        interrupts,
        spinner: Spinner::new(context),
        summary: Summary::new(args.fail_on(), began_ms),
        reporter: Reporter::new(&context.home, args.report.clone()),
        ours: Vec::new(),
        playing: Vec::new(),
        engines: Vec::new(),
    };
    if let Err(error) = run.play(project.clone(), &scenarios) {
        let was_interrupted = run.interrupts.count() > 0;
        let cause = if was_interrupted { "interrupted".to_owned() } else { format!("{error:#}") };
        run.summary.note(FindingKind::Error, None, None, cause);
    }
    if run.summary.ok && run.summary.plays.is_empty() {
        run.summary.note(FindingKind::Error, None, None, "nothing was played");
    }
    // Editors can take many seconds to quit.
    if let Some(first) = run.summary.findings.iter().find(|finding| finding.fails) {
        run.spinner.announce(&format!("failed: {first}"));
    }
    if let Err(error) = run.take_down(project) {
        let cause = format!("{error:#}; end what is left with `playsync down`");
        run.summary.note(FindingKind::Error, None, None, cause);
    }
    if let Err(error) = run.keep_logs() {
        run.summary.note(FindingKind::Error, None, None, format!("{error:#}"));
    }
    let Runner { mut summary, spinner, reporter, .. } = run;
    drop(spinner);
    match reporter.finish(&summary) {
        Ok(file) => summary.report = file,
        Err(error) => summary.note(FindingKind::Error, None, None, format!("{error:#}")),
    }
    summary.elapsed_ms = began.elapsed().as_millis() as u64;

    let written = junit.map(|file| junit::report(&summary, &scenarios.files).serialize(file));
    let failure = match (written, summary.findings.iter().find(|finding| finding.fails)) {
        (Some(Err(error)), _) => Some(format!("cannot write the JUnit file: {error}")),
        (_, first) => first.map(|first| format!("the run failed: {first}")),
    };
    conclude(context.report(&summary, &summary), failure)
}

impl Args {
    fn fail_on(&self) -> FailOn {
        let mut kinds = self.fail_on.clone();
        if let Some(kinds) = kinds.as_mut().filter(|_| self.verdict) {
            kinds.push(FindingKind::Verdict);
        }
        FailOn(kinds)
    }

    fn length(&self) -> Length {
        match self.frames {
            _ if self.verdict => Length::UntilVerdict,
            Some(frames) => Length::Frames(frames),
            None if self.seconds.is_none() && !self.scenarios.is_empty() => Length::Scenario,
            None => self.seconds.map_or(Length::Glance(GLANCE), Length::Time),
        }
    }
}

impl Runner<'_> {
    fn play(&mut self, project: Params, scenarios: &Scenarios) -> Result<()> {
        let mut client = self.interrupts.connect(self.context, 0)?;
        let before = processes::call(&mut client, Verb::Project, &project, drop)?;
        let idle = before.editors.into_iter().filter(|editor| editor.result == Effect::NotRunning);
        self.ours = idle.map(|editor| editor.id).collect();

        let ready_timeout_ms = self.args.timeout.map(|timeout| timeout.as_millis() as u64);
        // The node keeps these waits for the games that each Stop of this run ends.
        let mut terms = self.args.waits.terms();
        terms.answer_timeout_ms.get_or_insert(GAME_ANSWER_MS);
        let terms = Terms { ready_timeout_ms, bridge_wait_ms: Some(BRIDGE_WAIT_MS), ..terms };
        let params = Params { terms, owner: ProcessId::of(std::process::id()), ..project };
        let up = processes::call(&mut client, Verb::Up, &params, |progress| {
            self.spinner.show(&progress)
        })?;
        self.collect(&up);
        if !up.ok {
            return Ok(logs::quote(&mut client, &mut self.summary)?);
        }
        // `up` answers in the file's order.
        let entries = params.file.as_deref().map(project::load).transpose()?;
        let entries = entries.into_iter().flat_map(|project| project.instances);
        let instances: Vec<_> = up.editors.into_iter().zip(entries).collect();
        let engines = instances.iter().filter(|(_, instance)| instance.entry.engine().is_some());
        self.engines = engines.map(|(editor, _)| editor.id.clone()).collect();
        let instances = instances.into_iter().map(|(editor, instance)| Instance {
            id: editor.id,
            during_play: editor.result == Effect::Armed,
            entry: instance.entry.name,
            judge: instance.entry.judge,
            late: instance.entry.late,
        });
        let mut plays = Plays {
            client,
            spinner: &mut self.spinner,
            summary: &mut self.summary,
            reporter: &mut self.reporter,
            playing: &mut self.playing,
            cast: Cast { instances: instances.collect(), ..Cast::default() },
            length: self.args.length(),
            warned: Default::default(),
            timeout: self.args.timeout.unwrap_or(Duration::from_secs(90)),
        };
        plays.prepare(&params.file.unwrap_or_default())?;
        plays.repeat(self.args.repeat, scenarios)
    }

    /// Stops what the run started. A second Ctrl-C gives up asking, and kills.
    fn take_down(&mut self, project: Params) -> Result<()> {
        let mut force = false;
        loop {
            let seen = self.interrupts.count().max(1);
            let terms = Terms { force, unsaved: Unsaved::Discard, ..self.args.waits.terms() };
            let params = Params { only: Some(self.ours.clone()), terms, ..project.clone() };
            let down = self.interrupts.connect(self.context, seen).and_then(|mut client| {
                plays::abandon(&mut client, &mut self.playing)?;
                processes::call(&mut client, Verb::Down, &params, |progress| {
                    self.spinner.show(&progress)
                })
            });
            if down.is_ok() || self.interrupts.count() <= seen {
                self.collect(&down?);
                return self.collect_last_errors();
            }
            force = true;
        }
    }

    /// Takes in what programs that run all day have printed since the last play was judged.
    fn collect_last_errors(&mut self) -> Result<()> {
        let Some(number) = Some(self.summary.plays.len() as u32).filter(|number| *number > 0)
        else {
            return Ok(());
        };
        for session in self.context.connect()?.status()?.sessions {
            for found in session.findings {
                let is_ours = found.editor.as_ref().is_some_and(|id| self.ours.contains(id));
                if is_ours && found.kind == FindingKind::ScriptError {
                    self.summary.add(found, Some(number));
                }
            }
        }
        Ok(())
    }

    fn keep_logs(&self) -> Result<()> {
        let Some(folder) = &self.args.logs else { return Ok(()) };
        logs::keep(&mut self.context.connect()?, &self.summary, folder)
    }

    fn collect(&mut self, outcomes: &Outcomes) {
        for outcome in &outcomes.editors {
            let editor = self.summary.editor(&outcome.id, &outcome.name);
            editor.stop_method = outcome.stop_method.or(editor.stop_method);
            if !outcome.survivors.is_empty() {
                self.spinner.announce(&outcome.to_string());
            }
            if let Some(error) = &outcome.error {
                self.summary.note(FindingKind::Error, Some(&outcome.id), None, error.clone());
            }
            if let Some(crash) =
                outcome.crash.clone().filter(|_| !self.engines.contains(&outcome.id))
            {
                self.summary.note(FindingKind::Crash, Some(&outcome.id), None, crash);
            }
            if outcome.stop_method == Some(StopMethod::ForceKill) {
                let why = outcome.reason.as_deref().unwrap_or_default();
                let message = format!("had to be killed: {why}");
                self.summary.note(FindingKind::ForceKill, Some(&outcome.id), None, message);
            }
        }
    }
}

fn create(path: &Path) -> Result<File> {
    let created =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(path));
    created.with_context(|| Usage::new(format!("cannot write {}", path.display())))
}
