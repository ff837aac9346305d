@tool
extends RefCounted
## Reads a project's git revision from git's files: git itself may be missing or slow.


## The commit that is checked out around `folder`, or "".
static func of(folder: String) -> String:
	var git: String = _git_folder(folder.simplify_path())
	if git.is_empty():
		return ""
	var head: String = _read(git.path_join("HEAD"))
	if head.begins_with("ref:"):
		# A linked worktree keeps its branches in the main repository.
		var common: String = _resolve(git, _read(git.path_join("commondir")))
		head = _look_up(common, head.trim_prefix("ref:").strip_edges())
	return head if head.is_valid_hex_number() else ""


static func _git_folder(folder: String) -> String:
	var git: String = folder.path_join(".git")
	if DirAccess.dir_exists_absolute(git):
		return git
	var link: String = _read(git)
	if link.begins_with("gitdir:"):
		return _resolve(folder, link.trim_prefix("gitdir:").strip_edges())
	var parent: String = folder.get_base_dir()
	return "" if parent == folder or parent.is_empty() else _git_folder(parent)


static func _look_up(git: String, ref: String) -> String:
	var loose: String = _read(git.path_join(ref))
	if loose:
		return loose
	var packed: String = _read(git.path_join("packed-refs")) + "\n"
	var end: int = packed.find(" %s\n" % ref)
	var start: int = packed.rfind("\n", end) + 1
	return packed.substr(start, end - start) if end > 0 else ""


static func _resolve(base: String, path: String) -> String:
	return path if path.is_absolute_path() else base.path_join(path).simplify_path()


static func _read(path: String) -> String:
	var file: FileAccess = FileAccess.open(path, FileAccess.READ)
	return file.get_as_text().strip_edges() if file else ""
