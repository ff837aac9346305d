using System;
using System.Linq;
using System.Text;
using Playsync;
using static Scenarios.Check;

namespace Scenarios
{
    /// <summary>The node gives the game of <c>Controls.cs</c> input, and reads it.</summary>
    internal static class Driving
    {
        private const string Space = "'input': {'kind': 'key', 'name': 'Space'}";

        [InUnity("plain", "background")]
        public static void EachInputIsHeldForExactlyItsFrames(Rig rig)
        {
            Play(rig);
            // The real keyboard reports all the while that nothing is down.
            rig.Plant("typist");
            foreach (var (input, seen) in new[]
            {
                ("'key', 'name': 'SPACE'", "space=1 for 30"),
                ("'key', 'name': 'Ctrl+S'", "s=1 for 30, leftCtrl=1 for 30"),
                ("'action', 'name': 'player/jump'", "space=1 for 30"),
                ("'action', 'name': 'Move/left'", "a=1 for 30"),
                ("'action', 'name': 'ui_left'", "leftArrow=1 for 30"),
                ("'mouse', 'name': 'right'", "rightButton=1 for 30"),
                ("'mouse', 'name': 'wheel_down'", "scroll/y=-1 for 1"),
                ("'button', 'name': 'a'", "buttonSouth=1 for 30"),
                ("'axis', 'name': 'left_y', 'value': -0.5", "leftStick/y=0.5 for 30"),
            })
            {
                Equal(Gets(rig, $"'press', 'frames': 30, 'input': {{'kind': {input}}}"), seen);
            }
            Equal(Gets(rig, $"'press', 'frames': 1, 'dry': true, {Space}"), "");
            Equal(Gets(rig, "'type', 'text': 'hé'"), "text h, text é");
            Equal(Gets(rig, "'click', 'target': '7,90'"), "leftButton=1 for 1");
            Drive(rig, "'point', 'by': [1, 2]");
            Equal(Drive(rig, "'get', 'what': 'mouse'"), "{'value':[8,92]}");
        }

        [InUnity("plain", "deferred")]
        public static void InAPauseInputWaitsForStepsAndTwoPressesStayTwo(Rig rig)
        {
            Play(rig);
            rig.Follow("pause", "paused");
            foreach (var order in new[] { $"'press', 'frames': 2, {Space}", $"'hold', {Space}", "'release'" }) Drive(rig, order);
            rig.Follow("step", "paused", "{'frames': 3}");
            Equal(rig.Story("got"), "got space=1 for 1");
            Drive(rig, $"'press', 'frames': 3, {Space}");
            Drive(rig, "'click', 'target': 'Host'");
            Equal(rig.Notes("got").Count, 1);
            rig.Follow("step", "paused", "{'frames': 9}");
            rig.Until("the steps", () => rig.Notes("got").Count == 4);
            Equal(rig.Story("got"), "got space=1 for 1, got click at 100, got space=1 for 1, got space=1 for 3");
            Contains(Drive(rig, "'wait', 'frames': 1"), "is paused");
        }

        [InUnity("no reload")]
        public static void NothingStaysDownAfterStopOrWithoutANode(Rig rig)
        {
            Play(rig);
            Drive(rig, $"'hold', {Space}");
            Drive(rig, "'hold', 'input': {'kind': 'button', 'name': 'a'}");
            Drive(rig, "'wait', 'frames': 2");
            Equal(Drive(rig, "'get', 'what': 'down'"), "{'value':2}");
            rig.Follow("stop", "editing");
            Equal(rig.Notes("got").Last(), "got ended with 0 down and 1 devices");

            rig.Follow("play", "playing");
            Drive(rig, "'hold', 'input': {'kind': 'key', 'name': 'D'}");
            Drive(rig, "'wait', 'frames': 2");
            rig.Node.Dispose();
            rig.Until("the release", () => rig.Notes("got d=1").Count == 1);
        }

        public static void TheMenuIsClickedTypedIntoAndRead(Rig rig)
        {
            Play(rig);
            Equal(Gets(rig, "'click', 'target': 'Host'"), "click at 100");
            Equal(Gets(rig, "'click', 'target': 'Blue/Join'"), "click at 350");
            Equal(Gets(rig, "'click', 'target': '305,0'"), "click at 300");
            Drive(rig, "'type', 'into': 'Your name', 'text': 'An'");
            Drive(rig, "'type', 'text': 'n'");
            Contains(Gets(rig, "'press', 'frames': 1, 'input': {'kind': 'key', 'name': 'Enter'}"), "name Ann,");
            Equal(Drive(rig, @"'type', 'into': 'Password', 'text': 'hunter2\n'"), "{'secret':true}");
            Equal(rig.Notes("got").Last(), "got password hunter2");
            Equal(Drive(rig, "'texts'"), "{'value':['Host','Host','Start','Far','Quit','Go','Go','Ann']}");
            Equal(Drive(rig, "'tree', 'target': 'Password'"), "{'value':{'nodes':[{'depth':0,'name':'Password','kind':'TMP_InputField'},"
                + "{'depth':1,'name':'Shown','kind':'TextMeshProUGUI'}],'more':0}}");

            // Nothing is drawn there, so no ray hits anything.
            rig.Options.IsBatchMode = true;
            Equal(Gets(rig, "'click', 'target': 'Host'"), "click at 100");
            Contains(Drive(rig, "'shot'"), "without -batchmode");
        }

