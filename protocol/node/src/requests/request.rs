//! What can be asked of an instance, and what it answers.
//!
//! A new request is a variant of [`Request`] and one of [`Answer`], and an arm in `Node::carry_out`.

use playsync_protocol::api::{Message, RpcError};
use playsync_protocol::drive::{Acted, Order};
use playsync_protocol::network::NetworkChange;
use playsync_protocol::text::check_name;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::access::Right;
use crate::relays::Changed;
use crate::supervisor::api::{Outcomes, Params, Verb};

/// What is asked. It crosses the network as it is, so what must stay at home is skipped.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Request {
    Process(Verb, #[serde(with = "terms_only")] Box<Params>),
    Network(NetworkChange),
    Drive(Question),
}

/// What is asked about one game. Its node answers for its log, and its bridge for the rest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Question {
    Order(Order),
    /// Whether this game of the editor has logged this text in its latest play.
    Log(u8, String),
}

/// The result of a [`Request`].
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Answer {
    Process(Outcomes),
    Network(Changed),
    Drive(Acted),
}

/// A request, and the name that its caller gave: `NAME`, an id, `NAME@NODE` or `@NODE`.
pub(crate) type Named = (Option<String>, Request);

impl Request {
    /// Reads the parameters of a method for processes.
    pub(crate) fn process(verb: Verb, params: Value) -> Result<Named, RpcError> {
        let mut params: Box<Params> = Message::params(params)?;
        Ok((params.name.take(), Self::Process(verb, params)))
    }

    /// Reads the parameters of `network`.
    pub(crate) fn network(params: Value) -> Result<Named, RpcError> {
        let mut change: NetworkChange = Message::params(params)?;
        check_name(&change.name).map_err(|why| RpcError::invalid(format!("name {why}")))?;
        Ok((Some(std::mem::take(&mut change.name)), Self::Network(change)))
    }

    /// What another machine must have been given in order to ask this.
    pub(super) fn right(&self) -> Right<'static> {
        match self {
            Self::Process(..) | Self::Network(_) | Self::Drive(_) => Right::Control,
        }
    }

    /// Whether it means the same without what stays at home.
    pub(super) fn can_travel(&self) -> bool {
        !matches!(self, Self::Process(_, params) if params.only.is_some())
    }
}

impl Answer {
    /// With what `other`, another machine's answer to the same request, adds.
    pub(super) fn and(mut self, other: Self) -> Self {
        match (&mut self, other) {
            (Self::Process(all), Self::Process(more)) => {
                all.ok &= more.ok;
                all.editors.extend(more.editors);
            }
            (Self::Network(all), Self::Network(more)) => all.editors.extend(more.editors),
            _ => {}
        }
        self
    }

    /// As the local API gives it.
    pub(super) fn to_json(&self) -> Value {
        match self {
            Self::Process(outcomes) => serde_json::json!(outcomes),
            Self::Network(changed) => serde_json::json!(changed),
            Self::Drive(acted) => serde_json::json!(acted),
        }
    }

    /// As driving takes it: a launch that went wrong is a failure.
    pub(crate) fn into_acted(self) -> Result<Acted, RpcError> {
        match self {
            Self::Drive(acted) => Ok(acted),
            Self::Process(outcomes) if !outcomes.ok => Err(RpcError::failed(outcomes)),
            Self::Process(_) | Self::Network(_) => Ok(Acted::default()),
        }
    }
}

/// No file, variable or owner reaches a peer's supervisor, which goes by its own project file.
mod terms_only {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::supervisor::api::{Params, Terms};

    pub(super) fn serialize<S: Serializer>(params: &Params, to: S) -> Result<S::Ok, S::Error> {
        params.terms.serialize(to)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Box<Params>, D::Error> {
        Ok(Box::new(Params { terms: Terms::deserialize(from)?, ..Params::default() }))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_terms_of_a_launch_cross_the_network() {
        let own = json!({"file": "/game/playsync.toml", "env": {"KEY": "secret"}, "force": true});
        let (_, sent) = Request::process(Verb::Launch, own.clone()).unwrap();
        let (_, bare) = Request::process(Verb::Launch, json!({"force": true})).unwrap();
        assert_eq!(json!(sent), json!(bare));
        let forged: Request = serde_json::from_value(json!({"Process": ["Launch", own]})).unwrap();
        assert_eq!(forged, bare);
    }
}
