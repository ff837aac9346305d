// Stand-ins for the Input System. A device's state is a number for each control. See ../UnityEngine.cs.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using Unity.Collections;
using UnityEngine.InputSystem.Controls;
using UnityEngine.InputSystem.LowLevel;
using UnityEngine.InputSystem.Utilities;

[assembly: InternalsVisibleTo("Controls")]

namespace Unity.Collections
{
    public enum Allocator { Temp }

    public struct NativeArray<T> : IDisposable
    {
        public void Dispose() { }
    }
}

namespace UnityEngine.InputSystem
{
    public static class InputSystem
    {
        internal static readonly List<InputDevice> Devices = new();
        internal static readonly List<InputAction> Actions = new();
        internal static Action<InputEventPtr, InputDevice>? Listeners;

        /// <summary>Devices that send their whole state, with nothing down, in the next update.</summary>
        internal static readonly List<InputDevice> Reporting = new();

        static InputSystem() => UnityEngine.LowLevel.PlayerLoop.ReadInput = () =>
        {
            Update(InputUpdateType.Editor);
            Update(InputUpdateType.Dynamic);
        };

        public static event Action? onBeforeUpdate;

        public static InputEventListener onEvent { get => default; set { } }

        public static TDevice AddDevice<TDevice>(string? name = null) where TDevice : InputDevice
        {
            var device = Activator.CreateInstance<TDevice>();
            device.Build();
            Devices.Add(device);
            return device;
        }

        public static void RemoveDevice(InputDevice device) => Devices.Remove(device);
        public static List<InputAction> ListEnabledActions() => Actions.ToList();

        internal static void Update(InputUpdateType type)
        {
            InputState.currentUpdateType = type;
            foreach (var mouse in Devices.OfType<Mouse>().Where(_ => type != InputUpdateType.Editor))
            {
                mouse.State.Remove(mouse.delta);
                mouse.State.Remove(mouse["scroll/y"]);
            }
            onBeforeUpdate?.Invoke();
            if (type == InputUpdateType.Editor) return;
            foreach (var device in Reporting)
            {
                var state = new InputEventPtr { State = new() };
                Listeners?.Invoke(state, device);
                InputState.Change(device, state, type);
            }
            Reporting.Clear();
        }
    }

    public abstract class InputControl
    {
        public string name { get; internal set; } = "";
        public InputDevice device { get; internal set; } = null!;

        public InputControl this[string path] => TryGetChildControl(path) ?? throw new KeyNotFoundException(path);

        public InputControl? TryGetChildControl(string path) =>
            device.Controls.Find(control => control.name.Equals(path, StringComparison.OrdinalIgnoreCase));
    }

    public abstract class InputControl<TValue> : InputControl where TValue : struct
    {
        public TValue ReadValue() => ReadUnprocessedValue();
        public TValue ReadUnprocessedValue() => device.State.TryGetValue(this, out var value) ? (TValue)value : default;
    }

    public static class InputControlExtensions
    {
        public static void WriteValueIntoEvent<TValue>(this InputControl<TValue> control, TValue value, InputEventPtr eventPtr)
            where TValue : struct => eventPtr.State[control] = value;
    }

    public static class InputControlPath
    {
        public static bool Matches(string expected, InputControl control) => expected == $"<{control.device.GetType().Name}>/{control.name}";
    }

    public class InputDevice : InputControl
    {
        internal readonly List<InputControl> Controls = new();
        internal Dictionary<InputControl, object> State = new();

        public bool added { get => InputSystem.Devices.Contains(this); }

        internal virtual void Build() { }

        internal void Has<T>(string names) where T : InputControl, new()
        {
            device = this;
            Controls.AddRange(names.Split(' ').Select(name => new T { name = name, device = this }));
        }
    }

    public class Keyboard : InputDevice
    {
        internal override void Build() => Has<KeyControl>("space enter escape a d s w 1 leftArrow leftCtrl leftShift");

        public event Action<char>? onTextInput;

        public static Keyboard? current { get => InputSystem.Devices.OfType<Keyboard>().LastOrDefault(); }
        public ReadOnlyArray<KeyControl> allKeys { get => new() { Items = Controls.OfType<KeyControl>() }; }

