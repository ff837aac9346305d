use std::collections::BTreeSet;
use std::fs;

use playsync_certs::team::{
    Act, Error, Gossip, MAX_ADMISSIONS, MAX_REMOVALS, Message, Record, Standing, Team,
};
use playsync_protocol::{NodeId, limits};

use crate::key;

fn id(number: u8) -> NodeId {
    key(number).id()
}

fn record(signer: u8, act: Act, subject: u8) -> Record {
    Record::sign(&key(signer), act, id(subject), &format!("host{subject}"))
}

/// The view of `me` after each `(host, guest)` has paired.
fn paired(me: u8, pairs: &[(u8, u8)]) -> Team {
    let both = |&(host, guest)| [record(host, Act::Admit, guest), record(guest, Act::Join, host)];
    let mut team = Team::new(id(me));
    team.merge(pairs.iter().flat_map(both)).unwrap();
    team
}

fn more(records: impl Into<Vec<Record>>) -> Message {
    Message::More { records: records.into() }
}

#[test]
fn pairing_with_one_member_joins_them_all() {
    let team = paired(4, &[(1, 2), (2, 3), (3, 4)]);
    assert!((1..=4).all(|number| team.is_member(id(number))));
    assert_eq!(team.standing(id(5)), Standing::Stranger);
    let admitted_by =
        |n| team.entries().find(|entry| entry.member.id == id(n)).unwrap().admitted_by;
    assert_eq!((admitted_by(1), admitted_by(3)), ([].into(), [id(2)].into()));
    assert_eq!(team.name(id(1)), Some("host1"));
}

#[test]
fn what_a_stranger_signs_counts_for_nothing_even_when_a_member_brings_it() {
    let mut team = paired(1, &[(1, 2)]);
    let strangers = [record(9, Act::Admit, 9), record(9, Act::Join, 1), record(9, Act::Remove, 2)];
    team.merge(strangers).unwrap();
    assert_eq!(team, paired(1, &[(1, 2)]));
}

#[test]
fn a_record_changed_in_any_field_is_refused_with_all_that_came_with_it() {
    let genuine = serde_json::to_value(record(2, Act::Admit, 3)).unwrap();
    let other = serde_json::to_value(record(1, Act::Remove, 4)).unwrap();
    for field in ["act", "subject", "name", "signer", "signature"] {
        let mut changed = genuine.clone();
        changed[field] = other[field].clone();
        let mut team = paired(1, &[(1, 2)]);
        let records = [record(2, Act::Admit, 5), serde_json::from_value(changed).unwrap()];
        assert_eq!(team.merge(records), Err(Error::Forged), "{field}");
        assert_eq!(team, paired(1, &[(1, 2)]));
    }
}

#[test]
fn a_removed_key_cannot_be_admitted_again_by_anyone() {
    let mut team = paired(1, &[(1, 2), (1, 3)]);
    team.declare(&key(1), Act::Remove, id(2), "").unwrap();
    assert_eq!(team.declare(&key(1), Act::Admit, id(2), ""), Err(Error::Removed(id(2))));
    team.merge([record(3, Act::Admit, 2)]).unwrap();
    assert_eq!(team.standing(id(2)), Standing::Removed);
    assert_eq!(team.declare(&key(1), Act::Remove, id(1), ""), Err(Error::Myself));
}

#[test]
fn mutual_removal_removes_both_whichever_is_heard_first() {
    for (first, second) in [(1, 2), (2, 1)] {
        let mut gossip = Gossip::new(paired(3, &[(1, 2), (1, 3), (1, 4)]));
        gossip.handle_message(id(first), more([record(first, Act::Remove, second)])).unwrap();
        gossip.handle_message(id(4), more([record(second, Act::Remove, first)])).unwrap();
        assert_eq!([1, 2].map(|n| gossip.team().standing(id(n))), [Standing::Removed; 2]);
        assert!(gossip.team().is_member(id(4)));
    }
}

#[test]
fn a_removed_node_is_neither_heard_nor_told_anything() {
    let mut gossip = Gossip::new(paired(1, &[(1, 2), (1, 3)]));
    gossip.handle_link(id(2));
    assert!(gossip.poll_message().is_some());
    gossip.handle_message(id(3), more([record(3, Act::Remove, 2)])).unwrap();
    let before = gossip.team().clone();
    let revenge = more([record(2, Act::Remove, 3), record(2, Act::Admit, 9)]);
    gossip.handle_message(id(2), revenge).unwrap();
    gossip.handle_message(id(2), Message::Summary { digest: String::new() }).unwrap();
    assert_eq!((gossip.poll_message(), gossip.team()), (None, &before));
}

