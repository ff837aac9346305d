#nullable enable
namespace Playsync
{
    /// <summary>Tells the node where the editor is: every change at once, frames ten times a second.</summary>
    internal sealed class StateReporter
    {
        private const double FrameSeconds = 0.1;

        private readonly IEditor editor;
        private readonly NodeLink link;
        private readonly PlayMode play;
        private readonly Workspace workspace;
        private readonly EditorOutput output;
        private (PlayState, string?, bool, string) sent;
        private long? sentFrame;
        private double sentAt;

        public StateReporter(IEditor editor, NodeLink link, PlayMode play, Workspace workspace, EditorOutput output) =>
            (this.editor, this.link, this.play, this.workspace, this.output) = (editor, link, play, workspace, output);

        private (PlayState, string?, bool, string) Facts => (play.State, play.Reason, workspace.HasUnsavedWork, workspace.Scene);

        /// <summary>The state, which from now on counts as sent.</summary>
        public Json Take()
        {
            (sent, sentFrame, sentAt) = (Facts, play.Frame, editor.Now);
            return new Json
            {
                ["state"] = play.State.ToString().ToLowerInvariant(),
                ["frame"] = sentFrame,
                ["reason"] = play.Reason,
                ["unsaved"] = workspace.HasUnsavedWork,
                ["scene"] = workspace.Scene,
                ["play"] = output.Game.Play > 0 ? output.Game.Play : null,
            };
        }

        public void Send(bool leads = false)
        {
            output.BeforeReporting(play.State);
            link.Notify("state", Take().With(new Json { ["by"] = leads ? "user" : null }));
        }

        public void SendIfChanged()
        {
            var frameIsDue = play.Frame != sentFrame && editor.Now >= sentAt + FrameSeconds && !link.IsCongested;
            if (link.IsOpen && (frameIsDue || Facts != sent)) Send();
        }
    }
}
