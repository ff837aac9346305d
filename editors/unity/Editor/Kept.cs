#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;

namespace Playsync
{
    /// <summary>
    /// A value that survives domain reloads. Every change is written at once, because another
    /// subscriber's exception can hide the announcement of a reload.
    /// </summary>
    internal sealed class Kept<T> where T : IConvertible
    {
        private readonly IEditor editor;
        private readonly string key;
        private T current;

        public Kept(IEditor editor, string name, T initial)
        {
            this.editor = editor;
            key = "Playsync." + name;
            current = Parse(editor.Recall(key), initial);
            editor.Remember(key, current.ToString(CultureInfo.InvariantCulture));
        }

        public T Value
        {
            get => current;
            set
            {
                if (EqualityComparer<T>.Default.Equals(current, value)) return;
                current = value;
                editor.Remember(key, value.ToString(CultureInfo.InvariantCulture));
            }
        }

        private static T Parse(string text, T initial)
        {
            if (text.Length == 0) return initial;
            try
            {
                return (T)(typeof(T).IsEnum
                    ? Enum.Parse(typeof(T), text)
                    : Convert.ChangeType(text, typeof(T), CultureInfo.InvariantCulture));
            }
            catch (Exception error) when (error is ArgumentException or FormatException or OverflowException)
            {
                // Another version of the package wrote it, before an update in this editor.
                return initial;
            }
        }
    }
}
