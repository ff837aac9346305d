// Stand-ins for the parts of UnityEngine that the package uses. `.ci/unity signatures` compares
// every public declaration here with Unity's; the behaviour is our own imitation.
using System;
using System.Collections.Generic;
using System.Linq;
using Imitation;
using UnityEngine.SceneManagement;
using static Imitation.ScriptDomain;

namespace UnityEngine
{
    [Flags]
    public enum HideFlags { None = 0, DontSave = 52, HideAndDontSave = 61 }

    public enum LogType { Error = 0, Assert = 1, Warning = 2, Log = 3, Exception = 4 }

    public enum LogOption { None = 0, NoStacktrace = 1 }

    public class Object
    {
        internal NativeObject Native = new();

        public string name { get => Native.Name; }
        public HideFlags hideFlags { get => Native.Flags; }

        public static void DestroyImmediate(Object obj) { }

        public override int GetHashCode() => Native.Id;
    }

    public class ScriptableObject : Object { }

    public class Material : Object { }

    public class Application
    {
        public delegate void LogCallback(string condition, string stackTrace, LogType type);

        public static event LogCallback? logMessageReceivedThreaded;
        public static event Action? quitting;

        public static bool isEditor { get => !Editor.Options.IsBuild; }
        public static string dataPath { get => Editor.Options.Project + "/Assets"; }
        public static string persistentDataPath { get => Environment.GetEnvironmentVariable("XDG_CONFIG_HOME") + "/unity3d"; }
        public static string productName { get => Editor.Options.ProductName; }
        public static bool isBatchMode { get => Editor.Options.IsBatchMode; }
        public static bool runInBackground { get => Editor.RunsInBackground; set => Editor.RunsInBackground = value; }

        public static void Quit() => Editor.Exit(0);

        internal static void RaiseQuitting() => quitting?.Invoke();

        internal static void Log(LogType type, object message, string trace = "")
        {
            Editor.Log(type, $"{message}");
            logMessageReceivedThreaded?.Invoke($"{message}", trace, type);
        }
    }

    public class Debug
    {
        public static bool isDebugBuild { get => !Editor.Options.IsRelease; }

        public static void Log(object message) => Application.Log(LogType.Log, message);
        public static void LogWarning(object message) => Application.Log(LogType.Warning, message);
        public static void LogError(object message) => Application.Log(LogType.Error, message, Traces.Here());
        public static void Break() => Editor.Break();

        public static void LogException(Exception exception) =>
            Application.Log(LogType.Exception, $"{exception.GetType().Name}: {exception.Message}", exception.StackTrace);

        public static void LogFormat(LogType logType, LogOption logOptions, Object? context, string format, params object[] args) =>
            Application.Log(logType, string.Format(format, args));

        public static void Assert(bool condition, string message)
        {
            if (!condition) Application.Log(LogType.Assert, message, Traces.Here());
        }
    }

    public static class StackTraceUtility
    {
        public static string ExtractStackTrace() => Traces.Here();
    }

    public class Time
    {
        public static int frameCount { get => Editor.Frame; }
        public static float fixedDeltaTime { get => 0.02f; }
        public static float captureDeltaTime { get; set; }
    }

    public sealed class Resources
    {
        /// <summary>Objects with state of their own, which a reload loses.</summary>
        internal static readonly List<Object> Scripted = new();

        public static T[] FindObjectsOfTypeAll<T>() where T : Object =>
            Editor.Objects.All().Select(Wrap).Concat(Scripted).OfType<T>().ToArray();

        public static Object[] FindObjectsOfTypeAll(Type type) =>
            FindObjectsOfTypeAll<Object>().Where(type.IsInstanceOfType).ToArray();

        private static Object Wrap(NativeObject native)
        {
            var wrapper = (Object)Activator.CreateInstance(Types.First(type => type.FullName == native.Type), nonPublic: true);
            wrapper.Native = native;
            return wrapper;
        }
    }
}

namespace UnityEngine.SceneManagement
{
    public struct Scene
    {
        internal bool IsLoaded;
        internal bool IsPrefab;

        public string path { get => Editor.ScenePath; }

        // In Play the edited scenes are put aside, and those that run are never dirty.
        public bool isDirty { get => IsPrefab ? Editor.IsPrefabDirty : Editor.IsSceneDirty && !Editor.IsPlaying; }

        public bool IsValid() => IsLoaded;
    }

    public class SceneManager
    {
        public static int sceneCount { get => 1; }

        public static Scene GetActiveScene() => GetSceneAt(0);
        public static Scene GetSceneAt(int index) => new() { IsLoaded = true };
    }
}
