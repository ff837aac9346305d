#nullable enable
using System;
using System.Diagnostics;
using System.Threading;

namespace Playsync
{
    /// <summary>
    /// Makes a development build a member of its session. A build has no pause of its own, so this
    /// keeps the main thread between two frames, and answers the node from there.
    /// </summary>
    internal sealed class Player : NodeLink.IListener
    {
        // How long the game stands still for a node that is not there, or that has halted it and says no more.
        private const double PatienceSeconds = 5;
        private const double FrameReportSeconds = 0.1;
        private const int PollMs = 2;

        private readonly Stopwatch clock = Stopwatch.StartNew();
        private readonly string instance = Guid.NewGuid().ToString("N");
        private readonly Thread mainThread = Thread.CurrentThread;
        private readonly bool isHeadless;
        private readonly Action quit;
        private readonly NodeLink link;
        private readonly Driver driver;
        private long frame;
        private long? stopsAt;
        private bool mayEnter;
        private bool isRunning;
        private bool isHeld;
        private bool isStepping;
        private Ending ending;
        private double haltedAt;
        private double nodeSeenAt;
        private (PlayState State, long Frame, double At) sent;

        public Player(bool isHeadless, Action quit, IDrivenGame game)
        {
            (this.isHeadless, this.quit) = (isHeadless, quit);
            link = new NodeLink(this, () => Now, wake: () => { });
            Output = new GameOutput(link, new Sources(), () => Now, PlayState.Entering, play: 1);
            driver = new Driver(game, Output, () => State, () => isRunning ? frame : null, () => Now);
        }

        private enum Ending
        {
            None,
            Halted,
            Quitting,

            /// <summary>The node hears no more of it.</summary>
            Left,
        }

        public GameOutput Output { get; }

        private double Now => clock.Elapsed.TotalSeconds;
        private bool IsStill => isRunning && frame >= stopsAt;

        private PlayState State =>
            ending != Ending.None ? PlayState.Exiting
            : !isRunning ? PlayState.Entering
            : isHeld ? PlayState.Held
            : IsStill || isStepping ? PlayState.Paused
            : PlayState.Playing;

        /// <summary>Returns when the server is ready. Call it before any of the game runs.</summary>
        public void WaitForPlay()
        {
            nodeSeenAt = Now;
            WaitWhile(() => !mayEnter);
            // The game still wakes on its way out, with no server, and what it says then means nothing.
            if (ending == Ending.Quitting)
            {
                ending = Ending.Left;
                link.Leave("quit");
            }
            mayEnter = true;
        }

        /// <summary>
        /// Returns when the next frame may run. The result says whether that frame follows a pause or
        /// is part of a step, so that real time should not count.
        /// </summary>
        /// <param name="framesRun">0 once the first scene is awake.</param>
        public bool AfterFrame(long framesRun)
        {
            (frame, isRunning) = (framesRun, true);
            Output.OnFrame(frame);
            var hasWaited = WaitWhile(() => IsStill);
            return hasWaited || isStepping;
        }

        /// <summary>
        /// The process is about to exit. Unity destroys the scene after this and gives no later call, so the
        /// connection stays open to the end, and what goes wrong from now on is sent at once.
        /// </summary>
        public void OnQuitting()
        {
            if (ending == Ending.Left) return;
            ending = Ending.Quitting;
            Output.OnOutcome = SendAtOnce;
            Report();
            SendAtOnce();
        }

        Json NodeLink.IListener.Introduce()
        {
            Output.OnHello();
            using var process = Process.GetCurrentProcess();
            return new Json
            {
                ["player"] = true,
                ["name"] = Text.NullIfBlank(Playtest.Name) ?? "player",
                ["instance"] = instance,
                ["engine"] = "unity",
                ["pid"] = process.Id,
                ["can"] = new[] { "pause", "step", "hold", "halt", "quit", "drive", "setup" },
                ["headless"] = isHeadless,
            }.With(TakeState());
        }

        void NodeLink.IListener.OnWelcome(string run) => Output.BeforeReporting(sent.State);

        void NodeLink.IListener.OnRequest(Request request)
        {
            var parameters = request.Parameters;
            switch (request.Method)
            {
                case "drive":
                    driver.Handle(request);
                    return;
                case "ping":
                    break;
                case "play" when !mayEnter:
                    if (parameters["players"] != null) Meeting.Publish(parameters);
                    (mayEnter, isHeld) = (true, parameters.Flag("hold"));
                    stopsAt = isHeld ? 0 : null;
                    break;
                case "play" or "resume":
                    if (!parameters.Flag("hold")) Resume();
                    break;
                case "pause":
                    StopAt(parameters.Count("frame") ?? 0, isStep: State is PlayState.Held or PlayState.Paused);
                    break;
                case "step":
                    var next = Math.Max(frame, stopsAt ?? 0) + (parameters.Count("frames") ?? 1);
                    StopAt(parameters.Count("to") ?? next, isStep: true);
                    break;
                case "halt":
                    if (ending == Ending.None) (ending, haltedAt) = (Ending.Halted, Now);
                    break;
                case "quit" or "stop":
                    Quit();
                    break;
                default:
                    request.RefuseMethod();
                    return;
            }
            request.Accept();
        }

        void NodeLink.IListener.OnNotification(string method, Json parameters)
        {
            if (method == "setup") Meeting.Update(parameters);
        }
        void NodeLink.IListener.OnNoNode() { }

        void NodeLink.IListener.OnDetached()
        {
            nodeSeenAt = Now;
            driver.LetGo();
        }

        private void StopAt(long end, bool isStep) => (stopsAt, isHeld, isStepping) = (end, false, isStep);

        private void Resume() => (stopsAt, isHeld, isStepping) = (null, false, false);

        private void Quit()
        {
            if (ending >= Ending.Quitting) return;
            ending = Ending.Quitting;
            quit();
        }

        // The link belongs to the main thread. Another thread's error goes with its next one.
        private void SendAtOnce()
        {
            if (Thread.CurrentThread != mainThread) return;
            Output.Flush(urgently: true);
            if (!link.Drain()) Output.OnOutcome = null;
        }

        /// <summary>Talks to the node at least once. Returns whether it had to wait.</summary>
        private bool WaitWhile(Func<bool> mustWait)
        {
            for (var hasWaited = false; ending != Ending.Left; hasWaited = true)
            {
                link.Poll();
                driver.Poll();
                // The window takes no input while the game stands still, so nobody could close it.
                var isAlone = !link.IsAttached && Now - nodeSeenAt > PatienceSeconds;
                if (isAlone) Resume();
                if (ending == Ending.Halted && Now - haltedAt > PatienceSeconds) Quit();
                Report();
                Output.Flush();
                var waits = ending == Ending.Halted || (ending == Ending.None && !isAlone && mustWait());
                if (!waits) return hasWaited;
                Thread.Sleep(PollMs);
            }
            return false;
        }

        private void Report()
        {
            var isFrameDue = IsStill || (Now >= sent.At + FrameReportSeconds && !link.IsCongested);
            if (State == sent.State && (frame == sent.Frame || !isFrameDue)) return;
            Output.BeforeReporting(State);
            link.Notify("state", TakeState());
        }

        private Json TakeState()
        {
            sent = (State, frame, Now);
            return new Json
            {
                ["state"] = State.ToString().ToLowerInvariant(),
                ["frame"] = isRunning ? frame : null,
                ["play"] = Output.Play,
            };
        }
    }
}
