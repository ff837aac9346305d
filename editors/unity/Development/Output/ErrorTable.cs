#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Playsync
{
    /// <summary>
    /// Each different error of a play, and how often it has happened. A new one is due at once, and
    /// its repeats twice a second. Any thread may add to it.
    /// </summary>
    internal sealed class ErrorTable
    {
        /// <summary>How many errors that found no room in the table can wait to be sent one by one.</summary>
        public const int MaxUnlisted = 1000;

        // For each kind, so that a flood of logged errors leaves room for an exception.
        private const int MaxOfAKind = 100;
        private const double RepeatSeconds = 0.5;

        private readonly List<Entry> entries = new();
        private readonly Queue<GameError> unlisted = new();

        /// <param name="linesBefore">How many Console lines came before it.</param>
        public void Add(GameError error, long linesBefore)
        {
            lock (entries)
            {
                var hasRoom = entries.Exists(entry => entry.Error.Equals(error))
                    || entries.Count(entry => entry.Error.Kind == error.Kind) < MaxOfAKind;
                if (hasRoom) EntryOf(error, linesBefore).Total++;
                else if (unlisted.Count < MaxUnlisted) unlisted.Enqueue(error);
                else CountAsFurther(error);
            }
        }

        /// <summary>The errors to send now, oldest first.</summary>
        /// <param name="all">Whether to include the repeats that are not due yet.</param>
        public IReadOnlyList<Entry> Due(double now, bool all)
        {
            lock (entries)
            {
                if (entries.Count == 0) return Array.Empty<Entry>();
                return entries.FindAll(entry => entry.Total > entry.Sent && (all || now >= entry.DueAt));
            }
        }

        /// <summary>How often the error has happened in all, and since it was last taken.</summary>
        public (long Total, long Unsent) Take(Entry entry, double now)
        {
            lock (entries)
            {
                var unsent = entry.Total - entry.Sent;
                entry.Sent = entry.Total;
                entry.DueAt = now + RepeatSeconds;
                return (entry.Total, unsent);
            }
        }

        /// <summary>The oldest error that found no room in the table, or null.</summary>
        public GameError? TakeUnlisted()
        {
            lock (entries) return unlisted.Count > 0 ? unlisted.Dequeue() : null;
        }

        /// <summary>Gives up on sending those one by one, and counts them by kind. Returns whether there were any.</summary>
        public bool CountUnlisted()
        {
            lock (entries)
            {
                var hadAny = unlisted.Count > 0;
                while (unlisted.Count > 0) CountAsFurther(unlisted.Dequeue());
                return hadAny;
            }
        }

        public void SendAllAgain()
        {
            lock (entries)
            {
                foreach (var entry in entries) (entry.Sent, entry.DueAt) = (0, 0);
            }
        }

        /// <summary>Forgets the occurrences that were sent, and the errors that have not recurred by <paramref name="now"/>.</summary>
        public void ForgetSent(double now = double.PositiveInfinity)
        {
            lock (entries)
            {
                if (entries.Count == 0) return;
                foreach (var entry in entries) (entry.Total, entry.Sent) = (entry.Total - entry.Sent, 0);
                entries.RemoveAll(entry => entry.Total == 0 && now >= entry.DueAt);
            }
        }

        public List<Json> Save()
        {
            lock (entries)
            {
                CountUnlisted();
                return entries.ConvertAll(entry => entry.Error.ToJson().With(new Json { ["total"] = entry.Total }));
            }
        }

        public void Restore(IEnumerable<Json> saved)
        {
            lock (entries)
            {
                foreach (var json in saved) EntryOf(GameError.FromJson(json), linesBefore: 0).Total += json.Count("total") ?? 1;
            }
        }

        private void CountAsFurther(GameError error) =>
            EntryOf(new GameError(error.Kind, "further errors", null), linesBefore: 0).Total++;

        private Entry EntryOf(GameError error, long linesBefore)
        {
            var entry = entries.Find(known => known.Error.Equals(error));
            if (entry == null) entries.Add(entry = new Entry(error, linesBefore));
            return entry;
        }

        public sealed class Entry
        {
            public Entry(GameError error, long linesBefore) => (Error, LinesBefore) = (error, linesBefore);

            public GameError Error { get; }
            public long LinesBefore { get; }
            public long Total { get; set; }
            public long Sent { get; set; }
            public double DueAt { get; set; }
        }
    }
}
