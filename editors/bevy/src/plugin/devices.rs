//! Input as the messages that a window and a pad would write.

use std::path::PathBuf;

use bevy_ecs::prelude::*;
use bevy_input::gamepad::{
    Gamepad, GamepadAxis, GamepadButton, GamepadConnection, GamepadConnectionEvent, GamepadInput,
    RawGamepadAxisChangedEvent, RawGamepadButtonChangedEvent, RawGamepadEvent,
};
use bevy_input::keyboard::{Key, KeyCode, KeyboardInput};
use bevy_input::mouse::{MouseButton, MouseButtonInput, MouseMotion, MouseScrollUnit, MouseWheel};
use bevy_input::touch::TouchPhase;
use bevy_input::{ButtonInput, ButtonState};
use bevy_math::Vec2;
use bevy_window::{CursorMoved, PrimaryWindow, Window, WindowEvent};
use playsync_editor::protocol::drive::InputKind;
use playsync_editor::{Driven, Gesture, Target};

use super::keys;

const MOUSE: [&str; 5] = ["left", "right", "middle", "wheel_up", "wheel_down"];
const BUTTONS: [(&str, GamepadButton); 15] = [
    ("a", GamepadButton::South),
    ("b", GamepadButton::East),
    ("x", GamepadButton::West),
    ("y", GamepadButton::North),
    ("back", GamepadButton::Select),
    ("start", GamepadButton::Start),
    ("guide", GamepadButton::Mode),
    ("left_stick", GamepadButton::LeftThumb),
    ("right_stick", GamepadButton::RightThumb),
    ("left_shoulder", GamepadButton::LeftTrigger),
    ("right_shoulder", GamepadButton::RightTrigger),
    ("dpad_up", GamepadButton::DPadUp),
    ("dpad_down", GamepadButton::DPadDown),
    ("dpad_left", GamepadButton::DPadLeft),
    ("dpad_right", GamepadButton::DPadRight),
];
/// With the sign of each: a stick's y is -1 at the top for playsync, and 1 for Bevy.
const AXES: [(&str, GamepadInput, f32); 6] = [
    ("left_x", GamepadInput::Axis(GamepadAxis::LeftStickX), 1.0),
    ("left_y", GamepadInput::Axis(GamepadAxis::LeftStickY), -1.0),
    ("right_x", GamepadInput::Axis(GamepadAxis::RightStickX), 1.0),
    ("right_y", GamepadInput::Axis(GamepadAxis::RightStickY), -1.0),
    ("left_trigger", GamepadInput::Button(GamepadButton::LeftTrigger2), 1.0),
    ("right_trigger", GamepadInput::Button(GamepadButton::RightTrigger2), 1.0),
];

/// What only the game can supply, since this crate depends on neither `bevy_ui` nor `bevy_render`.
#[derive(Debug, Clone, Default)]
pub(super) struct Hooks {
    pub(super) targets: Option<fn(&mut World) -> Vec<Target>>,
    pub(super) picture: Option<fn(&mut World, PathBuf)>,
}

/// The state of the devices. It is in the world from the first input on.
#[derive(Resource, Default)]
pub(super) struct Devices {
    keys: Vec<(KeyCode, Key)>,
    pad: Option<Entity>,
    /// Where the game sees the cursor, until the user moves the real one.
    pointer: Option<Vec2>,
    /// Where the real cursor was in the last update, once the pointer has been shown.
    real_cursor: Option<Option<Vec2>>,
}

impl Driven<World> for Hooks {
    fn inputs(&self, world: &World, kind: InputKind) -> Result<Vec<String>, String> {
        let (is_read, names) = match kind {
            InputKind::Key => (has::<KeyboardInput>(world), keys::names()),
            InputKind::Mouse => (has::<MouseButtonInput>(world), MOUSE.map(String::from).into()),
            InputKind::Button => {
                (has::<RawGamepadEvent>(world), BUTTONS.map(|(name, _)| name.to_owned()).into())
            }
            InputKind::Axis => {
                (has::<RawGamepadEvent>(world), AXES.map(|(name, ..)| name.to_owned()).into())
            }
            _ => return Err("is a Bevy game, which has no actions; name a key, as in key:W".into()),
        };
        if is_read { Ok(names) } else { Err("reads no input; add Bevy's `InputPlugin`".into()) }
    }

