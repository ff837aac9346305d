//! The files that Unity and the IDEs write beside `Assets`, and write again when they are gone.

use std::fs;
use std::path::Path;

/// How the names of Unity's files in `Logs` begin.
const LOGS: [&str; 7] = [
    "ApiUpdaterCheck",
    "AssetImportWorker",
    "Editor",
    "Packages-Update",
    "shadercompiler-",
    "traceevents",
    "upm",
];
const USER_SETTINGS: [&str; 6] = [
    "EditorUserSettings.asset",
    "HierarchyWindow.settings",
    "PlayModeUserSettings.asset",
    "QuickSearch.settings",
    "Search.index",
    "Search.settings",
];
/// How the names of Unity's files and folders in `Temp` begin. `__Backupscenes` is not among
/// them: after a crash, it has the only copy of an unsaved scene.
const TEMPORARY: [&str; 11] = [
    "ADB-Refresh",
    "Burst",
    "FSTimeGet-",
    "ProcessJobs",
    "ScriptUpdater",
    "StagingArea",
    "UnityLockfile",
    "UnityTempFile-",
    "com.unity.",
    "gradleOut",
    "workerlic",
];
/// How the names of MSBuild's, NuGet's and Rider's files in `obj` end.
const INTERMEDIATE: [&str; 17] = [
    ".AssemblyAttributes.cs",
    ".AssemblyInfo.cs",
    ".CopyComplete",
    ".FileListAbsolute.txt",
    ".GeneratedMSBuildEditorConfig.editorconfig",
    ".Up2Date",
    ".cache",
    ".dll",
    ".mdb",
    ".nuget.dgspec.json",
    ".nuget.g.props",
    ".nuget.g.targets",
    ".pdb",
    "project.assets.json",
    "project.packagespec.json",
    "rider.project.model.nuget.info",
    "rider.project.restore.info",
];

/// Whether `file` of `clone` is one of them.
pub(super) fn is_generated(original: &Path, clone: &Path, file: &Path) -> bool {
    let parts: Vec<_> = file.iter().map(|part| part.to_str().unwrap_or_default()).collect();
    let extension = file.extension().and_then(|text| text.to_str()).unwrap_or_default();
    match parts[..] {
        ["Logs", name] => {
            matches!(extension, "log" | "jsonl" | "txt")
                && LOGS.iter().any(|start| name.starts_with(start))
        }
        ["UserSettings", "Layouts", _] => extension == "dwlt",
        ["UserSettings", name] => USER_SETTINGS.contains(&name),
        ["Temp", "bin" | "Bin" | "obj", _, ..] => true,
        ["Temp", _] if matches!(extension, "dll" | "pdb" | "mdb") => true,
        ["Temp", name, ..] => TEMPORARY.iter().any(|start| name.starts_with(start)),
        ["obj", .., name] => INTERMEDIATE.iter().any(|end| name.ends_with(end)),
        [_] if extension == "csproj" => builds_into_temp(&clone.join(file)),
        // A solution has the name of its project's folder.
        [_] if matches!(extension, "sln" | "slnx") => {
            [clone.file_name(), original.file_name()].contains(&file.file_stem())
        }
        _ => false,
    }
}

/// Unity's packages for IDEs give each C# project an output folder in `Temp`.
fn builds_into_temp(project: &Path) -> bool {
    let text = fs::read_to_string(project).unwrap_or_default().to_lowercase().replace('\\', "/");
    text.contains("<outputpath>temp/") || text.contains("<outputpath>temp<")
}
