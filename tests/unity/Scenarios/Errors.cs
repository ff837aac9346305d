using System.IO;
using System.Linq;
using UnityEngine;
using static Scenarios.Check;

namespace Scenarios
{
    internal static class Errors
    {
        [InUnity("plain", "deferred", "hidden events")]
        public static void EachKindArrivesOnceWithTheGamesOwnLineAfterThePlayBegan(Rig rig)
        {
            rig.Open();
            rig.Plant("error,assert,exception");
            rig.Press(editor => editor.SetPlaying(true), "playing");
            Equal(
                rig.Node.Errors,
                $"logged {rig.PlaceOf("something broke")} something broke|script {rig.PlaceOf("no fuel")} no fuel|"
                + $"script {rig.PlaceOf("no wheels")} InvalidOperationException: no wheels");
            That(rig.Node.IndexOf("state", "entering") < rig.Node.IndexOf("error"), "the play began first");
            That(rig.Node.IndexOf("log", "I am Kart") < rig.Node.IndexOf("error"), "the log keeps its order");
            Equal(rig.Node.All("log").Count, 1);
            var stack = rig.Node.All("error").Last().Items<string>("stack").ToList();
            Equal(stack[0], $"{rig.PlaceOf("no wheels")} in Game.Faults.Throw");
            Contains(stack[1], " in Game.Faults.Commit");
        }

        public static void APlayThatIsNoticedLateKeepsItsErrorsAndItsVerdict(Rig rig)
        {
            (rig.Options.HidesPlayModeEvents, rig.Options.ReloadsOnPlay) = (true, false);
            (rig.Options.UpdatePeriod, rig.Options.HeedsSignalTick) = (3, false);
            rig.Open();
            rig.Plant("assert,failure");
            rig.Press(editor => editor.SetPlaying(true), "playing");
            var began = rig.Node.IndexOf("state", "entering");
            That(began < rig.Node.IndexOf("error") && began < rig.Node.IndexOf("verdict"), "the play began first");
        }

        [InUnity("no reload")]
        public static void ThePlaceIsTheInnermostFrameOfTheProjectOnEverySystem(Rig rig)
        {
            const string Log = "UnityEngine.Debug:LogError (object)\n";
            const string List = "System.Collections.Generic.List`1[T].get_Item (System.Int32 index) (at <0a1b2c>:0)\n";
            const string Package = "Unity.Netcode.Rpc:Send () (at ./Library/PackageCache/netcode@1.8/Rpc.cs:40)\n";
            const string Engine = "UnityEngine.GUIUtility:ProcessEvent (int) (at /Users/build/unity/GUIUtility.cs:189)\n";
            var project = rig.Options.Project;
            var cases = new (string Trace, string Place)[]
            {
                (Log + "Kart:Update () (at Assets/Kart.cs:12)\nRace:Run () (at Assets/Race.cs:3)\n", "Assets/Kart.cs:12"),
                (List + Package + "Kart.Go () (at Assets/My (é) 1/Kart.cs:5)\n", "Assets/My (é) 1/Kart.cs:5"),
                ("Kart.Go () (at Assets\\Cars\\Kart.cs:6)\r\nRace.Run () (at Assets\\Race.cs:3)\r\n", "Assets/Cars/Kart.cs:6"),
                ($"Kart.Go () (at {project.ToUpperInvariant().Replace('/', '\\')}\\Assets\\Kart.cs:7)", "Assets/Kart.cs:7"),
                ($"  at Kart.Go (System.Int32 in) [0x0001a] in {project}/Assets/Kart.cs:8 \n", "Assets/Kart.cs:8"),
                ("   at Kart.Go() in C:\\Shared Code\\Kart.cs:line 9\r\n", "C:/Shared Code/Kart.cs:9"),
                (Package + "Cars.Wheel:Turn () (at ./Packages/com.us.cars/Wheel.cs:2)\n", "Packages/com.us.cars/Wheel.cs:2"),
                ("Playsync.Leaks.Track () (at Packages/com.playsync.bridge/Leaks.cs:1)\nA.B () (at Assets/A.cs:4)", "Assets/A.cs:4"),
                (Log + Package + Engine, "Library/PackageCache/netcode@1.8/Rpc.cs:40"),
                (Log + List + Engine, ":"),
                ("Kart.Go () (at Assets/Kart.cs:99999999999999999999)\nKart.Go () (at Assets/Kart.cs:0)", ":"),
                (string.Concat(Enumerable.Repeat("x (at ", 100_000)), ":"),
                ("", ":"),
            };
            rig.Open();
            rig.Follow("play", "playing");
            for (var i = 0; i < cases.Length; i++) rig.Editor.Scripts.Log(LogType.Exception, $"{i}", cases[i].Trace);
            rig.Settle();
            Equal(rig.Node.Errors, string.Join("|", cases.Select((one, i) => $"script {one.Place} {i}")));
        }

        public static void NoneIsLostAroundAReloadOrAtTheEndOfThePlay(Rig rig)
        {
            rig.Open();
            rig.Plant("assert on disable,thread error on disable,error on load");
            rig.Follow("play", "playing");
            Equal(Counts(rig), (1, 1, 1));
            rig.Editor.Reload(announced: false);
            rig.Settle();
            rig.Follow("stop", "editing");
            Equal(Counts(rig), (3, 3, 2));
            Equal(rig.Node.All("error", "state").Last().String("state"), "editing");

            static (long, long, long) Counts(Rig rig) =>
                (rig.Node.CountOf("no fuel"), rig.Node.CountOf("a job broke"), rig.Node.CountOf("something broke"));
        }

