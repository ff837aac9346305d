//! A player's side of the local API.

use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use playsync_editor::protocol::EditorState;
use playsync_editor::protocol::api::{Capability, Request, RpcError, StateReport};
use playsync_editor::{Bridge, BridgeEvent, DriveCall, Options, Reporter, StartError};

/// How long a game waits for a node that is not there, or that has halted it and says no more.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Resource)]
pub(super) struct Player {
    bridge: Bridge,
    state: EditorState,
    frame: u64,
    /// The frame at which time stands still.
    last_frame: Option<u64>,
    /// Whether a request has yet to be followed by a report.
    owes_a_report: bool,
    /// While it is halted: when it quits by itself.
    halt_ends: Option<Instant>,
    /// A rollback runs `FixedMain` again from elsewhere, and those runs are no new frames.
    pub(super) is_in_fixed_loop: bool,
    /// What the next update is to serve. The node has a limit on those that it awaits.
    pub(super) orders: Vec<DriveCall>,
}

impl Player {
    pub(super) fn start(mut options: Options) -> Result<Self, StartError> {
        let profile = &mut options.profile;
        profile.engine = Some("bevy".to_owned());
        profile.player = true;
        profile.project = workspace();
        // Bevy's logger is set up once, by another plugin, so its errors are read from the output.
        profile.output_errors = true;
        use Capability::{Drive, Halt, Hold, Pause, Quit, Step};
        profile.can = vec![Pause, Step, Hold, Halt, Quit, Drive];
        let state = EditorState::Entering;
        let bridge = Bridge::start(options, StateReport::new(state))?;
        Ok(Self {
            bridge,
            state,
            frame: 0,
            last_frame: None,
            owes_a_report: true,
            halt_ends: None,
            is_in_fixed_loop: false,
            orders: Vec::new(),
        })
    }

    pub(super) fn reporter(&self) -> Reporter {
        self.bridge.reporter()
    }

    /// Returns when the node says `play` or `quit`, or has been away for too long.
    pub(super) fn wait_for_play(&mut self) {
        let mut deadline = Instant::now() + PATIENCE;
        self.obey();
        while self.state == EditorState::Entering {
            if self.bridge.is_attached() {
                deadline = Instant::now() + PATIENCE;
            } else if Instant::now() >= deadline {
                self.state = EditorState::Playing;
            }
            self.bridge.wait(PATIENCE / 10);
            self.obey();
        }
    }

    /// Does what the node has asked. After `halt`, it returns only when the game is to quit.
    pub(super) fn obey(&mut self) {
        self.serve_all();
        if self.is_quitting() {
            self.report();
        }
        while let Some(ends) = self.halt_ends
            && self.bridge.wait(ends.saturating_duration_since(Instant::now()))
        {
            self.serve_all();
        }
    }

    fn serve_all(&mut self) {
        while let Some(event) = self.bridge.poll() {
            match event {
                BridgeEvent::Call(call) => {
                    let result = self.serve(call.request);
                    self.bridge.answer(call, result);
                    self.owes_a_report = true;
                }
                BridgeEvent::Drive(call) => self.orders.push(call),
                _ => {}
            }
        }
    }

    pub(super) fn is_quitting(&self) -> bool {
        self.state == EditorState::Exiting
    }

    pub(super) fn runs_freely(&self) -> bool {
        self.last_frame.is_none()
    }

    pub(super) fn owes_a_frame(&self) -> bool {
        self.last_frame > Some(self.frame)
    }

    pub(super) fn count_frame(&mut self) {
        self.frame += u64::from(self.is_in_fixed_loop);
    }

    /// Tells the node where the game is, at the end of an update.
    pub(super) fn report(&mut self) {
        let has_arrived = !self.runs_freely() && !self.owes_a_frame();
        if has_arrived && self.state == EditorState::Playing {
            self.state = EditorState::Paused;
        }
        if self.owes_a_report && !self.owes_a_frame() {
            self.owes_a_report = false;
            let mut report = StateReport::new(self.state);
            // One that is stopped before it began has no frame.
            report.frame = Some(self.frame).filter(|frame| *frame > 0 || !self.is_quitting());
            self.bridge.set_state(report);
        } else if !self.is_quitting() {
            self.bridge.set_frame(self.frame);
        }
    }

    fn serve(&mut self, request: Request) -> Result<(), RpcError> {
        match request {
            Request::Halt { .. } if !self.is_quitting() => {
                self.halt_ends = Some(Instant::now() + PATIENCE);
            }
            Request::Stop { .. } | Request::Quit { .. } => self.halt_ends = None,
            _ => {}
        }
        let state = self.state;
        let due = self.last_frame.unwrap_or_default().max(self.frame);
        // One that is running reports `paused` when it reaches its last frame.
        let pausing = if state == EditorState::Playing { state } else { EditorState::Paused };
        (self.state, self.last_frame) = match request {
            _ if self.is_quitting() => return Ok(()),
            Request::Play { hold: true, .. } => (EditorState::Held, Some(self.frame)),
            Request::Play { .. } | Request::Resume { .. } => (EditorState::Playing, None),
            Request::Pause { frame, .. } => (pausing, frame.max(Some(due))),
            Request::Step { frames, to, .. } => {
                (pausing, Some(to.unwrap_or(due.saturating_add(frames)).max(due)))
            }
            Request::Halt { .. } | Request::Stop { .. } | Request::Quit { .. } => {
                (EditorState::Exiting, Some(self.frame))
            }
            _ => return Err(RpcError::new(RpcError::NO_METHOD, "unknown request")),
        };
        Ok(())
    }
}

/// The Cargo workspace that the game was started in, whose files the nodes compare.
fn workspace() -> Option<String> {
    let folder = std::env::current_dir().ok()?;
    let root = folder.ancestors().find(|folder| folder.join("Cargo.lock").is_file())?;
    root.to_str().map(str::to_owned)
}