        public void OnTextInput(char character) => onTextInput?.Invoke(character);
    }

    public class Pointer : InputDevice
    {
        public Vector2Control position { get => (Vector2Control)this["position"]; }
        public DeltaControl delta { get => (DeltaControl)this["delta"]; }
    }

    public class Mouse : Pointer
    {
        internal override void Build()
        {
            Has<DeltaControl>("position delta");
            Has<ButtonControl>("leftButton rightButton middleButton");
            Has<AxisControl>("scroll/y");
        }

        public static Mouse? current { get => InputSystem.Devices.OfType<Mouse>().LastOrDefault(); }
    }

    public class Gamepad : InputDevice
    {
        internal override void Build()
        {
            Has<ButtonControl>("buttonSouth dpad/up");
            Has<AxisControl>("leftStick/x leftStick/y");
        }

        public static Gamepad? current { get => InputSystem.Devices.OfType<Gamepad>().LastOrDefault(); }
    }

    public struct InputBinding
    {
        public string name { get; set; }
        public string effectivePath { get; internal set; }
        public bool isComposite { get; set; }
        public bool isPartOfComposite { get; set; }
    }

    public sealed class InputActionMap
    {
        public string name { get; internal set; } = "";
    }

    public sealed class InputAction
    {
        public string name { get; internal set; } = "";
        public InputActionMap? actionMap { get; internal set; }
        public ReadOnlyArray<InputBinding> bindings { get; internal set; }

        public ReadOnlyArray<InputControl> controls
        {
            get => new()
            {
                Items = InputSystem.Devices.SelectMany(device => device.Controls)
                    .Where(control => bindings.Any(binding => InputControlPath.Matches(binding.effectivePath, control))),
            };
        }
    }
}

namespace UnityEngine.InputSystem.Controls
{
    public class AxisControl : InputControl<float> { }

    public class ButtonControl : AxisControl { }

    public class KeyControl : ButtonControl { }

    public class AnyKeyControl : ButtonControl { }

    public class Vector2Control : InputControl<Vector2> { }

    public class DeltaControl : Vector2Control { }
}

namespace UnityEngine.InputSystem.Utilities
{
    public struct ReadOnlyArray<TValue> : IReadOnlyList<TValue>
    {
        internal IEnumerable<TValue> Items;

        int IReadOnlyCollection<TValue>.Count => Items.Count();
        TValue IReadOnlyList<TValue>.this[int index] => Items.ElementAt(index);

        IEnumerator<TValue> IEnumerable<TValue>.GetEnumerator() => Items.GetEnumerator();
        IEnumerator IEnumerable.GetEnumerator() => Items.GetEnumerator();
    }
}

namespace UnityEngine.InputSystem.LowLevel
{
    public enum InputUpdateType { None, Dynamic, Fixed, Manual, Editor }

    public struct InputEventPtr
    {
        internal Dictionary<InputControl, object> State;

        public bool IsA<TOtherEvent>() => typeof(TOtherEvent) == typeof(StateEvent);
    }

    public struct InputEventListener
    {
        public static InputEventListener operator +(InputEventListener _, Action<InputEventPtr, InputDevice> callback)
        {
            InputSystem.Listeners += callback;
            return default;
        }

        public static InputEventListener operator -(InputEventListener _, Action<InputEventPtr, InputDevice> callback)
        {
            InputSystem.Listeners -= callback;
            return default;
        }
    }

    public struct DeltaStateEvent { }

    public struct StateEvent
    {
        public static NativeArray<byte> From(InputDevice device, out InputEventPtr eventPtr, Allocator allocator = Allocator.Temp)
        {
            eventPtr = new InputEventPtr { State = new(device.State) };
            return default;
        }
    }

    public static class InputState
    {
        public static InputUpdateType currentUpdateType { get; internal set; }

        // The editor has a state of its own, which the game never sees. Without the focus, that is the default.
        public static void Change(InputDevice device, InputEventPtr eventPtr, InputUpdateType updateType = default)
        {
            if (updateType is not (InputUpdateType.None or InputUpdateType.Editor)) device.State = eventPtr.State;
        }
    }
}
