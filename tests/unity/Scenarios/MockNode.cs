using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Text;
using Playsync;

namespace Scenarios
{
    /// <summary>A node that welcomes an editor, notes what it says, and decides only that a user's Stop may go ahead.</summary>
    internal sealed class MockNode : IDisposable
    {
        private readonly TcpListener listener = new(IPAddress.Loopback, 0);
        private readonly List<byte> partialLine = new();
        private readonly byte[] buffer = new byte[1 << 16];
        private Socket? editor;
        private int requests;

        public MockNode(string home)
        {
            listener.Start();
            var file = new Json { ["version"] = 1, ["port"] = ((IPEndPoint)listener.LocalEndpoint).Port, ["token"] = Token };
            File.WriteAllText(Path.Combine(home, "node.json"), file.ToString());
        }

        public string Token { get; } = Guid.NewGuid().ToString();
        public List<Json> Received { get; } = new();
        public bool IsConnected => editor != null;
        public bool IsReading { get; set; } = true;

        public bool AnswersAUsersStop { get; set; } = true;

        public Json HelloAnswer { get; set; } = Json.Parse(@"{""result"": {""api"": 1, ""id"": ""e1"", ""mode"": ""lan""}}");

        /// <summary>The latest word on the editor's state, from <c>hello</c> or <c>state</c>.</summary>
        public Json State => All("hello", "state").LastOrDefault() ?? new Json();

        /// <summary>Everything that would have moved the session, such as "entering, step 1".</summary>
        public string Leads => string.Join(", ", All("hello", "state", "lead")
            .Where(said => said["by"] != null || said["action"] != null)
            .Select(said => said.String("state") ?? $"{said["action"]} {said["frames"]}"));

        /// <summary>Every different error, such as "script Assets/Kart.cs:3 no fuel", with bars between them.</summary>
        public string Errors => string.Join("|", All("error")
            .Select(error => $"{error["kind"]} {error["file"]}:{error["line"]} {error["text"]}").Distinct());

        /// <summary>How often the errors with this text happened in the latest play.</summary>
        public long CountOf(string text)
        {
            var play = State.Count("play");
            var totals = new Dictionary<string, long>();
            foreach (var error in All("error").Where(error => error.String("text")!.Contains(text) && error.Count("play") == play))
            {
                var key = $"{error["kind"]} {error["text"]}";
                totals[key] = error.Count("total") ?? totals.GetValueOrDefault(key) + 1;
            }
            return totals.Values.Sum();
        }

        /// <summary>When the first call of this method with this text came. There must be one.</summary>
        public int IndexOf(string method, string text = "")
        {
            var index = Received.FindIndex(call => call.String("method") == method && $"{call["params"]}".Contains(text));
            Check.That(index >= 0, $"there is a {method} with `{text}`");
            return index;
        }

        /// <summary>The parameters of every call of these methods.</summary>
        public List<Json> All(params string[] methods) => Received
            .Where(message => methods.Contains(message.String("method")))
            .Select(message => message.Object("params")!)
            .ToList();

        /// <summary>The latest value of a report's key, as JSON with single quotes.</summary>
        public string? Report(string key) => All("report").LastOrDefault(report => report[key] != null) is Json last
            ? new Json { [""] = last[key] }.ToString()[4..^1].Replace('"', '\'')
            : null;

        public Json? AnswerTo(string id) => Received.SingleOrDefault(message => id.Equals(message["id"]));

        /// <summary>Sends a request, whose parameters may use single quotes, and returns its id.</summary>
        public string Send(string method, string parameters = "{}")
        {
            var id = $"n{++requests}";
            SendText($"{{'jsonrpc': '2.0', 'id': '{id}', 'method': '{method}', 'params': {parameters}}}\n".Replace('\'', '"'));
            return id;
        }

        /// <summary>Sends a notification, whose parameters may use single quotes.</summary>
        public void Notify(string method, string parameters) =>
            SendText($"{{'jsonrpc': '2.0', 'method': '{method}', 'params': {parameters}}}\n".Replace('\'', '"'));

        /// <summary>Answers the latest call of a method, with a result or an error that may use single quotes.</summary>
        public void Answer(string method, string answer) =>
            SendText($"{{'id': '{Received.Last(call => call.String("method") == method)["id"]}', {answer}}}\n".Replace('\'', '"'));

        public void SendText(string text) => editor!.Send(Encoding.UTF8.GetBytes(text));

        public void Poll()
        {
            while (IsReading)
            {
                if (editor == null && listener.Pending()) (editor = listener.AcceptSocket()).NoDelay = true;
                if (editor?.Poll(0, SelectMode.SelectRead) != true) return;
                var count = editor.Receive(buffer, 0, buffer.Length, SocketFlags.None, out _);
                if (count == 0) HangUp();
                foreach (var b in buffer.Take(count))
                {
                    if (b == '\n') ReceiveLine();
                    else partialLine.Add(b);
                }
            }
        }

        public void Dispose()
        {
            HangUp();
            IsReading = false;
            listener.Stop();
        }

        private void HangUp()
        {
            editor?.Dispose();
            editor = null;
            partialLine.Clear();
        }

        private void ReceiveLine()
        {
            var message = Json.Parse(new UTF8Encoding(false, throwOnInvalidBytes: true).GetString(partialLine.ToArray()));
            partialLine.Clear();
            Check.Equal(message.String("jsonrpc"), "2.0");
            Received.Add(message);
            var said = message.Object("params");
            if (AnswersAUsersStop && said?.String("state") == "exiting" && said["by"] != null) Send("stop");
            if (message.String("method") != "hello") return;
            Check.Equal(message.Object("params")!.String("token"), Token);
            var answer = Encoding.UTF8.GetBytes(new Json { ["id"] = message["id"] }.With(HelloAnswer) + "\n");
            editor!.Send(answer, 0, answer.Length, SocketFlags.None, out _);
        }
    }
}
