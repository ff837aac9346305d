#nullable enable
using System.Collections.Generic;

namespace Playsync
{
    /// <summary>Carries Console lines from any thread to the node, and counts those it must drop.</summary>
    internal sealed class ConsoleRelay
    {
        private const int MaxLines = 1000;

        private readonly Queue<(string Level, string Text)> lines = new();
        private long dropped;

        public void Add(string level, string text)
        {
            lock (lines)
            {
                if (lines.Count < MaxLines) lines.Enqueue((level, Text.Shorten(text)));
                else dropped++;
            }
        }

        public void Flush(NodeLink link)
        {
            // The bound keeps a thread that logs without end from holding the main one here.
            for (var sent = 0; sent <= MaxLines && !link.IsCongested && Take() is var (level, text); sent++)
            {
                if (link.IsOpen) link.Notify("log", new Json { ["level"] = level, ["text"] = text });
            }
        }

        private (string Level, string Text)? Take()
        {
            lock (lines)
            {
                if (dropped == 0) return lines.Count > 0 ? lines.Dequeue() : null;
                var notice = ("warning", $"Playsync dropped {dropped} Console lines that came too fast.");
                dropped = 0;
                return notice;
            }
        }
    }
}
