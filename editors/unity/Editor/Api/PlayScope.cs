#nullable enable
using System;
using System.Collections.Generic;

namespace Playsync
{
    /// <summary>One contribution's share of one play.</summary>
    public sealed class PlayScope
    {
        private readonly Stack<Action> teardowns = new();

        internal PlayScope() { }

        /// <summary>
        /// Runs <paramref name="teardown"/> when the play ends, newest first, while the scene still
        /// stands. It also runs before a reload in Play, and at once if the contribution throws.
        /// </summary>
        public void OnStop(Action teardown) =>
            teardowns.Push(teardown ?? throw new ArgumentNullException(nameof(teardown)));

        /// <summary>Returns what the contribution threw, if anything, after undoing its work.</summary>
        internal string? Attach(Action<PlayScope> attach)
        {
            var failure = Attempt(() => attach(this));
            if (failure != null) TearDown();
            return failure;
        }

        /// <summary>Runs every teardown, and returns the first thing thrown.</summary>
        internal string? TearDown()
        {
            string? first = null;
            while (teardowns.Count > 0)
            {
                var failure = Attempt(teardowns.Pop());
                first ??= failure;
            }
            return first;
        }

        private static string? Attempt(Action action)
        {
            try
            {
                action();
                return null;
            }
            catch (Exception error)
            {
                return Text.Describe(error);
            }
        }
    }
}
