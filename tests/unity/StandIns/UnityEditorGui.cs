// Stand-ins for Unity's menus, windows and settings pages. See UnityEngine.cs.
using System;
using System.Collections.Generic;
using Imitation;
using UnityEngine;

namespace UnityEngine
{
    public class GUIContent
    {
        internal readonly string Label;

        public GUIContent(string text, string tooltip) => Label = text;
    }

    public sealed class GUILayoutOption { }

    public sealed class GUIStyle { }

    public class GUI
    {
        public static Color color { get; set; } = new() { a = 1 };
    }

    public class GUILayout
    {
        public static void Label(string text, GUIStyle style, params GUILayoutOption[] options) => Gui.Offer(text);
        public static bool Button(string text, GUIStyle style, params GUILayoutOption[] options) =>
            Gui.Offer(GUI.color.a < 1 ? $"  ({text})" : $"  {text}");
        public static int Toolbar(int selected, string[] texts, params GUILayoutOption[] options) => Array.FindIndex(texts, Gui.Offer);
        public static Vector2 BeginScrollView(Vector2 scrollPosition, params GUILayoutOption[] options) => scrollPosition;
        public static void EndScrollView() { }
    }
}

namespace UnityEditor
{
    public enum MessageType { None = 0, Info = 1, Warning = 2 }

    public enum SettingsScope { User, Project }

    public class EditorWindow : ScriptableObject
    {
        public static T GetWindow<T>(string title) where T : EditorWindow
        {
            ScriptDomain.Editor.Session.Set("Open window", typeof(T).FullName);
            return Activator.CreateInstance<T>();
        }

        public void Repaint() { }
    }

    public sealed class EditorStyles
    {
        public static GUIStyle boldLabel { get => new(); }
        public static GUIStyle wordWrappedLabel { get => new(); }
    }

    public sealed class MenuItem : Attribute
    {
        internal readonly string Path;
        internal readonly bool Validates;

        public MenuItem(string itemName) => Path = itemName;
        public MenuItem(string itemName, bool isValidateFunction) => (Path, Validates) = (itemName, isValidateFunction);
    }

    public sealed class Menu
    {
        public static void SetChecked(string menuPath, bool isChecked) => Gui.Show(menuPath, isChecked);
    }

    public class SettingsProviderAttribute : Attribute { }

    public class SettingsProvider
    {
        public SettingsProvider(string path, SettingsScope scopes, IEnumerable<string>? keywords = null) { }

        public Action<string>? guiHandler { get; set; }
        public Action? inspectorUpdateHandler { get; set; }

        public void Repaint() { }
    }

    public static class SettingsService
    {
        public static EditorWindow OpenUserPreferences(string? settingsPath = null)
        {
            ScriptDomain.Editor.Note($"opened {settingsPath}");
            return new EditorWindow();
        }
    }

    public sealed class EditorGUILayout
    {
        public static bool Toggle(GUIContent label, bool value, params GUILayoutOption[] options) =>
            bool.Parse(Gui.Show(label.Label, value));

        public static string DelayedTextField(GUIContent label, string text, params GUILayoutOption[] options) =>
            Gui.Show(label.Label, text);

        public static void HelpBox(string? message, MessageType type) => Gui.Show(type.ToString(), message);
    }
}
