#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Playsync.Development")]
[assembly: InternalsVisibleTo("Playsync.Editor")]

namespace Playsync
{
    /// <summary>
    /// Tells the game its part in a play, and lets it say how the play goes. Any thread may use it,
    /// with no <c>#if</c>. In a release build the properties keep their defaults, and the compiler
    /// leaves out the calls and their arguments.
    /// </summary>
    public static class Playtest
    {
        private const string Editor = "UNITY_EDITOR";

        // Development builds define the first. Where Unity has managed code variants, which replace
        // DEVELOPMENT_BUILD, each but Release defines the second.
        private const string Development = "DEBUG";
        private const string Instrumented = "UNITY_INCLUDE_INSTRUMENTATION";

        internal interface IListener
        {
            void OnVerdict(bool passed, string? text);
            void OnWatch(string key, object? value);
            void OnCheck(string key, long tick, object? value, double tolerance);
        }

        /// <summary>Its label on the dashboard.</summary>
        public static string Name { get; internal set; } = "";

        /// <summary>Its role, such as <c>server</c>, or an empty string.</summary>
        public static string Role { get; internal set; } = "";

        /// <summary>Its number, from 1, among those that were launched or cloned with it.</summary>
        public static int Index { get; internal set; } = 1;

        /// <summary>How many were launched or cloned with it, itself included.</summary>
        public static int Count { get; internal set; } = 1;

        /// <summary>Its tags.</summary>
        public static IReadOnlyList<string> Tags { get; internal set; } = Array.Empty<string>();

        /// <summary>How many games take part on all machines, the server included.</summary>
        public static int Players { get; internal set; } = 1;

        /// <summary>An address at which this game reaches the session's server, or an empty string.</summary>
        public static string ServerAddress { get; internal set; } = "";

        /// <summary>The port at which this game reaches the session's server, or 0 while that is not known.</summary>
        public static ushort ServerPort { get; internal set; }

        internal static IListener? Listener { get; set; }

        internal static Dictionary<string, (string Address, ushort Port)> Servers { get; set; } = new();

        /// <summary>An address at which this game reaches one of several servers, or an empty string.</summary>
        /// <param name="server">Its name.</param>
        public static string AddressOf(string server) => Servers.TryGetValue(server, out var found) ? found.Address : "";

        /// <summary>The port at which this game reaches one of several servers, or 0 while that is not known.</summary>
        /// <param name="server">Its name.</param>
        public static ushort PortOf(string server) => Servers.TryGetValue(server, out var found) ? found.Port : default;

        /// <summary>Says that this play did what it should. It does not undo a failure.</summary>
        /// <param name="text">What went well.</param>
        [Conditional(Editor), Conditional(Development), Conditional(Instrumented)]
        public static void Succeed(string text = "") => Listener?.OnVerdict(true, text);

        /// <summary>Says that this play failed. The game runs on, and the first failure stands.</summary>
        /// <param name="text">What went wrong.</param>
        [Conditional(Editor), Conditional(Development), Conditional(Instrumented)]
        public static void Fail(string text) => Listener?.OnVerdict(false, text);

        /// <summary>Shows a value on the dashboard, beside the other games'. It is never judged.</summary>
        /// <param name="key">Its label.</param>
        /// <param name="value">It is read during the call.</param>
        [Conditional(Editor), Conditional(Development), Conditional(Instrumented)]
        public static void Watch(string key, object? value) => Listener?.OnWatch(key ?? "", value);

        /// <summary>Gives a value that must be equal in every game that checks this key and tick. A repeat corrects it.</summary>
        /// <param name="key">What is compared.</param>
        /// <param name="tick">The game's own number, from 0, for the moment that the value belongs to.</param>
        /// <param name="value">It is read during the call.</param>
        /// <param name="tolerance">How far two games' numbers may lie apart and still count as equal.</param>
        [Conditional(Editor), Conditional(Development), Conditional(Instrumented)]
        public static void Check(string key, long tick, object? value, double tolerance = 0) =>
            Listener?.OnCheck(key ?? "", tick, value, tolerance);
    }
}
