//! How much memory and processor time games use.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use itertools::Itertools;
use playsync_node::readings::Usage;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::{ProcessId, Tree, scan};

/// Finding a game's processes takes a scan of them all, which costs far more than measuring.
const RESCAN: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Meter {
    /// Each game's processes, by the editor's own.
    games: BTreeMap<Vec<ProcessId>, Vec<Pid>>,
    scanned: Option<Instant>,
    /// The milliseconds that each process had used at the last look, and when that was.
    used: BTreeMap<Pid, (u64, Instant)>,
}

impl Meter {
    /// What the game of each of `editors` uses, if it has one that runs.
    pub(crate) fn measure(&mut self, editors: &[&Vec<ProcessId>]) -> Vec<Option<Usage>> {
        let is_known = editors.iter().all(|roots| self.games.contains_key(*roots));
        if !is_known || self.scanned.is_none_or(|at| at.elapsed() > RESCAN) {
            let table = scan();
            let game = |roots: &Vec<ProcessId>| {
                let pids =
                    Tree::within(roots.clone(), table.clone()).games().map(Pid::from_u32).collect();
                (roots.clone(), pids)
            };
            self.games = editors.iter().copied().map(game).collect();
            self.scanned = Some(Instant::now());
        }
        let Ok(mut system) = System::new() else { return Vec::new() };
        let pids = Vec::from_iter(self.games.values().flatten().copied().unique());
        let details = ProcessRefreshKind::nothing().with_memory().with_cpu().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, details);
        let now = Instant::now();
        let usages =
            editors.iter().map(|roots| self.usage(&self.games[*roots], &system, now)).collect();
        let used =
            |process: &sysinfo::Process| (process.pid(), (process.accumulated_cpu_time(), now));
        self.used = system.processes().values().map(used).collect();
        if self.used.len() < pids.len() {
            // A game has ended, and its editor may have started the next.
            self.scanned = None;
        }
        usages
    }

    fn usage(&self, pids: &[Pid], system: &System, now: Instant) -> Option<Usage> {
        let processes = pids.iter().filter_map(|pid| system.process(*pid));
        let bytes = processes.clone().map(sysinfo::Process::memory).reduce(u64::saturating_add)?;
        let shares = processes.filter_map(|process| {
            let (before, at) =
                self.used.get(&process.pid()).filter(|(_, at)| now - *at < RESCAN)?;
            let used = Duration::from_millis(process.accumulated_cpu_time().checked_sub(*before)?);
            Some(used.div_duration_f64(now - *at))
        });
        let cpu = shares.reduce(|a, b| a + b).map(|share| (100.0 * share).round());
        Some(Usage { memory_mb: (bytes as f64 / 1e5).round() / 10.0, cpu })
    }
}
