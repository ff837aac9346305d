#nullable enable
using System;
using System.Collections.Generic;

namespace Playsync
{
    /// <summary>Project code that attaches itself to every play.</summary>
    public static class Contributions
    {
        private static readonly List<(string Name, Action<PlayScope> Attach)> Entries = new();

        /// <summary>
        /// Runs <paramref name="attach"/> on the main thread at the start of every play, in the
        /// order of registration. If it throws, it is reported as refused and the others run.
        /// Register from an <c>[InitializeOnLoadMethod]</c>; a repeated name replaces the earlier one.
        /// </summary>
        /// <param name="name">What reports call the contribution.</param>
        /// <param name="attach">Sets the contribution up, and tells the scope how to undo that.</param>
        public static void Register(string name, Action<PlayScope> attach)
        {
            if (string.IsNullOrWhiteSpace(name)) throw new ArgumentException("must not be blank", nameof(name));
            if (attach == null) throw new ArgumentNullException(nameof(attach));
            name = Text.Shorten(name, Text.NameBytes);
            lock (Entries)
            {
                var index = Entries.FindIndex(entry => entry.Name == name);
                if (index < 0) Entries.Add((name, attach));
                else Entries[index] = (name, attach);
            }
        }

        internal static (string Name, Action<PlayScope> Attach)[] Registered()
        {
            lock (Entries) return Entries.ToArray();
        }
    }
}
