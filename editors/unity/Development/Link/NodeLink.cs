#nullable enable
using System;
using System.Collections.Generic;
using System.IO;

namespace Playsync
{
    /// <summary>The JSON-RPC connection to the node, made again whenever it is lost.</summary>
    internal sealed class NodeLink : IDisposable
    {
        private const int ApiVersion = 1;
        private const string HelloId = "hello";
        private const double RetrySeconds = 1;
        private const double RetryRefusedSeconds = 10;
        private const double WelcomeSeconds = 10;
        private const int CongestedBytes = 64 << 10;
        private const double NearSeconds = 5;

        // What a reload loses is sent again after it. What an exit loses is gone.
        private const int ReloadMs = 50;
        private const int ExitMs = 1000;

        private readonly IListener listener;
        private readonly Func<double> now;
        private readonly Action wake;
        private readonly Dictionary<string, Action<Json?, string?>> questions = new();
        private LineSocket? socket;
        private Json? welcome;
        private string token = "";
        private double nextAttempt;
        private double welcomeDeadline;
        private double nearUntil;
        private int leads;
        private volatile bool keepsAwake;

        /// <param name="listener">Hears from it on the thread that polls.</param>
        /// <param name="now">The time in seconds.</param>
        /// <param name="wake">Called on another thread, when it is time to poll.</param>
        public NodeLink(IListener listener, Func<double> now, Action wake) =>
            (this.listener, this.now, this.wake) = (listener, now, wake);

        public interface IListener
        {
            /// <summary>The parameters of <c>hello</c>, but for the token.</summary>
            Json Introduce();

            /// <param name="run">Differs for each run of a node.</param>
            void OnWelcome(string run);

            void OnRequest(Request request);

            void OnNotification(string method, Json parameters);

            /// <summary>A connection that was welcomed has ended, from either side.</summary>
            void OnDetached();

            /// <summary>An attempt to connect found no node, or the node has gone.</summary>
            void OnNoNode();
        }

        public NodeHome Home { get; } = new();

        public bool IsAttached => welcome != null;

        /// <summary>The id under which the node lists this editor.</summary>
        public string? Id => welcome?.String("id");

        public bool IsSecure => welcome?.String("mode") == "secure";

        /// <summary>Why the node that is there cannot be used, with the fix.</summary>
        public string? Problem { get; private set; }

        /// <summary>Whether what is sent now can still reach a node. Any thread may ask.</summary>
        public bool IsOpen => socket != null;

        /// <summary>Whether there is a node, or was one a moment ago that may come back. Any thread may ask.</summary>
        public bool IsNear => IsOpen || nearUntil > 0;

        /// <summary>Whether anything that was sent has yet to leave this process.</summary>
        public bool HasBacklog => socket?.Backlog > 0;

        /// <summary>Whether the node is behind, so that what can wait should.</summary>
        public bool IsCongested => socket?.Backlog > CongestedBytes;

        /// <summary>Why the node will not let this editor lead.</summary>
        public string? NeverLeads => welcome?.String("never_leads");

        /// <summary>Has the socket's thread wake the editor about 60 times a second, or only for news.</summary>
        public void KeepAwake(bool awake) => keepsAwake = awake;

        /// <summary>Connects if it is time to, and hands over what has arrived.</summary>
        public void Poll()
        {
            if (now() > nearUntil) nearUntil = 0;
            if (socket == null && now() >= nextAttempt) Connect();
            socket?.Exchange();
            while (socket?.NextLine() is string line) Receive(line);
            if (socket == null) return;
            if (socket.IsBroken || (!IsAttached && now() > welcomeDeadline)) OnNoNode();
        }

        public void Notify(string method, Json parameters) =>
            Send(socket, new Json { ["method"] = method, ["params"] = parameters });

        public void Lead(Json parameters) => Call($"lead-{++leads}", "lead", parameters);

        /// <summary>Passes on the result or the error, if one comes. A method's answers go to its latest asker.</summary>
        public void Ask(string method, Json parameters, Action<Json?, string?> onAnswer)
        {
            questions[method] = onAnswer;
            Call(method, method, parameters);
        }

        /// <summary>Says why the editor leaves, and hangs up. The next poll connects again.</summary>
        public void Leave(string reason)
        {
            Notify("bye", new Json { ["reason"] = reason });
            socket?.Finish(reason == "quit" ? ExitMs : ReloadMs);
            Close(retryIn: 0);
        }

        /// <summary>Waits until what was sent would outlive this process. Returns false if the node takes too long.</summary>
        public bool Drain()
        {
            socket?.Drain(ExitMs);
            return !HasBacklog;
        }

        public void Dispose() => socket?.Dispose();

        private static void Send(LineSocket? socket, Json message) =>
            socket?.Send(new Json { ["jsonrpc"] = "2.0" }.With(message).ToString());

        private void Call(string id, string method, Json parameters) =>
            Send(socket, new Json { ["id"] = id, ["method"] = method, ["params"] = parameters });

        private void Connect()
        {
            (int Port, string Token)? address;
            try
            {
                address = Home.ReadAddress();
            }
            catch (IOException error)
            {
                Problem = error.Message;
                Close(RetrySeconds);
                return;
            }
            if (address == null)
            {
                OnNoNode();
                return;
            }
            token = address.Value.Token;
            socket = new LineSocket(address.Value.Port, () => keepsAwake, wake);
            welcomeDeadline = now() + WelcomeSeconds;
            Call(HelloId, "hello", new Json { ["token"] = token }.With(listener.Introduce()));
        }

        private void Receive(string line)
        {
            Json message;
            try
            {
                message = Json.Parse(line);
            }
            catch (FormatException)
            {
                return;
            }
            var parameters = message.Object("params") ?? new Json();
            if (message["id"] is not object id)
            {
                if (IsAttached && message.String("method") is string news) listener.OnNotification(news, parameters);
            }
            else if (message.String("method") is string method)
            {
                // An answer belongs to the connection that asked, however late it comes.
                var asker = socket;
                if (IsAttached) listener.OnRequest(new Request(id, method, parameters, reply => Send(asker, reply)));
            }
            else if (HelloId.Equals(id))
            {
                OnHelloAnswered(message);
            }
            else if (id is string asked && questions.TryGetValue(asked, out var onAnswer))
            {
                onAnswer(message.Object("result"), message.Object("error")?.String("message"));
            }
        }

        private void OnHelloAnswered(Json answer)
        {
            var result = answer.Object("result");
            if (result?.Count("api") == ApiVersion)
            {
                (welcome, Problem) = (result, null);
                listener.OnWelcome(token);
                return;
            }
            Problem = answer.Object("error")?.String("message") is string reason
                ? $"The node refused this editor: {Text.Shorten(reason)}"
                : "The node speaks another version of the local API. Update this package and playsync.";
            Close(RetryRefusedSeconds);
        }

        private void OnNoNode()
        {
            Problem = null;
            Close(RetrySeconds);
            listener.OnNoNode();
        }

        private void Close(double retryIn)
        {
            if (IsAttached) nearUntil = now() + NearSeconds;
            if (IsAttached) listener.OnDetached();
            socket?.Dispose();
            (socket, welcome) = (null, null);
            nextAttempt = now() + retryIn;
        }
    }
}
