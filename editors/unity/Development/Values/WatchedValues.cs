#nullable enable
using System.Collections.Generic;

namespace Playsync
{
    /// <summary>The latest value of each watched key. Those that changed are due ten times a second.</summary>
    internal sealed class WatchedValues
    {
        private const int MaxKeys = 64;
        private const int MaxCharacters = 1024;
        private const double Seconds = 0.1;
        private const string Unwritable = "\"(too large, or unreadable)\"";

        private readonly Dictionary<string, string> latest = new();
        private readonly HashSet<string> changed = new();
        private long refused;
        private long? sentFrame;
        private double dueAt;

        /// <summary>Any thread may call it. At the first, tenth, hundredth… value past the limit, it returns a warning.</summary>
        public string? Set(string key, object? value)
        {
            key = Text.Shorten(key, Text.NameBytes);
            var json = ValueWriter.Write(value, MaxCharacters) ?? Unwritable;
            lock (latest)
            {
                if (!latest.TryGetValue(key, out var known) && latest.Count == MaxKeys)
                {
                    var isRound = $"{++refused}".TrimEnd('0') == "1";
                    return isRound ? $"Playsync watches {MaxKeys} keys. Values dropped for further keys: {refused}." : null;
                }
                latest[key] = json;
                if (json != known) changed.Add(key);
                return null;
            }
        }

        /// <summary>The latest value, for <c>get</c>.</summary>
        public JsonText Get(string key)
        {
            lock (latest)
            {
                if (latest.TryGetValue(Text.Shorten(key, Text.NameBytes), out var json))
                {
                    // Two such values would compare as equal.
                    return json != Unwritable ? new JsonText(json) : throw new Refusal($"`{key}` is unreadable or over {MaxCharacters} characters; watch its parts");
                }
                if (key.Contains(":")) throw new Refusal($"is a Unity game, whose properties cannot be read; give `{key}` to `Playtest.Watch`");
                throw new Miss("missing", latest.Keys, "key");
            }
        }

        /// <summary>The keys that changed, or null if there is nothing to send.</summary>
        /// <param name="now">The time in seconds.</param>
        /// <param name="frame">The frame that they belong to.</param>
        /// <param name="urgently">Whether the node must learn now that its values hold for this frame.</param>
        public Json? Take(double now, long? frame, bool urgently)
        {
            lock (latest)
            {
                var isNews = changed.Count > 0 || (urgently && latest.Count > 0 && frame != sentFrame);
                if (!isNews || (now < dueAt && !urgently)) return null;
                var values = new Json();
                foreach (var key in changed) values[key] = new JsonText(latest[key]);
                changed.Clear();
                (sentFrame, dueAt) = (frame, now + Seconds);
                return values;
            }
        }

        public void SendAllAgain()
        {
            lock (latest) changed.UnionWith(latest.Keys);
        }

        public void Clear()
        {
            lock (latest)
            {
                latest.Clear();
                changed.Clear();
                (refused, sentFrame) = (0, null);
            }
        }
    }
}
