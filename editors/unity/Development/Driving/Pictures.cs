#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Text;

namespace Playsync
{
    /// <summary>Answers <c>shot</c>. Unity writes the picture to a file, once it has drawn a frame.</summary>
    internal sealed class Pictures
    {
        private const int PartBytes = 384 << 10;
        private const double PatienceSeconds = 10;

        private readonly IDrivenGame game;
        private readonly Func<double> now;
        private readonly List<Order> orders = new();
        private string file = "";
        private double deadline;
        private byte[] last = Array.Empty<byte>();

        public Pictures(IDrivenGame game, Func<double> now) => (this.game, this.now) = (game, now);

        public void Take(Order order, bool isPaused)
        {
            if (order.Parameters.Count("from") is long from)
            {
                order.Answer(Part(last, (int)Math.Min(from, last.Length)));
                return;
            }
            if (orders.Count == 0)
            {
                file = Path.Combine(Path.GetTempPath(), $"playsync-{Guid.NewGuid():N}.png");
                deadline = now() + PatienceSeconds;
                game.Capture(file, isPaused);
            }
            orders.Add(order);
        }

        public void Poll()
        {
            if (orders.Count == 0) return;
            var png = ReadIfWhole();
            if (png == null && now() < deadline) return;
            foreach (var order in orders) order.Try(() => order.Answer(Describe(png, order.Parameters.Count("width"))));
            Cancel();
        }

        public void Cancel()
        {
            if (orders.Count == 0) return;
            foreach (var order in orders) order.Refuse("has left the play");
            orders.Clear();
            try
            {
                File.Delete(file);
            }
            catch (IOException)
            {
                // Unity is still writing it.
            }
        }

        private static Json Part(byte[] bytes, int from)
        {
            var data = Convert.ToBase64String(bytes, from, Math.Min(PartBytes, bytes.Length - from));
            return new Json { ["value"] = new Json { ["size"] = bytes.Length, ["data"] = data } };
        }

        private Json Describe(byte[]? png, long? width)
        {
            if (png == null) throw new Refusal("drew no frame for `shot`; show its Game view or its window, and step if it is paused");
            return Part(width is long most ? game.ToJpeg(png, (int)Math.Min(most, int.MaxValue)) : last = png, 0);
        }

        private byte[]? ReadIfWhole()
        {
            try
            {
                // A PNG's last chunk is IEND, with a checksum of four bytes.
                var png = File.Exists(file) ? File.ReadAllBytes(file) : Array.Empty<byte>();
                return png.Length > 8 && Encoding.ASCII.GetString(png, png.Length - 8, 4) == "IEND" ? png : null;
            }
            catch (IOException)
            {
                return null;
            }
        }
    }
}
