//! Runs a test again inside `lanlab`, where it can reach neither the user's network nor home.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;
use std::{env, io, panic, process, thread};

use super::{Lab, binary, skip};

pub(super) const LANLAB: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lanlab");

/// Set in the inner run only, to the test's temporary folder.
const FOLDER: &str = "LANLAB_TEST_FOLDER";
/// Proof that the inner run got to the end: a filter that matches no test also exits with 0.
const PASSED: &str = "passed";
/// It only ends a test that hangs. The longest takes half of this on a busy machine.
const TEST_DEADLINE: Duration = Duration::from_secs(600);
const LINES_SHOWN: usize = 40;

/// Runs `test` beside `hosts` hosts on a LAN of their own. It must be all that its `#[test]` does.
pub(crate) fn lab(hosts: u8, test: impl FnOnce(&Lab)) {
    match env::var_os(FOLDER) {
        Some(folder) => run_inside(Lab::new(hosts, folder.into()), test),
        None => run_again(hosts),
    }
}

fn run_inside(lab: Lab, test: impl FnOnce(&Lab)) {
    // When this process ends, so does every other in the lab. The outer run holds our input open.
    thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        process::exit(1);
    });
    thread::spawn(|| {
        thread::sleep(TEST_DEADLINE);
        eprintln!("the test is still running after {TEST_DEADLINE:?}");
        process::exit(1);
    });
    test(&lab);
    fs::write(lab.folder().join(PASSED), "").unwrap();
}

fn run_again(hosts: u8) {
    let name = thread::current().name().expect("a test's thread bears its name").to_owned();
    if let Err(why) = &*AVAILABLE {
        return skip(&name, why);
    }
    let temporary = tempfile::Builder::new().prefix("lab").tempdir().unwrap();
    let folder = temporary.path();
    for part in ["home", "logs", "tmp"] {
        fs::create_dir(folder.join(part)).unwrap();
    }
    let output = File::create(folder.join("output")).unwrap();

    let mut command = Command::new(LANLAB);
    command.arg(hosts.to_string()).arg(env::current_exe().unwrap());
    command.args([&name, "--exact", "--include-ignored", "--nocapture", "--quiet"]);
    confine(&mut command, folder);
    command.stdin(Stdio::piped()).stdout(output.try_clone().unwrap()).stderr(output);
    let mut inner = command.spawn().unwrap();
    let _lifeline = inner.stdin.take();
    let status = inner.wait().unwrap();

    let passed = status.success() && folder.join(PASSED).exists();
    // The outer run gives the result, and a second one would be counted twice.
    let output = read_text(&folder.join("output"));
    for line in output.lines().filter(|line| !line.starts_with("test result:")) {
        println!("{line}");
    }
    if !passed {
        // After the cause, which a report that is cut short must still have.
        print_logs(&folder.join("logs"));
        println!("{name} failed in its lab ({status})");
        // Unlike a panic, this does not bury the inner backtrace under one that says nothing.
        panic::resume_unwind(Box::new(()));
    }
}

/// Points everything that programs take from the user's environment into `folder`.
fn confine(command: &mut Command, folder: &Path) {
    command.env_remove("RUST_LOG");
    for (key, _) in env::vars_os() {
        if key.to_str().is_some_and(|key| key.starts_with("XDG_") || is_playsync_setting(key)) {
            command.env_remove(key);
        }
    }
    let binary = binary();
    let path = env::var_os("PATH").unwrap_or_default();
    let path = binary.parent().map(PathBuf::from).into_iter().chain(env::split_paths(&path));
    command.env("PATH", env::join_paths(path).unwrap()).env("PLAYSYNC_BIN", &binary);
    command.env("HOME", folder.join("home")).env("TMPDIR", folder.join("tmp")).env(FOLDER, folder);
}

/// `PLAYSYNC_TEST_*` variables are for the tests, and the rest for the product.
fn is_playsync_setting(key: &str) -> bool {
    key.starts_with("PLAYSYNC_") && !key.starts_with("PLAYSYNC_TEST_")
}

static AVAILABLE: LazyLock<Result<(), String>> = LazyLock::new(|| {
    let trial = Command::new(LANLAB).args(["1", LANLAB, "on", "1", "true"]).output();
    let cause = match trial {
        Ok(trial) if trial.status.success() => return Ok(()),
        Ok(trial) => String::from_utf8_lossy(&trial.stderr).trim().to_owned(),
        Err(error) => error.to_string(),
    };
    Err(format!(
        "no private LAN can be made here ({cause}); \
         it takes iproute2, and either root or unprivileged user namespaces"
    ))
});

fn print_logs(folder: &Path) {
    let mut logs: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    logs.sort();
    // Commands that ran to their end remove their logs, but a test may start very many others.
    for log in logs.iter().take(100) {
        let text = read_text(log);
        let lines: Vec<_> = text.lines().collect();
        if !lines.is_empty() {
            println!("──── {} ────", log.file_name().unwrap().display());
        }
        for line in &lines[lines.len().saturating_sub(LINES_SHOWN)..] {
            println!("{line:.400}");
        }
    }
}

pub(super) fn read_text(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// A new path among the logs that a failed test prints, which sort in the order of their making.
pub(super) fn log_path(label: &str) -> PathBuf {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let folder = env::var_os(FOLDER).expect("processes are started only inside `lab`");
    let label: String = label.chars().filter(|c| !matches!(c, '/' | '\0')).take(40).collect();
    let number = COUNT.fetch_add(1, Ordering::Relaxed);
    Path::new(&folder).join(format!("logs/{number:04} {label}"))
}
