#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading;

namespace Playsync
{
    /// <summary>
    /// Lines over TCP to this machine, without blocking. Lines can be sent before the connection
    /// stands, so that a Play pressed just after a reload still leads.
    /// </summary>
    internal sealed class LineSocket : IDisposable
    {
        // A status holds the errors and values of every editor.
        private const int MaxLineBytes = 16 << 20;
        private const int MaxBacklogBytes = 4 << 20;
        private const int MaxReadsAtOnce = 16;

        // Mono's Send spins until it has sent everything, even on a socket that does not block.
        // So it is only given as much as a writable socket is sure to take.
        private const int SendBytes = 1024;

        private readonly Socket socket = new(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        private readonly Queue<ArraySegment<byte>> outbox = new();
        private readonly Queue<string> inbox = new();
        private readonly MemoryStream partialLine = new();
        private readonly byte[] buffer = new byte[16 << 10];
        private readonly SocketWatch watch;
        private ArraySegment<byte> sending;
        private volatile bool isConnected;

        /// <param name="port">The port on 127.0.0.1.</param>
        /// <param name="isBusy">Asked on another thread: whether to call back even with nothing to exchange.</param>
        /// <param name="onReady">Called on that thread, for as long as there is something to exchange.</param>
        public LineSocket(int port, Func<bool> isBusy, Action onReady)
        {
            socket.Blocking = false;
            socket.NoDelay = true;
            try
            {
                socket.Connect(new IPEndPoint(IPAddress.Loopback, port));
            }
            catch (SocketException error)
            {
                IsBroken = error.SocketErrorCode is not (SocketError.WouldBlock or SocketError.InProgress);
            }
            watch = new SocketWatch(() => isBusy() || IsReady(), onReady);
        }

        /// <summary>Whether it failed or was closed. Lines that came before can still be read.</summary>
        public bool IsBroken { get; private set; }

        /// <summary>The bytes that wait to be sent.</summary>
        public int Backlog { get; private set; }

        public void Send(string line)
        {
            var bytes = Encoding.UTF8.GetBytes(line + "\n");
            IsBroken |= Backlog + bytes.Length > MaxBacklogBytes;
            if (IsBroken) return;
            outbox.Enqueue(bytes);
            Backlog += bytes.Length;
            Flush();
        }

        /// <summary>Sends what it can, and takes in what has arrived.</summary>
        public void Exchange()
        {
            Flush();
            for (var reads = 0; reads < MaxReadsAtOnce && isConnected && !IsBroken; reads++)
            {
                var count = socket.Receive(buffer, 0, buffer.Length, SocketFlags.None, out var error);
                if (error == SocketError.WouldBlock) return;
                IsBroken = error != SocketError.Success || count == 0;
                if (!IsBroken) Split(count);
            }
        }

        public string? NextLine() => inbox.Count > 0 ? inbox.Dequeue() : null;

        /// <summary>Waits until the system has taken all that was sent, or the time is up.</summary>
        public void Drain(int milliseconds)
        {
            var clock = Stopwatch.StartNew();
            for (Exchange(); Backlog > 0 && CanWait(clock, milliseconds); Exchange()) Thread.Sleep(1);
        }

        /// <summary>
        /// Gives the last lines a moment to arrive. Closing with input unread resets the
        /// connection, and Windows then discards what the other side has not read yet.
        /// </summary>
        public void Finish(int milliseconds)
        {
            var clock = Stopwatch.StartNew();
            Drain(milliseconds);
            try
            {
                if (CanWait(clock, milliseconds)) socket.Shutdown(SocketShutdown.Send);
                for (Exchange(); CanWait(clock, milliseconds); Exchange()) socket.Poll(1000, SelectMode.SelectRead);
            }
            catch (SocketException)
            {
                // The node hung up first.
            }
        }

        public void Dispose()
        {
            IsBroken = true;
            watch.Dispose();
            socket.Dispose();
        }

        private bool CanWait(Stopwatch clock, int milliseconds) =>
            isConnected && !IsBroken && clock.ElapsedMilliseconds < milliseconds;

        private void Flush()
        {
            try
            {
                if (!isConnected && !IsBroken) CheckConnection();
                while (isConnected && !IsBroken && Backlog > 0 && socket.Poll(0, SelectMode.SelectWrite))
                {
                    if (sending.Count == 0) sending = outbox.Dequeue();
                    var size = Math.Min(sending.Count, SendBytes);
                    var sent = socket.Send(sending.Array, sending.Offset, size, SocketFlags.None);
                    sending = sending.Slice(sent);
                    Backlog -= sent;
                }
            }
            catch (SocketException error)
            {
                IsBroken = error.SocketErrorCode != SocketError.WouldBlock;
            }
        }

        // Windows reports a refusal as an error. Unix calls the socket writable, and Mono then
        // leaves it unconnected.
        private void CheckConnection()
        {
            if (socket.Poll(0, SelectMode.SelectError)) IsBroken = true;
            else if (socket.Poll(0, SelectMode.SelectWrite)) IsBroken = !(isConnected = socket.Connected);
        }

        private void Split(int count)
        {
            for (var i = 0; i < count && !IsBroken; i++)
            {
                if (buffer[i] == '\n')
                {
                    inbox.Enqueue(Encoding.UTF8.GetString(partialLine.GetBuffer(), 0, (int)partialLine.Length));
                    partialLine.SetLength(0);
                }
                else
                {
                    partialLine.WriteByte(buffer[i]);
                    IsBroken = partialLine.Length > MaxLineBytes;
                }
            }
        }

        private bool IsReady() => socket.Poll(0, isConnected ? SelectMode.SelectRead : SelectMode.SelectWrite);
    }
}
