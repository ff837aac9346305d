//! Takes pictures of this machine's games in one play, or of a headless one its visible text.

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_protocol::api::{Capability, RpcError};
use playsync_protocol::drive::{Act, Acted, Order};
use playsync_protocol::text;

use super::format::{Occasion, Sight, What};
use crate::Time;
use crate::model::{EditorId, Record};
use crate::supervisor::Ticket;

/// Between two pictures of the filmstrip.
const FILM: Duration = Duration::from_secs(1);
const FILM_WIDTH: u32 = 240;
const WIDTH: u32 = 960;
/// One picture serves for all that goes wrong within this.
const ONE_MOMENT: Duration = Duration::from_millis(250);
/// The moments of a play that get pictures, and how many of those may be only logged errors.
const MOMENTS: u32 = 24;
const MILD_MOMENTS: u32 = 8;
/// How long the end of a recording waits for a picture.
const PATIENCE: Duration = Duration::from_secs(1);
const TEXTS: usize = 1000;
const TEXT_BYTES: usize = 512;

/// An editor, and which of its games.
type Game = (EditorId, u8);

#[derive(Debug, Default)]
pub(super) struct Camera {
    /// Why every game's picture is to be taken now.
    pub wanted: Option<Occasion>,
    moments: u32,
    last_moment: Option<Time>,
    next_film: Option<Time>,
    shots: Vec<Shot>,
    /// What each game showed last.
    shown: BTreeMap<Game, Sight>,
}

/// The orders for bridges that have yet to be sent.
#[derive(Debug, Default)]
pub(crate) struct Requests {
    count: Ticket,
    pub unsent: Vec<(Ticket, EditorId, Order)>,
}

/// A picture that has been asked for.
#[derive(Debug)]
struct Shot {
    game: Game,
    why: Option<Occasion>,
    asked: Time,
    awaited: Vec<Ticket>,
    frame: Option<u64>,
    /// The best answer so far.
    sight: Option<Sight>,
}

impl Requests {
    /// These tickets lie above those of all other requests.
    pub(crate) const FIRST: Ticket = 1 << 62;

    fn add(&mut self, (editor, number): &Game, act: Act) -> Ticket {
        self.count += 1;
        self.unsent.push((Self::FIRST + self.count, editor.clone(), Order::new(*number, act)));
        Self::FIRST + self.count
    }
}

impl Camera {
    /// Notes that something has gone wrong. `is_mild` if the play will not fail of it.
    pub(super) fn notice(&mut self, now: Time, why: Occasion, is_mild: bool) {
        let is_new = self.last_moment.is_none_or(|last| now >= last + ONE_MOMENT);
        if is_new && self.moments < if is_mild { MILD_MOMENTS } else { MOMENTS } {
            self.moments += 1;
            self.last_moment = Some(now);
            self.wanted = Some(why);
        }
    }

    /// Whether the filmstrip's next picture is due.
    pub(super) fn poll_film(&mut self, now: Time) -> bool {
        let is_due = self.next_film.is_none_or(|at| at <= now);
        if is_due {
            self.next_film = Some(now + FILM);
        }
        is_due
    }

    pub(super) fn is_waiting(&self, now: Time) -> bool {
        self.shots.iter().any(|shot| now < shot.asked + PATIENCE)
    }

    /// Asks for a picture of each game of `record`.
    pub(super) fn shoot(
        &mut self,
        now: Time,
        record: &Record,
        why: Option<Occasion>,
        requests: &mut Requests,
    ) {
        if !record.activity.state.is_in_play() || !record.about.can.contains(&Capability::Drive) {
            return;
        }
        for number in 1..=record.about.games.unwrap_or(1).max(1) {
            let game = (record.id.clone(), number);
            if self.shots.iter().any(|shot| shot.game == game && (why.is_none() || shot.why == why))
            {
                continue;
            }
            let width = Some(if why.is_some() { WIDTH } else { FILM_WIDTH });
            let mut awaited = vec![requests.add(&game, Act::Shot { width, from: None })];
            // A game that is about to end cannot be asked twice.
            if !matches!(self.shown.get(&game), Some(Sight::Jpeg(_))) {
                awaited.push(requests.add(&game, Act::Texts));
            }
            self.shots.push(Shot { game, why, asked: now, awaited, frame: None, sight: None });
        }
    }

    pub(super) fn awaits(&self, ticket: Ticket) -> bool {
        self.shots.iter().any(|shot| shot.awaited.contains(&ticket))
    }

    /// Takes a bridge's answer, and returns the picture that it completes, unless that shows nothing new.
    pub(super) fn handle_answer(
        &mut self,
        ticket: Ticket,
        answer: Result<Acted, RpcError>,
    ) -> Option<(Game, What)> {
        let at = self.shots.iter().position(|shot| shot.awaited.contains(&ticket))?;
        let shot = &mut self.shots[at];
        shot.awaited.retain(|awaited| *awaited != ticket);
        shot.frame = shot.frame.or(answer.as_ref().ok().and_then(|acted| acted.frame));
        shot.sight = match (shot.sight.take(), sight(answer)) {
            (Some(best @ Sight::Jpeg(_)), _)
            | (Some(best @ Sight::Texts(_)), Sight::Missing(_)) => Some(best),
            (_, new) => Some(new),
        };
        if !shot.awaited.is_empty() {
            return None;
        }
        let Shot { game, why, frame, sight, .. } = self.shots.remove(at);
        let sight = sight?;
        let is_repeat = self.shown.insert(game.clone(), sight.clone()).as_ref() == Some(&sight);
        let is_news = why.is_some() || !is_repeat && !matches!(sight, Sight::Missing(_));
        is_news.then_some((game, What::Picture { why, frame, sight }))
    }
}

fn sight(answer: Result<Acted, RpcError>) -> Sight {
    let value = match answer {
        Ok(Acted { miss: Some(_), .. }) => {
            return Sight::Missing("it was still loading".to_owned());
        }
        Ok(acted) => acted.value,
        Err(error) => return Sight::Missing(error.message),
    };
    if let Some(data) = value["data"].as_str() {
        return Sight::Jpeg(data.to_owned());
    }
    let Ok(mut texts) = serde_json::from_value::<Vec<String>>(value) else {
        return Sight::Missing("its bridge gave no picture".to_owned());
    };
    texts.truncate(TEXTS);
    for text in &mut texts {
        text::shorten(text, TEXT_BYTES);
    }
    Sight::Texts(texts)
}
