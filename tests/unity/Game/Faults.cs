using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using Imitation;
using Playsync;
using UnityEngine;

namespace Game
{
    /// <summary>
    /// The errors, verdicts and values that a test can plant. One happens in <c>Awake</c>, unless its name
    /// is followed by "each frame", "on load" or "on disable".
    /// </summary>
    internal static class Faults
    {
#if !UNITY_EDITOR
        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
#endif
        public static void Load()
        {
            ScriptDomain.Awake += () => Commit("");
            ScriptDomain.Frame += () => Commit(" each frame");
            ScriptDomain.Disable += () => Commit(" on disable");
            if (Environment.GetEnvironmentVariable("STAGE") is string stage) Conformance.Load(stage);
            Commit(" on load");
        }

        public static bool IsPlanted(string fault) => ScriptDomain.Editor.Session.Get("Planted")?.Split(',').Contains(fault) == true;

        private static void Commit(string when)
        {
            bool Has(string fault) => IsPlanted(fault + when);
            if (Has("chatter")) Repeat(1100, i => Debug.Log($"{i} {new string('x', 2000)}"));
            if (Has("many errors")) Repeat(300, i => ScriptDomain.Editor.Scripts.Log(LogType.Error, $"error {i}"));
            if (Has("error")) Debug.LogError(Here("something broke"));
            if (Has("thread error")) Task.Run(() => Debug.LogError(Here("a job broke"))).Wait();
            if (Has("assert")) Debug.Assert(false, Here("no fuel"));
            if (Has("break")) Break();
            if (Has("serve")) Lobby.Serve();
            if (Has("join")) Lobby.Join(speed: IsPlanted("slip") ? 0.10000001f : 0.1f);
            if (Has("greet")) Lobby.Greet();
            if (Has("part")) Debug.Log(Part());
            if (Has("watch")) Judge.Show(Time.frameCount, Time.captureDeltaTime);
            if (Has("many keys")) Repeat(300, i => Playtest.Watch($"key {i}", new string('x', i == 0 ? 2000 : 1)));
            if (Has("check")) Judge.Compare(Time.frameCount);
            if (Has("bad checks")) Repeat(3, i => Playtest.Check("bad", i - 1, i == 2 ? new { address = IntPtr.Zero } : null));
            if (Has("large check")) Playtest.Check("world", Time.frameCount, (new byte[65_536], new int[16_384]));
            if (Has("near check")) Playtest.Check("fuel", 0, 1.5, tolerance: 0.25);
            if (Has("many checks")) Task.Run(() => Repeat(2000, i => Playtest.Check("big", i, new string('é', 1000)))).Wait();
            if (Has("failure")) Judge.Lose(Time.frameCount);
            if (Has("success")) Task.Run(Judge.Win).Wait();
            if (Has("exception")) Throw();
        }

        private static string Part() =>
            $"{Playtest.Name} is '{Playtest.Role}' {Playtest.Index} of {Playtest.Count} [{string.Join("+", Playtest.Tags)}], "
            + $"{Playtest.Players} meet at {Playtest.ServerAddress}:{Playtest.ServerPort}";

        private static void Throw() => throw new InvalidOperationException(Here("no wheels"));

        private static void Break()
        {
            Debug.Break(); Here("Debug.Break");
        }

        private static void Repeat(int times, Action<int> action)
        {
            for (var i = 0; i < times; i++) action(i);
        }

        /// <summary>Notes the line on which the compiler saw a fault, for a test to compare with the report.</summary>
        private static string Here(string text, [CallerLineNumber] int line = 0)
        {
            ScriptDomain.Editor.Session.Set($"Line of {text}", $"{line}");
            return text;
        }
    }
}
