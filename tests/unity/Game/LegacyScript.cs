using System;
using System.Net;
using System.Net.Sockets;
using System.Text;
using UnityEditor;
using UnityEngine;

/// <summary>An imitation of the legacy script, written from the description of what it does.</summary>
[InitializeOnLoad]
internal static class EditorPlayModeSync
{
    private const int Port = 8052;

    private static readonly UdpClient Udp = new() { EnableBroadcast = true };
    private static (bool Play, double At)? pending;

    static EditorPlayModeSync()
    {
        Udp.Client.SetSocketOption(SocketOptionLevel.Socket, SocketOptionName.ReuseAddress, true);
        Udp.Client.Bind(new IPEndPoint(IPAddress.Any, Port));
        AssemblyReloadEvents.beforeAssemblyReload += Udp.Dispose;
        EditorApplication.playModeStateChanged += Announce;
        EditorApplication.update += Update;
    }

    private static void Announce(PlayModeStateChange change)
    {
        var datagram = Encoding.ASCII.GetBytes($"{Application.productName}:{change}");
        Udp.Send(datagram, datagram.Length, new IPEndPoint(IPAddress.Broadcast, Port));
    }

    private static void Update()
    {
        while (Udp.Available > 0)
        {
            IPEndPoint? sender = null;
            var parts = Encoding.ASCII.GetString(Udp.Receive(ref sender)).Split(':');
            if (parts.Length != 2 || parts[0] == Application.productName) continue;
            if (parts[1] is not ("EnteredPlayMode" or "ExitingPlayMode")) continue;
            pending = (parts[1] == "EnteredPlayMode", EditorApplication.timeSinceStartup + 1);
        }
        if (pending is not var (play, at) || EditorApplication.timeSinceStartup < at) return;
        pending = null;
        if (play == EditorApplication.isPlaying) return;
        (play ? EditorApplication.EnterPlaymode : (Action)EditorApplication.ExitPlaymode)();
    }
}
