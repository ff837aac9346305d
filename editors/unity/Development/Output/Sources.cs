#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Playsync
{
    /// <summary>A line of a source file. The path has forward slashes, and starts at the project if it can.</summary>
    internal sealed class Place
    {
        public Place(string file, long line) => (File, Line) = (Text.Shorten(file), line);

        public string File { get; }
        public long Line { get; }

        public override string ToString() => $"{File}:{Line}";
    }

    /// <summary>Finds the game's own code in a stack trace. Any thread may use it.</summary>
    internal sealed class Sources
    {
        private const int MaxTraceBytes = 32 << 10;
        private const int MaxFrames = 16;
        private const int MaxFrameBytes = 256;

        // Unity writes "Kart.Update () (at Assets/Kart.cs:12)". An exception's own trace has
        // "at Kart.Update () [0x00001] in /Kart/Assets/Kart.cs:12", or ":line 12" on .NET.
        // The atomic groups keep the match linear in a line that is not a frame.
        private const string FrameFormat = @"^(?>\s*(at )?(?<method>[^ (]+))(?>.*?( \(at |[)\]] in ))"
            + @"(?<file>[^<].*):(line )?(?<line>[0-9]{1,9})\)?\s*$";

        private static readonly string[] EngineNamespaces = { "UnityEngine.", "UnityEditor.", "System.", "Playsync." };

        // Packages from a registry or from git are under Library, so these are the project's own.
        private static readonly string[] OwnFolders = { "Assets/", "Packages/" };

        private readonly string[] roots;
        private readonly bool isBuild;

        /// <param name="projectFolders">Where the project is. A build does not know, and names none.</param>
        public Sources(params string[] projectFolders)
        {
            isBuild = projectFolders.Length == 0;
            roots = projectFolders.Append(".").Select(folder => folder.Replace('\\', '/').TrimEnd('/') + "/").ToArray();
        }

        /// <summary>
        /// The place to blame, which is the innermost frame in the project's own code, or else in a package,
        /// or else null. With it come the frames that are not Unity's, as "FILE:LINE in FUNCTION".
        /// </summary>
        public (Place? Place, List<string> Stack) Read(string trace)
        {
            var frames = Text.Shorten(trace, MaxTraceBytes)
                .Split('\n')
                .Select(line => Regex.Match(line, FrameFormat))
                .Where(match => match.Success && !StartsWithAny(match.Groups["method"].Value, EngineNamespaces))
                .Select(match => (Place: PlaceOf(match), Method: match.Groups["method"].Value))
                .Where(frame => frame.Place.Line > 0)
                .ToList();
            var places = frames.Select(frame => frame.Place);
            var stack = frames.Take(MaxFrames).Select(frame => Text.Shorten($"{frame.Place} in {frame.Method}", MaxFrameBytes));
            return (places.FirstOrDefault(place => StartsWithAny(place.File, OwnFolders)) ?? places.FirstOrDefault(), stack.ToList());
        }

        /// <summary>The place that a match names in its groups <c>file</c> and <c>line</c>.</summary>
        public Place PlaceOf(Match match)
        {
            var path = match.Groups["file"].Value.Replace('\\', '/');
            // Windows gives a drive's letter in either case.
            var root = roots.FirstOrDefault(folder => path.StartsWith(folder, StringComparison.OrdinalIgnoreCase));
            // A build's paths are those of the machine that built it.
            var start = root?.Length ?? (isBuild ? Regex.Match(path, "(?<=/)(Assets|Packages)/").Index : 0);
            return new Place(path.Substring(start), long.Parse(match.Groups["line"].Value));
        }

        private static bool StartsWithAny(string text, string[] prefixes) =>
            prefixes.Any(prefix => text.StartsWith(prefix, StringComparison.Ordinal));
    }
}
