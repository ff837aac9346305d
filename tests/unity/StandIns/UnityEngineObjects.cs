// Stand-ins for the objects of a scene, and for what uGUI and pictures need of the engine. See UnityEngine.cs.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using UnityEngine.SceneManagement;

[assembly: InternalsVisibleTo("Packages")]
[assembly: InternalsVisibleTo("Controls")]

namespace UnityEngine
{
    public sealed class GameObject : Object
    {
        internal readonly List<Component> Components = new();
        internal bool IsActive = true;

        public Scene scene { get => new() { IsLoaded = Native.IsInScene }; }
        public Transform transform { get => Components.OfType<Transform>().First(); }
        public bool activeInHierarchy { get => IsActive && transform.parent?.gameObject.activeInHierarchy != false; }

        public bool TryGetComponent<T>(out T component) => (component = Components.OfType<T>().FirstOrDefault()!) != null;

        internal T Add<T>(T component) where T : Component
        {
            (component.Native, component.Owner) = (Native, this);
            Components.Add(component);
            Resources.Scripted.Add(component);
            return component;
        }
    }

    public class Component : Object
    {
        internal GameObject? Owner;

        public GameObject gameObject { get => Owner ?? new() { Native = Native }; }
        public Transform transform { get => gameObject.transform; }
    }

    public class Behaviour : Component
    {
        public bool enabled { get; set; } = true;
    }

    public class MonoBehaviour : Behaviour { }

    public class Transform : Component
    {
        internal readonly List<Transform> Children = new();

        public Transform parent { get; internal set; } = null!;
        public Vector3 position { get; set; }
        public int childCount { get => Children.Count; }

        public Transform GetChild(int index) => Children[index];
        public bool IsChildOf(Transform parent) => this == parent || this.parent?.IsChildOf(parent) == true;
        public Vector3 TransformPoint(Vector3 position) => new(this.position.x + position.x, this.position.y + position.y, 0);
    }

    public sealed class RectTransform : Transform
    {
        public Rect rect { get => default; }
    }

    public sealed class Camera : Behaviour
    {
        public static Camera? main { get => null; }
    }

    public enum RenderMode { ScreenSpaceOverlay, WorldSpace }

    public sealed class Canvas : Behaviour
    {
        public Canvas rootCanvas { get => this; }
        public RenderMode renderMode { get => RenderMode.ScreenSpaceOverlay; }
        public Camera? worldCamera { get => null; }
    }

    public sealed class CanvasGroup : Behaviour
    {
        public float alpha { get; set; }
    }

    public class RectTransformUtility
    {
        public static Vector2 WorldToScreenPoint(Camera? cam, Vector3 worldPoint) => new(worldPoint.x, worldPoint.y);
    }

    public enum KeyCode { None, Backspace, A }

    public enum EventType { KeyDown }

    public enum EventModifiers { None, Control, Command }

    public sealed class Event
    {
        public EventType type { get; set; }
        public KeyCode keyCode { get; set; }
        public EventModifiers modifiers { get; set; }
        public char character { get; set; }
    }

    public enum OperatingSystemFamily { MacOSX, Linux }

    public sealed class SystemInfo
    {
        public static OperatingSystemFamily operatingSystemFamily { get => OperatingSystemFamily.Linux; }
    }

    public class Texture : Object
    {
        public int width { get; set; }
        public int height { get; set; }
    }

    public sealed class Texture2D : Texture
    {
        internal Texture2D() { }

        public Texture2D(int width, int height) => (this.width, this.height) = (width, height);

        public Color GetPixel(int x, int y) => x < width && y < height ? default : throw new ArgumentOutOfRangeException();
        public void SetPixel(int x, int y, Color color) => GetPixel(x, y);
    }

    // Its pictures are no real ones. A JPEG is its size in words.
    public static class ImageConversion
    {
        public static bool LoadImage(this Texture2D tex, byte[] data) => ((tex.width, tex.height) = (640, 360)) != default;
        public static byte[] EncodeToJPG(this Texture2D tex) => System.Text.Encoding.ASCII.GetBytes($"{tex.width} by {tex.height}");
    }

    public static class ScreenCapture
    {
        private static string? wanted;

        public static void CaptureScreenshot(string filename) => wanted = filename;

        internal static void OnDrawn()
        {
            if (wanted != null) File.WriteAllText(wanted, new string('x', 499_992) + "IEND1234");
            wanted = null;
        }
    }
}

namespace UnityEngine.Events
{
    public class UnityEvent<T0>
    {
        internal Action<T0>? Listeners;

        public void Invoke(T0 arg0) => Listeners?.Invoke(arg0);
    }
}
