//! End-to-end tests of the real binary, one module a subject. See [`harness`] for how to write one.
//!
//! They are one test program because each would otherwise be linked on its own.
#![cfg(target_os = "linux")]

mod harness;

mod api;
mod bevy;
mod bridge_guide;
mod bursts;
mod cli;
mod clones;
mod completions;
mod conformance;
mod dashboard;
mod demo;
mod differs;
mod doctor;
mod driving;
mod errors;
mod faults;
mod fresh;
mod gate;
mod godot;
mod init;
mod install;
mod isolation;
mod joins;
mod ladder;
mod lan;
mod launch;
mod leftovers;
mod legacy;
mod limits;
mod logs;
mod mesh;
mod networks;
mod nothing_lost;
mod pairing;
mod playtest;
mod ports;
mod prepare;
mod projects;
mod recording;
mod relay;
mod reports;
mod run;
mod scenarios;
mod secure;
mod servers;
mod session;
mod storage;
mod terminal;
mod together;
mod unity;
mod upgrade;
mod values;
mod verbose;
