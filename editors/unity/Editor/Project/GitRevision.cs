#nullable enable
using System;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;

namespace Playsync
{
    /// <summary>Reads the checked-out commit from git's files, since git itself may be slow or absent.</summary>
    internal static class GitRevision
    {
        /// <summary>The commit of the repository that holds the folder, or null.</summary>
        public static string? Of(string folder)
        {
            try
            {
                var git = FindGitFolder(folder);
                var head = git == null ? null : Read(git, "HEAD");
                var commit = After("ref:", head) is string branch ? Resolve(git!, branch) : head;
                return commit != null && Regex.IsMatch(commit, "^[0-9a-f]{40,64}$") ? commit : null;
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException or ArgumentException)
            {
                return null;
            }
        }

        private static string? FindGitFolder(string start)
        {
            for (string? folder = start; folder != null; folder = Path.GetDirectoryName(folder))
            {
                if (Directory.Exists(Path.Combine(folder, ".git"))) return Path.Combine(folder, ".git");
                // A worktree or a submodule has a file that points to its folder.
                if (After("gitdir:", Read(folder, ".git")) is string target) return Path.Combine(folder, target);
            }
            return null;
        }

        private static string? Resolve(string git, string branch)
        {
            var shared = Path.Combine(git, Read(git, "commondir") ?? ".");
            if (Read(shared, branch) is string loose) return loose;
            var packed = Path.Combine(shared, "packed-refs");
            if (!File.Exists(packed)) return null;
            return File.ReadLines(packed)
                .FirstOrDefault(line => line.EndsWith(" " + branch, StringComparison.Ordinal))
                ?.Split(' ')[0];
        }

        private static string? Read(string folder, string name)
        {
            var path = Path.Combine(folder, name);
            return File.Exists(path) ? File.ReadLines(path).FirstOrDefault()?.Trim() : null;
        }

        private static string? After(string prefix, string? line) =>
            line?.StartsWith(prefix, StringComparison.Ordinal) == true ? line.Substring(prefix.Length).Trim() : null;
    }
}
