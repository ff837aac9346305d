#nullable enable
namespace Playsync
{
    /// <summary>
    /// Moves Unity into and out of Play for the node, and tells those moves from the user's.
    /// It looks at where Unity is, since an event can be lost to another subscriber's exception.
    /// </summary>
    internal sealed class PlayMode
    {
        /// <summary>How long a halted game waits for the node's <c>stop</c>.</summary>
        public const double HaltSeconds = 5;

        // How long Unity may still claim to be playing after it announced the end.
        private const double ExitSeconds = 10;

        private readonly IEditor editor;
        private readonly IListener listener;
        private readonly Kept<Phase> phase;
        private readonly Kept<bool> enteredByUser;
        private readonly Kept<bool> stopAsked;
        private readonly Kept<double> haltEnds;
        private double exitDeadline;
        private bool isObserving;
        private string? refusal;

        public PlayMode(IEditor editor, Sources sources, IListener listener)
        {
            (this.editor, this.listener) = (editor, listener);
            phase = new(editor, "Phase", editor.Phase);
            enteredByUser = new(editor, "EnteredByUser", false);
            stopAsked = new(editor, "StopAsked", false);
            haltEnds = new(editor, "HaltEnds", 0);
            Launch = new PlayLaunch(editor);
            Pause = new PauseControl(editor, sources);
        }

        public interface IListener
        {
            /// <summary>The phase changed. But for an exit, it is called before the change is reported.</summary>
            void OnPhase(Phase from, Phase to);

            /// <summary>Compile errors stopped a play. It is called before the refusal is reported.</summary>
            void OnCompilationFailed(string firstError);

            /// <summary>Unity is about to end a play that the node has not stopped, and runs nothing until this returns.</summary>
            void OnStopping(bool byUser);

            void OnState(bool byUser);
            void OnUserStep(long frames);
        }

        public PlayLaunch Launch { get; }
        public PauseControl Pause { get; }
        public Phase Phase => phase.Value;
        public long? Frame => Phase == Phase.Playing ? editor.Frame : null;

        /// <summary>Why the last attempt to enter Play came to nothing, or what the editor is paused at.</summary>
        public string? Reason => State == PlayState.Paused ? Pause.Reason : refusal;

        /// <summary>Whether the latest play began at the node's request.</summary>
        public bool WasAskedFor => !enteredByUser.Value;

        /// <summary>Whether there is a game that may run further frames.</summary>
        public bool IsLive => Phase == Phase.Playing && !IsHalted;

        /// <summary>Whether the node has let the play end, or has asked for the next.</summary>
        public bool MayEnd => stopAsked.Value || Launch.IsUnderWay;

        /// <summary>Whether the node waits for something that takes more updates.</summary>
        public bool HasWork => Launch.IsUnderWay || stopAsked.Value || Pause.OwesFrames;

        public PlayState State => Phase switch
        {
            Phase.Editing => Launch.IsUnderWay ? PlayState.Entering : PlayState.Editing,
            Phase.Entering => PlayState.Entering,
            Phase.Playing when !IsHalted => Pause.State,
            _ => PlayState.Exiting,
        };

        private bool IsHalted => haltEnds.Value > 0;

        public void Play(bool hold)
        {
            refusal = null;
            stopAsked.Value = IsHalted;
            if (IsHalted || Phase is Phase.Editing or Phase.Exiting) Launch.Begin(hold);
            else Pause.Hold(hold);
        }

        /// <summary>Lets the game run no further frame. One that has not begun has no connection to keep, and is stopped.</summary>
        public void Halt()
        {
            if (IsLive)
            {
                haltEnds.Value = editor.Now + HaltSeconds;
                editor.IsPaused = true;
            }
            else if (State == PlayState.Entering)
            {
                Stop();
            }
        }

        public void Stop()
        {
            // Once asked to enter, Unity will, even if it does not show it yet.
            stopAsked.Value = Phase != Phase.Editing || Launch.HasAskedUnity;
            if (!Launch.HasAskedUnity) Launch.End();
        }

