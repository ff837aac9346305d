using static Scenarios.Check;

namespace Scenarios
{
    /// <summary>A stop in two steps.</summary>
    internal static class Halting
    {
        [InEveryUnity]
        public static void AHaltedGameRunsNoFrameAndItsShutdownCounts(Rig rig)
        {
            rig.Open();
            rig.Follow("play", "playing");
            rig.Plant("error on disable");
            Equal(rig.Ask("halt"), null);
            rig.UntilReported("exiting");
            var frame = rig.Editor.Frame;
            rig.Run(1);
            Equal(rig.Story("detached", "editing"), "");
            rig.Follow("stop", "editing");
            Equal((rig.Editor.Frame, rig.Node.CountOf("something broke"), rig.Node.Leads), (frame, 1, ""));
            rig.Follow("play", "playing");
        }

        public static void AHaltedGameThatHearsNothingEnds(Rig rig)
        {
            rig.Open();
            rig.Follow("play", "playing");
            rig.Follow("halt", "exiting");
            That(rig.Ask("step", "{'frames': 1}") != null, "a step is refused");
            rig.UntilReported("editing");
            Equal(rig.Node.Leads, "");
        }

        [InUnity("plain", "no reload")]
        public static void APlayAfterAHaltIsANewOne(Rig rig)
        {
            rig.Open();
            rig.Plant("assert");
            rig.Follow("play", "playing");
            rig.Follow("halt", "exiting");
            rig.Follow("play", "playing");
            Equal((rig.Node.State.Count("play"), rig.Node.CountOf("no fuel")), (2, 1));
            Equal(rig.Story("playing", "editing"), "playing, editing, playing");
        }

        [InUnity("plain", "deferred")]
        public static void AUsersStopWaitsForTheNode(Rig rig)
        {
            rig.Open();
            rig.Follow("play", "playing");
            rig.Node.AnswersAUsersStop = false;
            var polls = 0;
            string? beforeTheStop = null;
            rig.Editor.Meanwhile = () =>
            {
                rig.Node.Poll();
                if (rig.Node.Leads != "exiting" || ++polls != 5) return;
                beforeTheStop = rig.Story("detached", "editing");
                rig.Node.Send("stop");
            };
            rig.Press(editor => editor.SetPlaying(false), "editing");
            Equal((beforeTheStop, rig.Notes("detached").Count), ("", 3));
        }
    }
}
