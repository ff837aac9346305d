using System.IO;
using System.Linq;
using static Scenarios.Check;

namespace Scenarios
{
    /// <summary>The game's part in a play, the project's settings, consent and the session window.</summary>
    internal static class Playtests
    {
        private const string Settings = "Kart/ProjectSettings/Playsync.json";

        private const string Status = @"'result': {
            'sessions': [{'name': 'Other', 'state': 'editing'}, {'name': 'Game', 'state': 'paused', 'problems': ['2 servers'],
                'paused_by': {'name': 'guest', 'reason': 'no fuel'}, 'findings': [
                    {'kind': 'logged-error', 'message': 'elsewhere', 'file': 'Assets/../../x.cs', 'line': 1, 'fails': false},
                    {'kind': 'script-error', 'name': 'guest', 'message': 'no wheels', 'file': 'Assets/Kart.cs', 'line': 12, 'fails': true}]}],
            'peers': [{'id': 'n2', 'name': 'laptop'}],
            'editors': [
                {'id': 'e2', 'name': '<b>guest', 'node': 'n2', 'session': 'Game', 'state': 'paused', 'fps': 59.7, 'withheld': 'ask'},
                {'id': 'e3', 'name': 'stranger', 'session': 'Other', 'state': 'editing'},
                {'id': 'e1', 'name': 'host', 'node': 'n1', 'session': 'Game', 'role': 'server', 'state': 'paused',
                    'verdict': {'passed': true}, 'suspects': [{'category': 'Mesh', 'count': 2}]}]}";

        [InUnity("plain", "no reload")]
        public static void AwakeKnowsItsPartFromTheSetupOrFromThePlayThatOutranksIt(Rig rig)
        {
            string Part() => rig.Notes("Log: ").Last(note => note.Contains("meet"))[5..];
            rig.Open();
            rig.Plant("part");
            rig.PlayAndStop();
            Equal(Part(), "Kart is '' 1 of 1 [], 1 meet at :0");

            rig.Node.Notify("setup", "{'players': 4, 'server': {'address': '127.0.0.1', 'port': 7777}, "
                + "'entry': {'name': 'host', 'role': 'server', 'index': 2, 'count': 3, 'tags': ['red']}}");
            rig.Ask("ping");
            rig.Press(editor => editor.SetPlaying(true), "playing");
            Equal(Part(), "host is 'server' 2 of 3 [red], 4 meet at 127.0.0.1:7777");
            Equal(rig.Node.All("hello").Last().String("role"), null);
            rig.Follow("stop", "editing");

            rig.SetPreference("Role", "client");
            rig.Follow("play", "playing", "{'players': 2, 'server': {'address': '10.0.0.7', 'port': 70000}}");
            Equal(Part(), "host is 'client' 2 of 3 [red], 2 meet at 10.0.0.7:0");

            // The game keeps its part to the end, and without a node the next has none.
            rig.Plant("part each frame");
            rig.Node.Dispose();
            rig.Until("the loss", () => rig.Editor.Scripts.DrawPreferences().Contains("No node"));
            rig.Editor.Reload();
            rig.Settle();
            Contains(Part(), "2 meet at 10.0.0.7");
            rig.Editor.SetPlaying(false);
            rig.Settle();
            rig.Editor.SetPlaying(true);
            rig.Settle();
            Equal(Part(), "Kart is 'client' 1 of 1 [], 1 meet at :0");
        }

        public static void TheProjectFileIsHandedOverWhenItOrTheNodeIsNew(Rig rig)
        {
            var file = rig.Write("Kart/playsync.toml", "first");
            rig.Open();
            rig.PlayAndStop();
            Equal(rig.Node.All("project").Single().String("file"), file);
            rig.Write("Kart/playsync.toml", "the second");
            rig.Until("the edit", () => rig.Node.All("project").Count == 2);
            rig.Node.Answer("project", "'error': {'message': 'line 1: no such key'}");
            rig.Until("the mistake", () => rig.Story("Warning") == "Warning: Playsync: line 1: no such key");

            rig.Node.Dispose();
            rig.Node = new MockNode(rig.Home);
            rig.Until("the file", () => rig.Node.All("project").Count == 1);
            rig.SetVariable("LAUNCH", "one");
            rig.Open();
            Equal(rig.Node.All("project").Count, 1);
        }