    fn apply(&mut self, world: &mut World, gesture: Gesture) {
        world.init_resource::<Devices>();
        let mut windows = world.query_filtered::<(Entity, &Window), With<PrimaryWindow>>();
        let primary = windows.iter(world).next();
        let cursor = primary.and_then(|(_, window)| window.cursor_position());
        let window = primary.map_or(Entity::PLACEHOLDER, |(entity, _)| entity);
        world.resource_scope(|world, mut devices: Mut<Devices>| {
            let from = devices.pointer.or(cursor);
            let vector = |[x, y]: [f64; 2]| Vec2::new(x as f32, y as f32);
            match gesture {
                Gesture::Set(InputKind::Key, name, value) => {
                    devices.set_key(world, window, &name, state(value));
                }
                Gesture::Set(InputKind::Mouse, name, value) => {
                    set_mouse(world, window, &name, state(value));
                }
                Gesture::Set(_, name, value) => devices.set_pad(world, &name, value as f32),
                Gesture::MoveTo(to) => devices.point(world, window, from, vector(to)),
                Gesture::MoveBy(by) => {
                    let from = from.unwrap_or_default();
                    devices.point(world, window, Some(from), from + vector(by));
                }
                Gesture::Type(letter) => {
                    for state in [ButtonState::Pressed, ButtonState::Released] {
                        write_key(world, window, keys::typing(letter), state);
                    }
                }
                _ => {}
            }
        });
    }

    fn targets(&mut self, world: &mut World) -> Result<Vec<Target>, String> {
        let why =
            "does not list what is on its screen; add `PlaysyncPlugin::targets`, or click X,Y";
        Ok(self.targets.ok_or(why)?(world))
    }

    fn capture(&mut self, world: &mut World, file: PathBuf) -> Result<(), String> {
        self.picture.ok_or("cannot take a `shot`; add `PlaysyncPlugin::picture`")?(world, file);
        Ok(())
    }
}

impl Devices {
    fn set_key(&mut self, world: &mut World, window: Entity, name: &str, state: ButtonState) {
        let with_shift = self.keys.iter().any(|(_, key)| *key == Key::Shift);
        let Some(mut key) = keys::named(name, with_shift) else { return };
        match self.keys.iter().position(|(code, _)| *code == key.0) {
            // It comes up as what it went down as, whatever Shift did meanwhile.
            Some(at) if !state.is_pressed() => key = self.keys.remove(at),
            None if state.is_pressed() => self.keys.push(key.clone()),
            _ => return,
        }
        write_key(world, window, key, state);
    }

    fn point(&mut self, world: &mut World, window: Entity, from: Option<Vec2>, position: Vec2) {
        self.pointer = Some(position);
        self.real_cursor = None;
        let delta = from.map(|from| position - from);
        write_from_window(world, CursorMoved { window, position, delta });
        if let Some(delta) = delta {
            write_from_window(world, MouseMotion { delta });
        }
    }

    fn set_pad(&mut self, world: &mut World, name: &str, value: f32) {
        let buttons = BUTTONS.map(|(name, button)| (name, GamepadInput::Button(button), 1.0));
        let found = buttons.into_iter().chain(AXES).find(|(known, ..)| *known == name);
        let Some((_, input, sign)) = found else { return };
        let pad = *self.pad.get_or_insert_with(|| first_pad(world));
        match input {
            GamepadInput::Axis(axis) => {
                write_from_pad(world, RawGamepadAxisChangedEvent::new(pad, axis, sign * value));
            }
            GamepadInput::Button(button) => {
                write_from_pad(world, RawGamepadButtonChangedEvent::new(pad, button, value));
            }
        }
    }
}

