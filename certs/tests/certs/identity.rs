use std::collections::BTreeSet;
use std::fs;

use playsync_certs::Identity;
use playsync_certs::team::Team;

use crate::key;

/// The file of `key(1)`. Its id was worked out with OpenSSL.
fn file_of_first_key() -> String {
    let secret = "01".repeat(32);
    format!(
        "{{\n  \"id\": \"34750f98bd59fcfc946da45aaabe933b\",\n  \"secret\": \"{secret}\",\n  \"version\": 1\n}}\n"
    )
}

#[test]
fn the_file_format_and_the_fingerprint_are_fixed() {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("identity.json"), file_of_first_key()).unwrap();
    assert_eq!(Identity::load_or_create(home.path()).unwrap().id(), key(1).id());
}

#[test]
fn nodes_that_start_together_get_one_key() {
    let home = tempfile::tempdir().unwrap();
    let load = || Identity::load_or_create(&home.path().join("new")).unwrap().id();
    let ids: BTreeSet<_> = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(load)).map(|thread| thread.join().unwrap()).into()
    });
    assert_eq!(ids, BTreeSet::from([load()]));
}

#[test]
fn a_changed_secret_is_reported_and_kept_even_by_a_renewal() {
    let home = tempfile::tempdir().unwrap();
    let damaged = file_of_first_key().replacen("0101", "0102", 1);
    fs::write(home.path().join("identity.json"), &damaged).unwrap();
    let message = Identity::load_or_create(home.path()).unwrap_err().to_string();
    assert!(message.contains("playsync id --new") && !message.contains("0101"), "{message}");

    let (new, old) = Identity::renew(home.path()).unwrap();
    assert_eq!(fs::read_to_string(old.unwrap()).unwrap(), damaged);
    assert_eq!(Identity::load_or_create(home.path()).unwrap().id(), new.id());
}

#[test]
fn a_key_that_a_team_has_lost_is_not_replaced_in_silence() {
    let home = tempfile::tempdir().unwrap();
    Team::new(key(1).id()).save(home.path()).unwrap();
    assert!(Identity::load_or_create(home.path()).unwrap_err().to_string().contains("missing"));
    assert!(!home.path().join("identity.json").exists());
}

#[test]
fn a_renewal_leaves_a_newer_file_alone() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("identity.json");
    fs::write(&path, r#"{"version":2}"#).unwrap();
    assert!(Identity::renew(home.path()).unwrap_err().to_string().contains("upgrade playsync"));
    assert_eq!(fs::read_to_string(path).unwrap(), r#"{"version":2}"#);
}

#[test]
fn a_signature_holds_for_one_key_and_one_message() {
    let signature = key(1).sign(b"admit");
    assert!(key(1).public_key().verify(b"admit", &signature));
    assert!(!key(1).public_key().verify(b"remove", &signature));
    assert!(!key(2).public_key().verify(b"admit", &signature));
}
