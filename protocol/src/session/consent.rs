//! Which machines an editor that asks first may be moved by.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Sessions;
use super::editor::Editor;
use super::state::{Course, Session};
use crate::access::Ground;
use crate::api::{Choice, Consent, Consented, RpcError};
use crate::model::Command;
use crate::status::{Mode, Offer};
use crate::{NodeId, limits};

/// Ends the `source` of a legacy editor's command, which whoever hears it gives in its place.
pub(super) const LEGACY: &str = " (legacy)";

/// The user's lasting choice about one machine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Decision {
    name: String,
    pub follows: bool,
}

/// What those choices mean for a session's present command.
#[derive(Debug)]
pub(super) struct Acceptance {
    pub accepts_command: bool,
    /// Who leads the present play, unless that machine is accepted.
    pub stranger: Option<Offer>,
    /// False once the user has said never.
    pub may_offer: bool,
    /// The other nodes that are accepted.
    pub nodes: Vec<NodeId>,
}

impl Acceptance {
    /// Whether both the command and the play that it is part of are accepted.
    fn is_complete(&self) -> bool {
        self.accepts_command && self.stranger.is_none()
    }
}

/// Who gave `command`: a node's id, or a legacy editor's name.
pub(super) fn origin(command: &Command) -> String {
    if command.source.ends_with(LEGACY) { command.source.clone() } else { command.by.to_string() }
}

impl Sessions {
    /// Notes whether a node is in this machine's team, whose plays need no consent.
    pub fn set_paired(&mut self, id: NodeId, is_paired: bool) {
        self.access.set(id, Ground::Paired, is_paired);
    }

    /// Takes a `follow` request.
    pub fn handle_follow(&mut self, consent: Consent) -> Result<Consented, RpcError> {
        let Offer { node, name } = self.find_machine(&consent.node)?;
        let decisions = &mut self.persisted.consents;
        let is_leading = |session: &Session| session.is_in_play() && session.round_origin == node;
        match consent.answer {
            Choice::Once if !self.sessions.values().any(is_leading) => {
                return Err(RpcError::failed(format!("{name} is not leading a play any more")));
            }
            Choice::Once => {}
            Choice::Forget => _ = decisions.remove(&node),
            _ if decisions.len() >= limits::CONSENTS && !decisions.contains_key(&node) => {
                let fix = "make room with `playsync follow NODE --forget`";
                return Err(RpcError::failed(format!(
                    "{} machines are listed; {fix}",
                    decisions.len()
                )));
            }
            answer => {
                let follows = answer == Choice::Always;
                decisions.insert(node.clone(), Decision { name: name.clone(), follows });
            }
        }
        if let Ok(id) = node.parse() {
            let follows = decisions.get(&node).is_some_and(|decision| decision.follows);
            self.access.set(id, Ground::Followed, follows);
        }
        for session in self.sessions.values_mut() {
            session.followed_once.take_if(|once| *once == node);
            if is_leading(session) && matches!(consent.answer, Choice::Once | Choice::Always) {
                session.followed_once = Some(node.clone());
            }
        }
        self.changed = true;
        Ok(Consented { ok: true, node, name, answer: consent.answer })
    }

    /// Decides for each session what this machine goes by, and so which play is its own.
    pub(super) fn choose_courses(&mut self) {
        let acceptances = self.acceptances();
        let project_asks = self.project_asks();
        for (name, session) in &mut self.sessions {
            let acceptance = acceptances.get(name);
            session.set_accepted(acceptance.is_none_or(Acceptance::is_complete));
            let mut editors = self.editors.values().filter(|editor| editor.session == *name);
            let all_ask =
                editors.all(|editor| needs_consent(editor, project_asks) || !editor.can_follow());
            let is_playing =
                session.accepted_course().is_some_and(|course| course.intent.is_in_play());
            session.keeps_its_own = session.accepted_start.is_some() && (all_ask || is_playing);
            if let Some(course) = session.own_course().filter(|course| !course.is_stale) {
                let intent = course.intent.clone();
                session.play.follow(&intent);
            }
            let guest = session.followed_once.as_ref().and_then(|origin| origin.parse().ok());
            self.access.set_guest(name, guest);
        }
    }

    /// The acceptance of each session in which an editor asks.
    pub(super) fn acceptances(&self) -> BTreeMap<String, Acceptance> {
        // Only paired machines are heard in secure mode.
        let asking =
            self.editors.values().filter(|it| it.asks() && self.config.mode != Mode::Secure);
        asking
            .map(|it| (it.session.clone(), self.acceptance(self.sessions.get(&it.session))))
            .collect()
    }

