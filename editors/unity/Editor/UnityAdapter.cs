#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using UnityEditor;
using UnityEditor.Compilation;
using UnityEditor.SceneManagement;
using UnityEditorInternal;
using UnityEngine;
using UnityEngine.SceneManagement;
using Object = UnityEngine.Object;

namespace Playsync
{
    /// <summary>Joins the bridge to the editor. Only files named Unity… call Unity, and they decide as little as they can.</summary>
    [InitializeOnLoad]
    internal sealed class UnityAdapter : IEditor
    {
        private const string PagePath = "Preferences/Playsync";
        private const string StatusItem = "Tools/Playsync/Connected to a Node";
        private const string SoloItem = "Tools/Playsync/Solo";
        private const string LegacyScript = "EditorPlayModeSync";
        private const string VerifySaving = "VerifySavingAssets";

        private static readonly UnityAdapter Adapter = new();
        private static readonly Preferences Preferences = new(Adapter);
        private static readonly Bridge? Bridge;
        private static readonly string? WhyOff;

        // The class is internal. Should it go away, a follower just comes to the front.
        private static readonly PropertyInfo? OnEnterPlay = typeof(EditorApplication).Assembly
            .GetType("UnityEditor.PlayModeView")?.GetProperty("enterPlayModeBehavior");

        // Unity hands a line to its listeners at once, on the thread that logs it.
        [ThreadStatic]
        private static bool isPrinting;

        // Internal but thread-safe. Should it go away, a background editor just follows later.
        private readonly MethodInfo? signalTick = typeof(EditorApplication).GetMethod(
            "SignalTick", BindingFlags.Static | BindingFlags.NonPublic, null, Type.EmptyTypes, null);

        private bool? hasLegacyScript;

        static UnityAdapter()
        {
            var isImportWorker = AssetDatabase.IsAssetImportWorkerProcess();
            if (!isImportWorker) ThisEditor.Become(Identity.Of(Adapter, Preferences));
            WhyOff = Bridge.WhyStayOut(Environment.GetCommandLineArgs(), isImportWorker, Application.isBatchMode);
            if (WhyOff == null) Subscribe(Bridge = new Bridge(Adapter, Preferences, new UnityDrivenGame()));
        }

        // Whoever has turned ParrelSync's own block off wants to save in clones.
        public static bool BlocksSaving =>
            ParrelSyncClone.At(Adapter.ProjectFolder) != null && EditorPrefs.GetBool("ParrelSync_DisableClonesAssetSaving", true);

        public double Now => EditorApplication.timeSinceStartup;
        public bool IsPaused { get => EditorApplication.isPaused; set => EditorApplication.isPaused = value; }
        public long Frame => Time.frameCount;
        public bool IsBusy => EditorApplication.isCompiling || EditorApplication.isUpdating;
        public bool CompilationFailed => EditorUtility.scriptCompilationFailed;
        public bool HasUnsavedWork => DirtyScenes().Any() || DirtyPrefab() != null;
        public bool SavesNothing => BlocksSaving;
        public bool IsFocused => InternalEditorUtility.isApplicationActive;
        public bool IsBatchMode => Application.isBatchMode;
        public bool RunsInBackground { get => Application.runInBackground; set => Application.runInBackground = value; }
        public string Scene => SceneManager.GetActiveScene().path ?? "";
        public string ProjectFolder { get; } = Path.GetFullPath(Path.Combine(Application.dataPath, ".."));
        public string GameName => Application.productName;

        public IEnumerable<string> OpenScenes => Scenes().Select(scene => scene.path ?? "");

        public Phase Phase => (EditorApplication.isPlaying, EditorApplication.isPlayingOrWillChangePlaymode) switch
        {
            (false, false) => Phase.Editing,
            (false, true) => Phase.Entering,
            (true, true) => Phase.Playing,
            (true, false) => Phase.Exiting,
        };

        // The class is internal. Should it go away, Error Pause just leads with no reason.
        public bool PausesOnError => typeof(EditorApplication).Assembly.GetType("UnityEditor.ConsoleWindow")
            ?.GetMethod("GetConsoleErrorPause", Type.EmptyTypes)?.Invoke(null, null) is true;

