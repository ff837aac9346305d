#nullable enable
namespace Playsync
{
    /// <summary>
    /// The game's verdict on a play: its first failure, or else its first success. A game may
    /// repeat it every frame, from any thread.
    /// </summary>
    internal sealed class VerdictSlot
    {
        private readonly object gate = new();

        public Json? Given { get; private set; }
        public bool IsUnsent { get; private set; }

        public void Set(bool passed, string? text)
        {
            lock (gate)
            {
                if (Given != null && (passed || !Given.Flag("passed"))) return;
                Given = new Json { ["passed"] = passed, ["text"] = Text.NullIfBlank(Text.Shorten(text ?? "")) };
                IsUnsent = true;
            }
        }

        /// <summary>The verdict, if it has changed since it was last taken.</summary>
        public Json? Take()
        {
            lock (gate)
            {
                var verdict = IsUnsent ? Given : null;
                IsUnsent = false;
                return verdict;
            }
        }

        public void SendAgain()
        {
            lock (gate) IsUnsent = Given != null;
        }

        public void Clear()
        {
            lock (gate) (Given, IsUnsent) = (null, false);
        }
    }
}
