#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using UnityEngine.InputSystem;
using UnityEngine.InputSystem.Controls;
using UnityEngine.InputSystem.LowLevel;
using UnityEngine.Scripting;

// It is found by name, so the linker would leave it out of a development build.
[assembly: AlwaysLinkAssembly]

namespace Playsync
{
    /// <summary>
    /// Changes the state of the game's own devices as an input update begins. Queued events would not do:
    /// without the focus, the Input System drops those of a keyboard or a mouse.
    /// </summary>
    [Preserve]
    internal sealed class UnityDevices : IDevices
    {
        private readonly List<InputDevice> added = new();
        private readonly Dictionary<AxisControl, float> held = new();
        private readonly Queue<(object? Control, Action Apply)> changes = new();
        private InputUpdateType updateType = InputUpdateType.Dynamic;

        [Preserve]
        public UnityDevices()
        {
            InputSystem.onBeforeUpdate += BeforeUpdate;
            InputSystem.onEvent += (Action<InputEventPtr, InputDevice>)KeepHeld;
        }

        // A headless game has none.
        private Keyboard Keyboard => Keyboard.current ?? Add<Keyboard>();
        private Mouse Mouse => Mouse.current ?? Add<Mouse>();
        private Gamepad Pad => Gamepad.current ?? Add<Gamepad>();

        public Dictionary<object, float> Find(string kind, string name, float value) => kind switch
        {
            "key" => name.Split('+').Select(FindKey).Distinct().ToDictionary(key => (object)key, _ => 1f),
            "mouse" when ControlNames.Mouse.TryGetValue(name, out var part) => One(Mouse[part.Path], part.Scale),
            "button" or "axis" when ControlNames.Pad.TryGetValue(name, out var part) => One(Pad[part.Path], part.Scale * value),
            "action" => One(FindAction(name), 1),
            _ => throw new Refusal($"is a Unity game, whose Input System has no {kind} `{name}`"),
        };

        // Without those that only the mouse does, since a monkey must not click what is under the pointer.
        public IEnumerable<Json> ListActions() =>
            from action in Actions()
            where action.Any(control => control.device is not Pointer)
            let keys = action.OfType<KeyControl>().Select(key => key.name).ToList()
            select new Json { ["name"] = action.Key, ["keys"] = keys };

        public void Set(object control, float value) => changes.Enqueue((control, () =>
        {
            var axis = (AxisControl)control;
            // The Input System itself returns a wheel to 0.
            if (value == 0 || (axis.device is Pointer && axis is not ButtonControl)) held.Remove(axis);
            else held[axis] = value;
            Write(axis, value);
        }));

        public void Point(float x, float y, bool isRelative)
        {
            var mouse = Mouse;
            changes.Enqueue((null, () =>
            {
                var from = mouse.position.ReadValue();
                var to = isRelative ? from + new Vector2(x, y) : new Vector2(x, y);
                Write(mouse.position, to);
                Write(mouse.delta, mouse.delta.ReadValue() + to - from);
            }));
        }

        public void Type(string text)
        {
            var keyboard = Keyboard;
            foreach (var character in text) changes.Enqueue((null, () => keyboard.OnTextInput(character)));
        }

        public void Dispose()
        {
            InputSystem.onBeforeUpdate -= BeforeUpdate;
            InputSystem.onEvent -= (Action<InputEventPtr, InputDevice>)KeepHeld;
            foreach (var control in held.Keys) Write(control, 0f);
            foreach (var device in added.Where(device => device.added)) InputSystem.RemoveDevice(device);
        }

        private static Dictionary<object, float> One(InputControl control, float value) => new() { [control] = value };

        private T Add<T>() where T : InputDevice
        {
            var device = InputSystem.AddDevice<T>();
            added.Add(device);
            return device;
        }

        private KeyControl FindKey(string name) =>
            Keyboard.TryGetChildControl(ControlNames.Keys.GetValueOrDefault(name, name)) as KeyControl
            ?? throw new Miss("missing", ControlNames.Keys.Keys.Concat(Keyboard.allKeys.Select(key => key?.name).OfType<string>()), "key");

        /// <summary>The buttons of each enabled action, by <c>Map/Action</c>, and for a composite by <c>Map/Action/part</c>.</summary>
        private ILookup<string, ButtonControl> Actions()
        {
            // An action has controls only on devices that are there.
            _ = (Keyboard, Mouse);
            return (
                from action in InputSystem.ListEnabledActions()
                from binding in action.bindings
                where !binding.isComposite && !string.IsNullOrEmpty(binding.effectivePath)
                from control in action.controls.OfType<ButtonControl>()
                where control is not AnyKeyControl && InputControlPath.Matches(binding.effectivePath, control)
                let parts = new[] { action.actionMap?.name, action.name, binding.isPartOfComposite ? binding.name : null }
                select (name: string.Join("/", parts.Where(part => !string.IsNullOrEmpty(part))), control)
            ).ToLookup(bound => bound.name, bound => bound.control);
        }

        private InputControl FindAction(string name)
        {
            var actions = Actions();
            var matches = actions.Where(action => $"/{action.Key}".EndsWith($"/{name}", StringComparison.OrdinalIgnoreCase)).ToList();
            if (matches.Count > 1) throw new Miss("ambiguous", matches.Select(action => action.Key));
            if (matches.Count == 1) return matches[0].OrderBy(control => control.device is Pointer).First();
            if (ControlNames.Arrows.TryGetValue(name, out var arrow)) return FindKey(arrow);
            throw new Miss("missing", actions.Select(action => action.Key), "action");
        }

        private void BeforeUpdate()
        {
            if (changes.Count + held.Count == 0) return;
            if (InputState.currentUpdateType is not (InputUpdateType.Dynamic or InputUpdateType.Fixed or InputUpdateType.Manual)) return;
            updateType = InputState.currentUpdateType;
            // With fixed updates, a press and its release can both be waiting.
            var changed = new HashSet<object>();
            while (changes.TryPeek(out var next) && (next.Control == null || changed.Add(next.Control))) changes.Dequeue().Apply();
            // Losing the focus resets a device.
            foreach (var (control, value) in held.ToArray())
            {
                if (control.device.added && control.ReadUnprocessedValue() == 0) Write(control, value);
            }
        }

        // An event from the real device has its whole state, in which nothing of ours is down.
        private void KeepHeld(InputEventPtr input, InputDevice device)
        {
            if (held.Count == 0 || !(input.IsA<StateEvent>() || input.IsA<DeltaStateEvent>())) return;
            foreach (var (control, value) in held)
            {
                if (control.device == device) control.WriteValueIntoEvent(value, input);
            }
        }

        private void Write<T>(InputControl<T> control, T value) where T : struct
        {
            if (!control.device.added) return;
            using (StateEvent.From(control.device, out var state))
            {
                control.WriteValueIntoEvent(value, state);
                InputState.Change(control.device, state, updateType);
            }
        }
    }
}
