//! One session: the intent that it holds, and which of two intents wins.

use std::cmp::Ordering;
use std::time::Duration;

use playsync_protocol::NodeId;

use super::start::RoundStart;
use crate::Time;
use crate::model::{CLOSE, Command, CommandId, Intent, compare_counters};
use crate::play::Play;

/// Ends the `source` of a legacy editor's command, which whoever hears it gives in its place.
pub(super) const LEGACY: &str = " (legacy)";

/// A command this old when it is first heard moves nobody.
const STALE: Duration = Duration::from_secs(5 * 60);
/// How long a restarted node waits for a better intent than one that it had already outrun.
const STILL_AFTER_RESTART: Duration = Duration::from_secs(2);

/// Two nodes that each take their own command for the later would restamp for ever. After this
/// many times, counters decide.
const DISPUTES: u8 = 3;

#[derive(Debug, Default)]
pub(super) struct Session {
    intent: Option<Intent>,
    /// The highest counter seen, in this run or the last.
    counter: Option<u64>,
    /// The intent was stale when first heard.
    stale: bool,
    /// Our command was given before any other node was heard, so its counter may be too low.
    unsynced: bool,
    has_heard: bool,
    /// The last command that was given on this node.
    led: Option<CommandId>,
    /// Our command and a rival, and how often that has come back under a higher counter.
    disputes: ([CommandId; 2], u8),
    /// Editors are left as they are until then.
    still_until: Option<Time>,
    pub start: RoundStart,
    /// The latest intent that this machine's user has accepted, which may be the present one.
    accepted: Option<Intent>,
    /// Whether that counts as accepted only since no editor was there to ask.
    is_unasked: bool,
    /// While the present intent is a stranger's: how far the start of the accepted one has come.
    pub accepted_start: Option<RoundStart>,
    /// Whether this machine goes by the accepted intent, and leaves the present one to others.
    pub keeps_its_own: bool,
    pub play: Play,
    /// Who began the present round, as an offer names it.
    pub round_origin: String,
    /// The machine that the user has accepted for this play, and for the stop that ends it.
    pub followed_once: Option<String>,
}

/// An intent that editors go by, and how far it has come.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Course<'a> {
    pub intent: &'a Intent,
    pub(super) start: &'a RoundStart,
    /// It was too old to move anybody when it was first heard.
    pub is_stale: bool,
    /// Editors are left as they are until then.
    pub still_until: Option<Time>,
}

/// What came of hearing an intent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Comparison {
    /// We hold the same.
    Known,
    /// Ours wins, and the sender lacks it.
    Outranked,
    /// The later command had the lower counter. We hold it under a new one, which everybody lacks.
    Restamped,
    /// It replaced ours.
    Adopted,
}

impl Session {
    pub(super) fn new(counter: Option<u64>) -> Self {
        Self { counter, ..Self::default() }
    }

    pub(super) fn intent(&self) -> Option<&Intent> {
        self.intent.as_ref()
    }

    pub(super) fn is_in_play(&self) -> bool {
        !self.stale && self.intent.as_ref().is_some_and(Intent::is_in_play)
    }

    pub(super) fn counter(&self) -> Option<u64> {
        self.counter
    }

    pub(super) fn is_stale(&self) -> bool {
        self.stale
    }

