//! The files of a home: whether they can be read, and by whom.

use std::path::Path;

use playsync_certs::Identity;
use playsync_certs::team::Team;

use super::finding::{Check, Finding};
use super::setup::Setup;
use crate::node::home::read_peers;
use crate::settings::LastRun;

pub(super) fn check(setup: &Setup) -> Vec<Finding> {
    let home = &setup.settings.home;
    if !home.exists() {
        return vec![Check::Files.ok(format!("{} is made when a node first runs", home.display()))];
    }
    let team = setup.identity.as_ref().and_then(|own| Team::load(home, own.id()).err());
    let unreadable =
        [Identity::load(home).err(), team, read_peers(home).err(), LastRun::read(home).err()];
    let explain = |error| Check::Files.explained(error, "choose another --home");
    let mut findings = Vec::from_iter(unreadable.into_iter().flatten().map(explain));
    // A full disk still lets an empty file be made.
    let try_out = |mut file| std::io::Write::write_all(&mut file, b"playsync");
    if let Err(error) = tempfile::tempfile_in(home).and_then(try_out) {
        let text = format!("cannot write in {}: {error}", home.display());
        findings.push(Check::Files.problem(text, "make it writable, or choose another --home"));
    }
    findings.extend(exposed(home));
    if findings.is_empty() {
        findings.push(Check::Files.ok("sound, and for their owner alone"));
    }
    findings
}

#[cfg(unix)]
fn exposed(home: &Path) -> Vec<Finding> {
    use std::os::unix::fs::PermissionsExt;

    const READ_OR_WRITE: u32 = 0o066;
    const WRITE: u32 = 0o022;
    let files = [
        (home.to_owned(), WRITE, "replace the files in"),
        (home.join(Identity::FILE), READ_OR_WRITE, "get at the private key in"),
        (home.join(playsync_protocol::api::NodeFile::NAME), READ_OR_WRITE, "get at the token in"),
        (home.join(Team::FILE), WRITE, "change"),
        (home.join(crate::settings::CONFIG_FILE), WRITE, "change"),
        (home.join(LastRun::FILE), WRITE, "change"),
    ];
    let finding = |(path, forbidden, harm): (std::path::PathBuf, u32, &str)| {
        let mode = path.metadata().ok()?.permissions().mode();
        let quoted = path.to_string_lossy().replace('\'', r"'\''");
        (mode & forbidden != 0).then(|| {
            let text = format!("other users can {harm} {}", path.display());
            Check::Files.problem(text, format!("run `chmod go-rwx '{quoted}'`"))
        })
    };
    files.into_iter().filter_map(finding).collect()
}

/// A user's profile is private by default. Elsewhere, a folder inherits whatever its drive allows.
#[cfg(not(unix))]
fn exposed(home: &Path) -> Vec<Finding> {
    let lower = |path: &Path| std::path::PathBuf::from(path.to_string_lossy().to_lowercase());
    if std::env::home_dir().is_some_and(|profile| lower(home).starts_with(lower(&profile))) {
        return Vec::new();
    }
    // Spelt out, since PowerShell and cmd each have their own way to name a variable.
    let user = std::env::var("USERNAME").unwrap_or("YOUR-NAME".to_owned());
    // Without a last backslash, which would escape the quote.
    let home = home.components().as_path().display();
    vec![Check::Files.warning(
        format!("{home} is outside your profile, where other users may be able to change it"),
        format!(r#"run `icacls "{home}" /inheritance:r /grant:r "{user}:(OI)(CI)F"`"#),
    )]
}