        public static void WhatCannotBeUsedSaysWhy(Rig rig)
        {
            Play(rig);
            foreach (var (order, answer) in new[]
            {
                ("'click', 'target': 'Hots'", "'why':'missing','candidates':['Host','Start',"),
                ("'click', 'target': 'Go'", "'why':'ambiguous','candidates':['Red/Join','Blue/Join']"),
                ("'click', 'target': 'Kick'", "'why':'hidden'"),
                ("'click', 'target': 'Far'", "'why':'hidden'"),
                ("'click', 'target': 'Start'", "'why':'disabled'"),
                ("'click', 'target': 'Quit'", "'why':'covered','by':'Shade'"),
                ("'type', 'text': 'x', 'into': 'Title'", "takes no text"),
                ("'hold', 'input': {'kind': 'action', 'name': 'Jump'}", "'ambiguous','candidates':['Player/Jump','Kart/Jump']"),
                ("'hold', 'input': {'kind': 'action', 'name': 'Move'}", "'Player/Move/up','Player/Move/left','Kart/Jump'],'by':'action'"),
                ("'hold', 'input': {'kind': 'key', 'name': 'Spcae'}", "'by':'key'"),
                ("'hold', 'input': {'kind': 'button', 'name': 'guide'}", "no button `guide`"),
                ("'get', 'what': 'spcae'", "'candidates':['space','down','mouse','long'],'by':'key'"),
                ("'get', 'what': 'long'", "watch its parts"),
                ("'get', 'what': 'Kart:speed'", "Playtest.Watch"),
                ("'call', 'target': 'Kart', 'method': 'Boost'", "cannot `call`"),
            })
            {
                Contains(Drive(rig, order), answer);
            }
            That(!Drive(rig, "'actions'").Contains("Fire"), "a monkey gets no action that clicks");
            Equal(rig.Story("got"), "");
        }

        public static void WithoutThePackagesValuesAndPicturesRemain(Rig rig)
        {
            rig.Open();
            rig.Plant("watch each frame");
            rig.Follow("play", "playing");
            Contains(Drive(rig, $"'hold', {Space}"), "legacy `Input` class cannot be driven; install com.unity.inputsystem");
            Contains(Drive(rig, "'click', 'target': 'Host'"), "com.unity.ugui");
            Equal(Drive(rig, "'get', 'what': 'track'"), "{'value':'oval'}");

            string Picture(string parameters) =>
                Encoding.ASCII.GetString(Convert.FromBase64String(Answer(rig, $"'shot'{parameters}").Object("result")!.Object("value")!.String("data")!));
            var first = Picture("");
            Equal(Picture(", 'width': 160"), "160 by 90");
            var rest = Picture($", 'from': {first.Length}");
            Equal((first.Length, first.Length + rest.Length, rest[^8..]), (384 << 10, 500_000, "IEND1234"));
            rig.Follow("pause", "paused");
            Contains(Drive(rig, "'shot'"), "drew no frame");
        }

        private static void Play(Rig rig)
        {
            rig.Options.HasPackages = true;
            rig.Open();
            rig.Follow("play", "playing");
        }

        private static Json Answer(Rig rig, string order)
        {
            var id = rig.Node.Send("drive", $"{{'do': {order}}}");
            rig.Until($"an answer to {order}", () => rig.Node.AnswerTo(id) != null);
            return rig.Node.AnswerTo(id)!;
        }

        /// <summary>The refusal, or else the result without its frame.</summary>
        private static string Drive(Rig rig, string order)
        {
            var answer = Answer(rig, order);
            if (answer.Object("result") is not Json result) return answer.Object("error")!.String("message")!;
            That(result.Count("frame") != null, "the answer has a frame");
            result["frame"] = null;
            return result.ToString().Replace('"', '\'');
        }

        /// <summary>What the game has had of an order by the time of its answer.</summary>
        private static string Gets(Rig rig, string order)
        {
            var before = rig.Notes("got ").Count;
            Equal(Drive(rig, order), "{}");
            return string.Join(", ", rig.Notes("got ").Skip(before).Select(note => note[4..]));
        }
    }
}
