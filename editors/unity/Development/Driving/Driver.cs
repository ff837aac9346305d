#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Playsync
{
    /// <summary>Carries out the node's <c>drive</c> requests, in an editor or a player. Until the first, it does nothing.</summary>
    internal sealed class Driver
    {
        private const int MaxWaiting = 1024;

        private const string NoDevices = "has no Input System, and Unity's legacy `Input` class cannot be driven; "
            + "install com.unity.inputsystem, set Active Input Handling to it or to Both, and read input through it";

        private const string NoInterface = "has no uGUI (com.unity.ugui), which `click`, `type --into`, `tree` and `--text` need";

        private readonly IDrivenGame game;
        private readonly GameOutput output;
        private readonly Func<PlayState> state;
        private readonly Func<long?> frame;
        private readonly Pictures pictures;
        private readonly List<Order> unanswered = new();

        // What follows an entry without an act waits for one more frame.
        private readonly Queue<(Order Order, Action? Act)> nextFrame = new();
        private Hands hands = new();

        // Frames that have begun since it first followed them.
        private long ticks;

        public Driver(IDrivenGame game, GameOutput output, Func<PlayState> state, Func<long?> frame, Func<double> now)
        {
            (this.game, this.output, this.state, this.frame) = (game, output, state, frame);
            pictures = new Pictures(game, now);
        }

        private bool IsPaused => state() is PlayState.Paused or PlayState.Held;
        private IDevices Devices => game.Devices ?? throw new Refusal(NoDevices);
        private IInterface Interface => game.Interface ?? throw new Refusal(NoInterface);

        public void Handle(Request request)
        {
            var order = new Order(request, frame);
            order.Try(() => Begin(order));
            Poll();
        }

        /// <summary>Call it between frames, also in a pause. It gives the answers that are due.</summary>
        public void Poll()
        {
            pictures.Poll();
            if (unanswered.Count == 0) return;
            foreach (var order in unanswered)
            {
                if (order.EndsAt <= ticks) order.Answer();
                else if (IsPaused && order.Act == "wait") order.Refuse("is paused, so no frames pass; use `step`");
                else if (IsPaused) order.Answer();
            }
            unanswered.RemoveAll(order => order.IsAnswered);
        }

        /// <summary>The node has gone. What is held comes up on the next frame.</summary>
        public void LetGo()
        {
            foreach (var order in unanswered) order.Refuse("has left the play");
            unanswered.Clear();
            nextFrame.Clear();
            hands.LetGo();
            pictures.Cancel();
        }

        /// <summary>No further frame will run here, so everything comes up at once.</summary>
        public void End()
        {
            LetGo();
            hands = new Hands();
            game.Leave();
        }

        private static (float X, float Y)? ParsePoint(string target)
        {
            static bool Read(string text, out float number) =>
                float.TryParse(text, NumberStyles.Float, CultureInfo.InvariantCulture, out number) && float.IsFinite(number);
            return target.Split(',') is { Length: 2 } parts && Read(parts[0], out var x) && Read(parts[1], out var y) ? (x, y) : null;
        }

        private void Begin(Order order)
        {
            if (state() is PlayState.Editing or PlayState.Exiting) throw new Refusal("has left the play");
            if (state() == PlayState.Entering) throw new Miss("loading");
            var parameters = order.Parameters;
            void Give(object? value) => order.Answer(new Json { ["value"] = value });
            switch (order.Act)
            {
                case "get":
                    Give(output.Watched.Get(parameters.String("what") ?? ""));
                    break;
                case "tree":
                    Give(new Widgets(Interface).Tree(parameters.String("target")));
                    break;
                case "texts":
                    Give(new Widgets(Interface).Texts());
                    break;
                case "actions":
                    Give(Devices.ListActions().ToList());
                    break;
                case "shot":
                    pictures.Take(order, IsPaused);
                    break;
                case "release":
                    var released = parameters.Object("input") is Json input ? Find(input) : null;
                    if (!order.IsDry) hands.Release(released);
                    order.Answer();
                    break;
                case "hold" or "press":
                    Press(order, parameters.Object("input") ?? new Json());
                    break;
                case "click":
                    Click(order, parameters.String("target") ?? "");
                    break;
                case "type":
                    Type(order, parameters.String("text") ?? "", parameters.String("into"));
                    break;
                case "point":
                    Point(order);
                    break;
                case "wait":
                    if (Admit(order)) order.EndsAt = ticks + (parameters.Count("frames") ?? 0);
                    break;
                case "mirror" when !parameters.Flag("on"):
                    order.Answer();
                    break;
                case "mirror":
                    throw new Refusal("is a Unity game, which can follow a `mirror` but not lead one");
                case "replicated":
                    throw new Refusal("is a Unity game, whose replicated state cannot be read; name a key of `Playtest.Watch`");
                default:
                    throw new Refusal($"is a Unity game, which cannot `{Text.Shorten(order.Act, 64)}`");
            }
        }

        private Dictionary<object, float> Find(Json input) =>
            Devices.Find(input.String("kind") ?? "", input.String("name") ?? "", (float)(input["value"] as double? ?? 1));

        private void Press(Order order, Json input)
        {
            var controls = Find(input);
            if (!Admit(order)) return;
            if (order.Act == "hold") order.Answer();
            long? frames = order.Act == "hold" ? null : Math.Max(1, order.Parameters.Count("frames") ?? 1);
            hands.Press(controls, frames, () => order.EndsAt = ticks);
            // A field reads its keys from the window, and not from the Input System.
            if (input.String("kind") == "key" && "Enter".Equals(input.String("name"), StringComparison.OrdinalIgnoreCase))
            {
                nextFrame.Enqueue((order, () => TypeIntoFocused("\n")));
            }
        }

        private void Click(Order order, string target)
        {
            if (ParsePoint(target) is not var (x, y))
            {
                Widget Aim() => new Widgets(Interface).Usable(target, mustBeField: false);
                Aim();
                OnNextFrame(order, () => Interface.Click(Aim()));
            }
            else if (game.Interface?.At(x, y) != null)
            {
                OnNextFrame(order, () => Interface.ClickAt(x, y));
            }
            else
            {
                var button = Devices.Find("mouse", "left", 1);
                if (!Admit(order)) return;
                nextFrame.Enqueue((order, () => Devices.Point(x, y, isRelative: false)));
                hands.Press(button, frames: 1, () => order.EndsAt = ticks);
            }
        }

        private void Type(Order order, string text, string? into)
        {
            if (into != null)
            {
                Widget Aim() => new Widgets(Interface).Usable(into, mustBeField: true);
                order.IsSecret = Aim().IsSecret;
                // A field wakes late in the frame of its click.
                OnNextFrame(order, () => Interface.Click(Aim()), null, () => Interface.Type(Aim(), text, replaces: true));
                return;
            }
            var field = Focused();
            if (field == null && game.Devices == null) throw game.Interface == null ? new Refusal(NoDevices) : new Miss("missing");
            order.IsSecret = field?.IsSecret == true;
            OnNextFrame(order, () =>
            {
                TypeIntoFocused(text);
                game.Devices?.Type(text);
            });
        }

        private Widget? Focused() => game.Interface is IInterface ui ? new Widgets(ui).Focused : null;

        private void TypeIntoFocused(string text)
        {
            if (Focused() is Widget field) Interface.Type(field, text, replaces: false);
        }

        private void Point(Order order)
        {
            var devices = Devices;
            var isRelative = order.Parameters["at"] == null;
            var point = order.Parameters.Items<double>(isRelative ? "by" : "at").ToList();
            if (point.Count != 2) throw new Refusal("`point` needs `at` or `by`");
            OnNextFrame(order, () => devices.Point((float)point[0], (float)point[1], isRelative));
        }

        private void OnNextFrame(Order order, params Action?[] acts)
        {
            if (!Admit(order)) return;
            foreach (var act in acts.Append(() => order.EndsAt = ticks)) nextFrame.Enqueue((order, act));
        }

        /// <summary>Returns whether the order is to be carried out, and answers one that is not.</summary>
        private bool Admit(Order order)
        {
            if (hands.Waiting + nextFrame.Count >= MaxWaiting) throw new Refusal($"has {MaxWaiting} inputs waiting; step or resume it");
            if (order.IsDry)
            {
                order.Answer();
                return false;
            }
            game.FollowFrames(BeginFrame);
            unanswered.Add(order);
            return true;
        }

        private void BeginFrame()
        {
            ticks++;
            while (nextFrame.TryDequeue(out var next) && next.Act != null) next.Order.Try(next.Act);
            if (!hands.IsEmpty) hands.BeginFrame(Devices);
        }
    }
}
