using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using Imitation;

namespace Host
{
    /// <summary>
    /// A stand-in Unity editor, or build, that runs in real time. It prints what happens in it, one line each,
    /// and takes the user's actions from its input.
    ///
    /// <code>mono Host.exe -projectPath DIR [--product NAME] [--update-period SECONDS] [--no-signal-tick]
    ///     [--no-reload] [--legacy-script] [--unsaved] [--packages] [--plant FAULTS] [-batchmode]
    /// mono Host.exe --build [--release] [--packages] [--plant FAULTS]</code>
    /// </summary>
    internal static class Program
    {
        private const int TickMs = 10;

        // Mono's own shutdown now and then waits forever for the thread that reads the input.
        private static void Main(string[] arguments) => Exit(Run(arguments));

        [DllImport("libc", EntryPoint = "_exit")]
        private static extern void Exit(int status);

        private static int Run(string[] arguments)
        {
            using var editor = new NativeEditor(Parse(arguments), new Store(), Console.WriteLine);
            editor.Session.Set("Planted", ValueOf(arguments, "--plant") ?? "");
            if (editor.Options.IsBuild)
            {
                editor.IsFocused = false;
                editor.RunBuild(() => Thread.Sleep(TickMs));
                return editor.ExitCode!.Value;
            }

            var actions = new ConcurrentQueue<string>();
            new Thread(() =>
            {
                while (Console.ReadLine() is string line) actions.Enqueue(line);
            }) { IsBackground = true }.Start();

            editor.IsSceneDirty = arguments.Contains("--unsaved");
            editor.Open();
            Console.WriteLine("opened");
            var clock = Stopwatch.StartNew();
            while (editor.ExitCode == null)
            {
                editor.Tick(clock.Elapsed.TotalSeconds);
                if (actions.TryDequeue(out var action)) Act(editor, action.Split(' ', 2));
                Thread.Sleep(TickMs);
            }
            return editor.ExitCode.Value;
        }

        private static string? ValueOf(string[] arguments, string flag) =>
            arguments.SkipWhile(argument => argument != flag).ElementAtOrDefault(1);

        private static Options Parse(string[] arguments)
        {
            string? Value(string flag) => ValueOf(arguments, flag);
            return new Options
            {
                Project = Path.GetFullPath(Value("-projectPath") ?? "."),
                ProductName = Value("--product") ?? "Game",
                UpdatePeriod = double.Parse(Value("--update-period") ?? "0", CultureInfo.InvariantCulture),
                HeedsSignalTick = !arguments.Contains("--no-signal-tick"),
                ReloadsOnPlay = !arguments.Contains("--no-reload"),
                HasLegacyScript = arguments.Contains("--legacy-script"),
                HasPackages = arguments.Contains("--packages"),
                IsBuild = arguments.Contains("--build"),
                IsRelease = arguments.Contains("--release"),
                IsBatchMode = arguments.Contains("-batchmode"),
            };
        }

        private static void Act(NativeEditor editor, string[] words)
        {
            switch (words[0])
            {
                case "play": editor.SetPlaying(true); break;
                case "stop": editor.SetPlaying(false); break;
                case "pause": editor.SetPaused(true); break;
                case "resume": editor.SetPaused(false); break;
                case "step": editor.Step(); break;
                case "close": editor.Close(); break;
                case "error-pause": editor.ErrorPause = true; break;
                case "plant": editor.Session.Set("Planted", words.ElementAtOrDefault(1) ?? ""); break;
                case "edit-scripts": editor.Compiler.EditScripts(words[1..]); break;
                case "preferences": Console.Write(editor.Scripts.DrawPreferences()); break;
                case "window": Console.Write(editor.Scripts.DrawWindow(words.ElementAtOrDefault(1) ?? "")); break;
                case "menu": editor.Scripts.OpenMenu(words[1]); break;
                default: throw new ArgumentException($"no action named {words[0]}");
            }
            Console.WriteLine($"did {words[0]}");
        }
    }
}