/// Bevy releases every key when the window loses the focus.
pub(super) fn keep_keys_down(
    devices: Res<Devices>,
    mut codes: ResMut<ButtonInput<KeyCode>>,
    mut keys: ResMut<ButtonInput<Key>>,
) {
    for (code, key) in &devices.keys {
        if !codes.pressed(*code) {
            codes.press(*code);
            codes.clear_just_pressed(*code);
            codes.clear_just_released(*code);
        }
        if !keys.pressed(key.clone()) {
            keys.press(key.clone());
            keys.clear_just_pressed(key.clone());
            keys.clear_just_released(key.clone());
        }
    }
}

/// Puts the pointer where `Window::cursor_position` finds it, for this update.
pub(super) fn show_pointer(
    mut devices: ResMut<Devices>,
    mut window: Single<&mut Window, With<PrimaryWindow>>,
) {
    let real = window.physical_cursor_position();
    if devices.real_cursor.replace(real).is_some_and(|before| before != real) {
        devices.pointer = None;
    }
    if devices.pointer.is_some() {
        window.bypass_change_detection().set_cursor_position(devices.pointer);
    }
}

/// Takes it back, or Bevy would move the user's own cursor there.
pub(super) fn hide_pointer(
    devices: Res<Devices>,
    mut window: Single<&mut Window, With<PrimaryWindow>>,
) {
    if let (Some(_), Some(real)) = (devices.pointer, devices.real_cursor) {
        let real = real.map(|position| position.as_dvec2());
        window.bypass_change_detection().set_physical_cursor_position(real);
    }
}

fn state(value: f64) -> ButtonState {
    if value == 0.0 { ButtonState::Released } else { ButtonState::Pressed }
}

fn set_mouse(world: &mut World, window: Entity, name: &str, state: ButtonState) {
    let button = match name {
        "left" => MouseButton::Left,
        "right" => MouseButton::Right,
        "middle" => MouseButton::Middle,
        _ if !state.is_pressed() => return,
        _ => {
            let y = if name == "wheel_up" { 1.0 } else { -1.0 };
            let unit = MouseScrollUnit::Line;
            let turn = MouseWheel { unit, x: 0.0, y, window, phase: TouchPhase::Moved };
            return write_from_window(world, turn);
        }
    };
    write_from_window(world, MouseButtonInput { button, state, window });
}

fn write_key(world: &mut World, window: Entity, key: (KeyCode, Key), state: ButtonState) {
    let (key_code, logical_key) = key;
    let text = keys::text(&logical_key).filter(|_| state.is_pressed()).map(Into::into);
    let input = KeyboardInput { key_code, logical_key, state, text, repeat: false, window };
    write_from_window(world, input);
}

/// The user's pad, since a game may read only one, or else a new one.
fn first_pad(world: &mut World) -> Entity {
    if let Some(pad) = world.query_filtered::<Entity, With<Gamepad>>().iter(world).next() {
        return pad;
    }
    let pad = world.spawn_empty().id();
    let name = "playsync".to_owned();
    let connection = GamepadConnection::Connected { name, vendor_id: None, product_id: None };
    write_from_pad(world, GamepadConnectionEvent::new(pad, connection));
    pad
}

fn write_from_window<M: Message + Clone + Into<WindowEvent>>(world: &mut World, message: M) {
    write::<WindowEvent>(world, message.clone().into());
    write(world, message);
}

fn write_from_pad<M: Message + Clone + Into<RawGamepadEvent>>(world: &mut World, message: M) {
    write::<RawGamepadEvent>(world, message.clone().into());
    write(world, message);
}

/// A headless game may not have a window's messages.
fn write<M: Message>(world: &mut World, message: M) {
    if has::<M>(world) {
        world.write_message(message);
    }
}

fn has<M: Message>(world: &World) -> bool {
    world.contains_resource::<Messages<M>>()
}
