#nullable enable
using System;

namespace Playsync
{
    /// <summary>Something that the node asked, and the way to answer it.</summary>
    internal sealed class Request
    {
        private const int NoMethod = -32601;
        public const int InvalidParameters = -32602;
        public const int Failed = -32000;

        private readonly object id;
        private readonly Action<Json> reply;

        public Request(object id, string method, Json parameters, Action<Json> reply) =>
            (this.id, Method, Parameters, this.reply) = (id, method, parameters, reply);

        public string Method { get; }
        public Json Parameters { get; }

        public void Accept() => Answer(new Json { ["ok"] = true });

        public void Answer(Json result) => reply(new Json { ["id"] = id, ["result"] = result });

        public void RefuseMethod() => Refuse($"no method named {Text.Shorten(Method, 64)}", NoMethod);

        /// <summary>Refuses, for a reason that users will read.</summary>
        public void Refuse(string reason, int code = Failed) => reply(new Json
        {
            ["id"] = id,
            ["error"] = new Json { ["code"] = code, ["message"] = Text.Shorten(reason) },
        });
    }
}
