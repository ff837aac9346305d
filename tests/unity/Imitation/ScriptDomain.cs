using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using UnityEditor;
using UnityEditor.Compilation;
using UnityEditor.SceneManagement;
using UnityEngine;
using UnityEngine.LowLevel;

namespace Imitation
{
    /// <summary>The editor's door into the AppDomain that holds the package and the game.</summary>
    public sealed class ScriptDomain : Shared
    {
        private const BindingFlags AnyStatic = BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;

        /// <summary>For the game: its scene has loaded, and no frame has run.</summary>
        public static event Action? Awake;

        /// <summary>For the game: a frame runs.</summary>
        public static event Action? Frame;

        /// <summary>For the game: Play ends, or a reload has been announced and comes next.</summary>
        public static event Action? Disable;

        public static NativeEditor Editor { get; private set; } = null!;

        internal static Type[] Types { get; private set; } = Array.Empty<Type>();

        public void Load(NativeEditor editor)
        {
            Editor = editor;
            var optional = editor.Options.HasPackages ? new[] { "Playsync.InputSystem", "Playsync.Ugui", "Controls" } : Array.Empty<string>();
            if (editor.Options.IsBuild)
            {
                Types = new[] { "Imitation", "Playsync.Development", "BuiltGame" }.Concat(optional).SelectMany(name => Assembly.Load(name).GetTypes()).ToArray();
                return;
            }
            var names = new List<string> { "Imitation", "Playsync.Development", "Playsync.Editor", "Game" };
            if (editor.Options.HasLegacyScript) names.Add("LegacyScript");
            Types = names.Concat(optional).SelectMany(name => Assembly.Load(name).GetTypes()).ToArray();
            if (editor.Options.HidesPlayModeEvents) EditorApplication.playModeStateChanged += _ => throw new Planted();
            foreach (var type in TypeCache.GetTypesWithAttribute<InitializeOnLoadAttribute>())
            {
                RuntimeHelpers.RunClassConstructor(type.TypeHandle);
            }
            foreach (var method in StaticMethodsWith<InitializeOnLoadMethodAttribute>()) method.Invoke(null, null);
            AssemblyReloadEvents.RaiseAfter();
        }

        public void Update() => EditorApplication.update?.Invoke();
        public void BeforeReload() => AssemblyReloadEvents.RaiseBefore();
        public void DisableGame() => RunScripts(Disable);
        public void PauseChanged(bool paused) => EditorApplication.RaisePause(paused ? PauseState.Paused : PauseState.Unpaused);
        public void SceneOpened() => EditorSceneManager.RaiseOpened();
        public void SceneSaved() => EditorSceneManager.RaiseSaved();
        public void WantsToQuit() => EditorApplication.RaiseWantsToQuit();
        public void CompilationStarted() => CompilationPipeline.RaiseStarted();
        public void Log(LogType type, string text, string trace = "") => Application.Log(type, text, trace);
        public string DrawPreferences(string label = "", string value = "") => Gui.DrawPreferences(label, value);
        public string OpenMenu(string? choice = null) => Gui.OpenMenu(choice);
        public string DrawWindow(string label = "", string value = "") => Gui.DrawWindow(label, value);

        public void RunLoop()
        {
            foreach (var system in PlayerLoop.GetCurrentPlayerLoop().subSystemList) system.updateDelegate();
        }

        public void StartGame()
        {
            var starters = StaticMethodsWith<RuntimeInitializeOnLoadMethodAttribute>()
                .ToLookup(method => method.GetCustomAttribute<RuntimeInitializeOnLoadMethodAttribute>().loadType);
            void Run(RuntimeInitializeLoadType stage) => starters[stage].ToList().ForEach(method => method.Invoke(null, null));
            Run(RuntimeInitializeLoadType.SubsystemRegistration);
            Run(RuntimeInitializeLoadType.BeforeSceneLoad);
            RunScripts(Awake);
            Run(RuntimeInitializeLoadType.AfterSceneLoad);
        }

        public void Quitting()
        {
            if (Editor.Options.IsBuild) Application.RaiseQuitting();
            else EditorApplication.RaiseQuitting();
        }

        public bool MaySave(string path) => Types
            .Where(type => type.IsSubclassOf(typeof(AssetModificationProcessor)))
            .Select(type => type.GetMethod("OnWillSaveAssets", AnyStatic))
            .All(method => ((string[])method.Invoke(null, new object[] { new[] { path } })).Contains(path));

        public void PlayModeChanged(PlayModeStateChange change)
        {
            try
            {
                EditorApplication.RaisePlayMode(change);
            }
            catch (Planted)
            {
                // Unity logs it and carries on. Any other exception fails the test.
            }
        }

        public void CompilationFinished(string[] errors)
        {
            CompilationPipeline.RaiseFinished(errors
                .Select(error => new CompilerMessage { message = error, type = CompilerMessageType.Error })
                .Prepend(new CompilerMessage { message = "a mere warning", type = CompilerMessageType.Warning })
                .ToArray());
            foreach (var error in errors) Log(LogType.Error, error);
        }

        internal static void UpdateGame() => RunScripts(Frame);

        internal static IEnumerable<MethodInfo> StaticMethodsWith<T>() => Types
            .SelectMany(type => type.GetMethods(AnyStatic))
            .Where(method => method.IsDefined(typeof(T)));

        private static void RunScripts(Action? scripts)
        {
            try
            {
                scripts?.Invoke();
            }
            catch (Exception error)
            {
                Debug.LogException(error);
            }
        }

        private sealed class Planted : Exception { }
    }
}
