//! An editor's process and everything that it started.

use std::collections::BTreeMap;
use std::io;

use super::keeper::{self, RunFile};
use super::{Process, ProcessId, ProcessIdExt, platform, scan};
use crate::engines::editor_of;

/// The processes of one editor. A member stays one after its parent has exited.
#[derive(Debug)]
pub(crate) struct Tree {
    /// The launched program, the process with the bridge, or both.
    roots: Vec<ProcessId>,
    run: Option<RunFile>,
    members: BTreeMap<ProcessId, Process>,
}

impl Tree {
    /// The descendants of `roots`, and everything else that came of the launch `run`.
    pub(crate) fn new(roots: Vec<ProcessId>, run: Option<RunFile>) -> Self {
        let mut tree = Self { roots, run, members: BTreeMap::new() };
        if !tree.roots.is_empty() {
            tree.refresh();
        }
        tree
    }

    /// The descendants of `roots` in a `table` that has been scanned.
    pub(super) fn within(roots: Vec<ProcessId>, table: Vec<Process>) -> Self {
        let mut tree = Self { roots, run: None, members: BTreeMap::new() };
        tree.take_in(table);
        tree
    }

    /// The pids of the games that run beside their editor, or else of all members.
    pub(super) fn games(&self) -> impl Iterator<Item = u32> {
        let is_game = |process: &Process| editor_of(process).is_some();
        let has_games = self.members.values().any(is_game);
        let games = self.members.values().filter(move |process| !has_games || is_game(process));
        games.map(|process| process.id.pid)
    }

    /// Adds processes whose bridges attached late.
    pub(crate) fn add_roots(&mut self, roots: &[ProcessId]) {
        for root in roots {
            if !self.roots.contains(root) {
                self.roots.push(*root);
            }
        }
    }

    /// Takes in new processes, and returns whether there were any.
    pub(crate) fn refresh(&mut self) -> bool {
        self.take_in(scan())
    }

    fn take_in(&mut self, mut others: Vec<Process>) -> bool {
        // A scan that failed is empty, which must not be read as every member having exited.
        if others.is_empty() {
            return false;
        }
        let holders: BTreeMap<u32, ProcessId> =
            others.iter().map(|process| (process.id.pid, process.id)).collect();
        // An editor may have started this node or an earlier one, and so every other editor.
        others.retain(|process| process.id.pid != std::process::id() && !keeper::is_one(process));
        // A console's host ends with the console's last user, who may be the keeper.
        others.retain(|process| !process.name.eq_ignore_ascii_case("conhost.exe"));
        let job = self.run.as_ref().map(|run| platform::held_by(&run.mark)).unwrap_or_default();
        let keeper = self.run.as_ref().map(|run| run.keeper);
        // Wine shows no command lines, by which other keepers are known.
        others.retain(|process| Some(process.id) != keeper);
        let mut grew = false;
        loop {
            let belongs = |process: &mut Process| {
                // Windows goes on naming a parent that has exited, whose pid may be in use again.
                let holder = holders.get(&process.parent);
                let parent = holder.filter(|parent| parent.started <= process.id.started);
                // On macOS a Godot game is not its editor's child, and may not have its mark.
                let editor = editor_of(process);
                let is_its_editor = |id: &ProcessId| {
                    Some(id.pid) == editor
                        && id.started <= process.id.started
                        && holders.get(&id.pid).is_none_or(|holder| holder == id)
                };
                self.roots.contains(&process.id)
                    || job.contains(&process.id.pid)
                    || self.roots.iter().chain(self.members.keys()).any(is_its_editor)
                    || self.run.as_ref().is_some_and(|run| process.mark.as_ref() == Some(&run.mark))
                    || parent.is_some_and(|id| self.members.contains_key(id) || Some(*id) == keeper)
            };
            let found: Vec<_> = others.extract_if(.., belongs).collect();
            if found.is_empty() {
                break;
            }
            for process in found {
                grew |= self.members.insert(process.id, process).is_none();
            }
        }
        self.members.retain(|id, _| holders.get(&id.pid) == Some(id));
        grew
    }

    /// The members that still run.
    pub(crate) fn running(&self) -> impl Iterator<Item = &Process> {
        self.members.values().filter(|process| process.id.is_running())
    }

    /// Whether the editor itself still runs, or the game that it runs beside itself.
    pub(crate) fn editor_runs(&self) -> bool {
        self.roots.iter().any(|root| root.is_running())
            || self.running().any(|process| editor_of(process).is_some())
    }

    /// Whether anything still runs that [`Tree::terminate`] was addressed to.
    pub(crate) fn group_runs(&self) -> bool {
        self.group().next().is_some()
    }

    /// Sends SIGTERM or Ctrl-Break to the launched program's process group, unless it has windows
    /// to close. A built Godot game shares the console, and Ctrl-Break would end it abruptly.
    pub(crate) fn terminate(&self) -> io::Result<()> {
        if self.group().filter(|process| platform::close_windows(process.id)).count() > 0 {
            return Ok(());
        }
        match &self.run {
            Some(run) if run.program.is_running() => platform::terminate_group(run.program),
            // Once the group's leader is gone, its number may belong to another group.
            _ => self.group().try_for_each(|process| platform::terminate(process.id)),
        }
    }