    /// Whether the project's own editor asks, and so speaks for the project's programs too.
    pub(super) fn project_asks(&self) -> bool {
        self.editors.values().any(|editor| editor.asks() && editor.entry().is_some())
    }

    /// What `editor` goes by.
    pub(super) fn course_of(&self, editor: &Editor) -> Option<Course<'_>> {
        let session = self.sessions.get(&editor.session)?;
        if needs_consent(editor, self.project_asks()) {
            session.accepted_course()
        } else {
            session.course()
        }
    }

    /// Whether `node` may give `editor` a command of its own.
    pub(super) fn may_move(&self, node: NodeId, editor: &Editor) -> bool {
        !needs_consent(editor, self.project_asks())
            || self.acceptances().get(&editor.session).is_none_or(|it| it.nodes.contains(&node))
    }

    fn acceptance(&self, session: Option<&Session>) -> Acceptance {
        let decisions = &self.persisted.consents;
        let once = session.and_then(|session| session.followed_once.as_ref());
        let is_ours = |id: NodeId| id == self.config.id || self.access.has(id, Ground::Paired);
        let accepts = |origin: &String| {
            origin.parse().is_ok_and(is_ours)
                || once == Some(origin)
                || decisions.get(origin).is_some_and(|decision| decision.follows)
        };
        let play = session.filter(|session| session.is_in_play());
        let stranger = play.map(|session| &session.round_origin).filter(|origin| !accepts(origin));
        let chosen = decisions.iter().filter(|(_, it)| it.follows).map(|(origin, _)| origin);
        let chosen = chosen.chain(once.filter(|_| play.is_some())).filter_map(|it| it.parse().ok());
        let nodes: BTreeSet<_> = chosen.chain(self.access.paired()).collect();
        let intent = session.and_then(Session::intent);
        Acceptance {
            accepts_command: intent.is_none_or(|intent| accepts(&origin(&intent.command))),
            stranger: stranger.map(|origin| self.describe(origin)),
            may_offer: stranger.is_some_and(|origin| !decisions.contains_key(origin)),
            nodes: nodes.into_iter().collect(),
        }
    }

    fn describe(&self, origin: &str) -> Offer {
        let id = origin.parse::<NodeId>().ok();
        let name = id.and_then(|id| Some(self.machines.get(&id)?.name.clone()));
        let name = name.or_else(|| Some(self.persisted.consents.get(origin)?.name.clone()));
        let name = name.or(id.map(|id| id.short())).unwrap_or_else(|| origin.to_owned());
        Offer { node: origin.to_owned(), name }
    }

    /// The one machine that `name` means, of those that are linked, listed or leading.
    fn find_machine(&self, name: &str) -> Result<Offer, RpcError> {
        let linked = self.machines.keys().map(NodeId::to_string);
        let leading = self.sessions.values().filter(|it| it.is_in_play());
        let origins = linked.chain(leading.map(|session| session.round_origin.clone()));
        let mut origins: BTreeSet<_> =
            origins.chain(self.persisted.consents.keys().cloned()).collect();
        origins.remove(&self.config.id.to_string());
        let known: Vec<_> = origins.iter().map(|origin| self.describe(origin)).collect();
        let is_meant = |it: &&Offer| {
            it.name == name
                || it.name.strip_suffix(LEGACY) == Some(name)
                || name.len() >= 8 && it.node.starts_with(name)
        };
        let list = |machines: &mut dyn Iterator<Item = &Offer>| {
            let label = |it: &Offer| match it.node.parse::<NodeId>() {
                Ok(id) => format!("{} ({})", it.name, id.short()),
                Err(_) => it.name.clone(),
            };
            machines.take(8).map(label).collect::<Vec<_>>().join(", ")
        };
        // A machine may be named like another's id.
        let exact = known.iter().find(|it| it.node == name);
        let found = exact.map_or_else(|| known.iter().filter(is_meant).collect(), |it| vec![it]);
        let problem = match found[..] {
            [machine] => return Ok(machine.clone()),
            [] if known.is_empty() => "names no machine; none is linked".to_owned(),
            [] => format!("names no machine; there are {}", list(&mut known.iter())),
            _ => format!("is ambiguous; give an id: {}", list(&mut found.into_iter())),
        };
        Err(RpcError::invalid(format!("{name:.200} {problem}")))
    }
}

pub(super) fn needs_consent(editor: &Editor, project_asks: bool) -> bool {
    editor.asks() || project_asks && editor.starts_on_play()
}
