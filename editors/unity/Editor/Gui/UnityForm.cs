#nullable enable
using UnityEditor;
using UnityEngine;

namespace Playsync
{
    /// <summary>Draws controls with Unity's immediate GUI.</summary>
    internal sealed class UnityForm : IForm
    {
        public static readonly IForm Instance = new UnityForm();

        bool IForm.Toggle(string label, string tip, bool value) =>
            EditorGUILayout.Toggle(new GUIContent(label, tip), value);

        string IForm.Text(string label, string tip, string value) =>
            EditorGUILayout.DelayedTextField(new GUIContent(label, tip), value);

        void IForm.Note(string text, bool isWarning) =>
            EditorGUILayout.HelpBox(text, isWarning ? MessageType.Warning : MessageType.Info);

        void IForm.Heading(string text) => GUILayout.Label(text, EditorStyles.boldLabel);

        bool IForm.Line(string text, bool isDim)
        {
            var usual = GUI.color;
            if (isDim) GUI.color = new Color { r = usual.r, g = usual.g, b = usual.b, a = 0.6f };
            var isClicked = GUILayout.Button(text, EditorStyles.wordWrappedLabel);
            GUI.color = usual;
            return isClicked;
        }

        int IForm.Buttons(string[] labels) => GUILayout.Toolbar(-1, labels);
    }
}
