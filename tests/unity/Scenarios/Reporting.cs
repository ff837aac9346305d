using System.Linq;
using UnityEngine;
using static Scenarios.Check;

namespace Scenarios
{
    internal static class Reporting
    {
        public static void AContributionThatThrowsIsRefusedAndUndoneAndTheOthersRun(Rig rig)
        {
            rig.Open();
            rig.Plant("refusal");
            rig.PlayAndStop();
            Equal(rig.Node.Report("refused"), "[{'name':'Second','reason':'InvalidOperationException: no audio device'}]");
            Equal(
                rig.Story("attached", "detached", "editing"),
                "attached First, attached Second, detached Second, attached Third, detached Third, detached First, editing");
            Equal(rig.Node.Report("leaks"), "[]");
            rig.Plant("");
            rig.PlayAndStop();
            Equal(rig.Node.Report("refused"), "[]");
        }

        public static void ATeardownThatThrowsIsReportedAndTheOthersRun(Rig rig)
        {
            rig.Open();
            rig.Plant("bad teardown");
            rig.PlayAndStop();
            Contains(rig.Node.Report("refused"), "its teardown threw InvalidOperationException: still in use");
            Equal(rig.Notes("detached").Count, 3);
        }

        public static void ContributionsAreAttachedAgainAfterAReloadInPlay(Rig rig)
        {
            rig.Open();
            rig.Follow("play", "playing");
            rig.Follow("pause", "paused");
            rig.Editor.Reload();
            rig.Settle();
            Equal(rig.Node.State.String("state"), "paused");
            rig.Follow("stop", "editing");
            Equal(
                rig.Story("attached First", "detached First"),
                "attached First, detached First, attached First, detached First");
            Equal((rig.Node.Report("leaks"), rig.Node.Leads), ("[]", ""));
        }

        public static void FramesAreReportedAtMostTenTimesASecondAndAnIdleEditorIsSilent(Rig rig)
        {
            rig.Open();
            var before = rig.Node.Received.Count;
            rig.Run(30);
            Equal(rig.Node.Received.Count, before);
            rig.Follow("play", "playing");
            before = rig.Node.All("state").Count;
            rig.Run(3);
            That(rig.Node.All("state").Count - before is >= 15 and <= 31, "three seconds took up to 30 reports");
            That(rig.Node.State.Count("frame") >= rig.Editor.Frame - 3, "the frame is fresh");
        }

        public static void UnsavedWorkAndTheSceneAreReportedAndStandThroughPlay(Rig rig)
        {
            rig.Open();
            Equal(rig.Node.State["unsaved"], false);
            (rig.Editor.IsSceneDirty, rig.Editor.ScenePath) = (true, "Assets/Arena.unity");
            rig.Until("unsaved work", () => rig.Node.State.Flag("unsaved"));
            rig.Follow("play", "playing");
            rig.Run(1);
            Equal((rig.Node.State.Flag("unsaved"), rig.Node.State.String("scene")), (true, "Assets/Arena.unity"));
        }

        public static void ConsoleLinesArriveIntactWithTheirLevel(Rig rig)
        {
            rig.Open();
            rig.Editor.Scripts.Log(LogType.Log, "\"quoted\"\\ \n\u001b ゲーム 🎮");
            rig.Editor.Scripts.Log(LogType.Warning, new string('é', 1 << 20));
            rig.Editor.Scripts.Log(LogType.Exception, "Boom", "Kart.Update () (at Assets/Kart.cs:7)\nmore");
            rig.Editor.Reload();
            rig.Settle();
            Equal(
                string.Join("|", rig.Node.All("log").Select(line => $"{line["level"]} {line["text"]}")),
                $"info \"quoted\"\\ \n\u001b ゲーム 🎮|warning {new string('é', 1022)}…|error Assets/Kart.cs:7: Boom");
        }

        public static void AFloodFromAnotherThreadIsCutAndCounted(Rig rig)
        {
            rig.Open();
            rig.Plant("flood");
            rig.Follow("play", "playing");
            rig.Until("the lines", () => rig.Node.All("log").Count == 1001);
            Equal(rig.Node.All("log").Count(line => line.String("text")!.Contains("dropped 501 Console lines")), 1);
        }
    }
}
