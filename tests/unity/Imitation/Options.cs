using System;

namespace Imitation
{
    /// <summary>The ways in which one Unity editor differs from another.</summary>
    [Serializable]
    public sealed class Options
    {
        public string Project = "";
        public string ProductName = "Game";
        public bool ReloadsOnPlay = true;

        /// <summary>Seconds between updates: up to 3 in the background.</summary>
        public double UpdatePeriod;

        /// <summary>Whether an update can be had sooner by asking.</summary>
        public bool HeedsSignalTick = true;

        /// <summary>Whether an earlier subscriber throws from every change of play mode.</summary>
        public bool HidesPlayModeEvents;

        /// <summary>
        /// Whether play mode events, steps and scripts' pauses happen at the next tick rather than within
        /// the call. Unity's native side decides that, so the package must work either way.
        /// </summary>
        public bool Defers;

        /// <summary>Whether the project has the Input System and uGUI, and the game that uses them.</summary>
        public bool HasPackages;

        public bool HasLegacyScript;
        public bool HasParrelSync;

        /// <summary>Whether this is a build of the game, with no editor.</summary>
        public bool IsBuild;

        /// <summary>Whether that build is not a development build, though it has the package's code.</summary>
        public bool IsRelease;

        public bool IsBatchMode;
        public bool IsImportWorker;
    }
}
