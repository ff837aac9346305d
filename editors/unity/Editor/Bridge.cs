#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading;

namespace Playsync
{
    /// <summary>Joins one editor to its node, for the life of one script domain.</summary>
    internal sealed class Bridge : NodeLink.IListener, PlayMode.IListener
    {
        // The Test Framework saves such a scene for each run of Play Mode tests.
        private const string TestScene = "Assets/InitTestScene";
        private const int PollMs = 2;

        private readonly IEditor editor;
        private readonly NodeStarter starter;
        private readonly Workspace workspace;
        private readonly StateReporter reporter;
        private readonly Findings findings;
        private readonly PlayAudit audit;
        private readonly Quitter quitter;
        private readonly Commands commands;
        private readonly BackgroundPlay background;
        private readonly Driver driver;
        private readonly Kept<bool> isTesting;
        private readonly Kept<string> instance;
        private readonly Kept<string> neverLeads;
        private readonly Kept<string> settingsProblem;
        private readonly Kept<bool> hasWarnedOfBug;
        private bool saidItIsTesting;
        private bool saidItPlaysAlone;
        private bool mayBeQuitting;
        private bool hasLeft;

        public Bridge(IEditor editor, Preferences preferences, IDrivenGame game)
        {
            (this.editor, Preferences) = (editor, preferences);
            instance = new(editor, "Instance", Guid.NewGuid().ToString("N"));
            isTesting = new(editor, "IsTesting", false);
            neverLeads = new(editor, "NeverLeads", "");
            settingsProblem = new(editor, "SettingsProblem", "");
            hasWarnedOfBug = new(editor, "HasWarnedOfBug", false);
            Link = new NodeLink(this, () => editor.Now, editor.Wake);
            starter = new NodeStarter(editor, Link.Home);
            // A clone's Assets is a link, so its paths may name the original.
            var sources = new Sources(editor.ProjectFolder, ParrelSyncClone.OriginalOf(editor.ProjectFolder));
            Play = new PlayMode(editor, sources, this);
            Output = new EditorOutput(editor, Link, Play, sources);
            Setup = new Setup(editor, preferences, Link);
            Shared = new SharedSettings(editor.ProjectFolder);
            ProjectFile = new ProjectFile(editor, Link);
            View = new SessionView(editor, this);
            workspace = new Workspace(editor);
            reporter = new StateReporter(editor, Link, Play, workspace, Output);
            findings = new Findings(editor, Link);
            audit = new PlayAudit(editor, findings);
            quitter = new Quitter(editor, Play);
            commands = new Commands(Play, quitter, Setup);
            background = new BackgroundPlay(editor);
            driver = new Driver(game, Output.Game, () => Play.State, () => Play.Frame, () => editor.Now);
        }

        public NodeLink Link { get; }
        public PlayMode Play { get; }
        public EditorOutput Output { get; }
        public Preferences Preferences { get; }
        public SharedSettings Shared { get; }
        public Setup Setup { get; }
        public ProjectFile ProjectFile { get; }
        public SessionView View { get; }

        /// <summary>A sentence or two for the user, about the node.</summary>
        public string Summary => Link.IsAttached
            ? $"Connected to a node in {(Link.IsSecure ? "secure" : "LAN")} mode."
            : Link.Problem ?? $"No node in {Link.Home.Folder}, so this editor plays alone. {starter.Problem}".TrimEnd();

        private bool MayLead =>
            !Preferences.PlaysAlone && Link.NeverLeads == null && !mayBeQuitting && !quitter.IsUnderWay
            && !isTesting.Value;

        private bool IsIdle => Play.State == PlayState.Editing;

        // Unity slows an editor in the background to a few updates a second, or to none.
        private bool HasWork =>
            Play.State is PlayState.Entering or PlayState.Playing or PlayState.Exiting
            || Play.HasWork || quitter.IsUnderWay || Link.HasBacklog;

        /// <summary>Why the bridge must stay out of this process, or null.</summary>
        public static string? WhyStayOut(IReadOnlyCollection<string> arguments, bool isImportWorker, bool isBatchMode)
        {
            bool Has(string flag) => arguments.Contains(flag, StringComparer.OrdinalIgnoreCase);
            if (isImportWorker) return "Playsync is off in import workers.";
            if (Has("--virtual-project-clone") || Has("-scenarioClone"))
            {
                return "Playsync is off: Multiplayer Play Mode drives this editor.";
            }
            return isBatchMode && !Has("-playsync") ? "Playsync is off in batch mode without -playsync." : null;
        }

