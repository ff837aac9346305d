//! An editor that lives in the test, and does what the test says.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use super::script::Script;
use super::{Action, EditorState, Host, Value, json, wait};

/// A scripted editor. It obeys at once, and reconnects by itself, until it is told otherwise.
///
/// It has no frame loop: its frame moves only on request, or by [`Editor::set_frame`].
#[derive(Clone)]
pub(crate) struct Editor {
    label: String,
    script: Arc<Mutex<Script>>,
}

impl Host {
    /// Opens a scripted editor that can do everything, and waits until it has attached.
    #[track_caller]
    pub(crate) fn editor(&self, name: &str) -> Editor {
        self.editor_with(name, json!({}))
    }

    /// [`Host::editor`], with more or other keys in its `hello`.
    #[track_caller]
    pub(crate) fn editor_with(&self, name: &str, hello: Value) -> Editor {
        let editor = self.open_editor(name, hello);
        editor.id();
        editor
    }

    /// [`Host::editor_with`], without waiting for a node.
    pub(crate) fn open_editor(&self, name: &str, keys: Value) -> Editor {
        // No `pid`: that would be the test's own, which a node may kill.
        let mut hello = json!({
            "name": name,
            "instance": format!("{:016x}", fastrand::u64(..)),
            "state": "editing",
            "can": ["pause", "step", "hold", "quit"],
        });
        for (key, value) in keys.as_object().expect("an object") {
            hello[key] = value.clone();
        }
        let label = self.label(&["editor", name]);
        let script = Arc::new(Mutex::new(Script::new(&label, hello)));
        let shared = script.clone();
        let host = self.clone();
        thread::spawn(move || Script::run(&shared, &host));
        Editor { label, script }
    }
}

impl Editor {
    /// Its id on the network. Waits until it is attached.
    #[track_caller]
    pub(crate) fn id(&self) -> String {
        wait(&format!("{} to attach", self.label), || self.script().id.clone().ok_or(String::new()))
    }

    pub(crate) fn state(&self) -> EditorState {
        self.script().state
    }

    pub(crate) fn frame(&self) -> u64 {
        self.script().frame
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, state: EditorState) {
        wait(&format!("{} to be {state}", self.label), || match self.state() {
            now if now == state => Ok(()),
            now => Err(format!("it is {now}, after the requests {:?}", self.methods())),
        });
    }

    /// The method and parameters of every request so far, but for pings.
    pub(crate) fn requests(&self) -> Vec<(String, Value)> {
        self.script().requests.clone()
    }

    /// The methods of [`Editor::requests`].
    pub(crate) fn methods(&self) -> Vec<String> {
        self.requests().into_iter().map(|(method, _)| method).collect()
    }

    /// Acts as its user.
    pub(crate) fn press(&self, action: Action) {
        let mut script = self.script();
        match action {
            Action::Play if !script.state.is_in_play() => script.enter_play(false, true),
            Action::Play | Action::Resume => script.change(EditorState::Playing, true),
            Action::Pause => script.change(EditorState::Paused, true),
            Action::Stop => script.change(EditorState::Editing, true),
            _ => script.send(json!({"id": "lead", "method": "lead", "params": {"action": action}})),
        }
    }

    /// Pauses as an error or a breakpoint would, which leads.
    pub(crate) fn pause_at(&self, reason: &str) {
        let mut script = self.script();
        script.state = EditorState::Paused;
        let state =
            json!({"state": "paused", "frame": script.frame, "by": "user", "reason": reason});
        script.send(json!({"method": "state", "params": state}));
    }

    /// Changes state with no user behind it.
    pub(crate) fn set_state(&self, state: EditorState) {
        self.script().change(state, false);
    }

    /// Reports that it has run to `frame`.
    pub(crate) fn set_frame(&self, frame: u64) {
        let mut script = self.script();
        script.frame = frame;
        let state = script.state;
        script.change(state, false);
    }

    /// Makes it spend this long `entering` at each play.
    pub(crate) fn set_load_time(&self, time: Duration) {
        self.script().load_time = time;
    }

    /// Sends a notification, such as `report` or `log`.
    pub(crate) fn notify(&self, method: &str, params: Value) {
        self.script().send(json!({"method": method, "params": params}));
    }

    /// Answers `method` with an error, until [`Editor::recover`].
    pub(crate) fn refuse(&self, method: &str, reason: &str) {
        self.script().refusals.insert(method.to_owned(), reason.to_owned());
    }

    /// Answers each `drive` with what `answer` makes of its parameters.
    pub(crate) fn answer_drive(&self, answer: impl Fn(&Value) -> Value + Send + 'static) {
        self.script().drive = Box::new(answer);
    }

    /// Stays connected and reads nothing, until [`Editor::recover`].
    pub(crate) fn stall(&self) {
        self.script().stalled = true;
    }

    /// Leaves for a script reload, until [`Editor::recover`].
    pub(crate) fn reload(&self) {
        self.script().leave(Some("reload"));
    }

    /// Says that it quits, and leaves.
    pub(crate) fn quit(&self) {
        self.script().leave(Some("quit"));
    }

    /// Drops its connection without a word.
    pub(crate) fn crash(&self) {
        self.script().leave(None);
    }

    /// Obeys again, and reconnects as the same instance if it had left.
    pub(crate) fn recover(&self) {
        let mut script = self.script();
        script.refusals.clear();
        (script.stalled, script.away) = (false, false);
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap()
    }
}