        // These are the ways in which an editor script gets to run.
        public bool HasLegacyScript => hasLegacyScript ??= TypeCache.GetTypesWithAttribute<InitializeOnLoadAttribute>()
            .Concat(TypeCache.GetMethodsWithAttribute<InitializeOnLoadMethodAttribute>().Select(m => m.DeclaringType))
            .Concat(TypeCache.GetTypesDerivedFrom<ScriptableObject>())
            .Any(type => type.Name == LegacyScript);

        public void EnterPlay() => EditorApplication.EnterPlaymode();
        public void ExitPlay() => EditorApplication.ExitPlaymode();
        public void Step() => EditorApplication.Step();
        public void RefreshAssets() => AssetDatabase.Refresh();
        public void Recompile() => CompilationPipeline.RequestScriptCompilation();
        public void Exit() => EditorApplication.Exit(0);
        public void Wake() => signalTick?.Invoke(null, null);
        public void Warn(string text) => Debug.LogWarning(text);
        public string Recall(string key) => SessionState.GetString(key, "");
        public void Remember(string key, string value) => SessionState.SetString(key, value);
        public string GetPreference(string key) => EditorPrefs.GetString(key, "");
        public void SetPreference(string key, string value) => EditorPrefs.SetString(key, value);

        public void ReloadScenes(IEnumerable<string> changed)
        {
            // Without the import, Unity would still ask about them at the next refresh.
            foreach (var path in changed) AssetDatabase.ImportAsset(path, ImportAssetOptions.ForceUpdate);
            EditorSceneManager.RestoreSceneManagerSetup(EditorSceneManager.GetSceneManagerSetup());
        }

        public (int Id, string Choice)[] GameViewChoices() =>
            Array.ConvertAll(GameViews(), view => (view.GetHashCode(), $"{OnEnterPlay!.GetValue(view)}"));

        public void SetGameViewChoice(int gameView, string choice)
        {
            foreach (var view in GameViews().Where(view => view.GetHashCode() == gameView))
            {
                OnEnterPlay!.SetValue(view, Enum.Parse(OnEnterPlay.PropertyType, choice));
            }
        }

        public void OpenScript(string path, int line)
        {
            if (AssetDatabase.LoadMainAssetAtPath(path) is Object script) AssetDatabase.OpenAsset(script, line, 0);
        }

        public void Print(string text)
        {
            isPrinting = true;
            try
            {
                Debug.LogFormat(LogType.Log, LogOption.NoStacktrace, null, "{0}", text);
            }
            finally
            {
                isPrinting = false;
            }
        }

        public string? Save()
        {
            var scenes = DirtyScenes().ToList();
            // Unity would ask for a file name, and nobody may be there to answer.
            if (scenes.Any(scene => string.IsNullOrEmpty(scene.path)))
            {
                return "a scene has no file yet; save it by hand";
            }
            foreach (var scene in scenes)
            {
                if (!EditorSceneManager.SaveScene(scene)) return $"{scene.path} could not be saved";
            }
            if (DirtyPrefab() is PrefabStage stage)
            {
                PrefabUtility.SaveAsPrefabAsset(stage.prefabContentsRoot, stage.assetPath, out var isSaved);
                if (!isSaved) return $"{stage.assetPath} could not be saved";
                stage.ClearDirtiness();
            }
            // With this preference on, Unity would ask which assets to save.
            var verifies = EditorPrefs.GetBool(VerifySaving, false);
            if (verifies) EditorPrefs.SetBool(VerifySaving, false);
            try
            {
                AssetDatabase.SaveAssets();
            }
            finally
            {
                if (verifies) EditorPrefs.SetBool(VerifySaving, true);
            }
            return null;
        }

        // The hash code is the instance id, whose own accessor differs between versions of Unity.
        public IEnumerable<LooseObject> LooseObjects() =>
            from found in Resources.FindObjectsOfTypeAll<Object>()
            where !EditorUtility.IsPersistent(found) && !IsInScene(found)
            select new LooseObject(found.GetHashCode(), found.GetType(), found.name ?? "");

        /// <summary>Draws a page, or else says why the bridge is off.</summary>
        public static void Draw(Action<IForm, Bridge> draw)
        {
            if (Bridge == null) UnityForm.Instance.Note(WhyOff ?? "", isWarning: false);
            else draw(UnityForm.Instance, Bridge);
        }