#[test]
fn members_that_agree_exchange_only_a_digest() {
    let [mut one, mut two] = [1, 2].map(|me| Gossip::new(paired(me, &[(1, 2), (2, 3)])));
    one.handle_link(id(2));
    two.handle_message(id(1), one.poll_message().unwrap().1).unwrap();
    assert_eq!((one.poll_message(), two.poll_message()), (None, None));
}

#[test]
fn members_that_differ_are_sent_only_what_they_lack() {
    let mut ends =
        [(1, 4), (2, 5)].map(|(me, guest)| Gossip::new(paired(me, &[(1, 2), (2, 3), (me, guest)])));
    ends[0].handle_link(id(2));
    let mut sent = Vec::new();
    while let Some((from, (_, message))) =
        (0..2).find_map(|from| Some((from, ends[from].poll_message()?)))
    {
        if let Message::More { records } = &message {
            sent.push(records.len());
        }
        ends[1 - from].handle_message(id(from as u8 + 1), message).unwrap();
    }
    assert_eq!(sent, [2, 2]);
    assert_eq!(ends[0].summary(), ends[1].summary());
}

#[test]
fn those_whom_a_removed_node_admitted_stay_and_are_listed() {
    // 5 was admitted by 1 as well, so it does not rest on the word of 2.
    let pairs = [(1, 2), (2, 3), (3, 4), (2, 5), (1, 5), (2, 6)];
    let mut team = paired(1, &pairs);
    team.declare(&key(1), Act::Remove, id(2), "").unwrap();
    assert!(team.is_member(id(4)));
    assert_eq!(team.admitted_through(id(2)), [id(3), id(4), id(6)].into());
    assert_eq!(team.joined_by(id(2)), BTreeSet::new());

    let mut team = paired(3, &pairs);
    team.declare(&key(3), Act::Remove, id(2), "").unwrap();
    assert_eq!(team.admitted_through(id(2)), [id(5), id(6)].into());
    assert_eq!(team.joined_by(id(2)), [id(1)].into());
}

#[test]
fn a_full_team_still_removes_and_still_fits_in_a_frame() {
    let me = key(1);
    let mut team = Team::new(id(1));
    let subject = |number: usize| NodeId::from_bytes((number as u128).to_be_bytes());
    let name = "\"".repeat(limits::NAME_BYTES);
    let sign = |act, number| Record::sign(&me, act, subject(number), &name);
    assert_eq!(team.merge((0..=MAX_ADMISSIONS).map(|n| sign(Act::Admit, n))), Err(Error::Full));
    assert_eq!(team.declare(&me, Act::Remove, subject(0), ""), Ok(()));
    let longest = more(vec![sign(Act::Remove, 0); MAX_ADMISSIONS + MAX_REMOVALS]);
    assert!(longest.encode().len() < limits::MESSAGE_BYTES - 1024);
}

#[test]
fn a_save_keeps_what_another_process_saved() {
    let home = tempfile::tempdir().unwrap();
    paired(1, &[(1, 2)]).save(home.path()).unwrap();
    paired(1, &[(1, 3)]).save(home.path()).unwrap();
    assert_eq!(Team::load(home.path(), id(1)).unwrap(), paired(1, &[(1, 2), (1, 3)]));
}

#[test]
fn a_file_that_was_edited_or_is_of_another_key_is_reported_and_kept() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("trust.json");
    paired(1, &[(1, 2)]).save(home.path()).unwrap();
    let sound = fs::read_to_string(&path).unwrap();
    let orphan = Record::sign(&key(2), Act::Admit, id(3), "");
    let orphaned = serde_json::json!({"version": 1, "owner": id(1), "records": [orphan]});
    for (me, text, cause) in [
        (1, orphaned.to_string(), "an admission is missing"),
        (1, sound.replace("host2", "host9"), "not signed"),
        (1, sound[..sound.len() / 2].to_owned(), "EOF"),
        (2, sound.clone(), "belongs to the key"),
    ] {
        fs::write(&path, &text).unwrap();
        let loaded = Team::load(home.path(), id(me)).unwrap_err().to_string();
        assert!(loaded.contains(cause) && loaded.contains("pair again"), "{loaded}");
        assert!(Team::new(id(me)).save(home.path()).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}
