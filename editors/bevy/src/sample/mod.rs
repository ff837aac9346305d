//! The editor behind `playsync sample-editor`: bouncing balls on a real frame loop.

mod chatter;
mod config;
mod echo;
mod faults;
mod input;
mod paddle;
mod scene;
mod screen;
mod terminal;
mod values;

use std::error::Error;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use playsync_editor::protocol::api::Follow;

use self::chatter::Chatter;
pub use self::config::Config;
use self::input::Input;
use self::screen::Screen;
use self::terminal::Terminal;
use crate::{Options, PlayController, PlayState};

/// After a stall, frames are made up for this far back, so that editors keep in step.
const CATCH_UP: Duration = Duration::from_millis(250);
const QUEUED_INPUTS: usize = 64;

/// Runs the editor until its user or its node asks it to quit. With `json`, states are printed so.
pub fn run(home: &Path, config: &Config, json: bool) -> Result<(), Box<dyn Error + Send + Sync>> {
    let mut options = Options::new("sample");
    options.home = Some(home.to_owned());
    let profile = &mut options.profile;
    profile.name = config.name.as_ref().unwrap_or(&profile.name).clone();
    profile.session = config.session.clone().or(profile.session.take());
    profile.role = config.role.clone().or(profile.role.take());
    profile.engine = Some("bevy".to_owned());
    profile.follow = if config.solo { Follow::SOLO } else { Follow::ALL };

    let mut editor = scene::build(config);
    if config.echo && options.profile.role.as_deref() == Some("server") {
        let (port, server) = echo::server()?;
        options.profile.port = Some(port);
        editor.contribute(server);
    } else if config.echo {
        editor.contribute(echo::client());
    }
    editor.set_unsaved(config.unsaved);
    editor.set_error_pause(config.error_pause);
    let hang = config.hang;
    editor.on_quit(move |_, _| if hang { freeze() } else { Ok(()) });
    let name = options.profile.name.clone();
    // It saves nothing.
    options.profile.can.push(playsync_editor::protocol::api::Capability::Fresh);
    editor.attach(options)?;

    let (sender, inputs) = mpsc::sync_channel(QUEUED_INPUTS);
    let terminal = if json { None } else { Terminal::open()? };
    let mut screen = Screen::new(&name, terminal.is_some(), json);
    input::listen(sender.clone(), terminal.is_some())?;
    // A full queue wakes the loop just as well.
    editor.on_wake(move || sender.try_send(Input::Wake).unwrap_or_default());
    frame_loop(&mut editor, &mut screen, &inputs, config);
    Ok(())
}

fn frame_loop(
    editor: &mut PlayController,
    screen: &mut Screen,
    inputs: &Receiver<Input>,
    config: &Config,
) {
    let period = Duration::from_secs(1) / config.fps.max(1);
    let mut chatter = Chatter::new(config.log_rate);
    let mut next_frame: Option<Instant> = None;
    while !editor.should_quit() {
        editor.poll();
        let now = Instant::now();
        let running = editor.state() == PlayState::Playing;
        next_frame = next_frame.filter(|_| running);
        let due = running && next_frame.is_none_or(|at| at <= now);
        let ran = (due || editor.pending_steps() > 0) && editor.tick(period);
        if ran && due {
            let oldest = now.checked_sub(CATCH_UP).unwrap_or(now);
            next_frame = Some(next_frame.unwrap_or(now).max(oldest) + period);
        }
        let next_line = chatter.speak(editor, now);
        screen.show(editor);

        // Steps are not paced. With nothing due the editor sleeps until it is woken.
        let next_step = (editor.pending_steps() > 0).then_some(now);
        let wake_at =
            [next_frame, next_step, next_line, editor.wake_at()].into_iter().flatten().min();
        let wait = wake_at.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
        match inputs.recv_timeout(wait) {
            Ok(Input::Quit) => return,
            Ok(input) => obey(editor, input),
            Err(_) => {}
        }
    }
}

fn obey(editor: &mut PlayController, input: Input) {
    let running = editor.state() == PlayState::Playing;
    match input {
        Input::Pause => _ = editor.pause(),
        Input::Toggle if running => _ = editor.pause(),
        Input::Play | Input::Toggle => _ = editor.play(),
        Input::Resume => _ = editor.resume(),
        Input::Step(frames) => {
            editor.pause();
            editor.step(frames);
        }
        Input::Stop => _ = editor.stop(&[]),
        Input::Quit | Input::Wake => {}
    }
}

fn freeze() -> ! {
    loop {
        thread::park();
    }
}