        private static void Subscribe(Bridge bridge)
        {
            EditorApplication.update += bridge.OnUpdate;
            EditorApplication.pauseStateChanged += state =>
            {
                if (state == PauseState.Paused) bridge.Play.Pause.Cause.OnPaused(StackTraceUtility.ExtractStackTrace());
                Adapter.Wake();
            };
            EditorApplication.playModeStateChanged +=
                change => bridge.OnPlayModeChanged(change == PlayModeStateChange.ExitingPlayMode);
            EditorApplication.quitting += bridge.OnQuitting;
            EditorApplication.wantsToQuit += () =>
            {
                bridge.OnWantsToQuit();
                return true;
            };
            AssemblyReloadEvents.beforeAssemblyReload += bridge.OnBeforeReload;
            AssemblyReloadEvents.afterAssemblyReload += bridge.OnAfterReload;
#if !UNITY_6000_5_OR_NEWER
            // Later versions may raise this at the wrong time. `OnBeforeReload` has done what matters.
            AppDomain.CurrentDomain.DomainUnload += (_, _) => bridge.OnUnload();
#endif
            EditorSceneManager.sceneOpened += (scene, _) => bridge.OnSceneOpenedOrSaved(scene.path ?? "");
            EditorSceneManager.sceneSaved += scene => bridge.OnSceneOpenedOrSaved(scene.path ?? "");
            CompilationPipeline.compilationStarted += _ => bridge.Play.Launch.OnCompilationStarted();
            CompilationPipeline.assemblyCompilationFinished += (_, messages) =>
            {
                foreach (var error in messages.Where(message => message.type == CompilerMessageType.Error))
                {
                    bridge.Play.Launch.OnCompileError(error.message);
                }
            };
            UnityConsole.Listen((severity, text, trace) =>
            {
                if (!isPrinting) bridge.Output.OnConsoleLine(severity, text, trace);
            });
            Playtest.Listener = bridge.Output.Game;
        }

        [SettingsProvider]
        private static SettingsProvider CreatePreferences() =>
            CreatePage(PagePath, SettingsScope.User, SettingsPages.DrawPreferences);

        [SettingsProvider]
        private static SettingsProvider CreateProjectSettings() =>
            CreatePage("Project/Playsync", SettingsScope.Project, SettingsPages.DrawProjectSettings);

        private static SettingsProvider CreatePage(string path, SettingsScope scope, Action<IForm, Bridge> draw)
        {
            var page = new SettingsProvider(path, scope, new[] { "play", "sync", "solo", "node" });
            page.guiHandler = _ => Draw(draw);
            page.inspectorUpdateHandler = page.Repaint;
            return page;
        }

        [MenuItem(StatusItem)]
        private static void OpenPage() => SettingsService.OpenUserPreferences(PagePath);

        [MenuItem(SoloItem)]
        private static void ToggleSolo()
        {
            Preferences.Solo = !Preferences.Solo;
            Bridge?.OnPreferencesChanged();
        }

        // Unity validates an item just before it shows the menu, which is the time to tick it.
        [MenuItem(SoloItem, true)]
        private static bool TickMenu()
        {
            Menu.SetChecked(StatusItem, Bridge?.Link.IsAttached == true);
            Menu.SetChecked(SoloItem, Preferences.Solo);
            return Bridge != null;
        }

        private static Object[] GameViews() =>
            OnEnterPlay == null ? Array.Empty<Object>() : Resources.FindObjectsOfTypeAll(OnEnterPlay.DeclaringType);

        private static IEnumerable<Scene> Scenes() =>
            Enumerable.Range(0, SceneManager.sceneCount).Select(SceneManager.GetSceneAt);

        private static IEnumerable<Scene> DirtyScenes() => Scenes().Where(scene => scene.isDirty);

        private static PrefabStage? DirtyPrefab() =>
            PrefabStageUtility.GetCurrentPrefabStage() is PrefabStage stage && stage.scene.isDirty ? stage : null;

        private static bool IsInScene(Object found) =>
            (found is Component part ? part.gameObject : found as GameObject)?.scene.IsValid() == true;
    }
}
