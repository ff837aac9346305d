#nullable enable
using System;

namespace Playsync
{
    /// <summary>What a line in the Console is.</summary>
    internal enum Severity
    {
        Info,
        Warning,
        Error,

        /// <summary>An exception or a failed assertion.</summary>
        Exception,
    }

    /// <summary>
    /// Passes the game's Console lines, errors, verdict, values and checks to the node, in their order
    /// and within the play that they belong to. Between plays an error is only a log line.
    /// </summary>
    internal sealed class GameOutput : Playtest.IListener
    {
        private readonly NodeLink link;
        private readonly Sources sources;
        private readonly Func<double> now;
        private readonly ConsoleRelay console = new();
        private readonly WatchedValues values = new();
        private readonly CheckQueue checks = new();
        private readonly FrameRate frameRate = new();
        private long? frame;

        // What the game adds to. During a play it is also the latest, which every new connection is told of.
        private volatile Outcome current;
        private Outcome latest;

        /// <param name="saved">What <see cref="Save"/> returned before a reload.</param>
        public GameOutput(NodeLink link, Sources sources, Func<double> now, PlayState state, long play, Json? saved = null)
        {
            (this.link, this.sources, this.now, State, Play) = (link, sources, now, state, play);
            latest = Outcome.FromJson(saved?.Object("latest"));
            current = IsInPlay ? latest : Outcome.FromJson(saved?.Object("idle"));
        }

        /// <summary>The state that the node was last told of.</summary>
        public PlayState State { get; private set; }

        /// <summary>The number of the latest play that has begun, or 0.</summary>
        public long Play { get; private set; }

        /// <summary>Called after each error and verdict, on the game's thread.</summary>
        public Action? OnOutcome { get; set; }

        public WatchedValues Watched => values;

        private bool IsInPlay => State != PlayState.Editing;

        /// <summary>Returns the error that the line is, if any. Any thread may call it.</summary>
        public GameError? OnConsoleLine(Severity severity, string text, string trace)
        {
            if (severity < Severity.Error)
            {
                console.Add(severity == Severity.Info ? "info" : "warning", text);
                return null;
            }
            var kind = severity == Severity.Exception ? GameError.Script : GameError.Logged;
            var (place, stack) = sources.Read(trace);
            var error = new GameError(kind, text, place, stack);
            Add(error);
            return error;
        }

        /// <summary>Any thread may call it.</summary>
        public void Add(GameError error)
        {
            current.Errors.Add(error, console.Count);
            OnOutcome?.Invoke();
        }

        void Playtest.IListener.OnVerdict(bool passed, string? text)
        {
            current.Verdict.Set(passed, text);
            OnOutcome?.Invoke();
        }

        void Playtest.IListener.OnWatch(string key, object? value)
        {
            if (link.IsOpen && values.Set(key, value) is string loss) console.Add("warning", loss);
        }

        void Playtest.IListener.OnCheck(string key, long tick, object? value, double tolerance)
        {
            if (link.IsNear && checks.Add(key, tick, value, tolerance) is string loss) console.Add("warning", loss);
        }

        /// <summary>A new connection begins, perhaps to a node that knows nothing of the latest play.</summary>
        public void OnHello()
        {
            values.SendAllAgain();
            latest.Errors.SendAllAgain();
            latest.Verdict.SendAgain();
        }

        /// <summary>Notes the frame that values belong to from now on.</summary>
        public void OnFrame(long number) => frame = number;

        /// <summary>Call it before a state is reported, so that what led up to it arrives first.</summary>
        /// <param name="state">The state that is about to be reported.</param>
        /// <param name="hasBegun">Whether what waits already belongs to a play that this state begins.</param>
        public void BeforeReporting(PlayState state, bool hasBegun = false)
        {
            if (state == State)
            {
                // A step ends in the state in which it began.
                if (state is PlayState.Held or PlayState.Paused) Flush(urgently: true);
                return;
            }
            if (IsInPlay || !hasBegun) Flush(urgently: true);
            // A play that is asked for while the last one ends follows it with no `editing` between them.
            if (state == PlayState.Editing || State == PlayState.Exiting) EndPlay();
            if (state != PlayState.Editing && State is PlayState.Editing or PlayState.Exiting) BeginPlay(hasBegun);
            State = state;
            frameRate.Reset();
        }

