#nullable enable
namespace Playsync
{
    /// <summary>
    /// What the user has open. It is read only while editing: in Play the game loads scenes of its
    /// own, and the unsaved ones are put aside.
    /// </summary>
    internal sealed class Workspace
    {
        private const double SceneSeconds = 0.25;
        private const double RevisionSeconds = 10;

        private readonly IEditor editor;
        private readonly string repository;
        private readonly Kept<bool> unsaved;
        private readonly Kept<string> scene;
        private double nextSceneLook;
        private double nextRevisionLook;

        public Workspace(IEditor editor)
        {
            this.editor = editor;
            repository = ParrelSyncClone.OriginalOf(editor.ProjectFolder);
            unsaved = new(editor, "Unsaved", false);
            scene = new(editor, "Scene", "");
        }

        public bool HasUnsavedWork => unsaved.Value;
        public string Scene => scene.Value;
        public string? Revision { get; private set; }

        public void LookIfDue(Phase phase)
        {
            if (phase == Phase.Editing && editor.Now >= nextSceneLook) LookAtScenes();
            if (editor.Now < nextRevisionLook) return;
            nextRevisionLook = editor.Now + RevisionSeconds;
            Revision = GitRevision.Of(repository);
        }

        public void LookAtScenes()
        {
            nextSceneLook = editor.Now + SceneSeconds;
            unsaved.Value = editor.HasUnsavedWork;
            scene.Value = editor.Scene;
        }
    }
}
