#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Security.Cryptography;
using System.Text;

namespace Playsync
{
    /// <summary>Writes a game's value as the JSON that the other bridges write for theirs.</summary>
    internal sealed class ValueWriter
    {
        private const int MaxDepth = 32;
        private const int MaxListedBytes = 1024;
        private const int MaxHashedLength = 16 << 20;

        private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

        private readonly StringBuilder output = new();
        private readonly int maxLength;

        // Whether equal values must give the same text, as a hash needs.
        private readonly bool isCanonical;

        private ValueWriter(int maxLength, bool isCanonical) => (this.maxLength, this.isCanonical) = (maxLength, isCanonical);

        /// <summary>
        /// Returns null if the value is too long or too deep, throws when it is read, or has a cycle,
        /// an address in memory or two keys that look the same.
        /// </summary>
        public static string? Write(object? value, int maxLength) => new ValueWriter(maxLength, isCanonical: false).Finish(value);

        /// <summary>A JSON string that stands for a value that is too long to send, or null as for <see cref="Write"/>.</summary>
        public static string? Hash(object? value) => new ValueWriter(MaxHashedLength, isCanonical: true).Finish(value) is string json
            ? $"\"a large value, md5 {Md5(Encoding.UTF8.GetBytes(json))}\""
            : null;

        private static string Md5(byte[] bytes)
        {
            using var md5 = MD5.Create();
            return BitConverter.ToString(md5.ComputeHash(bytes)).Replace("-", "").ToLowerInvariant();
        }

        private string? Finish(object? value)
        {
            try
            {
                return TryWrite(value, depth: 0) ? output.ToString() : null;
            }
            catch (Exception)
            {
                // It ran the game's own enumerators, and looking at a value must not break the game.
                return null;
            }
        }

        private bool TryWrite(object? value, int depth) => depth <= MaxDepth && value switch
        {
            null => Append("null"),
            bool flag => Append(flag ? "true" : "false"),
            string text => WriteString(text),
            char letter => WriteString(letter.ToString()),
            float number => WriteNumber(number),
            double number => WriteNumber(number),
            Enum choice => Append(choice.ToString("D")),
            sbyte or byte or short or ushort or int or uint or long or ulong or decimal =>
                Append(Convert.ToString(value, Invariant)),
            IntPtr or UIntPtr or Pointer => false,
            Memory<byte> bytes => WriteList(bytes.ToArray(), depth),
            ReadOnlyMemory<byte> bytes => WriteList(bytes.ToArray(), depth),
            IDictionary map => WriteMap(map, depth),
            ITuple tuple => WriteList(ItemsOf(tuple), depth),
            _ => WriteObject(value, Shape.Of(value.GetType()), depth),
        };

        private bool WriteObject(object value, Shape shape, int depth)
        {
            if (shape.IsText) return WriteString(Convert.ToString(value, Invariant));
            if (value is IEnumerable items) return WriteList(items, depth);
            if (shape.BufferBytes is int size) return size > 0 && WriteList(ItemsOf(value, shape.Fields[0].Field.FieldType, size), depth);
            if (shape.IsWrapper) return TryWrite(shape.Fields[0].Field.GetValue(value), depth);
            if (shape.IsVector) return WriteList(Array.ConvertAll(shape.Fields, part => part.Field.GetValue(value)), depth);
            output.Append('{');
            foreach (var (name, field) in shape.Fields)
            {
                if (!WriteString(name) || !WriteAfterKey(field.GetValue(value), depth)) return false;
            }
            return Close('}');
        }

        private bool WriteMap(IDictionary map, int depth)
        {
            output.Append('{');
            var keys = new HashSet<string>();
            var entries = new List<string>();
            var first = output.Length;
            foreach (DictionaryEntry entry in map)
            {
                // A key is its own JSON, as in Godot. Its ToString may round it, or only name its type.
                var start = output.Length;
                if (!TryWrite(entry.Key, depth + 1)) return false;
                var key = output.ToString(start, output.Length - start);
                if (key[0] != '"')
                {
                    output.Length = start;
                    if (!WriteString(key)) return false;
                }
                if (!keys.Add(key) || !WriteAfterKey(entry.Value, depth)) return false;
                if (isCanonical) entries.Add(output.ToString(start, output.Length - start));
            }
            if (isCanonical)
            {
                entries.Sort(StringComparer.Ordinal);
                output.Length = first;
                foreach (var entry in entries) output.Append(entry);
            }
            return Close('}');
        }

        private bool WriteAfterKey(object? value, int depth) => Append(":") && TryWrite(value, depth + 1) && Append(",");

        private bool WriteList(IEnumerable items, int depth)
        {
            if (items is IEnumerable<byte> sequence)
            {
                var bytes = sequence as byte[] ?? sequence.Take(MaxHashedLength + 1).ToArray();
                if (bytes.Length > MaxHashedLength && items is not byte[]) return false;
                if (bytes.Length > MaxListedBytes) return WriteString($"{bytes.Length} bytes, md5 {Md5(bytes)}");
                items = bytes;
            }
            output.Append('[');
            foreach (var item in items)
            {
                if (!TryWrite(item, depth + 1) || !Append(",")) return false;
            }
            return Close(']');
        }

        // A float is widened, which is exact. Mono's "R" is short, but does not always read back the same.
        private bool WriteNumber(double number)
        {
            if (double.IsNaN(number)) return WriteString("NaN");
            if (double.IsInfinity(number)) return WriteString(number > 0 ? "Infinity" : "-Infinity");
            if (isCanonical && number == 0) return Append("0");
            var digits = number.ToString("G15", Invariant);
            var isExact = double.TryParse(digits, NumberStyles.Float, Invariant, out var read) && read == number;
            return Append(isExact ? digits : number.ToString("G17", Invariant));
        }

        private bool WriteString(string text) =>
            text.Length <= maxLength && Json.WriteString(output, text).Length <= maxLength;

        private bool Append(string text) => output.Append(text).Length <= maxLength;

        private bool Close(char bracket)
        {
            if (output[output.Length - 1] == ',') output.Length--;
            return output.Append(bracket).Length <= maxLength;
        }

        private static IEnumerable ItemsOf(ITuple tuple)
        {
            for (var i = 0; i < tuple.Length; i++) yield return tuple[i];
        }

        private static Array ItemsOf(object buffer, Type element, int size)
        {
            var bytes = new byte[size];
            var pin = GCHandle.Alloc(buffer, GCHandleType.Pinned);
            Marshal.Copy(pin.AddrOfPinnedObject(), bytes, 0, size);
            pin.Free();
            var items = Array.CreateInstance(element, size / Buffer.ByteLength(Array.CreateInstance(element, 1)));
            Buffer.BlockCopy(bytes, 0, items, 0, size);
            return items;
        }
    }
}
