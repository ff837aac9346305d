using System;
using System.IO;
using Imitation;
using Playsync;
using UnityEngine;

namespace Game
{
    /// <summary>The conformance game; see <c>tests/conformance/README.md</c>.</summary>
    internal static class Conformance
    {
        private static readonly int Side = int.Parse(Environment.GetEnvironmentVariable("SIDE"));
        private static int? done;
        private static bool grumbles;

        public static void Load(string stage)
        {
            ScriptDomain.Awake += () => (done, grumbles) = (0, false);
            ScriptDomain.Frame += () =>
            {
                if (File.Exists($"{stage}/gone")) Playtest.Fail("left alone");
                var orders = File.ReadAllLines($"{stage}/orders{Side}");
                if (done < orders.Length) Obey(orders[done++!.Value].Split(' '));
            };
            ScriptDomain.Disable += () =>
            {
                if (done == null) return;
                done = null;
                File.WriteAllText($"{stage}/gone", "");
                if (grumbles) Debug.LogError("too late");
            };
        }

        private static void Obey(string[] words)
        {
            switch (words[0])
            {
                case "error":
                    for (var time = 0; time < 3; time++) Debug.LogError("no path");
                    break;
                case "fail":
                    Playtest.Fail("off the track");
                    break;
                case "check":
                    Check(int.Parse(words[1]));
                    break;
                case "grumble":
                    grumbles = true;
                    break;
                case "exit":
                    Playtest.Fail("gave up");
                    ScriptDomain.Editor.Exit(int.Parse(words[1]));
                    break;
            }
        }

        private static void Check(int tick)
        {
            var bytes = new byte[65536];
            var numbers = new int[16384];
            numbers[^1] = bytes[^1] = (byte)(tick == 29 ? Side : 0);
            Playtest.Check("near", tick, Side / 10.0, tolerance: 0.25);
            Playtest.Check("far", tick, Side, tolerance: 0.25);
            Playtest.Check("bytes", tick, bytes);
            Playtest.Check("numbers", tick, numbers);
        }
    }
}
