//! `playsync demo`.
#![cfg(feature = "bevy")]

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::*;

/// Opens the demo with a temporary folder of its own, and returns that too.
fn open(host: &Host) -> (Terminal, PathBuf) {
    let temp = host.folder().join("tmp é");
    fs::create_dir(&temp).unwrap();
    let line = format!("TMPDIR='{}' playsync demo; echo ended $?", temp.display());
    (host.terminal(120, 30, &line), temp)
}

/// The pid and the arguments of every playsync process in the lab.
fn processes() -> Vec<(String, String)> {
    let entries = fs::read_dir("/proc").unwrap().flatten();
    let ours = entries.filter(|entry| {
        fs::read_link(entry.path().join("exe"))
            .is_ok_and(|exe| exe == binary().canonicalize().unwrap())
    });
    ours.filter_map(|entry| {
        let line = fs::read_to_string(entry.path().join("cmdline")).ok()?;
        let arguments = line.split_terminator('\0').skip(1).collect::<Vec<_>>().join(" ");
        Some((entry.file_name().into_string().ok()?, arguments))
    })
    .collect()
}

fn leftovers(host: &Host, temp: &Path) -> Vec<String> {
    let files = fs::read_dir(temp).unwrap().map(|file| format!("{:?}", file.unwrap()));
    let home = host.home().exists().then(|| "the user's home".to_owned());
    files.chain(home).chain(processes().into_iter().map(|(_, arguments)| arguments)).collect()
}

#[test]
#[ignore = "needs tmux"]
fn the_demo_shows_real_trouble_stays_on_loopback_and_leaves_nothing() {
    lab(1, |lab| {
        let host = lab.host(1);
        let (terminal, temp) = open(&host);
        terminal.wait_row(&["hangs", "ForceKill"]);
        terminal.wait_row(&["leaks", "editing", "3"]);
        terminal.wait_text("desync: balls/1 differs on tick 30");
        terminal.wait_row(&["!drifts", "desync on tick 30"]);
        terminal.press(&["p"]);
        for editor in ["server", "lags", "hangs", "drifts", "leaks", "errs"] {
            terminal.wait_row(&[editor, "playing"]);
        }
        terminal.wait_row(&["! errs:", "a spark has no texture"]);
        terminal.wait_row(&["network 50+-20 ms, 2% loss", "packets"]);
        terminal.wait_row(&["FPS", "MEMORY", "CPU"]);

        // A delay that is set from the dashboard shows in the game's own round trip.
        terminal.press(&["g", "j", "w"]);
        terminal.wait_text("The network of lags");
        terminal.type_text("d700");
        terminal.press(&["Enter"]);
        terminal.wait_text("network 700 ms");
        terminal.press(&["v"]);
        terminal.wait_screen("a round trip of twice the delay", |screen| {
            let row = screen.lines().find(|row| row.contains("round trip ms")).unwrap_or_default();
            row.split_whitespace().any(|word| word.parse().is_ok_and(|ms: u64| ms >= 1400))
        });
        terminal.wait_text("Desync on tick 30: balls differs at /1");
        terminal.press(&["1", "w", "x"]);
        terminal.wait_row(&["network cut", "lost"]);

        let sockets = host.sh("ss -H --all --numeric --tcp --udp").stdout;
        let addresses =
            Vec::from_iter(sockets.lines().filter_map(|line| line.split_whitespace().nth(4)));
        assert!(addresses.len() >= 6, "{sockets}");
        assert!(addresses.iter().all(|address| address.starts_with("127.0.0.1:")), "{sockets}");

        terminal.press(&["q"]);
        terminal.wait_text("ended 0");
        assert_eq!(leftovers(&host, &temp), [""; 0]);
    });
}

#[test]
#[ignore = "needs tmux"]
fn a_demo_that_is_signalled_or_killed_leaves_nothing() {
    lab(1, |lab| {
        for (signal, opened) in [("INT", false), ("HUP", true), ("KILL", true)] {
            let host = lab.host(1).user(signal);
            let (terminal, temp) = open(&host);
            wait_until("an editor", || {
                processes().iter().any(|(_, command)| command.starts_with("sample-editor"))
            });
            if opened {
                terminal.wait_row(&["hangs", "ForceKill"]);
            }
            let (pid, _) = processes().into_iter().find(|(_, command)| command == "demo").unwrap();
            host.sh(&format!("kill -{signal} {pid}"));
            wait(&format!("nothing to be left after SIG{signal}"), || {
                match leftovers(&host, &temp) {
                    left if left.is_empty() => Ok(()),
                    left => Err(left.join("\n")),
                }
            });
        }
    });
}

#[test]
fn without_a_terminal_the_demo_says_so() {
    lab(1, |lab| {
        lab.host(1).run(&["demo"]).expect_code(2).expect_text("needs a terminal");
    });
}
