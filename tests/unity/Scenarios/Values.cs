using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using Playsync;
using UnityEngine;
using static Scenarios.Check;

namespace Scenarios
{
    /// <summary>Watched values, checks and the frame rate.</summary>
    internal static class Values
    {
        private enum Gear { Low, High }

        public static void EachKindOfValueIsWrittenAsTheOtherBridgesWriteIt(Rig _)
        {
            var cases = new (object? Value, string Json)[]
            {
                (null, "null"),
                (new object[] { true, "a\n", 'c', Gear.High, 1.5m }, @"[true,'a\u000a','c',1,1.5]"),
                ((long.MinValue, ulong.MaxValue), "[-9223372036854775808,18446744073709551615]"),
                (new[] { 0.1, 0.1 + 0.2, 1e300, 2 }, "[0.1,0.30000000000000004,1E+300,2]"),
                (0.1f, "0.10000000149011612"),
                (new[] { float.NaN, float.PositiveInfinity, float.NegativeInfinity }, "['NaN','Infinity','-Infinity']"),
                (new Vector3(1, 2.5f, -3), "[1,2.5,-3]"),
                (new Vector2Int(4, 5), "[4,5]"),
                ((new Quaternion { w = 1 }, new Color { r = 1, a = 0.5f }), "[[0,0,0,1],[1,0,0,0.5]]"),
                (new Dictionary<object, object?> { [1.5] = null, [Gear.Low] = new List<int>() }, "{'1.5':null,'0':[]}"),
                (new { x = 1, y = new Kart() }, "{'x':1,'y':{'fuel':3,'Lap':2}}"),
                (Guid.Empty, "'00000000-0000-0000-0000-000000000000'"),
                (new Material(), "'UnityEngine.Material'"),
                (new Dictionary<object, int> { [new Vector2Int(4, 5)] = 1, [true] = 2, ["a"] = 3 }, "{'[4,5]':1,'true':2,'a':3}"),
                (new Unity.Collections.FixedString32Bytes[1], "['Ada']"),
                (new Buffer { FixedElementField = 7 }, "[7,0,0]"),
                (new { world = new List<byte>(new byte[1025]) }, "{'world':'1025 bytes, md5 0ad4cf7b35f62b8ff9c73f481594fbdd'}"),
                (new byte[] { 1, 2 }, "[1,2]"),
                (new Truck(), "{'fuel':9,'Kart.fuel':3,'Lap':2}"),
            };
            var culture = CultureInfo.CurrentCulture;
            CultureInfo.CurrentCulture = new CultureInfo("de-DE");
            var written = cases.Select(one => ValueWriter.Write(one.Value, 1000)?.Replace('"', '\'')).ToList();
            CultureInfo.CurrentCulture = culture;
            Equal(string.Join("\n", written), string.Join("\n", cases.Select(one => one.Json)));
        }

        public static void AHashDependsOnTheValueAndNotOnTheOrderOfKeys(Rig _)
        {
            var hash = ValueWriter.Hash(new Dictionary<int, double> { [1] = 0, [2] = 5 });
            Equal(ValueWriter.Hash(new Dictionary<int, double> { [2] = 5, [1] = -0.0 }), hash);
            That(ValueWriter.Hash(new Dictionary<int, double> { [1] = 5, [2] = 0 }) != hash, "other values show");
        }

        public static void RandomNumberGeneratorsAreEqualOnlyWhileTheyAreInStep(Rig _)
        {
            var (one, other) = (new System.Random(1), new System.Random(1));
            Equal(ValueWriter.Write(one, 1000), ValueWriter.Write(other, 1000));
            other.Next();
            That(ValueWriter.Write(one, 1000) != ValueWriter.Write(other, 1000), "the extra number shows");
        }

        public static void WhatHasNoEndThrowsOrCannotBeComparedIsNotWritten(Rig _)
        {
            var cycle = new List<object>();
            cycle.AddRange(new[] { cycle, cycle });
            var endless = Enumerable.Repeat(Enumerable.Repeat(0, int.MaxValue), int.MaxValue);
            var throwing = new[] { 0 }.Select(zero => 1 / zero);
            var equalKeys = new Dictionary<Kart, int> { [new Kart()] = 1, [new Kart()] = 2 };
            var native = new { address = new IntPtr(8) };
            foreach (var value in new object[] { cycle, endless, throwing, new string('x', 999), equalKeys, native })
            {
                Equal(ValueWriter.Write(value, 1000), null);
            }
        }

        [InUnity("no reload")]
        public static void ChangedValuesGoTenTimesASecondAndTheFrameRateOnce(Rig rig)
        {
            rig.Open();
            rig.Plant("watch each frame");
            rig.Follow("play", "playing");
            Equal(Sent(rig).Count(values => values["track"] != null), 1);
            rig.Node.Received.Clear();
            rig.Run(3);
            That(Sent(rig).Count(values => values["frame"] != null) is >= 15 and <= 31, "three seconds took up to 30");
            That(Sent(rig).All(values => values["track"] == null), "what stays the same is not sent again");

            rig.Plant("");
            rig.Follow("pause", "paused");
            rig.Node.Received.Clear();
            rig.Run(2);
            rig.Follow("resume", "playing");
            rig.Run(2);
            Equal(string.Join(" ", rig.Node.All("values").Select(values => values["fps"])), "20 20");
        }