        [InUnity("no reload")]
        public static void NoneIsLostBehindAFloodThoughTheNodeStallsThroughAReload(Rig rig)
        {
            rig.Open();
            rig.Follow("play", "playing");
            rig.Node.IsReading = false;
            rig.Plant("chatter each frame");
            rig.Run(0.14);
            rig.Plant("chatter each frame,assert each frame,failure each frame");
            rig.Run(0.01);
            rig.Plant("");
            rig.Editor.Reload();
            rig.Node.IsReading = true;
            rig.Until("the verdict", () => rig.Node.All("verdict").Count == 1);
            Equal(rig.Node.CountOf("no fuel"), 1);
        }

        [InUnity("no reload")]
        public static void RepeatsAreCountedAndSentTwiceASecond(Rig rig)
        {
            rig.Open();
            rig.Plant("exception each frame");
            rig.Follow("play", "playing");
            rig.Run(5);
            rig.Follow("stop", "editing");
            Equal(rig.Node.CountOf("no wheels"), rig.Editor.Frame);
            Equal(rig.Node.All("error")[0].Count("total"), 1);
            That(rig.Editor.Frame > 100 && rig.Node.All("error").Count <= 14, "a hundred frames took few messages");
        }

        [InUnity("no reload")]
        public static void TooManyDifferentErrorsAreSentOneByOneAndLeaveRoomForAnException(Rig rig)
        {
            rig.Open();
            rig.Plant("many errors,exception");
            rig.Follow("play", "playing");
            Equal((rig.Node.CountOf("error "), rig.Node.CountOf("no wheels")), (300, 1));
            Equal(rig.Node.All("error").Count(error => error["total"] == null), 200);
        }

        public static void ANewNodeHearsOfThePlayThatIsOverThoughItHadAFloodAndAReload(Rig rig)
        {
            rig.Open();
            rig.PlayAndStop();
            rig.Plant("failure,exception");
            rig.Follow("play", "playing");
            rig.Node.Dispose();
            rig.Until("the loss", () => rig.Editor.Scripts.DrawPreferences().Contains("No node"));
            for (var i = 0; i < 1200; i++) rig.Editor.Scripts.Log(LogType.Exception, $"flood {i}");
            rig.Plant("");
            rig.Editor.SetPlaying(false);
            rig.Settle();
            rig.Editor.Reload();
            rig.Node = new MockNode(rig.Home);
            rig.Until("the verdict", () => rig.Node.All("verdict").Count == 1);
            Equal((rig.Node.State.Count("play"), rig.Node.All("verdict")[0].Count("play")), (2, 2));
            Equal((rig.Node.CountOf("no wheels"), rig.Node.CountOf("flood"), rig.Node.CountOf("further errors")), (1, 99, 1101));
            Contains(rig.Node.Errors, "script : further errors");

            rig.Follow("play", "playing");
            Equal((rig.Node.State.Count("play"), rig.Node.CountOf("")), (3, 0));
        }

        [InUnity("no reload")]
        public static void AnErrorBetweenPlaysIsOnlyALogLine(Rig rig)
        {
            rig.Open();
            rig.Editor.ErrorPause = true;
            for (var i = 0; i < 3; i++) rig.Editor.Scripts.Log(LogType.Exception, "a tool broke");
            rig.Press(editor => editor.SetPlaying(true), "playing");
            Equal(rig.Node.Errors, "");
            That(rig.Node.IndexOf("log", "3 × a tool broke") < rig.Node.IndexOf("state", "entering"), "it came first");
        }

        [InUnity("no reload")]
        public static void ErrorsWaitForANodeThatComesDuringThePlay(Rig rig)
        {
            rig.Node.Dispose();
            File.Delete(Path.Combine(rig.Home, "node.json"));
            rig.OpenAlone();
            rig.Plant("assert");
            rig.Editor.SetPlaying(true);
            rig.Run(2);
            rig.Node = new MockNode(rig.Home);
            rig.Until("the error", () => rig.Node.CountOf("no fuel") == 1);
        }

        public static void ACompileErrorWithoutAPlaceIsListedOnce(Rig rig)
        {
            rig.Open();
            rig.Editor.Compiler.EditScripts("error CS2001: Source file A.cs could not be found");
            rig.Follow("play", "editing");
            Equal(rig.Node.Errors, "script : error CS2001: Source file A.cs could not be found");
        }

        public static void CompileErrorsThatStopAPlayAreItsErrors(Rig rig)
        {
            const string First = "script Assets/Cars (old)/A.cs:3 error CS1002: ; expected";
            rig.Open();
            rig.Editor.Compiler.EditScripts(
                @"Assets\Cars (old)\A.cs(3,1): error CS1002: ; expected", "Assets/B.cs(9,2): error CS0103: no `x`");
            rig.Follow("play", "editing");
            Equal(rig.Node.Errors, $"{First}|script Assets/B.cs:9 error CS0103: no `x`");
            Equal(rig.Node.All("error", "state").Last().String("state"), "editing");

            // Nothing is compiled again, so the Console says nothing this time.
            rig.Node.Received.Clear();
            rig.Follow("play", "editing");
            Equal(rig.Node.Errors, First);
            That(rig.Node.IndexOf("state", "entering") < rig.Node.IndexOf("error"), "the play began first");
        }
    }
}