    /// Kills every member. Returns what is left, each with the reason; call it until nothing is.
    pub(crate) fn kill(&mut self) -> Vec<(String, Option<io::Error>)> {
        for _ in 0..8 {
            for id in self.members.keys() {
                platform::suspend(*id);
            }
            if !self.refresh() {
                break;
            }
        }
        let kill = |process: &Process| {
            (format!("{} (pid {})", process.name, process.id.pid), platform::kill(process.id).err())
        };
        self.members.values().map(kill).collect()
    }

    /// Windows does not tell groups, so there it is the whole tree.
    fn group(&self) -> impl Iterator<Item = &Process> {
        let leader = self.run.as_ref().map(|run| run.program.pid);
        self.running().filter(move |process| process.group.is_none() || process.group == leader)
    }
}

#[cfg(all(test, unix))]
pub(super) mod tests {
    use std::io::{BufRead, BufReader};
    use std::process::{Child, Command, Stdio};
    use std::time::{Duration, Instant};

    use super::*;

    #[track_caller]
    pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) {
        let deadline = Instant::now() + Duration::from_secs(30);
        while !condition() {
            assert!(Instant::now() < deadline, "timed out");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// A shell, and the process whose pid it prints.
    fn family(script: &str) -> (Child, ProcessId, ProcessId) {
        let mut command = Command::new("sh");
        let mut shell = command.args(["-c", script]).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(shell.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let ids = [shell.id(), line.parse().unwrap()].map(|pid| ProcessId::of(pid).unwrap());
        (shell, ids[0], ids[1])
    }

    #[test]
    fn a_kill_takes_orphaned_descendants_and_spares_the_rest_of_the_process_group() {
        let (mut shell, root, child) = family("sleep 60 & echo $!; wait");
        let (mut other, bystander, _) = family("echo $$; exec sleep 60");
        let mut tree = Tree::new(vec![root], None);
        shell.kill().unwrap();
        shell.wait().unwrap();
        assert!(!tree.editor_runs() && child.is_running());

        wait_until(|| tree.kill().is_empty());
        assert!(!child.is_running() && bystander.is_running());
        other.kill().unwrap();
        other.wait().unwrap();
    }

    #[test]
    fn a_godot_game_belongs_to_the_editor_that_it_names_whoever_its_parent_is() {
        let id = |pid, started| ProcessId { pid, started };
        let process = |id, editor: &str| Process {
            id,
            parent: 1,
            group: None,
            name: "Godot".to_owned(),
            args: ["Godot", "--editor-pid", editor].map(str::to_owned).into(),
            program: "Godot".into(),
            cwd: "/".into(),
            mark: None,
        };
        let [editor, game] = [id(u32::MAX, 50), id(u32::MAX - 1, 60)];
        let members = |holder: Option<ProcessId>, game, named: u32| {
            let mut tree = Tree::new(Vec::new(), None);
            tree.add_roots(&[editor]);
            let holder = holder.map(|id| process(id, ""));
            tree.take_in(holder.into_iter().chain([process(game, &named.to_string())]).collect());
            Vec::from_iter(tree.members.into_keys().filter(|id| *id != editor))
        };
        assert_eq!(members(Some(editor), game, editor.pid), [game]);
        assert_eq!(members(None, game, editor.pid), [game], "the editor has exited");
        assert_eq!(members(Some(editor), game, 7), []);
        assert_eq!(members(Some(editor), id(game.pid, 40), editor.pid), [], "an earlier editor's");
        assert_eq!(members(Some(id(editor.pid, 55)), game, editor.pid), [], "a later editor's");
    }

    #[test]
    fn a_failed_scan_loses_no_member() {
        let (mut shell, root, _) = family("echo $$; exec sleep 60");
        let mut tree = Tree::new(vec![root], None);
        assert!(!tree.take_in(Vec::new()));
        assert_eq!(tree.running().count(), 1);
        shell.kill().unwrap();
        shell.wait().unwrap();
    }

    #[test]
    fn a_reused_pid_is_never_signalled() {
        use std::os::unix::process::{CommandExt, ExitStatusExt};

        let mut heir = Command::new("sleep").arg("60").process_group(0).spawn().unwrap();
        let present = ProcessId::of(heir.id()).unwrap();
        let former = ProcessId { started: present.started - 1, ..present };
        assert!(Tree::new(vec![former], None).kill().is_empty());
        platform::terminate_group(former).unwrap();
        platform::terminate(former).unwrap();
        platform::kill(former).unwrap();

        let pid = rustix::process::Pid::from_child(&heir);
        rustix::process::kill_process(pid, rustix::process::Signal::ALARM).unwrap();
        assert_eq!(heir.wait().unwrap().signal(), Some(14));
    }
}
