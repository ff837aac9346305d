#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Playsync
{
    /// <summary>One editor's session in the node's status, as lines of text. Much of it comes from other machines.</summary>
    internal sealed class SessionSummary
    {
        private const int MaxMembers = 256;
        private const int MaxFindings = 64;

        public SessionSummary(Json status, string? ownId)
        {
            var own = status.Items<Json>("editors").FirstOrDefault(editor => editor.String("id") == ownId);
            var name = own?.String("session");
            var session = status.Items<Json>("sessions").FirstOrDefault(one => one.String("name") == name) ?? new Json();
            var editors = status.Items<Json>("editors").Where(editor => editor.String("session") == name).ToList();
            Title = name == null ? null : $"{name}: {session["state"]}";
            IsSecondServer = own != null && IsServer(own) && editors.Count(IsServer) > 1;
            Notes = NotesOf(session).ToList();
            if (editors.Count > MaxMembers) Notes.Add($"{editors.Count - MaxMembers} more are not listed.");
            Sections = editors
                .OrderByDescending(IsServer)
                .ThenBy(editor => editor.String("name"), StringComparer.OrdinalIgnoreCase)
                .Take(MaxMembers)
                .Select(editor => (TitleOf(editor, editor == own ? " (you)" : MachineOf(editor, status)), DetailsOf(editor)))
                .ToList();
            if (FindingsOf(session) is { Count: > 0 } findings) Sections.Insert(0, ("Findings", findings));
        }

        public string? Title { get; }
        public bool IsSecondServer { get; }

        /// <summary>Who paused the session, and its problems.</summary>
        public List<string> Notes { get; }

        /// <summary>The node's findings, and then each member.</summary>
        public List<(string Title, List<Detail> Details)> Sections { get; }

        private static bool IsServer(Json editor) => editor.String("role") == "server";

        private static IEnumerable<string> NotesOf(Json session)
        {
            if (session.Object("paused_by") is Json pause) yield return $"Paused by {pause["name"]}: {pause["reason"]}";
            foreach (var problem in session.Items<string>("problems")) yield return problem;
        }

        private static string MachineOf(Json editor, Json status) =>
            status.Items<Json>("peers").FirstOrDefault(peer => peer.String("id") == editor.String("node")) is Json machine
                ? $"@{machine["name"]}"
                : "";

        private static string TitleOf(Json editor, string whose)
        {
            var fps = editor["fps"] is double rate ? $"{rate:0} fps" : null;
            var parts = new[] { $"{editor["name"]}{whose}", editor.String("role"), editor.String("state"), fps };
            return Text.Plain(string.Join(", ", parts.Where(part => part != null)));
        }

        private static List<Detail> FindingsOf(Json session)
        {
            var findings = session.Items<Json>("findings").OrderByDescending(finding => finding.Flag("fails")).ToList();
            var details = findings.Take(MaxFindings).Select(Detail.OfFinding).ToList();
            if (findings.Count > MaxFindings) details.Add(new Detail($"… and {findings.Count - MaxFindings} more"));
            return details;
        }

        private static List<Detail> DetailsOf(Json editor)
        {
            var verdict = editor.Object("verdict");
            var success = verdict?.Flag("passed") == true ? $"Passed: {verdict["text"]}".TrimEnd(':', ' ') : null;
            return new[] { editor.String("reason"), success, editor.String("withheld") }
                .OfType<string>()
                .Select(text => new Detail(text))
                .ToList();
        }

        public sealed class Detail
        {
            public Detail(string text) => Text = Playsync.Text.Plain(text);

            public string Text { get; }

            /// <summary>The script that a click opens. It is only ever one of this project's.</summary>
            public string? Script { get; private set; }

            public int Line { get; private set; }

            public bool IsDim { get; private set; }

            public static Detail OfFinding(Json finding)
            {
                var file = finding.String("file") ?? "";
                var parts = new[] { finding.String("kind"), finding.String("name"), finding.String("message") };
                return new Detail(string.Join(": ", parts.OfType<string>()))
                {
                    IsDim = !finding.Flag("fails"),
                    Script = Regex.IsMatch(file, @"^(Assets|Packages)/.*\.cs\z") && !file.Contains("..") ? file : null,
                    Line = (int)Math.Min(finding.Count("line") ?? 1, int.MaxValue),
                };
            }
        }
    }
}
