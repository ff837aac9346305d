//! One play: who takes part, what they reported, and what is wrong with it.

pub(crate) mod checks;
mod findings;

use std::collections::BTreeMap;

use playsync_protocol::NodeId;

pub(crate) use self::findings::{Witness, in_order};
use crate::Time;
use crate::model::{CommandId, EditorId, Intent, Ledger, Record};

/// Editors that are remembered after their rows have gone.
const PARTICIPANTS: usize = 1024;

/// A session's latest play, as far as this machine is concerned.
#[derive(Debug, Default)]
pub(crate) struct Play {
    /// The command that began it. Games that nobody is known to have led have the default id.
    pub id: CommandId,
    pub began: Time,
    /// The play whose running games it took over.
    pub continues: Option<CommandId>,
    pub led_by: NodeId,
    /// Whether its games have saves of their own, as a scenario's do.
    pub is_fresh: bool,
    pub is_over: bool,
    pub is_paused: bool,
    /// Participants stay when their rows go, or move on to a play that this machine does not
    /// follow.
    participants: BTreeMap<EditorId, Participant>,
    /// Those whose games have broken, in the order in which that was seen.
    broken: Vec<EditorId>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Participant {
    pub name: String,
    pub node: NodeId,
    pub is_withheld: bool,
    pub ledger: Ledger,
}

impl Play {
    /// Goes by `intent`, which this machine has led or follows since its node `started`.
    pub(crate) fn follow(&mut self, intent: &Intent, started: Time) {
        let round = intent.round;
        if intent.is_in_play() && round.binding && round.id != self.id {
            let has_games = self.is_on() || !self.participants.is_empty() || round.began < started;
            let continues = Some(self.id).filter(|_| !self.is_over && has_games);
            *self = Self {
                id: round.id,
                continues,
                led_by: round.by,
                began: round.began,
                ..Self::default()
            };
        }
        self.is_fresh |= intent.fresh.is_some();
        self.is_over = !intent.is_in_play();
        self.is_paused = intent.state == playsync_protocol::SessionState::Paused;
    }

    /// Takes in what its session's editors have reported.
    pub(crate) fn observe<'a>(&mut self, records: impl Iterator<Item = &'a Record>) {
        for record in records.filter(|record| record.activity.play == Some(self.id)) {
            let is_full = self.participants.len() >= PARTICIPANTS;
            if is_full && !self.participants.contains_key(&record.id) {
                continue;
            }
            if record.about.ledger.is_broken() && !self.broken.contains(&record.id) {
                self.broken.push(record.id.clone());
            }
            let known = self.participants.get(&record.id);
            if known.is_none_or(|known| !known.ledger.is_empty() || !record.about.ledger.is_empty())
            {
                self.participants.insert(record.id.clone(), self.participant(record));
            }
        }
    }

    /// Whether somebody has led it, and nobody has stopped it.
    pub(crate) fn is_on(&self) -> bool {
        !self.is_over && self.id != CommandId::default()
    }

    pub(crate) fn has(&self, record: &Record) -> bool {
        record.activity.play == Some(self.id)
    }

    /// Everybody who takes or took part, given the present `records` of the session. Whoever
    /// broke first comes first.
    pub(crate) fn participants<'a>(
        &self,
        records: impl Iterator<Item = &'a Record>,
    ) -> Vec<(EditorId, Participant)> {
        let mut all = self.participants.clone();
        for record in records.filter(|record| self.has(record)) {
            all.insert(record.id.clone(), self.participant(record));
        }
        let mut all = Vec::from_iter(all);
        all.sort_by_key(|(id, _)| {
            self.broken.iter().position(|broken| broken == id).unwrap_or(usize::MAX)
        });
        all
    }

    /// What `record` says, and what its node has forgotten by restarting.
    fn participant(&self, record: &Record) -> Participant {
        let mut participant = Participant {
            name: record.about.name.clone(),
            node: record.node,
            is_withheld: record.about.is_withheld,
            ledger: record.about.ledger.clone(),
        };
        let is_led = self.id != CommandId::default();
        let known = self.participants.get(&record.id).filter(|_| is_led);
        let known = known.filter(|known| known.is_withheld == participant.is_withheld);
        let Some(known) = known else {
            return participant;
        };
        let ledger = &mut participant.ledger;
        let is_listed =
            |error| record.about.ledger.errors.iter().any(|listed| listed.is_same(error));
        if ledger.dropped == 0 {
            for error in known.ledger.errors.iter().filter(|error| !is_listed(error)) {
                ledger.add_error(error.clone());
            }
        }
        if let Some(verdict) = &known.ledger.verdict {
            ledger.judge(verdict.clone());
        }
        let is_forgotten =
            |kind| record.about.ledger.incidents.iter().all(|listed| listed.kind != kind);
        for incident in &known.ledger.incidents {
            if !incident.kind.can_pass() && is_forgotten(incident.kind) {
                ledger.add_incident(incident.clone());
            }
        }
        participant
    }
}
