//! Checks the names of received files, so that each is one file within the game's folder.

use std::collections::HashMap;

use anyhow::{Result, bail};
use playsync_protocol::limits;
use unicode_normalization::UnicodeNormalization;

use crate::engines::godot::saves::System;

/// Windows takes a file of such a name for a device, whatever its extension.
const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];
const NUMBERED_DEVICES: [&str; 2] = ["COM", "LPT"];

/// Checks that `system` stores `name` under that very name, and within its folder.
pub(super) fn check_name(name: &str, system: System) -> Result<()> {
    if name.len() > limits::SENT_PATH_BYTES {
        bail!("the path {name:.80}... has over {} bytes; shorten it", limits::SENT_PATH_BYTES);
    }
    for part in name.strip_suffix('/').unwrap_or(name).split('/') {
        if matches!(part, "" | "." | "..") || part.contains('\0') {
            bail!("{name:?} is no path within the game's folder");
        }
        if system == System::Windows && !suits_windows(part) {
            bail!("Windows cannot have a file or folder named {part:?}; rename {name}");
        }
    }
    Ok(())
}

/// Checks that no two of `names` are one file to `system`, and that none is another's folder.
pub(super) fn check_apart<'a>(names: impl Iterator<Item = &'a str>, system: System) -> Result<()> {
    let fold = |name: &str| match system {
        System::Linux => name.to_owned(),
        System::Windows | System::MacOs => name.nfc().flat_map(char::to_uppercase).collect(),
    };
    // Each file and folder, as it was first spelled, and whether it is a folder.
    let mut seen = HashMap::new();
    let mut last_folder = "";
    for name in names {
        let folder = name.rsplit_once('/').map_or("", |(folder, _)| folder);
        let is_new = std::mem::replace(&mut last_folder, folder) != folder;
        let folders = name.match_indices('/').filter(|_| is_new).map(|(at, _)| (&name[..at], true));
        for item in folders.chain([(name, false)]) {
            let first = *seen.entry(fold(item.0)).or_insert(item);
            if first != item {
                bail!("{} and {} are one name on the joined machine; rename one", first.0, item.0);
            }
        }
    }
    Ok(())
}

fn suits_windows(part: &str) -> bool {
    let stem = part.split('.').next().unwrap_or_default().trim_end().to_uppercase();
    let is_numbered = |device: &&str| {
        let mut rest = stem.strip_prefix(device).unwrap_or_default().chars();
        rest.next().is_some_and(char::is_numeric) && rest.next().is_none()
    };
    !(DEVICES.contains(&stem.as_str())
        || NUMBERED_DEVICES.iter().any(is_numbered)
        || part.ends_with(['.', ' '])
        || part.contains(|letter: char| letter < ' ' || r#"\:*?"<>|"#.contains(letter)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leaves_its_folder_or_means_a_device() {
        let everywhere = ["", "/etc/passwd", "../a", "a/../../b", "a//b", "./a", "a//", "a\0b"];
        let on_windows = [
            "C:/a",
            "C:a",
            r"..\a",
            r"\\host\share",
            "a:stream",
            "NUL",
            "art/con.png",
            "Com1.txt",
            "LPT²",
            "aux .gd",
            "a./b",
            "a /b",
            ".. /a",
            "what?",
            "a\nb",
        ];
        for system in [System::Linux, System::MacOs, System::Windows] {
            for name in everywhere.iter().chain([&"a".repeat(2000).as_str()]) {
                assert!(check_name(name, system).is_err(), "{name:?}");
            }
            for name in on_windows {
                assert_eq!(check_name(name, system).is_err(), system == System::Windows, "{name}");
            }
            for name in
                [".godot/imported/a.png-1f.ctex", "console.gd", "saves/", "com10", "é 音/a..b"]
            {
                check_name(name, system).unwrap();
            }
        }
    }

    #[test]
    fn names_that_a_disk_cannot_tell_apart_are_refused() {
        let is_apart = |names: [&str; 2], system| check_apart(names.into_iter(), system).is_ok();
        for names in [["A.png", "a.png"], ["Art/a", "art/b"], ["é", "e\u{301}"], ["A", "a/b"]] {
            assert!(is_apart(names, System::Linux), "{names:?}");
            assert!(!is_apart(names, System::MacOs) && !is_apart(names, System::Windows));
        }
        assert!(!is_apart(["a", "a/b"], System::Linux));
        assert!(is_apart(["art/a", "art/b"], System::Windows));
    }
}
