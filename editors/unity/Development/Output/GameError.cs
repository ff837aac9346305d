#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Playsync
{
    /// <summary>An error and its place. Two that are equal are repeats.</summary>
    internal sealed class GameError : IEquatable<GameError>
    {
        /// <summary>The kind of an exception, a failed assertion or a compile error.</summary>
        public const string Script = "script";

        /// <summary>The kind of any other error in the Console.</summary>
        public const string Logged = "logged";

        // "Assets/Kart.cs(3,1): error CS1002: ; expected". Some have no place, or an empty one.
        private const string CompilerFormat = @"^((?<file>.*?)\((?<line>[0-9]{1,9}),[0-9]+\): )?(?<text>error .+)$";

        private readonly string text;
        private readonly Place? place;
        private readonly IReadOnlyList<string>? stack;

        public GameError(string kind, string text, Place? place, IReadOnlyList<string>? stack = null) =>
            (Kind, this.text, this.place, this.stack) = (kind, Text.Shorten(text.TrimEnd()), place, stack);

        public string Kind { get; }

        /// <summary>One line that says why the editor paused.</summary>
        public string Summary => Text.FirstLine(ToString());

        /// <summary>Reads a line of the compiler's. Returns null if it is not one of its errors.</summary>
        public static GameError? FromCompiler(string message, Sources sources)
        {
            var match = Regex.Match(Text.FirstLine(Text.Shorten(message)), CompilerFormat);
            if (!match.Success) return null;
            var place = match.Groups["file"].Length > 0 ? sources.PlaceOf(match) : null;
            return new GameError(Script, match.Groups["text"].Value, place);
        }

        public static GameError FromJson(Json json) => new(
            json.String("kind") ?? Logged,
            json.String("text") ?? "",
            json.String("file") is string file ? new Place(file, json.Count("line") ?? 0) : null,
            json.Items<string>("stack").ToList());

        public Json ToJson() => new()
        {
            ["kind"] = Kind,
            ["text"] = text,
            ["file"] = place?.File,
            ["line"] = place?.Line,
            ["stack"] = stack?.Count > 0 ? stack : null,
        };

        public bool Equals(GameError? other) => (Kind, text, place?.File, place?.Line)
            == (other?.Kind, other?.text, other?.place?.File, other?.place?.Line);

        public override bool Equals(object? other) => Equals(other as GameError);

        public override int GetHashCode() => (text, place?.Line).GetHashCode();

        public override string ToString() => Text.Shorten(place == null ? text : $"{place}: {text}");
    }
}
