using System;
using System.Collections.Generic;
using System.Linq;
using Imitation;
using Playsync;
using TMPro;
using UnityEngine;
using UnityEngine.EventSystems;
using UnityEngine.InputSystem;
using UnityEngine.InputSystem.Controls;
using UnityEngine.UI;

namespace Game
{
    /// <summary>A game with actions and a menu, in a project that has the Input System and uGUI. It notes all that it gets.</summary>
    internal static class Controls
    {
        private static readonly Dictionary<AxisControl, (float Value, int Since)> Down = new();
        private static bool isLoaded;
        private static int spaceFrames;

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.BeforeSceneLoad)]
        private static void Load()
        {
            spaceFrames = 0;
            if (isLoaded) return;
            isLoaded = true;
            InputSystem.AddDevice<Keyboard>().onTextInput += character => Note($"text {character}");
            Bind("Player", "Jump", ("", "<Keyboard>/space"));
            Bind("Player", "Fire", ("", "<Mouse>/leftButton"));
            Bind("Player", "Move", ("up", "<Keyboard>/w"), ("left", "<Keyboard>/a"));
            Bind("Kart", "Jump", ("", "<Keyboard>/1"));
            BuildMenu();
            ScriptDomain.Frame += Update;
            ScriptDomain.Disable += () => Note($"ended with {Pressed().Count()} down and {InputSystem.Devices.Count} devices");
        }

        private static void Note(string text) => ScriptDomain.Editor.Note($"got {text}");

        private static IEnumerable<AxisControl> Pressed() =>
            InputSystem.Devices.SelectMany(device => device.Controls).OfType<AxisControl>().Where(control => control.ReadValue() != 0);

        private static void Update()
        {
            foreach (var control in Pressed().Except(Down.Keys).ToList()) Down[control] = (control.ReadValue(), Time.frameCount);
            foreach (var control in Down.Keys.Except(Pressed()).ToList())
            {
                Note($"{control.name}={Down[control].Value} for {Time.frameCount - Down[control].Since}");
                Down.Remove(control);
            }
            if (Down.Keys.Any(control => control.name == "space")) spaceFrames++;
            Playtest.Watch("space", spaceFrames);
            Playtest.Watch("down", Down.Count);
            Playtest.Watch("mouse", Mouse.current?.position.ReadValue());
            Playtest.Watch("long", new string('x', 2000));
            if (ScriptDomain.Editor.Session.Get("Planted") == "typist") InputSystem.Reporting.Add(Keyboard.current!);
        }

        private static void Bind(string map, string name, params (string Part, string Path)[] bindings) => InputSystem.Actions.Add(new InputAction
        {
            name = name,
            actionMap = new InputActionMap { name = map },
            bindings = new()
            {
                Items = bindings.Select(one => new InputBinding { name = one.Part, effectivePath = one.Path, isPartOfComposite = one.Part != "" }),
            },
        });

        private static void BuildMenu()
        {
            EventSystem.current = new EventSystem();
            var menu = Make(null, "Menu", 0, new Canvas());
            Make(menu, "Title", 50, new TextMeshProUGUI { text = "<b>Host</b>" });
            MakeButton(menu, "HostButton", 100, "Host");
            MakeButton(menu, "StartButton", 150, "Start").interactable = false;
            MakeButton(menu, "KickButton", 200, "Kick").gameObject.IsActive = false;
            MakeButton(menu, "FarButton", -100, "Far");
            MakeButton(menu, "QuitButton", 250, "Quit");
            Make(menu, "Shade", 250, new Image());
            MakeButton(Make(menu, "Red", 300, new Image()), "Join", 300, "Go");
            MakeButton(Make(menu, "Blue", 350, new Image()), "Join", 350, "Go");

            var name = Make(menu, "Name", 400, new InputField());
            name.placeholder = Make(name, "Placeholder", 400, new Text { text = "Your name" });
            name.Line.Text = "Player";
            name.onSubmit.Listeners = text => Note($"name {text}");
            var password = Make(menu, "Password", 450, new TMP_InputField { inputType = TMP_InputField.InputType.Password });
            Make(password, "Shown", 450, new TextMeshProUGUI { text = "***" });
            password.onSubmit.Listeners = text => Note($"password {text}");
        }

        private static Button MakeButton(Component parent, string name, float x, string text)
        {
            var button = Make(parent, name, x, new Button { OnClick = () => Note($"click at {x}") });
            Make(button, "Label", x, new Text { text = text });
            return button;
        }

        private static T Make<T>(Component? parent, string name, float x, T component) where T : Component
        {
            var made = new GameObject { Native = new NativeObject { Name = name, IsInScene = true } };
            var place = made.Add(new RectTransform { parent = parent?.transform!, position = new Vector3(x, 0, 0) });
            parent?.transform.Children.Add(place);
            return made.Add(component);
        }
    }
}
