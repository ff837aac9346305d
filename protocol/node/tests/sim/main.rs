//! Nodes, editors, processes and a network in virtual time, with seeded faults.

mod ages;
mod checks;
mod consent;
mod crossings;
mod formats;
mod heartbeats;
mod later_words;
mod legacy;
mod liars;
mod membership;
mod plays;
mod playtest;
mod prepare;
mod processes;
mod promises;
mod recordings;
mod relays;
mod scale;
mod schedules;
mod sleep;
mod strangers;
mod together;
mod world;
