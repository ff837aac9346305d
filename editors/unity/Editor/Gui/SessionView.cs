#nullable enable
using System.Collections.Generic;
using System.Linq;

namespace Playsync
{
    /// <summary>The session, who is in it, and an offer to follow another machine.</summary>
    internal sealed class SessionView
    {
        private const double AskSeconds = 0.5;

        // When to ask again if the node has not answered.
        private const double PatienceSeconds = 5;

        private static readonly string[] Buttons = { "This Time", "Always", "Never" };
        private static readonly string[] Answers = { "once", "always", "never" };

        private readonly IEditor editor;
        private readonly Bridge bridge;
        private SessionSummary? session;
        private double askAt;

        public SessionView(IEditor editor, Bridge bridge) => (this.editor, this.bridge) = (editor, bridge);

        /// <summary>A window that is not drawn asks the node for nothing.</summary>
        public void Draw(IForm form)
        {
            AskIfDue();
            var shown = bridge.Link.IsAttached ? session : null;
            form.Heading(Text.Plain(shown?.Title ?? ThisEditor.Session));
            var isSolo = form.Toggle("Solo", "Neither follow nor lead.", bridge.Preferences.Solo);
            foreach (var warning in Warnings(shown)) form.Note(Text.Plain(warning), isWarning: true);
            if (bridge.Setup.Offer is string machine)
            {
                var advice = shown?.IsSecondServer == true ? " It has a server, so first set Role to client in the preferences." : "";
                form.Note(Text.Plain($"{machine} is playing. Follow it?{advice}"), isWarning: false);
                if (form.Buttons(Buttons) is int pressed and >= 0) bridge.Setup.Answer(Answers[pressed]);
            }
            foreach (var (title, details) in shown?.Sections ?? Enumerable.Empty<(string, List<SessionSummary.Detail>)>())
            {
                form.Heading(title);
                foreach (var detail in details)
                {
                    if (form.Line(detail.Text, detail.IsDim) && detail.Script != null) editor.OpenScript(detail.Script, detail.Line);
                }
            }
            if (isSolo == bridge.Preferences.Solo) return;
            bridge.Preferences.Solo = isSolo;
            bridge.OnPreferencesChanged();
        }

        private IEnumerable<string> Warnings(SessionSummary? shown)
        {
            if (!bridge.Link.IsAttached) yield return bridge.Summary;
            if (bridge.Shared.Problem is string problem) yield return problem;
            if (bridge.ProjectFile.Mistake is string mistake) yield return mistake;
            foreach (var note in shown?.Notes ?? Enumerable.Empty<string>()) yield return note;
        }

        private void AskIfDue()
        {
            if (!bridge.Link.IsAttached || editor.Now < askAt) return;
            askAt = editor.Now + PatienceSeconds;
            bridge.Link.Ask("status", new Json(), (status, _) =>
            {
                askAt = editor.Now + AskSeconds;
                session = status == null ? null : new SessionSummary(status, bridge.Link.Id);
            });
        }
    }
}
