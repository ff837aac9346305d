#nullable enable
using System;
using System.Text.RegularExpressions;
using UnityEngine;
using UnityEngine.UI;
#if PLAYSYNC_TEXT_MESH_PRO
using TMPro;
#endif

namespace Playsync
{
    /// <summary>A field of uGUI or of TextMesh Pro, which have the same members and no type in common.</summary>
    internal sealed class UnityField
    {
        private static readonly Regex Tag = new("</?[a-zA-Z#][^<>]*>");

        public string Text = "";
        public Graphic? Placeholder;
        public bool IsSecret;
        public bool IsReadOnly;
        private bool takesLines;
        private Action<Event> press = null!;
        private Action show = null!;
        private Action submit = null!;

        public static UnityField? Of(GameObject owner)
        {
            if (owner.TryGetComponent<InputField>(out var field))
            {
                return new UnityField
                {
                    Text = field.text,
                    Placeholder = field.placeholder,
                    IsSecret = field.inputType == InputField.InputType.Password,
                    IsReadOnly = field.readOnly,
                    takesLines = field.lineType == InputField.LineType.MultiLineNewline,
                    press = field.ProcessEvent,
                    show = field.ForceLabelUpdate,
                    submit = () =>
                    {
                        field.onSubmit.Invoke(field.text);
                        field.DeactivateInputField();
                    },
                };
            }
#if PLAYSYNC_TEXT_MESH_PRO
            if (owner.TryGetComponent<TMP_InputField>(out var pro))
            {
                return new UnityField
                {
                    Text = pro.text,
                    Placeholder = pro.placeholder,
                    IsSecret = pro.inputType == TMP_InputField.InputType.Password,
                    IsReadOnly = pro.readOnly,
                    takesLines = pro.lineType == TMP_InputField.LineType.MultiLineNewline,
                    press = pro.ProcessEvent,
                    show = pro.ForceLabelUpdate,
                    submit = () =>
                    {
                        pro.onSubmit.Invoke(pro.text);
                        pro.DeactivateInputField();
                    },
                };
            }
#endif
            return null;
        }

        /// <summary>What a label reads, without its markup. Null if this is no label.</summary>
        public static string? Read(Graphic? graphic) => graphic switch
        {
            UnityEngine.UI.Text label => label.supportRichText ? Tag.Replace(label.text ?? "", "") : label.text,
#if PLAYSYNC_TEXT_MESH_PRO
            TMP_Text label => label.richText ? Tag.Replace(label.text ?? "", "") : label.text,
#endif
            _ => null,
        };

        /// <summary>Types key by key, so that the field's limits and checks apply.</summary>
        public void Type(string text, bool replaces)
        {
            if (replaces)
            {
                var isMac = SystemInfo.operatingSystemFamily == OperatingSystemFamily.MacOSX;
                Press(new Event { keyCode = KeyCode.A, modifiers = isMac ? EventModifiers.Command : EventModifiers.Control });
                Press(new Event { keyCode = KeyCode.Backspace });
            }
            foreach (var character in text)
            {
                if (character == '\n' && !takesLines) submit();
                else Press(new Event { character = character });
            }
        }

        private void Press(Event key)
        {
            key.type = EventType.KeyDown;
            press(key);
            // TextMesh Pro places its caret by the label.
            show();
        }
    }
}
