using System;

namespace Imitation
{
    /// <summary>Compiles the project's scripts, but only once somebody refreshes the assets.</summary>
    public sealed class Compiler : Shared
    {
        private const double Seconds = 0.3;

        private string[] errorsOnDisk = Array.Empty<string>();
        private bool hasChanged;
        private bool isRequested;
        private double? doneAt;

        public bool IsCompiling => doneAt != null;
        public bool HasFailed { get; private set; }

        /// <summary>Whether the loaded code is older than the files.</summary>
        public bool IsStale { get; private set; }

        public void EditScripts(params string[] errors) => (errorsOnDisk, hasChanged, IsStale) = (errors, true, true);

        /// <summary>Fails as if before the package was loaded, with nobody to hear of it.</summary>
        public void FailUnheard(string error) => (errorsOnDisk, HasFailed) = (new[] { error }, true);

        public void Refresh() => (isRequested, hasChanged) = (isRequested || hasChanged, false);

        public void Request() => isRequested = true;

        /// <summary>Returns whether there is new code to load.</summary>
        internal bool Tick(double now, ScriptDomain scripts)
        {
            if (isRequested)
            {
                (isRequested, doneAt) = (false, now + Seconds);
                scripts.CompilationStarted();
            }
            if (!(now >= doneAt)) return false;
            doneAt = null;
            IsStale = HasFailed = errorsOnDisk.Length > 0;
            scripts.CompilationFinished(errorsOnDisk);
            return !HasFailed;
        }
    }
}