        public static void ProjectSettingsReachTheNodeAndADamagedFileIsLeftAsItIs(Rig rig)
        {
            string Said() => $"{rig.Node.All("hello").Last()["ask"]} {rig.Node.All("hello").Last()["port"]}";
            var file = rig.Write(Settings, @"{""later"": 1}");
            rig.Open();
            rig.SetPreference("Ask Before Following", true);
            rig.SetPreference("Port", 7777);
            rig.SetPreference("Port", "many");
            Contains(rig.Editor.Scripts.DrawPreferences(), "A port is a number");
            Equal(Said(), "True 7777");
            Equal(File.ReadAllText(file).Replace('"', '\''), "{'later':1,'version':1,'ask':true,'port':7777}\n");

            // Nobody is there to answer in an editor that was launched.
            rig.SetVariable("LAUNCH", "one");
            rig.Open();
            Equal(Said(), "False 7777");

            rig.Write(Settings, "<<<<<<< HEAD");
            rig.SetPreference("Port", 1);
            Contains(rig.Editor.Scripts.DrawPreferences(), "Playsync.json cannot be read");
            Equal(File.ReadAllText(file), "<<<<<<< HEAD");
        }

        public static void DamagedSettingsAreOneWarningAndTheEditorAsksBeforeFollowing(Rig rig)
        {
            rig.Write(Settings, "\uFEFF{\r\n  \"ask\": false\r\n}\r\n");
            rig.Open();
            Equal((rig.Node.All("hello").Last().Flag("ask"), rig.Story("Warning")), (false, ""));
            rig.Write(Settings, "<<<<<<< HEAD");
            rig.PlayAndStop();
            rig.PlayAndStop();
            That(rig.Node.All("hello").Last().Flag("ask"), "it asks");
            Contains(rig.Notes("Warning").Single(), "Playsync.json cannot be read");
        }

        public static void AnOfferIsOneConsoleLineAndThreeButtons(Rig rig)
        {
            OpenWindow(rig);
            for (var i = 0; i < 2; i++)
            {
                rig.Node.Notify("setup", "{'players': 1, 'offer': {'node': 'n2', 'name': 'laptop'}}");
                rig.Ask("ping");
                rig.Editor.Reload();
                rig.Settle();
            }
            Contains(rig.Notes("Log").Single(), "laptop is playing");
            Contains(rig.Editor.Scripts.DrawWindow(), "laptop is playing. Follow it?\nThis Time\nAlways\nNever");
            foreach (var button in new[] { "This Time", "Always", "Never" }) rig.Editor.Scripts.DrawWindow(button);
            rig.Until("the answers", () => rig.Node.All("follow").Count == 3);
            Equal(string.Join(", ", rig.Node.All("follow").Select(one => $"{one["node"]} {one["answer"]}")), "n2 once, n2 always, n2 never");
            rig.Node.Notify("setup", "{'players': 1}");
            rig.Until("the offer to end", () => !rig.Editor.Scripts.DrawWindow().Contains("Follow it?"));
        }

        public static void TheWindowListsTheSessionAndOpensOnlyThisProjectsScripts(Rig rig)
        {
            OpenWindow(rig);
            Equal(rig.Node.All("status").Count, 0);
            rig.Editor.Scripts.DrawWindow();
            rig.Until("the question", () => rig.Node.All("status").Count == 1);
            rig.Node.Answer("status", Status.Replace("\n", ""));
            rig.Until("the answer", () => rig.Editor.Scripts.DrawWindow().Contains("guest"));
            Equal(rig.Editor.Scripts.DrawWindow().Replace('\n', '|'),
                "Game: paused|Solo: False|Warning: Paused by guest: no fuel|Warning: 2 servers|"
                + "Findings|  script-error: guest: no wheels|  (logged-error: elsewhere)|"
                + "host (you), server, paused|  Passed|<\u200Bb>guest@laptop, paused, 60 fps|  ask|");
            rig.Editor.Scripts.DrawWindow("no wheels");
            rig.Editor.Scripts.DrawWindow("elsewhere");
            Equal(rig.Story("opened"), "opened Assets/Kart.cs:12");

            rig.Node.Dispose();
            rig.Until("the list to go", () => rig.Editor.Scripts.DrawWindow().StartsWith("Game\nSolo: False\nWarning: No node"));
        }

        public static void AnEditorIsNeverAPlayer(Rig rig)
        {
            rig.SetVariable("PLAYER", "1");
            rig.Open();
            rig.PlayAndStop();
            That(rig.Node.All("hello").All(hello => hello["player"] == null), "no player said hello");
        }

        private static void OpenWindow(Rig rig)
        {
            rig.Open();
            rig.Editor.Scripts.OpenMenu("Tools/Playsync/Session");
        }
    }
}