        public void OnUpdate() => Guard(() =>
        {
            Play.Launch.Scenes.LookOnce();
            // Before the node's requests, since a resume takes the focus too.
            AdjustBackground();
            CatchUp(editor.Phase);
            mayBeQuitting = false;
            if (Play.Phase == Phase.Editing) isTesting.Value = false;
            if (Link.IsOpen && isTesting.Value != saidItIsTesting) Reintroduce();
            Play.Advance();
            driver.Poll();
            if (Link.IsOpen) workspace.LookIfDue(Play.Phase);
            ProjectFile.LookIfDue();
            reporter.SendIfChanged();
            Output.Flush();
            if (!quitter.Advance()) return;
            Leave("quit");
            editor.Exit();
        });

        /// <summary>Unity announced a change. When it leaves Play, it may not show that yet.</summary>
        public void OnPlayModeChanged(bool isLeavingPlay) =>
            Guard(() => CatchUp(isLeavingPlay && editor.Phase == Phase.Playing ? Phase.Exiting : editor.Phase));

        public void OnBeforeReload() => Guard(() =>
        {
            try
            {
                // The last chance to lead, or to be held, before the game's first frame.
                CatchUp(editor.Phase is Phase.Entering or Phase.Exiting ? editor.Phase : Play.Phase);
            }
            finally
            {
                Leave("reload");
                Output.SaveFromNowOn();
            }
        });

        public void OnAfterReload() => Guard(() =>
        {
            // What editor scripts tracked while they loaded is not the game's.
            Leaks.ForgetTracked();
            Link.Poll();
            if (Play.Phase == Phase.Playing) audit.Attach();
        });

        /// <summary>The last call in this domain. Other threads may have logged errors since the reload was announced.</summary>
        public void OnUnload()
        {
            Link.Dispose();
            Output.Save();
        }

        /// <summary>The user is closing the editor, which another script may yet prevent.</summary>
        public void OnWantsToQuit() => mayBeQuitting = true;

        public void OnQuitting() => Guard(() => Leave("quit"));

        public void OnSceneOpenedOrSaved(string path) => Guard(() => Play.Launch.Scenes.OnInStep(path));

        public void OnPreferencesChanged() => Guard(() =>
        {
            Setup.Publish();
            Reintroduce();
        });

        Json NodeLink.IListener.Introduce()
        {
            workspace.LookIfDue(Play.Phase);
            (saidItIsTesting, saidItPlaysAlone) = (isTesting.Value, Preferences.PlaysAlone);
            Shared.Load();
            Output.Game.OnHello();
            // Not what its entry gave it, which would then outlast the entry.
            var own = Identity.Of(editor, Preferences);
            using var process = Process.GetCurrentProcess();
            return new Json
            {
                ["name"] = own.Name,
                ["instance"] = instance.Value,
                ["session"] = Text.NullIfBlank(own.Session),
                ["role"] = Text.NullIfBlank(own.Role),
                ["tags"] = own.Tags,
                ["engine"] = "unity",
                ["pid"] = process.Id,
                ["project"] = editor.ProjectFolder,
                ["can"] = new[] { "pause", "step", "hold", "halt", "quit", "notice", "setup", "drive" },
                ["follow"] = Preferences.Follow(isSuspended: isTesting.Value),
                ["legacy_script"] = editor.HasLegacyScript,
                ["ask"] = Shared.Asks && !own.IsLaunched && !editor.IsBatchMode,
                ["port"] = Shared.Port,
            }.With(reporter.Take());
        }

        void NodeLink.IListener.OnWelcome(string run)
        {
            findings.OnWelcome(run);
            ProjectFile.OnWelcome(run);
            WarnIfNew(neverLeads, "this editor never leads: ", Link.NeverLeads);
            WarnIfNew(settingsProblem, "", Shared.Problem);
        }

        void NodeLink.IListener.OnRequest(Request request)
        {
            if (isTesting.Value && request.Method is not ("ping" or "quit")) request.Refuse("the editor is running tests");
            else if (request.Method == "drive") driver.Handle(request);
            else if (commands.Handle(request)) reporter.Send();
        }

