use std::fs;

use playsync_certs::stored::{self, Error, Stored};
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Note {
    text: String,
}

impl Stored for Note {
    const VERSION: u32 = 2;
    const FIX: &'static str = "delete it";
}

fn note(text: &str) -> Note {
    Note { text: text.to_owned() }
}

#[test]
fn a_file_carries_its_version_and_leaves_nothing_beside_it() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("new/note.json");
    assert_eq!(stored::read::<Note>(&path).unwrap(), None);
    stored::write(&path, &note("first")).unwrap();
    stored::write(&path, &note("é")).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "{\n  \"text\": \"é\",\n  \"version\": 2\n}\n");
    assert_eq!(fs::read_dir(home.path().join("new")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn files_and_new_folders_are_for_their_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let home = tempfile::tempdir().unwrap();
    stored::write(&home.path().join("new/note.json"), &note("")).unwrap();
    let mode = |name| fs::metadata(home.path().join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("new"), mode("new/note.json")), (0o700, 0o600));
}

#[test]
fn a_byte_order_mark_an_older_version_and_unknown_fields_are_forgiven() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("note.json");
    fs::write(&path, "\u{feff}{\"version\":1,\r\n\"text\":\"a\",\"more\":1}").unwrap();
    assert_eq!(stored::read(&path).unwrap(), Some(note("a")));
}

#[test]
fn a_damaged_file_is_reported_with_its_fix_and_kept() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("note.json");
    for bytes in ["", "\0\0\0", "{\"version\":2,\"te", "{\"text\":\"a\"}", "{\"version\":2}"] {
        fs::write(&path, bytes).unwrap();
        let message = stored::read::<Note>(&path).unwrap_err().to_string();
        assert!(message.contains("note.json is damaged"), "{message}");
        assert!(message.ends_with("; delete it"), "{message}");
        assert_eq!(fs::read_to_string(&path).unwrap(), bytes);
    }
}

#[test]
fn a_newer_file_is_not_mistaken_for_a_damaged_one() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("note.json");
    fs::write(&path, r#"{"version":3,"text":["changed shape"]}"#).unwrap();
    assert!(matches!(stored::read::<Note>(&path), Err(Error::Newer { found: 3, known: 2, .. })));
}

#[test]
fn a_write_that_fails_leaves_the_old_contents() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("note.json");
    stored::write(&path, &note("old")).unwrap();
    let too_large = note(&"x".repeat(16 << 20));
    assert!(matches!(stored::write(&path, &too_large), Err(Error::Write { .. })));
    assert_eq!(stored::read(&path).unwrap(), Some(note("old")));
}

#[test]
fn a_reader_never_sees_half_a_write() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("note.json");
    let long = note(&"x".repeat(100_000));
    stored::write(&path, &long).unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for _ in 0..20 {
                stored::write(&path, &long).unwrap();
            }
        });
        while !writer.is_finished() {
            assert_eq!(stored::read(&path).unwrap().as_ref(), Some(&long));
        }
    });
}

#[test]
fn setting_aside_never_overwrites_an_earlier_copy() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("note.json");
    assert_eq!(stored::set_aside(&path).unwrap(), None);
    for (text, name) in [("a", "note.json.old"), ("b", "note.json.old2")] {
        fs::write(&path, text).unwrap();
        assert_eq!(stored::set_aside(&path).unwrap(), Some(home.path().join(name)));
    }
    assert_eq!(fs::read_to_string(home.path().join("note.json.old")).unwrap(), "a");
}
