#nullable enable
namespace Playsync
{
    /// <summary>The errors and the verdict of one play, or of the time between two.</summary>
    internal sealed class Outcome
    {
        public ErrorTable Errors { get; } = new();
        public VerdictSlot Verdict { get; } = new();

        public static Outcome FromJson(Json? saved)
        {
            var outcome = new Outcome();
            if (saved == null) return outcome;
            outcome.Errors.Restore(saved.Items<Json>("errors"));
            if (saved.Object("verdict") is Json verdict) outcome.Verdict.Set(verdict.Flag("passed"), verdict.String("text"));
            return outcome;
        }

        public Json ToJson() => new() { ["errors"] = Errors.Save(), ["verdict"] = Verdict.Given };
    }
}
