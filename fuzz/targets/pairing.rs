//! Pairing and team gossip. The node has key 1, and the sources have the keys 1 to 4.
//!
//! | Verb | Meaning |
//! |---|---|
//! | `c` | a person types this code, and pairs with it |
//! | `o`, `r` | a stranger sends this opening and proof, or this reply |
//! | `i` | the source, having paired, sends this introduction |
//! | `g` | it sends this gossip |
//! | `s` | it signs a record and sends that: an act, a subject and a name |

#![no_main]

use std::sync::LazyLock;

use playsync_certs::Identity;
use playsync_certs::pairing::{Binding, Code, Guest, Introduction, Offer};
use playsync_certs::team::{Act, Gossip, Message, Record, Standing, Team};
use playsync_fuzz::{assert_is_text, steps};
use playsync_protocol::{NodeId, limits};

const CODE: &str = "K73X-Q9F0";

static KEYS: LazyLock<[Identity; 4]> =
    LazyLock::new(|| [1, 2, 3, 4].map(|seed| Identity::from_seed([seed; 32])));

static TEAM: LazyLock<Team> = LazyLock::new(|| {
    let mut team = Team::new(KEYS[0].id());
    team.declare(&KEYS[0], Act::Join, KEYS[1].id(), "studio").expect("the team has room");
    team
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut gossip = Gossip::new(TEAM.clone());
    for key in &KEYS[1..] {
        gossip.handle_link(key.id());
    }
    while gossip.poll_message().is_some() {}
    let mut offer = Offer::new(code());
    // Each step costs some curve arithmetic, and long scripts find nothing that short ones miss.
    for step in steps(input).take(12) {
        let before = gossip.team().clone();
        let key = &KEYS[usize::from(step.source)];
        match step.verb {
            b'c' => type_code(&step.bytes),
            b'o' => open(&mut offer, &step.bytes),
            b'r' => reply(&step.bytes),
            b'i' => introduce(&mut gossip, key.id(), &step.bytes),
            b'g' => tell(&mut gossip, key.id(), Message::decode(&step.bytes).ok()),
            b's' => tell(&mut gossip, key.id(), sign(key, &step.bytes)),
            _ => {}
        }
        check(&mut gossip, &before);
    }
    // A node that gets the same records in another order agrees.
    let team = gossip.team();
    let mut again = Team::new(KEYS[0].id());
    if team != &*TEAM {
        let records: Vec<_> = team.records().cloned().collect();
        again.merge(records.into_iter().rev()).expect("every record that is held is genuine");
        assert_eq!(&again, team);
    }
});

fn code() -> Code {
    CODE.parse().expect("it is a code")
}

fn binding() -> Binding {
    Binding { host: KEYS[0].id(), guest: KEYS[1].id(), exporter: [7; 32] }
}

fn type_code(text: &[u8]) {
    let Ok(typed) = String::from_utf8_lossy(text).parse::<Code>() else { return };
    assert_eq!(typed.to_string().parse().as_ref(), Ok(&typed));
    let (guest, opening) = Guest::open(&typed, binding());
    let (host, reply) = Offer::new(code()).answer(&binding(), &opening).expect("it has guesses");
    let paired = guest.finish(&reply).and_then(|proof| host.finish(&proof));
    assert_eq!(paired.is_ok(), typed == code());
}

fn open(offer: &mut Offer, bytes: &[u8]) {
    let Some((opening, rest)) = bytes.split_first_chunk() else { return };
    let guesses = offer.guesses_left();
    let answer = offer.answer(&binding(), opening);
    assert_eq!(offer.guesses_left(), guesses.saturating_sub(1));
    assert!(guesses > 0 || answer.is_err(), "a spent code was answered");
    if let Some(((host, _), proof)) = answer.ok().zip(rest.first_chunk()) {
        assert!(host.finish(proof).is_err(), "a guest paired without the code");
    }
}

fn reply(bytes: &[u8]) {
    let Some(reply) = bytes.first_chunk() else { return };
    let (guest, _) = Guest::open(&code(), binding());
    assert!(guest.finish(reply).is_err(), "a host paired without the code");
}

fn introduce(gossip: &mut Gossip, peer: NodeId, json: &[u8]) {
    let Ok(introduction) = serde_json::from_slice::<Introduction>(json) else { return };
    match introduction.accept(gossip.team(), &KEYS[0], Act::Admit, peer) {
        Ok((team, member)) => {
            assert!(team.is_member(member.id) && member.name.len() <= limits::NAME_BYTES);
            gossip.handle_change(&team).expect("an accepted team can be kept");
        }
        Err(error) => assert_is_text(&error.to_string()),
    }
}

fn sign(key: &Identity, bytes: &[u8]) -> Option<Message> {
    let (&[act, subject], name) = bytes.split_first_chunk()?;
    let act = [Act::Admit, Act::Join, Act::Remove][usize::from(act) % 3];
    let subject = KEYS[usize::from(subject) % KEYS.len()].id();
    let record = Record::sign(key, act, subject, &String::from_utf8_lossy(name));
    Some(Message::More { records: vec![record] })
}

fn tell(gossip: &mut Gossip, peer: NodeId, message: Option<Message>) {
    let Some(message) = message else { return };
    let before = gossip.team().clone();
    let is_refused = gossip.handle_message(peer, message).is_err();
    assert!(before.is_member(peer) && !is_refused || gossip.team() == &before);
}

fn check(gossip: &mut Gossip, before: &Team) {
    while let Some((to, message)) = gossip.poll_message() {
        assert!(before.is_member(to) || gossip.team().is_member(to), "a stranger hears gossip");
        assert_eq!(Message::decode(&message.encode()).ok(), Some(message));
    }
    let team = gossip.team();
    for (id, _) in before.standings().filter(|(_, standing)| *standing == Standing::Removed) {
        assert_eq!(team.standing(id), Standing::Removed, "a removed key came back");
        assert!(team.admitted_through(id).union(&team.joined_by(id)).all(|&id| team.is_member(id)));
    }
    for name in team.entries().map(|entry| entry.member.name) {
        assert!(name.len() <= limits::NAME_BYTES && !name.contains(char::is_control));
    }
}
