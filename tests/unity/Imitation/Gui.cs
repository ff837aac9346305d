using System.Linq;
using System.Reflection;
using System.Text;
using UnityEditor;

namespace Imitation
{
    /// <summary>Draws menus and preferences as lines of text, and lets a test operate them.</summary>
    internal static class Gui
    {
        private static readonly StringBuilder Screen = new();
        private static (string Label, string Value) edit;

        /// <summary>Draws a control, and returns its value after the user's edit.</summary>
        public static string Show(string label, object? value)
        {
            Screen.AppendLine($"{label}: {value}");
            return label == edit.Label ? edit.Value : $"{value}";
        }

        public static string DrawPreferences(string label, string value)
        {
            Screen.Clear();
            edit = (label, value);
            var create = ScriptDomain.StaticMethodsWith<SettingsProviderAttribute>().Single();
            var page = (SettingsProvider)create.Invoke(null, null);
            page.guiHandler!("");
            return Screen.ToString();
        }

        public static string OpenMenu(string? choice)
        {
            Screen.Clear();
            var items = ScriptDomain.StaticMethodsWith<MenuItem>()
                .Select(method => (method, item: method.GetCustomAttribute<MenuItem>()));
            foreach (var (method, item) in items.OrderBy(entry => !entry.item.Validates))
            {
                if (item.Validates || item.Path == choice) method.Invoke(null, null);
            }
            return Screen.ToString();
        }
    }
}