        [InUnity("no reload", "deferred")]
        public static void ValuesAndChecksArriveAheadOfAPauseAStepAndAStop(Rig rig)
        {
            rig.Open();
            rig.Plant("watch each frame,check each frame");
            rig.Follow("play", "playing");
            rig.Follow("pause", "paused");
            AreAheadOf("paused");
            rig.Follow("step", "paused", "{'frames': 2}");
            AreAheadOf("paused");
            rig.Follow("resume", "playing");
            rig.Follow("stop", "editing");
            AreAheadOf("exiting");
            Equal(Checks(rig), string.Join(" ", Enumerable.Range(1, rig.Editor.Frame).Select(tick => $"laps {tick} [{tick}]")));

            // The next play starts from nothing.
            rig.Node.Received.Clear();
            rig.Follow("play", "playing");
            Equal(Sent(rig).First().String("track"), "oval");

            void AreAheadOf(string state)
            {
                var frame = rig.Editor.Frame;
                var index = rig.Node.IndexOf("state", state == "paused" ? $"\"paused\",\"frame\":{frame}," : state);
                var values = rig.Node.Received.Take(index).Last(call => call.String("method") == "values").Object("params")!;
                Equal(values.Count("frame"), frame);
                That(rig.Node.IndexOf("values", $"{{\"frame\":{frame}}}") < index, "the value came first");
                That(rig.Node.IndexOf("checks", $"[{frame}]") < index, "the check came first");
            }
        }

        [InUnity("no reload")]
        public static void ANewNodeHearsAllValuesAndTheChecksOfTheFirstSecondsWithoutOne(Rig rig)
        {
            rig.Open();
            rig.Plant("watch");
            rig.Follow("play", "playing");
            rig.Node.Dispose();
            File.Delete(Path.Combine(rig.Home, "node.json"));
            rig.Until("the loss", () => rig.Editor.Scripts.DrawPreferences().Contains("No node"));
            var first = rig.Editor.Frame + 1;
            rig.Plant("check each frame");
            rig.Run(10);
            rig.Plant("");
            rig.Node = new MockNode(rig.Home);
            rig.Until("the values", () => Sent(rig).Any(values => values.String("track") == "oval"));
            That(Checks(rig).StartsWith($"laps {first} "), "none is missing after the loss");
            That(!Checks(rig).Contains($"laps {first + 150} "), "a game with no node checks nothing");
        }

        [InUnity("no reload")]
        public static void WhatIsPastALimitIsCounted(Rig rig)
        {
            long Total(Func<Json, long?> count) => rig.Node.All("checks").Sum(line => count(line) ?? 0);
            rig.Open();
            rig.Plant("many keys,bad checks");
            rig.Follow("play", "playing");
            Equal((Sent(rig).Sum(values => values.Keys.Count()), Sent(rig).First()["key 0"]), (64, "(too large, or unreadable)"));
            rig.Node.IndexOf("log", "dropped for further keys: 10.");
            Equal((Checks(rig), Total(line => line.Count("dropped"))), ("bad 0 null", 2));
            rig.Node.IndexOf("log", "dropped the check of bad on tick -1: a tick starts at 0");
            Equal(rig.Node.All("log").Count(line => line.ToString().Contains("dropped the check")), 1);

            rig.Follow("stop", "editing");
            rig.Node.Received.Clear();
            rig.Plant("near check,large check each frame");
            rig.Follow("play", "playing");
            rig.Run(1);
            rig.Follow("stop", "editing");
            Equal((Total(line => line.Items<object>("checks").Count()), Total(line => line.Count("dropped"))), (rig.Editor.Frame + 1, 0));
            Equal($"{rig.Node.All("checks")[0]["tolerances"]}", "{\"fuel\":0.25}");

            rig.Node.Received.Clear();
            rig.Plant("many checks");
            rig.Follow("play", "playing");
            rig.Until("each to be sent or counted", () => Total(line => line.Items<object>("checks").Count() + (line.Count("dropped") ?? 0)) == 2000);
            That(Total(line => line.Count("dropped")) is > 0 and < 1500, "half a megabyte found room");
            That(rig.Node.All("checks").All(line => line.ToString().Length < 100_000), "the lines are short");
        }

        private static IEnumerable<Json> Sent(Rig rig) => rig.Node.All("values").Select(call => call.Object("values")!);

        private static string Checks(Rig rig) => string.Join(" ", rig.Node.All("checks")
            .SelectMany(line => line.Items<List<object?>>("checks"))
            .Select(check => $"{check[0]} {check[1]} {ValueWriter.Write(check[2], 1000)}"));

        private class Vehicle
        {
            public int Lap { get; } = 2;
        }

        private class Kart : Vehicle
        {
            private readonly int fuel = 3;

            public int Range => 100 / (fuel - 3);
        }

        private sealed class Truck : Kart
        {
            public int fuel = 9;
        }

        // What the compiler makes of "fixed short cells[3]".
        [StructLayout(LayoutKind.Sequential, Size = 6)]
        private struct Buffer
        {
            public short FixedElementField;
        }
    }
}

namespace Unity.Collections
{
    /// <summary>Like Unity's, it is a text that can also be read as a list.</summary>
    internal struct FixedString32Bytes : System.Collections.IEnumerable
    {
        public System.Collections.IEnumerator GetEnumerator() => ToString().GetEnumerator();

        public override string ToString() => "Ada";
    }
}