        void NodeLink.IListener.OnNotification(string method, Json parameters)
        {
            if (method == "setup") Setup.OnSetup(parameters, IsIdle);
            if (method == "notice" && parameters.String("text") is string text) editor.Print($"Playsync: {Text.Plain(text)}");
        }

        void NodeLink.IListener.OnDetached()
        {
            starter.OnNodeLost();
            driver.LetGo();
        }

        void NodeLink.IListener.OnNoNode()
        {
            Setup.OnSetup(new Json(), IsIdle);
            if (Preferences.StartNode) starter.StartIfDue();
        }

        void PlayMode.IListener.OnPhase(Phase from, Phase to)
        {
            if (to == Phase.Entering)
            {
                isTesting.Value = !Play.WasAskedFor && editor.Scene.StartsWith(TestScene, StringComparison.Ordinal);
            }
            if (to == Phase.Entering && editor.Phase == Phase.Entering)
            {
                workspace.LookAtScenes();
                ProjectFile.Look();
                // Even with no news from the node, since a clone's argument is edited from another editor.
                if (!Play.WasAskedFor) Setup.UseLatest();
            }
            if (from == Phase.Playing) driver.End();
            if (to == Phase.Editing && !Play.Launch.IsUnderWay) Setup.UseLatest();
            AdjustBackground();
            // Counting takes time, which an editor without a node should not pay.
            // After a compilation, Play may begin before the node has answered the new hello.
            audit.OnPhase(from, to, countObjects: Link.IsOpen);
        }

        void PlayMode.IListener.OnCompilationFailed(string firstError) => Output.OnCompilationFailed(firstError);

        void PlayMode.IListener.OnState(bool byUser) => reporter.Send(leads: byUser && MayLead);

        // Unity cannot be told to stop later, so the game stands still here until the others do too.
        void PlayMode.IListener.OnStopping(bool byUser)
        {
            var isAwaited = !byUser || MayLead;
            reporter.Send(leads: byUser && MayLead);
            if (!isAwaited || editor.Phase is not (Phase.Playing or Phase.Exiting)) return;
            var clock = Stopwatch.StartNew();
            while (Link.IsAttached && !Play.MayEnd && !quitter.IsUnderWay && clock.Elapsed.TotalSeconds < PlayMode.HaltSeconds)
            {
                Thread.Sleep(PollMs);
                Link.Poll();
            }
        }

        void PlayMode.IListener.OnUserStep(long frames)
        {
            if (MayLead) Link.Lead(new Json { ["action"] = "step", ["frames"] = frames, ["stepped"] = true });
            reporter.Send();
        }

        // Requests come first: a change that the node has asked for meanwhile is not the user's,
        // though the legacy script may have been quicker to make it.
        private void CatchUp(Phase seen)
        {
            Link.Poll();
            Play.Observe(seen);
        }

        private void WarnIfNew(Kept<string> last, string preface, string? problem)
        {
            if (!string.IsNullOrEmpty(problem) && problem != last.Value) editor.Warn($"Playsync: {preface}{problem}");
            last.Value = problem ?? "";
        }

        private void AdjustBackground()
        {
            if (Play.State == PlayState.Editing) background.Undo();
            else if (Link.IsAttached && !saidItPlaysAlone && !isTesting.Value) background.Apply();
        }

        // The node learns of settings from hello alone.
        private void Reintroduce()
        {
            Link.Leave("reload");
            Link.Poll();
        }

        private void Leave(string reason)
        {
            hasLeft = true;
            if (reason == "quit") background.Undo();
            audit.Detach();
            driver.End();
            Output.Flush(urgently: reason == "quit");
            Output.Game.SendValues(urgently: true);
            Link.Leave(reason);
        }

        // An exception would hide Unity's event from later subscribers, and recur at every update.
        private void Guard(Action action)
        {
            if (hasLeft) return;
            try
            {
                action();
                Link.KeepAwake(HasWork);
            }
            catch (Exception error)
            {
                if (!hasWarnedOfBug.Value) editor.Warn($"Playsync met an error, and will not mention others: {error}");
                hasWarnedOfBug.Value = true;
            }
        }
    }
}
