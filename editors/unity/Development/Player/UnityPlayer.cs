#nullable enable
using System;
using System.Linq;
using UnityEngine;
using UnityEngine.LowLevel;

// No scene refers to this assembly, so the linker would leave it out of a development build.
[assembly: UnityEngine.Scripting.AlwaysLinkAssembly]

namespace Playsync
{
    /// <summary>Joins <see cref="Player"/> to a build's start, frames and exit.</summary>
    internal static class UnityPlayer
    {
        private static Player? player;
        private static int firstFrame;
        private static float? gamesOwnDelta;

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        private static void Begin()
        {
            if (Application.isEditor || !Debug.isDebugBuild || !Launch.Claim()) return;
            player = new Player(Application.isBatchMode, Application.Quit, new UnityDrivenGame());
            var output = player.Output;
            // The node already reads what goes to the standard output.
            var logsToOutput = CommandLine.ValueOf("-logFile") == "-";
            UnityConsole.Listen((severity, text, trace) =>
            {
                if (severity >= Severity.Error || !logsToOutput) output.OnConsoleLine(severity, text, trace);
            });
            Playtest.Listener = output;
            Application.quitting += player.OnQuitting;
            if (Launch.FreshSaves.Length > 0) CheckFreshSaves(Launch.FreshSaves);
        }

        /// <summary>The node can only set variables, and Unity decides whether to heed them.</summary>
        private static void CheckFreshSaves(string folder)
        {
            // Links may have been resolved in the start of the path, so only the end is compared.
            var steps = folder.Split('/', '\\');
            var end = string.Join("/", steps.Skip(steps.Length - 2)) + "/";
            if (!Application.persistentDataPath.Replace('\\', '/').Contains(end))
            {
                Debug.LogException(new InvalidOperationException(
                    $"Playsync: this build has no fresh saves, and uses {Application.persistentDataPath}. " +
                    "To allow that, give its entry `fresh = false`."));
            }
#if UNITY_STANDALONE_WIN || UNITY_STANDALONE_OSX
            Debug.LogWarning("Playsync: PlayerPrefs are not fresh on this system. Files in persistentDataPath are.");
#endif
        }

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.BeforeSceneLoad)]
        private static void BeforeAwake()
        {
            if (player == null) return;
            Application.runInBackground = true;
            player.WaitForPlay();
        }

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.AfterSceneLoad)]
        private static void AfterAwake()
        {
            if (player == null) return;
            // Last in the loop, the frame has been drawn and the next one's time has not been taken.
            var loop = PlayerLoop.GetCurrentPlayerLoop();
            var last = new PlayerLoopSystem { type = typeof(UnityPlayer), updateDelegate = AfterFrame };
            loop.subSystemList = loop.subSystemList.Append(last).ToArray();
            PlayerLoop.SetPlayerLoop(loop);
            firstFrame = Time.frameCount;
            AfterFrame();
        }

        private static void AfterFrame()
        {
            if (gamesOwnDelta is float delta) Time.captureDeltaTime = delta;
            gamesOwnDelta = null;
            if (!player!.AfterFrame(Time.frameCount - firstFrame)) return;
            // As in the editor, a step takes one fixed time step, however long the pause was.
            gamesOwnDelta = Time.captureDeltaTime;
            Time.captureDeltaTime = Time.fixedDeltaTime;
        }
    }
}
