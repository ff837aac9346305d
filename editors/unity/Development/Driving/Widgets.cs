#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Playsync
{
    /// <summary>One look at the interface: finds what a target means, and says why it cannot be used.</summary>
    internal sealed class Widgets
    {
        private const int MaxNodes = 2000;
        private const int MaxTexts = 1000;
        private const int MaxMatches = 20;
        private const int TextBytes = 256;

        private readonly IInterface ui;
        private readonly List<Widget> all;

        public Widgets(IInterface ui) => (this.ui, all) = (ui, ui.List());

        public Widget? Focused => all.Find(widget => widget.IsField && widget.HasFocus && !widget.IsHidden);

        public List<string> Texts() => VisibleTexts().Take(MaxTexts).Select(text => Text.Shorten(text, TextBytes)).ToList();

        public Json Tree(string? target)
        {
            var root = target == null ? null : Find(target, _ => true);
            var listed = root == null
                ? all
                : all.Skip(all.IndexOf(root) + 1).TakeWhile(widget => widget.Depth > root.Depth).Prepend(root).ToList();
            var nodes = listed.Take(MaxNodes).Select(widget => new Json
            {
                ["depth"] = widget.Depth - (root?.Depth ?? 0),
                ["name"] = Text.Shorten(widget.Name, Text.NameBytes),
                ["kind"] = widget.Kind,
                ["text"] = widget.Text == null ? null : Text.Shorten(widget.Text, Text.NameBytes),
                ["hidden"] = widget.IsHidden ? true : null,
                ["disabled"] = widget.IsDisabled ? true : null,
            });
            return new Json { ["nodes"] = nodes.ToList(), ["more"] = Math.Max(0, listed.Count - MaxNodes) };
        }

        /// <summary>The widget, if a user could click it now.</summary>
        public Widget Usable(string target, bool mustBeField)
        {
            var found = Find(target, widget => mustBeField ? widget.IsField : widget.TakesClicks);
            if (mustBeField && !found.IsField) throw new Refusal($"`{target}` is a {found.Kind}, which takes no text");
            if (found.IsHidden) throw new Miss("hidden");
            if (found.IsDisabled) throw new Miss("disabled");
            var reached = ui.Reach(found) ?? throw new Miss("hidden");
            if (reached.Equals(found.Handle)) return found;
            var cover = all.Find(widget => widget.Handle.Equals(reached));
            throw new Miss("covered", by: cover == null ? $"{reached}" : ShortestTarget(cover));
        }

        private static bool HasPath(Widget widget, string end) => widget.Path.EndsWith("/" + end, StringComparison.Ordinal);

        private IEnumerable<string> VisibleTexts() => all
            .Where(widget => !widget.IsHidden)
            .Select(widget => Text.NullIfBlank(widget.Text) ?? Text.NullIfBlank(widget.Placeholder))
            .OfType<string>();

        private List<Widget> Matching(string target) =>
            all.FindAll(widget => widget.Text?.Trim() == target || widget.Placeholder?.Trim() == target || HasPath(widget, target));

        private Widget Find(string target, Func<Widget, bool> suits)
        {
            int Rank(Widget widget) => (widget.IsHidden ? 0 : 2) + (suits(widget) ? 1 : 0);
            var best = Matching(target).GroupBy(Rank).OrderBy(group => group.Key).LastOrDefault()?.ToList()
                ?? throw new Miss("missing", VisibleTexts().Concat(all.Select(widget => widget.Name)));
            return best.Count == 1 ? best[0] : throw new Miss("ambiguous", best.Take(MaxMatches).Select(ShortestTarget));
        }

        private string ShortestTarget(Widget widget)
        {
            var parts = widget.Path.Split('/');
            var ends = Enumerable.Range(1, parts.Length - 1).Select(count => string.Join("/", parts.TakeLast(count)));
            return ends.FirstOrDefault(end => Matching(end).Count == 1) ?? widget.Path.Substring(1);
        }
    }
}
