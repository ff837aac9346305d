using System.Linq;
using Playsync;
using static Scenarios.Check;

namespace Scenarios
{
    internal static class Identities
    {
        public static void AnEditorIsNamedForItsFolderAndJoinsItsGamesSession(Rig rig)
        {
            rig.Open();
            var hello = Hello(rig);
            That(hello.Count("pid") > 0 && hello.String("instance")?.Length == 32, "it names its process");
            hello["pid"] = hello["instance"] = hello["token"] = null;
            Equal(
                hello.ToString().Replace('"', '\'').Replace(rig.Folder, ""),
                "{'name':'Kart','session':'Game','tags':[],'engine':'unity','project':'/Kart'," +
                "'can':['pause','step','hold','halt','quit','notice','setup','drive'],'follow':{'enter':true,'exit':true,'pause':true}," +
                "'legacy_script':false,'ask':false,'state':'editing','unsaved':false,'scene':'Assets/Main.unity'}");
        }

        public static void PreferencesApplyAtOnceAndOutliveTheEditor(Rig rig)
        {
            rig.Open();
            rig.SetPreference("Sync Exit Play", false);
            rig.SetPreference("Name", "Left");
            rig.SetPreference("Session", "Tuesday");
            rig.SetPreference("Role", "server");
            const string expected = @"Left Tuesday server {""enter"":true,""exit"":false,""pause"":true}";
            Equal(Who(rig) + $" {Hello(rig)["follow"]}", expected);
            rig.Open();
            Equal(Who(rig) + $" {Hello(rig)["follow"]}", expected);

            rig.SetPreference("Sync Enter Play", false);
            rig.Press(editor => editor.SetPlaying(true), "playing");
            Equal(rig.Node.Leads, "");
            // The keys are a stored format: a change would lose every user's preferences.
            rig.Options.Project = "/games/Kart";
            rig.Editor.Preferences.Set("Playsync.v1.3fe6b18a64492a34.Name", "Stored");
            rig.Open();
            Equal(Who(rig), "Stored Game ");
        }

        public static void AParrelSyncCloneHasItsOwnNameItsArgumentAndTheOriginalsSession(Rig rig)
        {
            rig.Open();
            rig.SetPreference("Name", "Original");
            rig.SetPreference("Session", "Tuesday");
            rig.Write("Kart_clone_0/.clone", "");
            rig.Write("Kart_clone_1/.clone", "");
            rig.Write("Kart_clone_1/.parrelsyncarg", "client\r\n");
            rig.Options.Project += "_clone_1";
            rig.Open();
            Equal(Who(rig), "Kart_clone_1 Tuesday client");

            rig.Write("Kart_clone_1/.parrelsyncarg", "server");
            rig.Follow("play", "playing");
            Equal(rig.Story("Log"), "Log: I am Kart_clone_1, role 'server', 3 of 3, tags ''");
        }

        public static void TheLaunchersVariablesOutrankPreferencesAndReachGameCode(Rig rig)
        {
            rig.SetVariable("NAME", "client-2");
            rig.SetVariable("SESSION", "ci");
            rig.SetVariable("ROLE", "client");
            rig.SetVariable("INDEX", "2");
            rig.SetVariable("COUNT", "3");
            rig.SetVariable("TAGS", "bot, red,");
            rig.Open();
            rig.SetPreference("Role", "server");
            rig.Follow("play", "playing");
            Equal(Who(rig), "client-2 ci client");
            Equal(rig.Story("Log"), "Log: I am client-2, role 'client', 2 of 3, tags 'bot+red', Log: playing by myself");
        }

        public static void ALongProductNameIsCutToWhatTheNodeAccepts(Rig rig)
        {
            rig.Options.ProductName = new string('é', 100);
            rig.Open();
            Equal(Hello(rig).String("session"), new string('é', 62) + "…");
        }

        public static void ImportWorkersAndBatchModeAreLeftAlone(Rig rig)
        {
            foreach (var isWorker in new[] { true, false })
            {
                (rig.Options.IsImportWorker, rig.Options.IsBatchMode) = (isWorker, !isWorker);
                rig.OpenAlone();
                rig.Run(3);
                Equal(rig.Node.Received.Count, 0);
                Contains(rig.Editor.Scripts.DrawPreferences(), isWorker ? "import workers" : "batch mode");
            }
        }

        private static Json Hello(Rig rig) => rig.Node.All("hello").Last();

        private static string Who(Rig rig) => $"{Hello(rig)["name"]} {Hello(rig)["session"]} {Hello(rig)["role"]}";
    }
}
