#nullable enable
using System;
using System.Linq;

namespace Playsync
{
    /// <summary>Tells the game how many take part in a play, and where its servers are.</summary>
    internal static class Meeting
    {
        /// <param name="parameters">Those of <c>play</c> or <c>setup</c>.</param>
        public static void Publish(Json parameters)
        {
            Playtest.Players = (int)Math.Min(parameters.Count("players") ?? 1, int.MaxValue);
            (Playtest.ServerAddress, Playtest.ServerPort) = Read(parameters.Object("server"));
            PublishNamed(parameters);
        }

        /// <summary>Tells a game that runs where its servers now are. It keeps its own if that has gone.</summary>
        public static void Update(Json setup)
        {
            var server = Read(setup.Object("server"));
            if (server.Port != 0) (Playtest.ServerAddress, Playtest.ServerPort) = server;
            PublishNamed(setup);
        }

        private static void PublishNamed(Json parameters)
        {
            if (parameters.Object("servers") is not Json servers) return;
            Playtest.Servers = servers.Keys.ToDictionary(name => name, name => Read(servers.Object(name)));
        }

        private static (string Address, ushort Port) Read(Json? server) =>
            (server?.String("address") ?? "", server?.Count("port") is long port and <= ushort.MaxValue ? (ushort)port : default);
    }
}
