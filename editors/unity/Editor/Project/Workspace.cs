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

        private readonly IEditor editor;
        private readonly Kept<bool> unsaved;
        private readonly Kept<string> scene;
        private double nextSceneLook;

        public Workspace(IEditor editor)
        {
            this.editor = editor;
            unsaved = new(editor, "Unsaved", false);
            scene = new(editor, "Scene", "");
        }

        public bool HasUnsavedWork => unsaved.Value;
        public string Scene => scene.Value;

        public void LookIfDue(Phase phase)
        {
            if (phase == Phase.Editing && editor.Now >= nextSceneLook) LookAtScenes();
        }

        public void LookAtScenes()
        {
            nextSceneLook = editor.Now + SceneSeconds;
            unsaved.Value = editor.HasUnsavedWork;
            scene.Value = editor.Scene;
        }
    }
}
