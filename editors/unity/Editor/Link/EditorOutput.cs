#nullable enable
using System.Threading;

namespace Playsync
{
    /// <summary>What an editor adds to a game's output: compile errors, Error Pause and reloads.</summary>
    internal sealed class EditorOutput
    {
        private readonly IEditor editor;
        private readonly PlayMode play;
        private readonly Sources sources;
        private readonly Kept<PlayState> reportedState;
        private readonly Kept<long> playNumber;
        private readonly Kept<string> saved;
        private volatile bool hasHeardCompiler;

        public EditorOutput(IEditor editor, NodeLink link, PlayMode play, Sources sources)
        {
            (this.editor, this.play, this.sources) = (editor, play, sources);
            reportedState = new(editor, "ReportedState", play.State);
            playNumber = new(editor, "PlayNumber", play.State == PlayState.Editing ? 0 : 1);
            saved = new(editor, "Outcomes", "{}");
            Game = new GameOutput(link, sources, () => editor.Now, reportedState.Value, playNumber.Value, Json.Parse(saved.Value));
            saved.Value = "{}";
        }

        public GameOutput Game { get; }

        /// <summary>Any thread may call it.</summary>
        public void OnConsoleLine(Severity severity, string text, string trace)
        {
            var mayBeCompiler = severity >= Severity.Error && play.Launch.IsUnderWay;
            if (mayBeCompiler && GameError.FromCompiler(text, sources) is GameError compileError)
            {
                hasHeardCompiler = true;
                Game.Add(compileError);
            }
            else if (Game.OnConsoleLine(severity, text, trace) is GameError error)
            {
                play.Pause.Cause.OnError(error);
            }
        }

        /// <summary>Compile errors stopped a play. The Console repeats none that is older than the play.</summary>
        public void OnCompilationFailed(string firstError)
        {
            if (hasHeardCompiler) return;
            Game.Add(GameError.FromCompiler(firstError, sources) ?? new GameError(GameError.Script, firstError, null));
        }

        /// <summary>Call it before a state is reported, so that what led up to it arrives first.</summary>
        public void BeforeReporting(PlayState state)
        {
            NoteFrame();
            if (state is PlayState.Editing or PlayState.Exiting && Game.State != state) hasHeardCompiler = false;
            // If the play was noticed late, what waits is its own, and must follow its first state.
            Game.BeforeReporting(state, hasBegun: editor.Phase is Phase.Playing or Phase.Exiting);
            reportedState.Value = state;
            playNumber.Value = Game.Play;
        }

        public void Flush(bool urgently = false)
        {
            NoteFrame();
            Game.Flush(urgently);
        }

        /// <summary>Keeps the errors and the verdict for the next script domain.</summary>
        public void Save() => saved.Value = Game.Save().ToString();

        /// <summary>Saves now, and after each later error or verdict, since Unity may give no call after the scripts' last.</summary>
        public void SaveFromNowOn()
        {
            var mainThread = Thread.CurrentThread;
            Game.OnOutcome = () =>
            {
                if (Thread.CurrentThread == mainThread) Save();
            };
            Save();
        }

        private void NoteFrame()
        {
            if (editor.Phase is Phase.Playing or Phase.Exiting) Game.OnFrame(editor.Frame);
        }
    }
}
