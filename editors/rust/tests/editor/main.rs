//! The bridge and the controller, against a mock node on loopback and a toy engine.

mod bridge;
mod mock_node;
