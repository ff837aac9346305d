using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Threading;
using Imitation;
using Playsync;

namespace Scenarios
{
    /// <summary>An editor, a mock node and the temporary folder of one scenario.</summary>
    internal sealed class Rig : IDisposable
    {
        public static readonly Dictionary<string, Action<Options>> Variants = new()
        {
            ["plain"] = _ => { },
            ["no reload"] = options => options.ReloadsOnPlay = false,
            ["deferred"] = options => options.Defers = true,
            ["hidden events"] = options => options.HidesPlayModeEvents = true,
            ["background"] = options => (options.UpdatePeriod, options.HeedsSignalTick) = (3, false),
        };

        private const double TickSeconds = 0.05;
        private const double PatienceSeconds = 30;

        private readonly Store preferences = new();
        private readonly List<string> notes = new();

        public Rig(string variant)
        {
            Directory.CreateDirectory(Home);
            Options.Project = Directory.CreateDirectory(Path.Combine(Folder, "Kart")).FullName;
            Variants[variant](Options);
            foreach (var name in Environment.GetEnvironmentVariables().Keys.Cast<string>())
            {
                if (name.StartsWith("PLAYSYNC_")) Environment.SetEnvironmentVariable(name, null);
            }
            SetVariable("HOME", Home);
            // No real playsync may be found and started.
            Environment.SetEnvironmentVariable("PATH", "/usr/bin:/bin");
            Write("home/last-run.json", new Json { ["version"] = 1, ["program"] = "/bin/true" }.ToString());
            Node = new MockNode(Home);
        }

        public string Folder { get; } = Path.Combine(Path.GetTempPath(), $"unity-{Guid.NewGuid():N}");
        public string Home => Path.Combine(Folder, "home");
        public Options Options { get; } = new();
        public MockNode Node { get; set; }
        public NativeEditor Editor { get; private set; } = null!;

        /// <summary>Opens the editor, or a new one in its place, and waits until it has been welcomed.</summary>
        public void Open()
        {
            var hellos = Node.All("hello").Count;
            OpenAlone();
            Until("hello", () => Node.All("hello").Count > hellos);
            Settle();
        }

        public void OpenAlone()
        {
            Editor?.Dispose();
            Editor = new NativeEditor(Options, preferences, notes.Add) { Meanwhile = () => Node.Poll() };
            Editor.Open();
        }

        public void Run(double seconds)
        {
            for (var end = Editor.Now + seconds; Editor.Now < end;) Tick();
        }

        /// <summary>Runs for a few updates, however rare they are.</summary>
        public void Settle() => Run(3 * Math.Max(Options.UpdatePeriod, 2 * TickSeconds));

        public void Until(string what, Func<bool> holds)
        {
            var clock = Stopwatch.StartNew();
            for (var ticks = 0; !holds(); ticks++)
            {
                Check.That(clock.Elapsed.TotalSeconds < PatienceSeconds, $"there would be {what}");
                Tick();
                // By now it may be another thread or process that is being waited for.
                if (ticks > 400) Thread.Sleep(10);
            }
        }

        public void UntilReported(string state) => Until(state, () => Node.State.String("state") == state);

        /// <summary>Sends a request, and returns the error that answers it, or null if it is accepted.</summary>
        public Json? Ask(string method, string parameters = "{}")
        {
            var id = Node.Send(method, parameters);
            Until($"an answer to {method}", () => Node.AnswerTo(id) != null);
            var answer = Node.AnswerTo(id)!;
            Check.That(answer["error"] != null || answer.Object("result")!.Flag("ok"), "the answer is ok or an error");
            return answer.Object("error");
        }

        /// <summary>Sends a request that must be accepted, and waits for the state that it leads to.</summary>
        public void Follow(string method, string state, string parameters = "{}")
        {
            Check.Equal(Ask(method, parameters)?.ToString(), null);
            UntilReported(state);
            Settle();
        }

        public void PlayAndStop()
        {
            Follow("play", "playing");
            Follow("stop", "editing");
        }

        /// <summary>Does something as the user, and waits for the state that it leads to.</summary>
        public void Press(Action<NativeEditor> action, string state)
        {
            action(Editor);
            UntilReported(state);
            Settle();
        }

        public void Plant(string faults) => Editor.Session.Set("Planted", faults);

        /// <summary>Where the planted fault with this text is, according to the compiler.</summary>
        public string PlaceOf(string text) => $"Assets/Faults.cs:{Editor.Session.Get($"Line of {text}")}";

        public void SetPreference(string label, object value)
        {
            Check.Contains(Editor.Scripts.DrawPreferences(label, $"{value}"), $"{label}:");
            Settle();
        }

        /// <summary>What has happened in the editor, of the things that begin with one of these.</summary>
        public List<string> Notes(params string[] prefixes) => notes.Where(note => prefixes.Any(note.StartsWith)).ToList();

        public string Story(params string[] prefixes) => string.Join(", ", Notes(prefixes));

        public void SetVariable(string name, string? value) => Environment.SetEnvironmentVariable("PLAYSYNC_" + name, value);

        public string Write(string path, string text)
        {
            path = Path.Combine(Folder, path);
            Directory.CreateDirectory(Path.GetDirectoryName(path));
            File.WriteAllText(path, text);
            return path;
        }

        public void CheckThatTheBridgeMetNoError() => Check.Equal(Story("Warning: Playsync met"), "");

        public override string ToString() =>
            string.Join("\n", notes.TakeLast(20).Concat(Node.Received.TakeLast(15).Select(message => $"{message}"))
                .Select(line => "  " + line[..Math.Min(line.Length, 300)]));

        public void Dispose()
        {
            Editor?.Dispose();
            Node.Dispose();
            Directory.Delete(Folder, recursive: true);
        }

        private void Tick()
        {
            Editor.Tick(Editor.Now + TickSeconds);
            Check.Equal(Editor.Dialog, null);
            Node.Poll();
        }
    }
}
