#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Playsync
{
    /// <summary>Decides on which frame each input goes down and comes up. None does both on one frame.</summary>
    internal sealed class Hands
    {
        private readonly List<Grip> waiting = new();
        private readonly List<Grip> held = new();
        private Dictionary<object, float> applied = new();

        public int Waiting => waiting.Count;
        public bool IsEmpty => waiting.Count + held.Count == 0;

        /// <param name="controls">What makes up the input.</param>
        /// <param name="frames">How long it is held, or null for until it is released.</param>
        /// <param name="onReleased">Called at the start of the frame that sees the release.</param>
        public void Press(Dictionary<object, float> controls, long? frames, Action? onReleased = null) =>
            waiting.Add(new Grip { Controls = controls, FramesLeft = frames, OnReleased = onReleased });

        /// <summary>Releases this input, or all. One that has yet to go down is held for a frame.</summary>
        public void Release(Dictionary<object, float>? controls)
        {
            bool IsMeant(Grip grip) => controls == null || grip.Is(controls);
            foreach (var grip in held.Where(IsMeant)) grip.FramesLeft = 0;
            foreach (var grip in waiting.Where(IsMeant)) grip.FramesLeft = 1;
        }

        /// <summary>Releases what is held, and drops what has yet to go down.</summary>
        public void LetGo()
        {
            waiting.Clear();
            Release(null);
        }

        public void BeginFrame(IDevices devices)
        {
            var busy = held.FindAll(grip => grip.FramesLeft != null);
            foreach (var grip in busy.Where(grip => grip.FramesLeft == 0))
            {
                held.Remove(grip);
                grip.OnReleased?.Invoke();
            }
            foreach (var grip in waiting.ToArray())
            {
                if (busy.Exists(other => other.Is(grip.Controls))) continue;
                held.RemoveAll(other => other.Is(grip.Controls));
                held.Add(grip);
                waiting.Remove(grip);
                if (grip.FramesLeft != null) busy.Add(grip);
            }

            var wanted = new Dictionary<object, float>();
            foreach (var grip in held)
            {
                grip.FramesLeft--;
                foreach (var (control, value) in grip.Controls) wanted[control] = value;
            }
            foreach (var control in applied.Keys.Except(wanted.Keys)) devices.Set(control, 0);
            foreach (var (control, value) in wanted.Except(applied)) devices.Set(control, value);
            applied = wanted;
        }

        private sealed class Grip
        {
            public Dictionary<object, float> Controls = null!;
            public long? FramesLeft;
            public Action? OnReleased;

            public bool Is(Dictionary<object, float> controls) =>
                controls.Count == Controls.Count && controls.Keys.All(Controls.ContainsKey);
        }
    }
}
