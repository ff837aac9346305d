use super::*;

const START: Time = Time::from_micros(0);
const SECOND: Duration = Duration::from_secs(1);
/// How long the driver waits for an answer.
const TIMEOUT: Duration = Duration::from_secs(3);

fn run(id: u8, boot: u64) -> Run {
    Run { id: NodeId::from_bytes([id; 16]), boot: Boot(boot) }
}

fn address(host: u32) -> SocketAddr {
    SocketAddr::from((host.to_be_bytes(), 8053))
}

fn dials() -> Dials {
    Dials::new(START, run(5, 1))
}

fn due(dials: &mut Dials, now: Time) -> Vec<SocketAddr> {
    std::iter::from_fn(|| dials.poll(now)).collect()
}

/// Ends every dial at once with `failure`, and returns when each began.
fn keep_failing(
    dials: &mut Dials,
    from: Time,
    length: Duration,
    failure: DialFailure,
) -> Vec<Time> {
    let mut now = from;
    let mut starts = Vec::new();
    while let Some(next) = dials.deadline().filter(|&next| next < from + length) {
        now = now.max(next);
        let address = dials.poll(now).expect("a dial is due at the deadline");
        dials.failed(now, address, failure);
        starts.push(now);
    }
    starts
}

fn longest_gap(starts: &[Time]) -> Duration {
    starts.windows(2).map(|pair| pair[1].since(pair[0])).max().unwrap()
}

#[test]
fn a_remembered_address_is_dialled_at_once_and_once() {
    let mut dials = dials();
    dials.remember(START, address(1), Some(run(1, 0).id));
    dials.announce(START, run(1, 9), &[address(1)], false);
    assert_eq!(due(&mut dials, START), [address(1)]);
    assert_eq!(dials.deadline(), None);
}

#[test]
fn the_lower_id_dials_first_and_the_higher_soon_after() {
    let mut dials = dials();
    dials.announce(START, run(1, 1), &[address(1)], false);
    dials.announce(START, run(9, 1), &[address(9)], false);
    assert_eq!(due(&mut dials, START + SPREAD), [address(9)]);
    assert_eq!(due(&mut dials, START + SPREAD + HEAD_START), [address(1)]);
}

#[test]
fn a_settled_node_dials_a_newcomer_at_once_and_lets_one_that_is_back_dial() {
    let mut dials = dials();
    let now = START + SETTLED_AFTER;
    dials.linked(START, run(9, 1), address(9));
    dials.unlinked(START, run(9, 1).id, DialFailure::Goodbye);
    dials.announce(now, run(9, 2), &[address(9)], false);
    assert_eq!(due(&mut dials, now + SPREAD), []);
    dials.linked(now + SPREAD, run(9, 2), address(9));

    dials.announce(now + SPREAD, run(1, 1), &[address(1)], false);
    assert_eq!(due(&mut dials, now + 2 * SPREAD), [address(1)]);
}

#[test]
fn members_are_dialled_before_strangers_and_news_of_the_team_keeps_the_turns() {
    let mut dials = dials();
    dials.announce(START, run(8, 1), &[address(8)], true);
    dials.announce(START, run(9, 1), &[address(9)], false);
    dials.hurry(START);
    assert_eq!(due(&mut dials, START + SPREAD), [address(9)]);
    assert_eq!(due(&mut dials, START + SPREAD + HEAD_START), [address(8)]);
}

#[test]
fn the_addresses_of_a_node_are_tried_in_turn_until_one_links() {
    let mut dials = dials();
    dials.announce(START, run(9, 1), &[address(3), address(2), address(1)], false);
    assert_eq!(due(&mut dials, START + SPREAD), [address(3)]);
    assert_eq!(due(&mut dials, START + SPREAD + HEAD_START), [address(2)]);
    dials.reached(START + SECOND, address(2), run(9, 1).id);
    dials.linked(START + SECOND, run(9, 1), address(2));
    assert!(!dials.is_wanted(address(3)));
    assert_eq!(dials.deadline(), None);

    dials.failed(START + TIMEOUT, address(3), DialFailure::Silence);
    dials.unlinked(START + TIMEOUT, run(9, 1).id, DialFailure::Silence);
    assert_eq!(due(&mut dials, START + TIMEOUT + SPREAD), [address(2)]);
    assert_eq!(due(&mut dials, START + TIMEOUT + SECOND).len(), 2);
}

#[test]
fn of_two_addresses_that_answer_only_one_gets_a_handshake_at_a_time() {
    let mut dials = dials();
    dials.announce(START, run(9, 1), &[address(1), address(2)], false);
    assert_eq!(due(&mut dials, START + SECOND).len(), 2);
    assert!(dials.answered(START + SECOND, address(2)));
    assert!(!dials.answered(START + SECOND, address(1)));
    let now = START + SECOND + TIMEOUT;
    dials.failed(now, address(2), DialFailure::Silence);
    assert_eq!(due(&mut dials, now), [address(1)]);
    assert!(dials.answered(now, address(1)));
}

#[test]
fn in_a_crowd_the_higher_id_waits_longer() {
    let mut dials = dials();
    for host in 100..150 {
        dials.announce(START, run(9, host.into()), &[address(host)], false);
    }
    dials.announce(START, run(1, 1), &[address(1)], false);
    assert!(dials.candidates[&address(1)].due > START + 3 * SECOND);
}

