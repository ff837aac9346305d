#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Playsync
{
    /// <summary>The checks that wait for the node. They are due twenty times a second.</summary>
    internal sealed class CheckQueue
    {
        private const int MaxValueCharacters = 16 << 10;
        private const int MaxCharacters = 512 << 10;
        private const int LineCharacters = 64 << 10;
        private const double Seconds = 0.05;

        private readonly Queue<(string Key, double Tolerance, string Json)> waiting = new();
        private int characters;
        private long dropped;
        private bool hasWarned;
        private double dueAt;

        /// <summary>
        /// Any thread may call it. A check that cannot be written, or finds no room, is counted.
        /// For the first of a play, it returns a warning.
        /// </summary>
        public string? Add(string key, long tick, object? value, double tolerance)
        {
            key = Text.Shorten(key, Text.NameBytes);
            var mistake = tick < 0 ? "a tick starts at 0"
                : tolerance < 0 || !double.IsFinite(tolerance) ? "a tolerance is a finite number from 0"
                : null;
            var json = mistake == null ? ValueWriter.Write(value, MaxValueCharacters) ?? ValueWriter.Hash(value) : null;
            var check = Json.WriteString(new StringBuilder("["), key)
                .Append(',').Append(tick.ToString(CultureInfo.InvariantCulture)).Append(',').Append(json).Append(']');
            lock (waiting)
            {
                if (json == null || characters + check.Length > MaxCharacters)
                {
                    dropped++;
                    if (hasWarned) return null;
                    hasWarned = true;
                    var why = mistake ?? (json == null ? "its value is endless, or unreadable" : "too many wait");
                    return $"Playsync dropped the check of {Text.Plain(key)} on tick {tick}: {why}. Later ones are only counted.";
                }
                characters += check.Length;
                waiting.Enqueue((key, tolerance, check.ToString()));
                return null;
            }
        }

        /// <summary>The parameters of each <c>checks</c> notification to send now.</summary>
        public IReadOnlyList<Json> Take(double now, bool urgently)
        {
            lock (waiting)
            {
                if ((waiting.Count == 0 && dropped == 0) || (now < dueAt && !urgently)) return Array.Empty<Json>();
                dueAt = now + Seconds;
                var batches = new List<Json>();
                do batches.Add(TakeLine());
                while (waiting.Count > 0);
                return batches;
            }
        }

        public void Clear()
        {
            lock (waiting)
            {
                waiting.Clear();
                (characters, dropped, hasWarned) = (0, 0, false);
            }
        }

        private Json TakeLine()
        {
            var checks = new List<JsonText>();
            Json? tolerances = null;
            for (var end = characters - LineCharacters; waiting.Count > 0 && characters > end;)
            {
                var (key, tolerance, json) = waiting.Dequeue();
                characters -= json.Length;
                checks.Add(new JsonText(json));
                if (tolerance > 0) (tolerances ??= new Json())[key] = new JsonText(ValueWriter.Write(tolerance, LineCharacters)!);
            }
            var line = new Json { ["checks"] = checks, ["tolerances"] = tolerances, ["dropped"] = dropped > 0 ? dropped : null };
            dropped = 0;
            return line;
        }
    }
}
