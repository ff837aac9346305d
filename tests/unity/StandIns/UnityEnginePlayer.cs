// Stand-ins for how a build starts, and for its loop. See UnityEngine.cs.
using System;
using Imitation;

namespace UnityEngine
{
    public enum RuntimeInitializeLoadType { AfterSceneLoad, BeforeSceneLoad, SubsystemRegistration }

    public class RuntimeInitializeOnLoadMethodAttribute : Scripting.PreserveAttribute
    {
        public RuntimeInitializeOnLoadMethodAttribute(RuntimeInitializeLoadType loadType) => this.loadType = loadType;

        public RuntimeInitializeLoadType loadType { get; }
    }
}

namespace UnityEngine.Scripting
{
    public class PreserveAttribute : Attribute { }

    public class AlwaysLinkAssemblyAttribute : Attribute { }
}

namespace UnityEngine.PlayerLoop
{
    public struct EarlyUpdate { }
}

namespace UnityEngine.LowLevel
{
    public struct PlayerLoopSystem
    {
        public delegate void UpdateFunction();

        public Type type;
        public PlayerLoopSystem[] subSystemList;
        public UpdateFunction updateDelegate;
    }

    public class PlayerLoop
    {
        internal static Action? ReadInput;

        private static PlayerLoopSystem current = new()
        {
            subSystemList = new PlayerLoopSystem[]
            {
                new() { updateDelegate = () => ScriptDomain.Editor.CountFrame() },
                new() { type = typeof(UnityEngine.PlayerLoop.EarlyUpdate), updateDelegate = () => ReadInput?.Invoke() },
                new() { updateDelegate = ScriptDomain.UpdateGame },
                new() { updateDelegate = ScreenCapture.OnDrawn },
            },
        };

        public static PlayerLoopSystem GetCurrentPlayerLoop() => current;
        public static void SetPlayerLoop(PlayerLoopSystem loop) => current = loop;
    }
}