#[test]
fn a_crowd_is_dialled_a_few_at_a_time() {
    let mut dials = dials();
    for host in 0..64 {
        dials.remember(START, address(host), None);
    }
    let first = due(&mut dials, START);
    assert_eq!(first.len(), YOUNG_DIALS);
    dials.failed(START, first[0], DialFailure::Refusal);
    assert_eq!(due(&mut dials, START).len(), 1);
    assert_eq!(dials.deadline(), Some(START + HEAD_START));
}

#[test]
fn a_named_address_is_never_left_for_more_than_two_seconds() {
    for failure in [DialFailure::Silence, DialFailure::Refusal] {
        let mut dials = dials();
        dials.configure(START, &[address(1)].into());
        let starts = keep_failing(&mut dials, START, 3600 * SECOND, failure);
        assert!(longest_gap(&starts) <= 2 * SECOND);
        assert!(starts.len() < 2 * 3600);
    }
}

#[test]
fn long_dead_addresses_share_two_dials_a_second_until_one_answers() {
    let mut dials = dials();
    for host in 0..50 {
        dials.remember(START, address(host), None);
    }
    keep_failing(&mut dials, START, 60 * SECOND, DialFailure::Silence);
    let later = keep_failing(&mut dials, START + 60 * SECOND, 60 * SECOND, DialFailure::Silence);
    assert!((119..=120).contains(&later.len()), "{} dials", later.len());

    let now = START + 121 * SECOND;
    let found = dials.poll(now).unwrap();
    dials.reached(now, found, run(9, 1).id);
    dials.linked(now, run(9, 1), found);
    assert!(keep_failing(&mut dials, now, SPREAD * 2, DialFailure::Silence).len() >= 49);
}

#[test]
fn a_known_node_that_is_still_announced_does_not_queue_behind_dead_addresses() {
    let mut dials = dials();
    dials.remember(START, address(99), Some(run(9, 1).id));
    dials.announce(START, run(9, 1), &[address(99)], false);
    for host in 0..50 {
        dials.remember(START, address(host), None);
    }
    keep_failing(&mut dials, START, 100 * SECOND, DialFailure::Silence);
    assert!(due(&mut dials, START + 101 * SECOND).contains(&address(99)));
}

#[test]
fn a_node_that_refuses_is_asked_ever_more_rarely_until_trust_changes() {
    let mut dials = dials();
    dials.announce(START, run(9, 1), &[address(9), address(10)], false);
    let starts = keep_failing(&mut dials, START, 300 * SECOND, DialFailure::Refusal);
    assert!(starts.len() < 25 && longest_gap(&starts) <= 30 * SECOND);
    assert_eq!(dials.candidates[&address(10)].refusals, 1, "its second address was dialled too");
    let last = *starts.last().unwrap();
    dials.hurry(last);
    assert!(due(&mut dials, last + SPREAD).contains(&address(9)));
}

#[test]
fn a_new_run_of_a_linked_node_is_checked_once() {
    let mut dials = dials();
    dials.linked(START, run(9, 1), address(9));
    dials.announce(START, run(9, 2), &[address(9)], false);
    assert_eq!(due(&mut dials, START + SPREAD), [address(9)]);
    dials.reached(START + SPREAD, address(9), run(9, 1).id);
    dials.announce(START + SECOND, run(9, 2), &[address(9)], false);
    assert_eq!(dials.deadline(), None);
}

#[test]
fn an_address_that_leads_back_here_is_left_alone() {
    let mut dials = dials();
    dials.configure(START, &[address(5)].into());
    assert_eq!(due(&mut dials, START), [address(5)]);
    dials.reached(START, address(5), run(5, 1).id);
    assert_eq!(dials.deadline(), None);
}

#[test]
fn forged_announcements_neither_hide_nor_displace_a_known_node() {
    let mut dials = dials();
    dials.remember(START, address(0), Some(run(9, 1).id));
    dials.linked(START, run(7, 1), address(7));
    dials.announce(START, run(7, 1), &[address(0)], false);
    for forged in 100..100 + ADDRESSES as u32 + 50 {
        dials.announce(START, run(8, forged.into()), &[address(forged)], false);
    }
    assert_eq!(dials.candidates.len(), ADDRESSES);
    assert_eq!(dials.poll(START + SECOND), Some(address(0)));
}

#[test]
fn an_address_that_is_withdrawn_or_no_longer_named_is_forgotten() {
    let mut dials = dials();
    dials.announce(START, run(9, 1), &[address(1)], false);
    dials.configure(START, &[address(2)].into());
    dials.announce(START, run(9, 1), &[], false);
    dials.configure(START, &[address(3)].into());
    assert_eq!(due(&mut dials, START + SECOND), [address(3)]);
}

#[test]
fn a_node_that_refuses_a_dial_seems_alive_and_a_silent_one_does_not() {
    for (failure, seems_alive) in [(DialFailure::Refusal, true), (DialFailure::Silence, false)] {
        let mut dials = dials();
        dials.announce(START, run(1, 1), &[address(1)], true);
        assert!(dials.seems_alive(run(1, 1)));
        assert!(!keep_failing(&mut dials, START, 5 * SECOND, failure).is_empty());
        assert_eq!(dials.seems_alive(run(1, 1)), seems_alive, "{failure:?}");
    }
}
