#nullable enable
using System;
using System.Linq;

namespace Playsync
{
    /// <summary>What playsync's variables say to a build that it launched as a player.</summary>
    internal static class Launch
    {
        /// <summary>Its folder in a play with fresh saves, or else empty.</summary>
        public static string FreshSaves => Read("FRESH");

        /// <summary>Returns whether this process is a player, and if so tells the game its part.</summary>
        public static bool Claim()
        {
            if (Read("PLAYER") != "1") return false;
            // A build that the game starts is not this player.
            Environment.SetEnvironmentVariable("PLAYSYNC_PLAYER", null);
            Playtest.Name = Read("NAME");
            Playtest.Role = Read("ROLE");
            Playtest.Index = Number("INDEX");
            Playtest.Count = Number("COUNT");
            Playtest.Tags = Read("TAGS").Split(',').Select(tag => tag.Trim()).Where(tag => tag.Length > 0).ToArray();
            Playtest.Players = Number("PLAYERS");
            Playtest.ServerAddress = Read("SERVER_ADDRESS");
            Playtest.ServerPort = ushort.TryParse(Read("SERVER_PORT"), out var port) ? port : default;
            return true;
        }

        private static string Read(string name) => Environment.GetEnvironmentVariable("PLAYSYNC_" + name) ?? "";

        private static int Number(string name) => int.TryParse(Read(name), out var number) ? number : 1;
    }
}
