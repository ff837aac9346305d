#nullable enable
using System;
using System.Threading;

namespace Playsync
{
    /// <summary>Works out whether Error Pause or <c>Debug.Break</c> paused the editor. Unity does not say.</summary>
    internal sealed class PauseCause
    {
        // Error Pause lets the frame end, so an update may come between an error and its pause.
        private const int UpdatesToPause = 2;

        private readonly IEditor editor;
        private readonly Sources sources;
        private string? firstError;
        private int updatesSinceError;
        private string? breakpoint;

        public PauseCause(IEditor editor, Sources sources) => (this.editor, this.sources) = (editor, sources);

        /// <summary>Any thread may call it.</summary>
        public void OnError(GameError error) => Interlocked.CompareExchange(ref firstError, error.Summary, null);

        /// <param name="trace">The stack of Unity's pause event, which has the call that raised it.</param>
        public void OnPaused(string trace)
        {
            if (!trace.Contains("UnityEngine.Debug:Break", StringComparison.Ordinal)) return;
            breakpoint = sources.Read(trace).Place is Place place ? Text.Shorten($"{place}: Debug.Break") : "Debug.Break";
        }

        /// <summary>Why the editor has just paused, or null if its user did that.</summary>
        public string? Explain() => breakpoint ?? (firstError != null && editor.PausesOnError ? firstError : null);

        /// <summary>Call it at the end of each update in Play.</summary>
        public void Age()
        {
            breakpoint = null;
            if (firstError != null && ++updatesSinceError >= UpdatesToPause) Forget();
        }

        public void Forget() => (firstError, updatesSinceError, breakpoint) = (null, 0, null);
    }
}
