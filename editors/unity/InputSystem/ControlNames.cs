#nullable enable
using System;
using System.Collections.Generic;

namespace Playsync
{
    /// <summary>The Input System's paths for playsync's names.</summary>
    internal static class ControlNames
    {
        /// <summary>Only the keys whose names differ by more than case.</summary>
        public static readonly Dictionary<string, string> Keys = new(StringComparer.OrdinalIgnoreCase)
        {
            ["Left"] = "leftArrow",
            ["Right"] = "rightArrow",
            ["Up"] = "upArrow",
            ["Down"] = "downArrow",
            ["Shift"] = "leftShift",
            ["Ctrl"] = "leftCtrl",
            ["Alt"] = "leftAlt",
            ["Meta"] = "leftMeta",
            ["Command"] = "leftMeta",
            ["Equal"] = "equals",
            ["BracketLeft"] = "leftBracket",
            ["BracketRight"] = "rightBracket",
            ["Apostrophe"] = "quote",
            ["QuoteLeft"] = "backquote",
        };

        /// <summary>What a monkey presses in a game that has no actions.</summary>
        public static readonly Dictionary<string, string> Arrows = new()
        {
            ["ui_left"] = "Left",
            ["ui_right"] = "Right",
            ["ui_up"] = "Up",
            ["ui_down"] = "Down",
        };

        public static readonly Dictionary<string, (string Path, float Scale)> Mouse = new()
        {
            ["left"] = ("leftButton", 1),
            ["right"] = ("rightButton", 1),
            ["middle"] = ("middleButton", 1),
            ["wheel_up"] = ("scroll/y", 1),
            ["wheel_down"] = ("scroll/y", -1),
        };

        /// <summary>A stick's y is -1 at the top for playsync, and 1 for Unity.</summary>
        public static readonly Dictionary<string, (string Path, float Scale)> Pad = new()
        {
            ["a"] = ("buttonSouth", 1),
            ["b"] = ("buttonEast", 1),
            ["x"] = ("buttonWest", 1),
            ["y"] = ("buttonNorth", 1),
            ["back"] = ("select", 1),
            ["start"] = ("start", 1),
            ["left_stick"] = ("leftStickPress", 1),
            ["right_stick"] = ("rightStickPress", 1),
            ["left_shoulder"] = ("leftShoulder", 1),
            ["right_shoulder"] = ("rightShoulder", 1),
            ["dpad_up"] = ("dpad/up", 1),
            ["dpad_down"] = ("dpad/down", 1),
            ["dpad_left"] = ("dpad/left", 1),
            ["dpad_right"] = ("dpad/right", 1),
            ["left_x"] = ("leftStick/x", 1),
            ["left_y"] = ("leftStick/y", -1),
            ["right_x"] = ("rightStick/x", 1),
            ["right_y"] = ("rightStick/y", -1),
            ["left_trigger"] = ("leftTrigger", 1),
            ["right_trigger"] = ("rightTrigger", 1),
        };
    }
}