        /// <summary>
        /// Sends what is due. Errors and the verdict wait here while the node is away or behind.
        /// </summary>
        /// <param name="urgently">Whether to send all of them, however far behind the node is.</param>
        public void Flush(bool urgently = false)
        {
            // Checks go first, so that a game's verdict cannot end a run ahead of its desync.
            SendValues(urgently || (latest.Verdict.IsUnsent && !link.HasBacklog));
            if (!IsInPlay) LogIdleErrors(urgently);
            if (!link.IsOpen || (SendErrors(urgently) && SendVerdict(urgently))) console.Flush(link);
        }

        /// <summary>Sends the values and checks that are due, or urgently all of them.</summary>
        public void SendValues(bool urgently)
        {
            if (!IsInPlay) ForgetValues();
            if (!IsInPlay || !link.IsOpen || (link.IsCongested && !urgently)) return;
            foreach (var batch in checks.Take(now(), urgently)) link.Notify("checks", batch);
            var changed = values.Take(now(), frame, urgently);
            var fps = State == PlayState.Playing && frame is long number ? frameRate.Measure(now(), number) : null;
            if (changed == null && fps == null) return;
            var message = new Json { ["values"] = changed ?? new Json(), ["fps"] = fps };
            link.Notify("values", message.With(new Json { ["frame"] = changed == null ? null : frame }));
        }

        /// <summary>What the next script domain must know.</summary>
        public Json Save() => new() { ["latest"] = latest.ToJson(), ["idle"] = IsInPlay ? null : current.ToJson() };

        private void BeginPlay(bool hasBegun)
        {
            Play++;
            current.Errors.ForgetSent();
            latest = current = hasBegun ? current : new Outcome();
        }

        private void EndPlay()
        {
            current = new Outcome();
            ForgetValues();
        }

        private void ForgetValues()
        {
            frame = null;
            values.Clear();
            checks.Clear();
        }

        /// <summary>Returns false if some must wait.</summary>
        private bool SendErrors(bool urgently)
        {
            var errors = latest.Errors;
            if (!SendTotals(urgently)) return false;
            for (var sent = 0; sent < ErrorTable.MaxUnlisted && !link.IsCongested && errors.TakeUnlisted() is GameError error; sent++)
            {
                SendOfPlay("error", error.ToJson());
            }
            // What found no room must not arrive after the state that ends the play.
            if (urgently && errors.CountUnlisted()) SendTotals(urgently);
            return true;
        }

        private bool SendTotals(bool urgently)
        {
            foreach (var entry in latest.Errors.Due(now(), all: urgently))
            {
                console.Flush(link, upTo: entry.LinesBefore);
                if (link.HasBacklog && !urgently) return false;
                var total = latest.Errors.Take(entry, now()).Total;
                SendOfPlay("error", entry.Error.ToJson().With(new Json { ["total"] = total }));
            }
            return true;
        }

        /// <summary>Returns false if it must wait.</summary>
        private bool SendVerdict(bool urgently)
        {
            if (link.HasBacklog && !urgently) return false;
            if (latest.Verdict.Take() is Json given) SendOfPlay("verdict", given);
            return true;
        }

        private void SendOfPlay(string method, Json parameters) => link.Notify(method, new Json { ["play"] = Play }.With(parameters));

        /// <summary>Between plays an error is a log line, and a verdict counts for nothing.</summary>
        private void LogIdleErrors(bool urgently)
        {
            var errors = current.Errors;
            errors.CountUnlisted();
            foreach (var entry in errors.Due(now(), all: urgently))
            {
                console.Flush(link, upTo: entry.LinesBefore);
                if (link.HasBacklog && !urgently) break;
                var count = errors.Take(entry, now()).Unsent;
                var text = count == 1 ? entry.Error.ToString() : Text.Shorten($"{count} × {entry.Error}");
                link.Notify("log", new Json { ["level"] = "error", ["text"] = text });
            }
            errors.ForgetSent(now());
            current.Verdict.Clear();
        }
    }
}
