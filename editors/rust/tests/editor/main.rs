//! The bridge and the controller, against a mock node on loopback and a toy engine.

mod attached;
mod bridge;
mod contributions;
mod controller;
mod driving;
mod errors;
mod mock_node;
mod toy;
mod values;
