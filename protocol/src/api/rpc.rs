use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// One line of the local API.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "the fields are those of JSON-RPC")]
pub enum Message {
    /// A call that expects an answer.
    Request { id: Value, method: String, params: Value },
    /// A call that does not.
    Notification { method: String, params: Value },
    /// The answer to a request.
    Response { id: Value, answer: Answer },
}

/// What a response holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    /// The request succeeded.
    Result(Value),
    /// The request failed.
    Error(RpcError),
    /// Neither, or a null result: not proof that anything was done.
    Empty,
}

/// A failed request. The message is written for users.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(default)]
#[error("{message}")]
#[non_exhaustive]
pub struct RpcError {
    /// One of the constants on this type.
    pub code: i64,
    /// The cause, and the fix where there is one.
    pub message: String,
}

impl RpcError {
    /// The line is not JSON.
    pub const PARSE: i64 = -32700;
    /// The line is JSON, but not a call.
    pub const INVALID_REQUEST: i64 = -32600;
    /// The receiver lacks the method.
    pub const NO_METHOD: i64 = -32601;
    /// The parameters are wrong.
    pub const INVALID_PARAMS: i64 = -32602;
    /// The call was understood, and failed.
    pub const FAILED: i64 = -32000;
    /// No valid token was given.
    pub const UNAUTHORIZED: i64 = -32001;

    /// An error with this code and message.
    pub fn new(code: i64, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }

    /// A call that was understood, and failed.
    pub fn failed(message: impl ToString) -> Self {
        Self::new(Self::FAILED, message)
    }

    /// A call with wrong parameters.
    pub fn invalid(message: impl ToString) -> Self {
        Self::new(Self::INVALID_PARAMS, message)
    }

    /// A call to a method that the receiver lacks.
    pub fn no_method(method: &str) -> Self {
        Self::new(Self::NO_METHOD, format!("no method named {method:.64}"))
    }
}

impl Message {
    /// A request.
    pub fn request(id: impl Into<Value>, method: &str, params: impl Serialize) -> Self {
        Self::Request { id: id.into(), method: method.to_owned(), params: json!(params) }
    }

    /// A notification.
    pub fn notification(method: &str, params: impl Serialize) -> Self {
        Self::Notification { method: method.to_owned(), params: json!(params) }
    }

    /// The line of a notification, made without the copy of `params` that a message holds.
    pub fn notification_line(method: &str, params: impl Serialize) -> String {
        let params = serde_json::to_string(&params).expect("JSON can hold any parameters");
        format!("{{\"jsonrpc\":\"2.0\",\"method\":{},\"params\":{params}}}\n", json!(method))
    }

    /// The response to the request `id`.
    pub fn response(id: Value, result: Result<Value, RpcError>) -> Self {
        Self::Response { id, answer: result.map_or_else(Answer::Error, Answer::Result) }
    }

