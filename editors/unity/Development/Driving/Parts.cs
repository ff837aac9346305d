#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Playsync.InputSystem")]
[assembly: InternalsVisibleTo("Playsync.Ugui")]

namespace Playsync
{
    /// <summary>What driving needs of Unity. Each part is made when it is first asked for.</summary>
    internal interface IDrivenGame
    {
        /// <summary>Null in a project that does not use the Input System.</summary>
        IDevices? Devices { get; }

        /// <summary>Null in a project without uGUI.</summary>
        IInterface? Interface { get; }

        /// <summary>Has this called before each frame's input and scripts.</summary>
        void FollowFrames(Action begin);

        /// <summary>Has a PNG written to this file when the next frame is drawn.</summary>
        void Capture(string file, bool isPaused);

        byte[] ToJpeg(byte[] png, int maxWidth);

        /// <summary>Undoes all of the above, and releases what is held.</summary>
        void Leave();
    }

    /// <summary>The keyboard, mouse and pad. Changes reach the game with its next input update.</summary>
    internal interface IDevices : IDisposable
    {
        /// <summary>The controls that make up an input, with the value of each while it is held.</summary>
        Dictionary<object, float> Find(string kind, string name, float value);

        IEnumerable<Json> ListActions();
        void Set(object control, float value);
        void Point(float x, float y, bool isRelative);
        void Type(string text);
    }

    /// <summary>The game's canvases.</summary>
    internal interface IInterface
    {
        /// <summary>Everything in them, depth first.</summary>
        List<Widget> List();

        /// <summary>What a click at this point would reach, if that is part of the interface.</summary>
        object? At(float x, float y);

        /// <summary>The handle of what would get a click on it: its own, another's, or null if it is off the screen.</summary>
        object? Reach(Widget widget);

        void Click(Widget widget);
        void ClickAt(float x, float y);

        /// <summary>A line break submits a field of one line.</summary>
        void Type(Widget field, string text, bool replaces);
    }

    /// <summary>One object of a canvas, as it was when it was listed.</summary>
    internal sealed class Widget
    {
        public object Handle = null!;
        public string Name = "";
        public string Path = "";
        public string Kind = "";
        public int Depth;

        /// <summary>Never that of a secret field.</summary>
        public string? Text;

        public string? Placeholder;
        public bool IsHidden;
        public bool IsDisabled;
        public bool TakesClicks;
        public bool IsField;
        public bool IsSecret;
        public bool HasFocus;
    }

    /// <summary>What the bridge cannot do, and how to get it. The node does not ask again.</summary>
    internal sealed class Refusal : Exception
    {
        public Refusal(string reason) : base(reason) { }
    }

    /// <summary>Why a target cannot be used now. The node may ask again.</summary>
    internal sealed class Miss : Exception
    {
        private const int MaxCandidates = 200;

        public Miss(string why, IEnumerable<string>? candidates = null, string? by = null) : base(why)
        {
            var names = candidates?.Distinct().Take(MaxCandidates).Select(name => Text.Shorten(name, 2 * Text.NameBytes));
            Answer = new Json { ["miss"] = new Json { ["why"] = why, ["candidates"] = names?.ToList(), ["by"] = by } };
        }

        public Json Answer { get; }
    }
}