        /// <summary>Ends a pause or a hold, even one that Unity has not reached yet.</summary>
        public void Resume()
        {
            if (Launch.IsUnderWay) Launch.Begin(hold: false);
            Pause.Hold(false);
        }

        /// <summary>Catches up with Unity, through every phase in between.</summary>
        public void Observe(Phase seen)
        {
            // A contribution may stop Play as it attaches; the next update will see that.
            if (isObserving || (Phase == Phase.Exiting && seen == Phase.Playing && editor.Now < exitDeadline)) return;
            // Around a reload in Play, Unity may claim to be entering it.
            if (Phase == Phase.Playing && seen == Phase.Entering) return;
            isObserving = true;
            try
            {
                while (Phase != seen) MoveTowards(seen);
            }
            finally
            {
                isObserving = false;
            }
        }

        /// <summary>Does the next thing that the node's last request needs. Call it from an update.</summary>
        public void Advance()
        {
            if (IsHalted && editor.Now >= haltEnds.Value) stopAsked.Value = true;
            if (Phase == Phase.Editing && Launch.IsUnderWay)
            {
                if (Launch.Advance(Pause) is string reason) Refuse(reason);
                Observe(editor.Phase);
            }
            else if (Phase == Phase.Playing && stopAsked.Value)
            {
                editor.ExitPlay();
                if (Phase == Phase.Playing) OnExiting();
            }
            else if (IsLive)
            {
                Pause.Advance(listener);
            }
            else if (Phase == Phase.Playing && !editor.IsPaused)
            {
                editor.IsPaused = true;
            }
        }

        private void MoveTowards(Phase seen)
        {
            switch (Phase)
            {
                case Phase.Editing: OnEntering(); break;
                case Phase.Entering when seen == Phase.Editing: OnFellBack(); break;
                case Phase.Entering: Move(Phase.Playing, byUser: false); break;
                case Phase.Playing: OnExiting(); break;
                default: OnEditing(); break;
            }
        }

        private void OnEntering()
        {
            refusal = null;
            // Errors from before the play pause nothing. A play that was noticed late has its own.
            if (editor.Phase == Phase.Entering) Pause.Cause.Forget();
            enteredByUser.Value = !Launch.IsUnderWay;
            if (Launch.IsUnderWay) Pause.Hold(Launch.Holds);
            Launch.End();
            Move(Phase.Entering, enteredByUser.Value);
        }

        private void OnFellBack()
        {
            // The others are on their way, so a user who cancels must call them back.
            var userCancelled = enteredByUser.Value && !stopAsked.Value && !editor.CompilationFailed;
            if (!userCancelled && !stopAsked.Value) SetRefusal(Launch.WhyNot);
            Reset();
            Move(Phase.Editing, userCancelled);
        }

        private void OnExiting()
        {
            phase.Value = Phase.Exiting;
            // Contributions are torn down only after the wait, since the others could notice that too.
            if (stopAsked.Value) listener.OnState(byUser: false);
            else listener.OnStopping(byUser: !IsHalted);
            exitDeadline = editor.Now + ExitSeconds;
            listener.OnPhase(Phase.Playing, Phase.Exiting);
        }

        private void OnEditing()
        {
            Reset();
            Move(Phase.Editing, byUser: false);
        }

        private void Refuse(string reason)
        {
            if (!stopAsked.Value) SetRefusal(reason);
            Reset();
            listener.OnState(byUser: false);
        }

        private void SetRefusal(string reason)
        {
            refusal = reason;
            if (editor.CompilationFailed) listener.OnCompilationFailed(Launch.WhyNot);
        }

        private void Reset()
        {
            stopAsked.Value = false;
            haltEnds.Value = 0;
            Pause.Reset();
        }

        private void Move(Phase to, bool byUser)
        {
            var from = Phase;
            phase.Value = to;
            if (to == Phase.Playing) Pause.OnPlayBegan();
            listener.OnPhase(from, to);
            listener.OnState(byUser);
        }
    }
}
