#nullable enable
using System;
using System.Linq;
using UnityEngine;
using UnityEngine.LowLevel;
using UnityEngine.PlayerLoop;

namespace Playsync
{
    /// <summary>Joins <see cref="Driver"/> to Unity's frames and pictures, and to the optional packages.</summary>
    internal sealed class UnityDrivenGame : IDrivenGame
    {
        private IDevices? devices;
        private IInterface? ui;
        private Action? begin;
        private int lastFrame;

        public IDevices? Devices => devices ??= Make<IDevices>("Playsync.UnityDevices");
        public IInterface? Interface => ui ??= Make<IInterface>("Playsync.UnityInterface");

        public void FollowFrames(Action begin)
        {
            // The game may have put another loop in place of the one that was changed.
            var loop = PlayerLoop.GetCurrentPlayerLoop();
            if (this.begin != null && loop.subSystemList.Any(IsOurs)) return;
            (this.begin, lastFrame) = (begin, Time.frameCount);
            var systems = loop.subSystemList.Where(system => !IsOurs(system)).ToList();
            var ours = new PlayerLoopSystem { type = typeof(UnityDrivenGame), updateDelegate = BeginFrame };
            systems.Insert(systems.FindIndex(system => system.type == typeof(EarlyUpdate)), ours);
            loop.subSystemList = systems.ToArray();
            PlayerLoop.SetPlayerLoop(loop);
        }

        public void Leave()
        {
            devices?.Dispose();
            devices = null;
            if (begin == null) return;
            begin = null;
            var loop = PlayerLoop.GetCurrentPlayerLoop();
            loop.subSystemList = loop.subSystemList.Where(system => !IsOurs(system)).ToArray();
            PlayerLoop.SetPlayerLoop(loop);
        }

#if PLAYSYNC_SCREEN_CAPTURE
        public void Capture(string file, bool isPaused)
        {
            if (Application.isBatchMode) throw new Refusal("draws nothing in batch mode; for a `shot`, start it without -batchmode");
            if (isPaused && !Application.isEditor) throw new Refusal("is a paused Unity build, which draws nothing; take the `shot` while it plays");
            ScreenCapture.CaptureScreenshot(file);
        }

        public byte[] ToJpeg(byte[] png, int maxWidth)
        {
            var full = new Texture2D(1, 1);
            full.LoadImage(png);
            var width = Math.Clamp(maxWidth, 1, full.width);
            var height = Math.Max(1, full.height * width / full.width);
            var small = new Texture2D(width, height);
            for (var y = 0; y < height; y++)
            {
                for (var x = 0; x < width; x++) small.SetPixel(x, y, full.GetPixel(x * full.width / width, y * full.height / height));
            }
            var jpeg = small.EncodeToJPG();
            UnityEngine.Object.DestroyImmediate(full);
            UnityEngine.Object.DestroyImmediate(small);
            return jpeg;
        }
#else
        public void Capture(string file, bool isPaused) =>
            throw new Refusal("cannot take a `shot`; enable the built-in package Screen Capture");

        public byte[] ToJpeg(byte[] png, int maxWidth) => throw new NotSupportedException();
#endif

        // Unity compiles the assembly of each only if the project has the package that it needs.
        private static T? Make<T>(string name) where T : class => AppDomain.CurrentDomain.GetAssemblies()
            .Where(assembly => assembly.FullName.StartsWith("Playsync.", StringComparison.Ordinal))
            .Select(assembly => assembly.GetType(name))
            .FirstOrDefault(type => type != null) is Type found ? (T)Activator.CreateInstance(found) : null;

        private static bool IsOurs(PlayerLoopSystem system) => system.type == typeof(UnityDrivenGame);

        // A paused editor may run its loop without a frame.
        private void BeginFrame()
        {
            if (Time.frameCount == lastFrame) return;
            lastFrame = Time.frameCount;
            begin?.Invoke();
        }
    }
}
