//! Projects and processes for the tests of launching and stopping.

use std::fs;

use crate::harness::*;

/// Writes `playsync.toml` with an editor for each name, which is also its manner in `editor.bash`.
pub(crate) fn editors(host: &Host, manners: &[&str]) {
    let table = |manner: &&str| format!("{}ready.bridge = true\n", shell(manner, &bridge(manner)));
    project(host, &manners.iter().map(table).collect::<String>());
}

/// Writes `playsync.toml`, with `editor.bash` beside it.
pub(crate) fn project(host: &Host, toml: &str) {
    host.write("editor.bash", include_str!("editor.bash"));
    host.write("playsync.toml", toml);
}

/// The start of a table that runs `script`.
pub(crate) fn shell(name: &str, script: &str) -> String {
    format!("[[editor]]\nname = '{name}'\ncommand = ['bash', '-c', '''{script}''']\n")
}

/// A table that runs `script`, and is ready when that prints `up`.
pub(crate) fn plain(name: &str, script: &str) -> String {
    format!("{}ready.log = 'up'\n", shell(name, script))
}

/// A script that becomes an editor with a bridge.
pub(crate) fn bridge(manner: &str) -> String {
    format!("exec bash editor.bash {manner}")
}

/// Runs a command that must succeed, and returns its JSON.
#[track_caller]
pub(crate) fn json_of(host: &Host, args: &[&str]) -> Value {
    host.ok(&[args, &["--json"]].concat()).json()
}

/// Whether the process, given as a JSON number, has yet to exit.
#[track_caller]
pub(crate) fn runs(pid: &Value) -> bool {
    let pid = pid.as_u64().expect("a pid");
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// A file in the host's folder, or nothing.
pub(crate) fn read(host: &Host, file: &str) -> String {
    fs::read_to_string(host.folder().join(file)).unwrap_or_default()
}

/// The pid that a script writes to `file`.
#[track_caller]
pub(crate) fn pid_in(host: &Host, file: &str) -> Value {
    wait(file, || read(host, file).trim().parse::<Value>().map_err(|error| error.to_string()))
}

/// Checks that a stop had this method and a reason with `why` in it, and that its process is gone.
#[track_caller]
pub(crate) fn assert_stopped(result: &Value, method: &str, why: &str) {
    assert_eq!(result["stop_method"], method, "{result}");
    assert!(result["reason"].as_str().unwrap().contains(why), "{result}");
    assert!(!runs(&result["previous_pid"]), "{result}");
}