    /// The present intent, which editors that ask nobody go by.
    pub(super) fn course(&self) -> Option<Course<'_>> {
        let intent = self.intent.as_ref()?;
        let still_until = self.still_until;
        Some(Course { intent, start: &self.start, is_stale: self.stale, still_until })
    }

    /// The latest accepted intent, which editors that ask first go by.
    pub(super) fn accepted_course(&self) -> Option<Course<'_>> {
        let Some(start) = &self.accepted_start else { return self.course() };
        Some(Course { intent: self.accepted.as_ref()?, start, is_stale: false, still_until: None })
    }

    /// The course that an editor follows, which depends on whether it `asks` its user first.
    pub(super) fn course_for(&self, asks: bool) -> Option<Course<'_>> {
        if asks { self.accepted_course() } else { self.course() }
    }

    /// The intent that this machine shows, builds its commands on, and takes its play from.
    pub(super) fn own_course(&self) -> Option<Course<'_>> {
        self.course_for(self.keeps_its_own)
    }

    /// The intent that this machine is playing by, or else the present one.
    pub(super) fn shown_course(&self) -> Option<Course<'_>> {
        self.own_course().filter(|course| course.intent.is_in_play()).or(self.course())
    }

    /// Notes whether the user has accepted the present intent, if any editor asks.
    pub(super) fn set_accepted(&mut self, is_accepted: Option<bool>) {
        let was_unasked = std::mem::replace(&mut self.is_unasked, is_accepted.is_none());
        if is_accepted == Some(false) {
            self.accepted.take_if(|_| was_unasked);
            self.accepted_start.get_or_insert_default();
            return;
        }
        self.accepted_start = None;
        let intent = self.intent.as_ref().filter(|_| !self.stale);
        if self.accepted.as_ref() != intent {
            self.accepted = intent.cloned();
        }
    }

    /// The accepted intent and its start, while the present intent is a stranger's.
    pub(super) fn accepted_mut(&mut self) -> Option<(&mut Intent, &mut RoundStart)> {
        self.accepted.as_mut().zip(self.accepted_start.as_mut())
    }

    /// Whether `command` is too old to move anybody, or has lost already to the one that it holds.
    pub(super) fn is_outdated(&self, now: Time, command: &Command) -> bool {
        let has_lost = |held: &Intent| held.command.issued > command.issued + CLOSE;
        now.since(command.issued) > STALE || self.intent.as_ref().is_some_and(has_lost)
    }

    /// Leaves its editors as they are `until` then, unless a new command comes first.
    pub(super) fn hold_still(&mut self, until: Time) {
        self.still_until = self.still_until.max(Some(until));
    }

    /// Takes a command given on this node, and stamps it above all that we know.
    pub(super) fn lead(&mut self, mut intent: Intent) -> Intent {
        intent.counter = self.counter.unwrap_or(0).wrapping_add(1);
        self.counter = Some(intent.counter);
        self.led = Some(intent.command.id);
        self.unsynced = !self.has_heard;
        self.stale = false;
        self.still_until = None;
        self.replace(intent.clone());
        intent
    }

    /// Decides when the held editors of the present round resume.
    pub(super) fn release(&mut self, at: Time) -> Option<&Intent> {
        self.intent.as_mut()?.round.release = Some(at);
        self.intent()
    }

    /// Notes that a peer has our intent, and so had its chance to show a higher one.
    pub(super) fn acknowledge(&mut self) {
        self.has_heard = true;
    }

    pub(super) fn hear(&mut self, now: Time, us: NodeId, theirs: Intent) -> Comparison {
        self.has_heard = true;
        let is_stale = now.since(theirs.command.issued) > STALE;
        let Some(ours) = &self.intent else {
            let outrun = self.counter.filter(|&ours| is_above(ours, theirs.counter));
            self.still_until = outrun.map(|_| now + STILL_AFTER_RESTART);
            self.counter = outrun.or(Some(theirs.counter));
            self.stale = is_stale;
            self.replace(theirs);
            return Comparison::Adopted;
        };
        let by_counter = theirs.rank(ours);
        let is_news = theirs.command.id != ours.command.id;
        let by_age = is_news.then(|| self.compare_ages(us, &theirs.command, &ours.command));
        let mut winner = by_age.flatten().unwrap_or(by_counter);
        if winner != by_counter {
            let pair = [ours.command.id, theirs.command.id];
            let earlier = if self.disputes.0 == pair { self.disputes.1 } else { 0 };
            self.disputes = (pair, earlier.saturating_add(by_counter.is_gt().into()));
            winner = if self.disputes.1 > DISPUTES { by_counter } else { winner };
        }
        if by_counter.is_gt() {
            self.unsynced = false;
            if self.counter.is_none_or(|counter| !is_above(counter, theirs.counter)) {
                self.counter = Some(theirs.counter);
            }
        }
        if winner.is_gt() {
            if is_news {
                self.stale = is_stale;
                self.unsynced = false;
                self.still_until = None;
            }
            self.replace(theirs);
        }
        match winner {
            _ if winner != by_counter => self.restamp(us),
            Ordering::Equal => Comparison::Known,
            Ordering::Less => Comparison::Outranked,
            Ordering::Greater => Comparison::Adopted,
        }
    }

    /// Whether their command is later than ours or earlier, unless counters have to decide.
    fn compare_ages(&self, us: NodeId, theirs: &Command, ours: &Command) -> Option<Ordering> {
        let is_ours_of_old = theirs.by == us && self.led == Some(ours.id);
        let margin = if self.unsynced { Duration::ZERO } else { CLOSE };
        if is_ours_of_old || theirs.issued + margin < ours.issued {
            return Some(Ordering::Less);
        }
        (theirs.issued > ours.issued + CLOSE).then_some(Ordering::Greater)
    }

    /// Puts our intent above every counter seen, so that nodes that go by counters alone agree.
    fn restamp(&mut self, us: NodeId) -> Comparison {
        let counter = self.counter.unwrap_or(0).wrapping_add(1);
        self.counter = Some(counter);
        if let Some(intent) = &mut self.intent {
            intent.counter = counter;
            intent.stamper = us;
        }
        Comparison::Restamped
    }

    fn replace(&mut self, mut intent: Intent) {
        if intent.is_in_play() && !self.intent.as_ref().is_some_and(Intent::is_in_play) {
            self.followed_once = None;
        }
        match self.intent.take().filter(|old| old.round.id == intent.round.id) {
            // Every hop makes a round look younger, so the earliest estimate is the best.
            Some(old) => {
                intent.round.began = intent.round.began.min(old.round.began);
                if intent.command.id == old.command.id {
                    intent.command.issued = intent.command.issued.min(old.command.issued);
                }
                intent.round.release = old.round.release.or(intent.round.release);
            }
            None => {
                self.start = RoundStart::default();
                let first = Some(&intent.command).filter(|command| command.id == intent.round.id);
                self.round_origin = first.map_or_else(|| intent.round.by.to_string(), origin_of);
            }
        }
        self.intent = Some(intent);
    }
}

/// Who gave `command`: a node's id, or a legacy editor's name.
pub(super) fn origin_of(command: &Command) -> String {
    if command.source.ends_with(LEGACY) { command.source.clone() } else { command.by.to_string() }
}

/// Whether `counter` is above `other` by a lead that honest nodes could have built up.
fn is_above(counter: u64, other: u64) -> bool {
    compare_counters(counter, other).is_gt() && counter.wrapping_sub(other) < 1 << 32
}