    /// Reads one line. Forgives a byte-order mark, a missing `jsonrpc` or `params`,
    /// and whole numbers written as `5.0`.
    pub fn parse(line: &[u8]) -> Result<Self, RpcError> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let mut value: Value = serde_json::from_slice(line)
            .map_err(|error| RpcError::new(RpcError::PARSE, format!("not JSON: {error}")))?;
        round_whole_numbers(&mut value);
        let invalid = |why| RpcError::new(RpcError::INVALID_REQUEST, why);
        let Value::Object(mut fields) = value else {
            return Err(invalid("a message is one JSON object"));
        };
        let mut take = |key| fields.remove(key).filter(|value| !value.is_null());
        let params = take("params").unwrap_or_else(|| json!({}));
        let answer = match (take("error"), take("result")) {
            (Some(Value::String(message)), _) => Answer::Error(RpcError::failed(message)),
            (Some(error), _) => Answer::Error(serde_json::from_value(error).unwrap_or_default()),
            (None, Some(result)) => Answer::Result(result),
            (None, None) => Answer::Empty,
        };
        match (take("method"), take("id")) {
            (Some(Value::String(method)), Some(id)) => Ok(Self::Request { id, method, params }),
            (Some(Value::String(method)), None) => Ok(Self::Notification { method, params }),
            (None, Some(id)) => Ok(Self::Response { id, answer }),
            (None, None) if answer != Answer::Empty => {
                Ok(Self::Response { id: Value::Null, answer })
            }
            _ => Err(invalid("a message needs a method, or the id of a request")),
        }
    }

    /// The message as one line, with its end.
    pub fn to_line(&self) -> String {
        let body = match self {
            Self::Request { id, method, params } => {
                format!(r#""id":{id},"method":{},"params":{params}"#, json!(method))
            }
            Self::Notification { method, params } => {
                return Self::notification_line(method, params);
            }
            Self::Response { id, answer } => match answer {
                Answer::Result(result) => format!(r#""id":{id},"result":{result}"#),
                Answer::Error(error) => format!(r#""id":{id},"error":{}"#, json!(error)),
                Answer::Empty => format!(r#""id":{id},"result":null"#),
            },
        };
        format!("{{\"jsonrpc\":\"2.0\",{body}}}\n")
    }

    /// Reads a call's parameters as `T`. A key that is null counts as absent.
    pub fn params<T: DeserializeOwned>(params: Value) -> Result<T, RpcError> {
        serde_json::from_value(without_nulls(params)).map_err(|error| {
            RpcError::invalid(format!("invalid params: {:.200}", error.to_string()))
        })
    }
}

/// Reads an enum that is tagged with `method` and holds `params`.
pub(super) fn parse_call<T: DeserializeOwned>(
    methods: &[&str],
    method: &str,
    params: Value,
) -> Result<T, RpcError> {
    if !methods.contains(&method) {
        return Err(RpcError::no_method(method));
    }
    let call = [("method", json!(method)), ("params", without_nulls(params))];
    Message::params(Value::from_iter(call))
}

/// The reverse of [`parse_call`].
pub(super) fn split_call(call: impl Serialize) -> (String, Value) {
    let mut call = json!(call);
    (call["method"].as_str().unwrap_or_default().to_owned(), call["params"].take())
}

fn without_nulls(mut params: Value) -> Value {
    if let Value::Object(keys) = &mut params {
        keys.retain(|_, value| !value.is_null());
    }
    params
}

/// GDScript has one JSON number type, and writes 5 as `5.0`.
fn round_whole_numbers(value: &mut Value) {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    match value {
        Value::Array(items) => {
            for inner in items.iter_mut() {
                round_whole_numbers(inner);
            }
        }
        Value::Object(fields) => {
            for inner in fields.values_mut() {
                round_whole_numbers(inner);
            }
        }
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|n| n.fract() == 0.0 && n.abs() <= EXACT) {
                *value = json!(whole as i64);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::{Notice, Request};

    #[test]
    fn every_kind_of_message_survives_a_round_trip() {
        for message in [
            Message::request("a\"1", "step", json!({"frames": 2})),
            Message::notification("log", json!({"text": "two\nlines"})),
            Message::response(json!(7), Ok(json!({"ok": true}))),
            Message::response(Value::Null, Err(RpcError::failed("no"))),
            Message::Response { id: json!("x"), answer: Answer::Empty },
        ] {
            let line = message.to_line();
            assert_eq!(line.matches('\n').count(), 1);
            assert_eq!(Message::parse(line.as_bytes()), Ok(message));
        }
    }

    #[test]
    fn whole_floats_and_a_byte_order_mark_are_forgiven() {
        let line = "\u{feff}{\"id\":1.0,\"method\":\"m\",\"params\":{\"n\":[5.0,0.5]}}";
        let expected = Message::request(1, "m", json!({"n": [5, 0.5]}));
        assert_eq!(Message::parse(line.as_bytes()), Ok(expected));
    }

    #[test]
    fn a_null_parameter_counts_as_absent_in_notices_and_requests() {
        let log = Notice::parse("log", json!({"level": null, "text": "hi"}));
        assert_eq!(log, Ok(Notice::Log { level: String::new(), text: "hi".to_owned() }));
        let play = Request::parse("play", json!({"hold": null}));
        assert_eq!(play, Ok(Request::new_play(false)));
    }

    #[test]
    fn what_is_not_a_message_says_why() {
        let code = |line: &[u8]| Message::parse(line).unwrap_err().code;
        assert_eq!(code(b"GET / HTTP/1.1"), RpcError::PARSE);
        assert_eq!(code(&b"[".repeat(100_000)), RpcError::PARSE);
        assert_eq!(code(b"[]"), RpcError::INVALID_REQUEST);
        assert_eq!(code(b"{\"method\":3}"), RpcError::INVALID_REQUEST);
    }
}
