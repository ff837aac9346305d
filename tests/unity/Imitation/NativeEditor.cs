using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using UnityEditor;
using UnityEngine;

namespace Imitation
{
    /// <summary>
    /// What in Unity is native and outlives reloads: the loop, play mode and the order of its events.
    /// A reload unloads a real AppDomain. Time moves only in <see cref="Tick"/>.
    /// </summary>
    public sealed class NativeEditor : Shared, IDisposable
    {
        private readonly Action<string> note;
        private readonly Queue<PlayModeStateChange> events = new();
        private AppDomain? domain;
        private volatile bool isSignalled;
        private volatile Thread? updatingThread;
        private double nextUpdate;
        private bool owesStep;
        private volatile bool owesPause;

        /// <param name="note">Hears of everything that happens, one line each.</param>
        public NativeEditor(Options options, Store preferences, Action<string> note)
        {
            (Options, Preferences, this.note) = (options, preferences, note);
            Objects.RestoreScene();
            Objects.Add(new NativeObject { Type = typeof(PlayModeView).FullName, Name = "Game" });
            SceneFile = new SceneFile(() => Path.Combine(Options.Project, ScenePath));
            SceneFile.Import();
            SceneFile.Load();
        }

        public Options Options { get; }
        public Store Preferences { get; }
        public Store Session { get; } = new();
        public ObjectTable Objects { get; } = new();
        public Compiler Compiler { get; } = new();
        public SceneFile SceneFile { get; }
        public ScriptDomain Scripts { get; private set; } = null!;
        public double Now { get; private set; }
        public int Frame { get; private set; }
        public bool IsPlaying { get; private set; }
        public bool WillPlay { get; private set; }
        public bool IsPaused { get; private set; }
        public int? ExitCode { get; private set; }
        public bool ErrorPause { get; set; }
        public string ScenePath { get; set; } = "Assets/Main.unity";
        public bool IsSceneDirty { get; set; }
        public bool IsPrefabDirty { get; set; }
        public bool IsDiskFull { get; set; }
        public bool IsFocused { get; set; } = true;
        public bool RunsInBackground { get; set; }

        /// <summary>The Game view's choice of what to do on entering Play.</summary>
        public string GameView { get; set; } = "PlayFocused";

        /// <summary>The modal dialog that is open. It stops the loop, and nobody comes to answer it.</summary>
        public string? Dialog { get; private set; }

        /// <summary>Runs on another thread, again and again, while scripts hear that Play ends. They may wait for the node there.</summary>
        public Action Meanwhile { get; set; } = () => { };

        public void Open() => LoadScripts();

        /// <summary>Runs a build until it quits. It has one script domain, and no frames in the background unless it asks.</summary>
        public void RunBuild(Action betweenFrames)
        {
            Scripts = new ScriptDomain();
            Scripts.Load(this);
            Scripts.StartGame();
            while (ExitCode == null)
            {
                betweenFrames();
                if (RunsInBackground || IsFocused) RunFrame();
            }
            Scripts.Quitting();
            Scripts.DisableGame();
        }

        /// <summary>One turn of the editor's loop.</summary>
        public void Tick(double now)
        {
            Now = now;
            if (Dialog != null) return;
            var isDue = now >= nextUpdate || isSignalled;
            var runsFrames = !IsPaused && (IsFocused || (RunsInBackground && isDue));
            while (events.Count > 0) Announce(events.Dequeue());
            if (Compiler.Tick(now, Scripts)) Reload();
            if (WillPlay && !IsPlaying) EnterPlay();
            else if (IsPlaying && !WillPlay) ExitPlay();
            else if (IsPlaying && (runsFrames || owesStep)) RunFrame();
            owesStep = false;
            if (owesPause && IsPlaying) SetPaused(true);
            owesPause = false;
            if (!isDue && !isSignalled) return;
            (nextUpdate, isSignalled) = (now + Options.UpdatePeriod, false);
            updatingThread = Thread.CurrentThread;
            Scripts.Update();
            updatingThread = null;
        }

        public void SetPlaying(bool play)
        {
            if (play == WillPlay || (play && Compiler.HasFailed)) return;
            WillPlay = play;
            if (play == IsPlaying) return;
            // A stop lifts the pause before it is announced, which must not pass for a resume.
            if (!play) SetPaused(false);
            var change = play ? PlayModeStateChange.ExitingEditMode : PlayModeStateChange.ExitingPlayMode;
            if (Options.Defers) events.Enqueue(change);
            else Announce(change);
        }

