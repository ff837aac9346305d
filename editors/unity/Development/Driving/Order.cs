#nullable enable
using System;

namespace Playsync
{
    /// <summary>A <c>drive</c> request. Only its first answer is sent.</summary>
    internal sealed class Order
    {
        private readonly Request request;
        private readonly Func<long?> frame;

        public Order(Request request, Func<long?> frame) => (this.request, this.frame) = (request, frame);

        public Json Parameters => request.Parameters;
        public string Act => Parameters.String("do") ?? "";
        public bool IsDry => Parameters.Flag("dry");
        public bool IsAnswered { get; private set; }

        /// <summary>Whether its text goes into a field that hides it.</summary>
        public bool IsSecret { get; set; }

        /// <summary>The frame at whose end it is done, once that is known.</summary>
        public long? EndsAt { get; set; }

        public void Answer(Json? result = null)
        {
            var known = new Json { ["frame"] = frame(), ["secret"] = IsSecret ? true : null };
            if (!IsAnswered) request.Answer(known.With(result ?? new Json()));
            IsAnswered = true;
        }

        public void Refuse(string reason)
        {
            if (!IsAnswered) request.Refuse(reason);
            IsAnswered = true;
        }

        /// <summary>Makes whatever goes wrong its answer.</summary>
        public void Try(Action action)
        {
            try
            {
                action();
            }
            catch (Miss miss)
            {
                Answer(miss.Answer);
            }
            catch (Exception error)
            {
                Refuse(error is Refusal ? error.Message : $"could not `{Act}`: {Text.Describe(error)}");
            }
        }
    }
}
