//! Files and messages as released versions write them. A change here breaks teams.

use std::fs;

use playsync_certs::pairing::{Binding, Guest, Introduction, Offer};
use playsync_certs::team::{Act, Gossip, Message, Team};

use crate::key;

fn team() -> Team {
    let mut team = Team::new(key(1).id());
    team.declare(&key(1), Act::Join, key(2).id(), "studio").unwrap();
    team.declare(&key(1), Act::Admit, key(3).id(), "ビルド").unwrap();
    team.declare(&key(1), Act::Remove, key(3).id(), "").unwrap();
    team
}

#[test]
fn the_trust_file_is_fixed() {
    let home = tempfile::tempdir().unwrap();
    team().save(home.path()).unwrap();
    let written = fs::read_to_string(home.path().join("trust.json")).unwrap();
    assert_eq!(written, include_str!("../golden/trust.json"));
    assert_eq!(Team::load(home.path(), key(1).id()).unwrap(), team());
}

#[test]
fn the_gossip_is_fixed() {
    let mut gossip = Gossip::new(team());
    gossip.handle_link(key(2).id());
    gossip.handle_message(key(2).id(), Message::Summary { digest: String::new() }).unwrap();
    let nothing = Message::Held { marks: [].into(), answers_a_list: true };
    gossip.handle_message(key(2).id(), nothing).unwrap();
    let sent: Vec<_> = std::iter::from_fn(|| gossip.poll_message()).map(|sent| sent.1).collect();
    let golden: Vec<_> =
        include_str!("../golden/gossip.jsonl").lines().map(str::as_bytes).collect();
    assert_eq!(sent.iter().map(Message::encode).collect::<Vec<_>>(), golden);
    assert_eq!(golden.iter().map(|line| Message::decode(line).unwrap()).collect::<Vec<_>>(), sent);
    assert_eq!(Message::decode(br#"{"type":"later","x":1}"#).unwrap(), Message::Unknown);
}

#[test]
fn the_introduction_is_fixed() {
    let golden = include_str!("../golden/introduction.json").trim_end();
    assert_eq!(serde_json::to_string(&Introduction::new("desk", &team())).unwrap(), golden);
}

#[test]
fn a_later_releases_record_is_skipped_and_those_beside_it_are_read() {
    let with_later = |json: &str| {
        assert!(json.contains(r#""records":["#));
        json.replace(r#""records":["#, r#""records":[{"act":"suspend","until":5},"#)
    };
    for line in include_str!("../golden/gossip.jsonl").lines().skip(2) {
        let decode = |json: &str| Message::decode(json.as_bytes()).unwrap();
        assert_eq!(decode(&with_later(line)), decode(line));
    }
    let introduction = with_later(include_str!("../golden/introduction.json"));
    let read: Introduction = serde_json::from_str(&introduction).unwrap();
    assert_eq!(read, Introduction::new("desk", &team()));
}

/// The exchange is random, so this plays a guest from the written description.
#[test]
fn the_pairing_exchange_is_fixed() {
    use ring::hmac;
    use spake2::{Ed25519Group, Identity, Password, Spake2};

    let binding = Binding { host: key(1).id(), guest: key(2).id(), exporter: [7; 32] };
    let [host, guest] = [binding.host, binding.guest].map(|id| Identity::new(id.as_bytes()));
    let (spake, opening) =
        Spake2::<Ed25519Group>::start_a(&Password::new("K73XQ9FD"), &guest, &host);
    let mut offer = Offer::new("K73X-Q9FD".parse().unwrap());
    let (host, reply) = offer.answer(&binding, &opening.try_into().unwrap()).unwrap();

    let key = hmac::Key::new(hmac::HMAC_SHA256, &spake.finish(&reply[..33]).unwrap());
    let proof = |role: &str| hmac::sign(&key, &[role.as_bytes(), &[7; 32]].concat());
    assert_eq!(&reply[33..], proof("playsync pairing host\0").as_ref());
    assert!(host.finish(proof("playsync pairing guest\0").as_ref().try_into().unwrap()).is_ok());
    assert_eq!(Guest::open(offer.code(), binding).1[0], b'A');
    assert_eq!(playsync_certs::pairing::EXPORTER_LABEL, b"EXPORTER-playsync-pairing");
}
