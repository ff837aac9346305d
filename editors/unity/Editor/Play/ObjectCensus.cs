#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;

namespace Playsync
{
    /// <summary>Finds the engine objects that are loaded after a play and were not before it.</summary>
    internal sealed class ObjectCensus
    {
        private const string Taken = "ids:";
        private static readonly string[] EngineNamespaces = { "UnityEngine", "Unity.", "TMPro" };

        private readonly IEditor editor;
        private readonly Kept<string> before;

        public ObjectCensus(IEditor editor)
        {
            this.editor = editor;
            before = new(editor, "ObjectsBeforePlay", "");
        }

        public void Begin() =>
            before.Value = Taken + Convert.ToBase64String(MemoryMarshal.AsBytes(editor.ObjectIds().AsSpan()));

        public void Cancel() => before.Value = "";

        /// <summary>What is new since <see cref="Begin"/>, or null if that was not called.</summary>
        public List<Leak>? End()
        {
            if (!before.Value.StartsWith(Taken, StringComparison.Ordinal)) return null;
            var bytes = Convert.FromBase64String(before.Value.Substring(Taken.Length));
            Cancel();
            return editor.LooseObjects(new HashSet<int>(MemoryMarshal.Cast<byte, int>(bytes).ToArray()))
                .Where(found => !IsEditorCache(found) && !Leaks.IsIgnored(found))
                .GroupBy(found => found.Type)
                .Select(kind => new Leak(kind.Key.Name, kind.Select(found => found.Name).ToList()))
                .ToList();
        }

        // Unity and its packages flag their caches DontSave. An object of the project's own type
        // is no such cache, whatever its flags, unless it is a window, an inspector or the like.
        private static bool IsEditorCache(LooseObject found)
        {
            for (var type = found.Type; type != null; type = type.BaseType)
            {
                if (IsIn(type, "UnityEditor")) return true;
            }
            return found.IsUnsaved && EngineNamespaces.Any(prefix => IsIn(found.Type, prefix));
        }

        private static bool IsIn(Type type, string prefix) =>
            type.Namespace?.StartsWith(prefix, StringComparison.Ordinal) == true;
    }
}
