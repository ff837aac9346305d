#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Playsync
{
    /// <summary>
    /// Who this editor is. What <c>playsync launch</c> says outranks the preferences, and they
    /// outrank what the project implies.
    /// </summary>
    internal sealed class Identity
    {
        private const int MaxTags = 32;

        private Identity(string name, string session, string role, int index, int count, string tags)
        {
            Name = Fit(Variable("NAME") ?? name);
            Session = Fit(Variable("SESSION") ?? session);
            Role = Fit(Variable("ROLE") ?? role);
            Index = int.TryParse(Variable("INDEX"), out var givenIndex) ? givenIndex : index;
            Count = int.TryParse(Variable("COUNT"), out var givenCount) ? givenCount : count;
            Tags = (Variable("TAGS") ?? tags)
                .Split(',')
                .Select(Fit)
                .Where(tag => tag.Length > 0)
                .Take(MaxTags)
                .ToList()
                .AsReadOnly();
        }

        public string Name { get; }
        public string Session { get; }
        public string Role { get; }
        public int Index { get; }
        public int Count { get; }
        public IReadOnlyList<string> Tags { get; }

        public static Identity FromEnvironment() => new("", "", "", 1, 1, "");

        public static Identity Of(IEditor editor, Preferences preferences)
        {
            var clone = ParrelSyncClone.At(editor.ProjectFolder);
            var folderName = Text.NullIfBlank(Path.GetFileName(editor.ProjectFolder));
            return new Identity(
                Text.NullIfBlank(preferences.Name) ?? folderName ?? "Unity",
                Text.NullIfBlank(preferences.Session) ?? editor.GameName,
                Text.NullIfBlank(preferences.Role) ?? clone?.Argument ?? "",
                clone?.Number + 2 ?? 1,
                ParrelSyncClone.CountOf(clone?.Original ?? editor.ProjectFolder) + 1,
                preferences.Tags);
        }

        private static string? Variable(string name) =>
            Text.NullIfBlank(Environment.GetEnvironmentVariable("PLAYSYNC_" + name));

        private static string Fit(string name) => Text.Shorten(name.Trim(), Text.NameBytes);
    }
}