        public void SetPaused(bool paused)
        {
            if (paused == IsPaused) return;
            IsPaused = paused;
            Note(paused ? "paused" : "resumed");
            if (!paused && IsPlaying && WillPlay) FocusGameView();
            Scripts.PauseChanged(paused);
        }

        public void Step()
        {
            if (!IsPlaying) return;
            SetPaused(true);
            if (Options.Defers) owesStep = true;
            else RunFrame();
        }

        public void Reload(bool announced = true)
        {
            if (announced) Scripts.BeforeReload();
            Scripts.DisableGame();
            Dispose();
            Note("reloaded");
            LoadScripts();
        }

        /// <summary>The user closes the window, which leaves Play on the way.</summary>
        public void Close()
        {
            Scripts.WantsToQuit();
            SetPlaying(false);
            Exit(0);
        }

        public void Exit(int code)
        {
            Note($"exited with {code}");
            ExitCode = code;
            if (!Options.IsBuild) Scripts.Quitting();
        }

        public bool Save(string path)
        {
            if (Options.HasParrelSync && File.Exists(Path.Combine(Options.Project, ".clone"))) Dialog = "saving is blocked in a clone";
            if (path == "assets" && Preferences.Get("VerifySavingAssets") == "True") Dialog = "choose the assets to save";
            if (IsDiskFull || Dialog != null || !Scripts.MaySave(path)) return false;
            Note($"saved {path}");
            if (path != ScenePath) return true;
            SceneFile.Save();
            Scripts.SceneSaved();
            return true;
        }

        public void Refresh()
        {
            if (SceneFile.WasModifiedExternally) Dialog = "the open scene was modified externally";
            Compiler.Refresh();
        }

        public void LoadScene()
        {
            Note($"loaded {ScenePath}");
            // Opening a scene leaves Prefab Mode.
            if (IsPrefabDirty) Dialog = "save the prefab?";
            SceneFile.Load();
            IsSceneDirty = false;
            Scripts.SceneOpened();
        }

        /// <summary>A frame that passes although the editor is paused, as its first ones may.</summary>
        public void RunFrame() => Scripts.RunLoop();

        public void CountFrame() => Frame++;

        public void Log(LogType type, string text)
        {
            Note($"{type}: {text}");
            if (ErrorPause && type is not (LogType.Log or LogType.Warning)) Break();
        }

        public void Break()
        {
            if (Options.Defers) owesPause = true;
            else if (IsPlaying) SetPaused(true);
        }

        /// <summary>It does nothing from inside an update.</summary>
        public void SignalTick()
        {
            if (Options.HeedsSignalTick && Thread.CurrentThread != updatingThread) isSignalled = true;
        }

        public bool IsSignalledWithin(int milliseconds) => SpinWait.SpinUntil(() => isSignalled, milliseconds);

        public void Note(string line)
        {
            lock (note) note(line);
        }

        public void Dispose()
        {
            if (domain != null) AppDomain.Unload(domain);
            domain = null;
        }

        private void Announce(PlayModeStateChange change)
        {
            using var isOver = new ManualResetEventSlim(change != PlayModeStateChange.ExitingPlayMode);
            var elsewhere = new Thread(() =>
            {
                while (!isOver.Wait(20)) Meanwhile();
            });
            elsewhere.Start();
            Scripts.PlayModeChanged(change);
            isOver.Set();
            elsewhere.Join();
        }

        private void LoadScripts()
        {
            domain = AppDomain.CreateDomain("Scripts");
            var door = typeof(ScriptDomain);
            // Mono has this method, but .NET Standard does not.
            var create = typeof(AppDomain).GetMethod("CreateInstanceAndUnwrap", new[] { typeof(string), typeof(string) });
            Scripts = (ScriptDomain)create.Invoke(domain, new object[] { door.Assembly.FullName, door.FullName });
            Scripts.Load(this);
        }

        private void FocusGameView()
        {
            if (!IsFocused && GameView != "PlayUnfocused") Note("came to the front");
        }

        private void EnterPlay()
        {
            if (Options.ReloadsOnPlay) Reload();
            (IsPlaying, Frame) = (true, 0);
            Objects.EnterPlay();
            Note(Compiler.IsStale ? "playing stale code" : "playing");
            FocusGameView();
            Scripts.StartGame();
            Scripts.PlayModeChanged(PlayModeStateChange.EnteredPlayMode);
        }

        private void ExitPlay()
        {
            Scripts.DisableGame();
            IsPlaying = false;
            Objects.LeavePlay();
            Note("editing");
            Scripts.PlayModeChanged(PlayModeStateChange.EnteredEditMode);
        }
    }
}
