use playsync_certs::pairing::{Binding, Code, GUESSES, Guest, Introduction, Offer, WrongCode};
use playsync_certs::team::{Act, Error, Team};

use crate::key;

fn code(text: &str) -> Code {
    text.parse().unwrap()
}

fn binding(host: u8, guest: u8, connection: u8) -> Binding {
    Binding { host: key(host).id(), guest: key(guest).id(), exporter: [connection; 32] }
}

/// One exchange, in which the host and the guest each have their own idea of the connection.
fn exchange(
    offer: &mut Offer,
    typed: &str,
    host: Binding,
    guest: Binding,
) -> Result<(), WrongCode> {
    let (guest, opening) = Guest::open(&code(typed), guest);
    let (host, reply) = offer.answer(&host, &opening)?;
    host.finish(&guest.finish(&reply)?)
}

fn guess(offer: &mut Offer, typed: &str) -> bool {
    exchange(offer, typed, binding(1, 2, 0), binding(1, 2, 0)).is_ok()
}

#[test]
fn a_code_forgives_case_blanks_and_lookalikes() {
    for typed in ["K01X-Q1FD", "k01x q1fd", " K O l X Q i F D\n", "K01X\u{2013}Q1FD"] {
        assert_eq!(code(typed).to_string(), "K01X-Q1FD");
    }
    for typed in ["", "K01X-Q1F", "K01X-Q1FDD", "K01X-Q1FU", "K01X-Q1Fé", "K01X-Q1F\u{130}"] {
        assert!(typed.parse::<Code>().is_err(), "{typed}");
    }
}

#[test]
fn new_codes_differ_read_back_and_stay_out_of_logs() {
    let new = Code::generate();
    assert_ne!(new, Code::generate());
    assert_eq!(code(&new.to_string()), new);
    assert!(!format!("{:?}", Offer::new(code("7777-7777"))).contains('7'));
}

#[test]
fn the_last_guess_may_be_right_but_none_after_it() {
    for (wrong, works) in [(GUESSES - 1, true), (GUESSES, false)] {
        let mut offer = Offer::new(code("K73X-Q9FD"));
        assert!((0..wrong).all(|_| !guess(&mut offer, "K73X-Q9FE")));
        assert_eq!(guess(&mut offer, "k73xq9fd"), works);
    }
}

#[test]
fn hanging_up_after_the_reply_spends_a_guess() {
    let mut offer = Offer::new(code("K73X-Q9FD"));
    let (_, opening) = Guest::open(&code("AAAA-AAAA"), binding(1, 2, 0));
    assert!(offer.answer(&binding(1, 2, 0), &opening).is_ok());
    assert_eq!(offer.guesses_left(), GUESSES - 1);
}

#[test]
fn the_right_code_fails_unless_both_ends_see_one_connection() {
    for guests_view in [binding(1, 2, 7), binding(9, 2, 0), binding(1, 9, 0), binding(2, 1, 0)] {
        let mut offer = Offer::new(code("K73X-Q9FD"));
        assert!(exchange(&mut offer, "K73X-Q9FD", binding(1, 2, 0), guests_view).is_err());
    }
}

#[test]
fn the_hosts_own_proof_does_not_pass_as_the_guests() {
    let (_, opening) = Guest::open(&code("AAAA-AAAA"), binding(1, 2, 0));
    let (host, reply) = Offer::new(code("K73X-Q9FD")).answer(&binding(1, 2, 0), &opening).unwrap();
    assert!(host.finish(reply.last_chunk().unwrap()).is_err());
}

#[test]
fn neither_end_accepts_a_pairing_that_holds_a_removed_key() {
    let mut hosts = Team::new(key(1).id());
    let guests = Team::new(key(2).id());
    hosts.declare(&key(1), Act::Remove, key(2).id(), "").unwrap();
    let at_host =
        Introduction::new("two", &guests).accept(&hosts, &key(1), Act::Admit, key(2).id());
    let at_guest =
        Introduction::new("one", &hosts).accept(&guests, &key(2), Act::Join, key(1).id());
    let removed = Err(Error::Removed(key(2).id()));
    assert_eq!((&at_host, &at_guest), (&removed, &removed));
}
