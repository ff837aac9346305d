// A stand-in for a Unity editor that runs the legacy play-mode script, written from the
// description in docs/reference/legacy.md.
//
//   mono LegacyEditor.exe NAME [--no-enter] [--no-exit] [--load MS] [--port PORT]
//
// The lines `play` and `stop` on its input press the Play button. It prints `listening`, each
// datagram as `sent TEXT` or `heard TEXT`, and each new state as `state playing|editing`.

using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading;

internal sealed class LegacyEditor
{
    private const string Entered = "EnteredPlayMode";
    private const string Exiting = "ExitingPlayMode";
    private const int FollowDelayMs = 1000;

    private readonly ConcurrentQueue<string> presses = new ConcurrentQueue<string>();
    private readonly Stopwatch clock = Stopwatch.StartNew();

    private string name;
    private bool syncEnterPlay = true;
    private bool syncExitPlay = true;
    private int loadMs;
    private int port = 8052;

    private UdpClient socket;
    private bool playing;
    // One pending message: a later one replaces it.
    private string pending;
    private long pendingDueMs;

    private static void Main(string[] args)
    {
        LegacyEditor editor = new LegacyEditor { name = args[0] };
        for (int i = 1; i < args.Length; i++)
        {
            switch (args[i])
            {
                case "--no-enter": editor.syncEnterPlay = false; break;
                case "--no-exit": editor.syncExitPlay = false; break;
                case "--load": editor.loadMs = int.Parse(args[++i]); break;
                case "--port": editor.port = int.Parse(args[++i]); break;
                default: throw new ArgumentException("unknown option " + args[i]);
            }
        }
        editor.Run();
    }

    private void Run()
    {
        new Thread(ReadPresses) { IsBackground = true }.Start();
        Listen();
        Console.WriteLine("listening");
        while (true)
        {
            while (presses.TryDequeue(out string press))
            {
                if (press == null) return;
                SetPlaying(press == "play");
            }
            while (socket.Available > 0) Receive();
            if (pending != null && clock.ElapsedMilliseconds >= pendingDueMs)
            {
                bool enter = pending == Entered;
                pending = null;
                SetPlaying(enter);
            }
            Thread.Sleep(10);
        }
    }

    private void ReadPresses()
    {
        string line;
        do
        {
            line = Console.ReadLine();
            if (line == null || line == "play" || line == "stop") presses.Enqueue(line);
            else Console.Error.WriteLine("say play or stop, not " + line);
        } while (line != null);
    }

    private void Listen()
    {
        socket = new UdpClient { EnableBroadcast = true };
        socket.Client.SetSocketOption(SocketOptionLevel.Socket, SocketOptionName.ReuseAddress, true);
        socket.Client.Bind(new IPEndPoint(IPAddress.Any, port));
    }

    private void Receive()
    {
        IPEndPoint sender = null;
        string text = Encoding.ASCII.GetString(socket.Receive(ref sender));
        if (text.StartsWith(name + ":", StringComparison.Ordinal)) return;
        Console.WriteLine("heard " + text);

        // As strict as the real script might be, so that a careless sender fails the test.
        string[] parts = text.Split(':');
        if (parts.Length != 2 || (parts[1] != Entered && parts[1] != Exiting)) return;
        if (parts[1] == Entered ? syncEnterPlay && !playing : syncExitPlay && playing)
        {
            pending = parts[1];
            pendingDueMs = clock.ElapsedMilliseconds + FollowDelayMs;
        }
    }

    private void SetPlaying(bool play)
    {
        if (play == playing) return;
        if (play && loadMs > 0)
        {
            // A script reload takes the socket with it.
            socket.Close();
            Console.WriteLine("reloading");
            Thread.Sleep(loadMs);
            Listen();
        }
        playing = play;
        if (syncEnterPlay || syncExitPlay) Announce(play ? Entered : Exiting);
        Console.WriteLine(play ? "state playing" : "state editing");
    }

    private void Announce(string state)
    {
        string text = name + ":" + state;
        byte[] bytes = Encoding.ASCII.GetBytes(text);
        socket.Send(bytes, bytes.Length, new IPEndPoint(IPAddress.Broadcast, port));
        Console.WriteLine("sent " + text);
    }
}
