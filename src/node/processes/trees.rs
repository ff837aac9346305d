//! The process trees of the editors that are being stopped.

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_node::Time;
use playsync_node::supervisor::api::Survivor;
use playsync_node::supervisor::system::{Signal, TreeOrder, TreeState};

use super::launches::Launches;
use crate::node::clock;
use crate::process::Tree;

const RESCAN: Duration = Duration::from_millis(500);
const MAX_SURVIVORS: usize = 32;

/// Each attempt's tree, and when to scan for it next. A tree remembers members that have lost their parent.
#[derive(Default)]
pub(super) struct Trees(BTreeMap<u32, (Tree, Time)>);

impl Trees {
    pub(super) fn carry_out(
        &mut self,
        orders: BTreeMap<u32, TreeOrder>,
        launches: &Launches,
    ) -> BTreeMap<u32, TreeState> {
        self.0.retain(|attempt, _| orders.contains_key(attempt));
        let carry_out = |(attempt, order): (u32, TreeOrder)| {
            let (tree, next_scan) = self.0.entry(attempt).or_insert_with(|| {
                let run = order.launch.and_then(|id| launches.run(id));
                (Tree::new(order.roots.clone(), run), clock::now() + RESCAN)
            });
            (attempt, observe(tree, next_scan, &order))
        };
        orders.into_iter().map(carry_out).collect()
    }
}

fn observe(tree: &mut Tree, next_scan: &mut Time, order: &TreeOrder) -> TreeState {
    tree.add_roots(&order.roots);
    if order.signal == Some(Signal::Terminate) {
        // A program that cannot be signalled does not exit, which the ladder handles.
        let _ = tree.terminate();
    }
    let kill = (order.signal == Some(Signal::Kill)).then(|| kill(tree));
    let runs = |tree: &Tree| if order.is_group { tree.group_runs() } else { tree.editor_runs() };
    // Scan again, to find the processes that were started since the last scan.
    if !order.roots.is_empty() && (clock::now() >= *next_scan || !runs(tree)) {
        tree.refresh();
        *next_scan = clock::now() + RESCAN;
    }
    let runs = runs(tree);
    let survivors = tree.running().take(if runs { 0 } else { MAX_SURVIVORS });
    let survivors =
        survivors.map(|process| Survivor { pid: process.id.pid, name: process.name.clone() });
    TreeState { runs, survivors: survivors.collect(), kill }
}

fn kill(tree: &mut Tree) -> Result<(), String> {
    let left = tree.kill();
    match left.iter().find(|(_, error)| error.is_some()).or(left.first()) {
        None => Ok(()),
        Some((what, Some(error))) => Err(format!("cannot kill {what}: {error}")),
        Some((what, None)) => Err(format!("{what} is still there after the kill")),
    }
}
