use super::*;

const BARE: &str = "; Ours\nconfig_version=5\n\n[application]\n\nconfig/name=\"Räcer\"\n";
const OUR_AUTOLOAD: &str = "Playsync=\"*res://addons/playsync/playsync.gd\"\n";

fn file(text: &[u8]) -> Result<ProjectFile, Error> {
    ProjectFile::new("nowhere/project.godot".into(), text.to_vec())
}

/// Enables the addon, and checks that a repeat changes nothing and a removal restores every byte.
#[track_caller]
fn enabled(original: impl AsRef<[u8]>) -> String {
    let mut found_empty = BTreeSet::new();
    let mut project = file(original.as_ref()).unwrap();
    project.enable(&mut found_empty).unwrap();
    let installed = project.to_bytes();

    let mut project = file(&installed).unwrap();
    project.enable(&mut found_empty).unwrap();
    assert_eq!(project.to_bytes(), installed);
    project.disable(&found_empty).unwrap();
    let restored = project.to_bytes();
    assert_eq!(restored.escape_ascii().to_string(), original.as_ref().escape_ascii().to_string());
    String::from_utf8_lossy(&installed).into_owned()
}

fn disabled(text: &str) -> String {
    let mut project = file(text.as_bytes()).unwrap();
    project.disable(&BTreeSet::new()).unwrap();
    String::from_utf8(project.to_bytes()).unwrap()
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    let outcome = file(text.as_ref()).and_then(|mut file| file.enable(&mut BTreeSet::new()));
    outcome.unwrap_err().to_string()
}

fn our_sections() -> String {
    format!(
        "\n[autoload]\n\n{OUR_AUTOLOAD}\n[editor_plugins]\n\nenabled=PackedStringArray({PLUGIN})\n"
    )
}

#[test]
fn a_bare_project_gains_two_sections() {
    assert_eq!(enabled(BARE), BARE.to_owned() + &our_sections());
}

#[test]
fn new_sections_stand_where_godot_would_save_them() {
    let [display, rendering] = ["display", "rendering"].map(|name| format!("\n[{name}]\n\na=1\n"));
    let sections = our_sections();
    let (autoload, plugins) = sections.split_at(sections.find("\n[editor_plugins]").unwrap());
    let expected = [BARE, autoload, &display, plugins, &rendering].concat();
    assert_eq!(enabled([BARE, &display, &rendering].concat()), expected);
}

#[test]
fn a_byte_order_mark_crlf_and_a_missing_last_line_end_are_kept() {
    let windows = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    assert_eq!(enabled(windows(BARE)), windows(&(BARE.to_owned() + &our_sections())));
}

#[test]
fn text_that_is_not_utf8_is_kept() {
    assert!(enabled(b"; caf\xe9\nconfig_version=5\n").ends_with(&our_sections()));
}

#[test]
fn other_autoloads_plugins_and_comments_stay() {
    let with = |autoload: &str, plugin: &str| {
        format!(
            "[autoload] ; ours\n\n{autoload}; Saves\nSave=\"*res://save.gd\"\n\n[editor_plugins]\n\
             enabled = PackedStringArray(\n  \"a\", ; not \"c\" )\n  \"b\"{plugin},\n)\n[z]\n"
        )
    };
    assert_eq!(enabled(with("", "")), with(OUR_AUTOLOAD, &format!(", {PLUGIN}")));
}

#[test]
fn empty_sections_and_lists_survive_a_removal() {
    for rest in ["", "\n", "enabled=PackedStringArray()\n", "\nenabled=[ ]\n\n[z]\n"] {
        let installed = enabled(format!("{BARE}[autoload]\n\n[editor_plugins]\n{rest}"));
        assert!(installed.contains(OUR_AUTOLOAD) && installed.contains(PLUGIN), "{installed}");
        assert_eq!(installed.matches("[editor_plugins]").count(), 1);
    }
}

#[test]
fn what_only_looks_like_a_section_is_not_one() {
    let text = "[application]\nconfig/description=\"a \\\" ;\n[autoload]\nb\"\n;[editor_plugins]\n\
                [audio]\n\"a=b\"={\n\"events\":\n[autoload]\n}\n";
    assert_eq!(enabled(text), text.to_owned() + &our_sections());
}

#[test]
fn removal_follows_what_godot_made_of_our_lines() {
    let uid = AUTOLOAD_UID.trim();
    let saved = format!(
        "{BARE}\n[autoload]\n\nPlaysync=\"*{uid}\"\n\n[editor_plugins]\n\n\
         enabled=PackedStringArray({PLUGIN}, \"z\")\n"
    );
    let expected = format!("{BARE}\n[editor_plugins]\n\nenabled=PackedStringArray(\"z\")\n");
    assert_eq!(disabled(&saved), expected);
}

#[test]
fn the_users_own_autoload_of_our_name_is_never_touched() {
    let text = "[autoload]\nPlaysync=\"*res://mine.gd\"\n";
    assert!(refusal(text).contains("another autoload named Playsync"));
    assert_eq!(disabled(text), text);
}

#[test]
fn a_file_that_cannot_take_the_addon_says_why() {
    assert!(refusal("config_version=4\n").contains("Godot 3"));
    assert!(refusal("a=1\n<<<<<<< HEAD\n").contains("line 2: expected `key=value`"));
    assert!(refusal("a=1\n\nb=\"open\n").contains("line 3: a quote is never closed"));
    assert!(refusal("a=\n").contains("line 1: a value is missing"));
    assert!(refusal("[editor_plugins]\nenabled=true\n").contains("not a list"));
    assert!(refusal(b"\xff\xfea\0=\x001\0").contains("save it as UTF-8"));
}

#[test]
fn a_project_of_an_early_godot_4_gets_a_note() {
    let note = |version: &str| {
        let text = format!("[application]\nconfig/features=PackedStringArray(\"{version}\")\n");
        file(text.as_bytes()).unwrap().enable(&mut BTreeSet::new()).unwrap()
    };
    assert!(note("4.4").unwrap().contains("needs 4.5"));
    assert_eq!(note("4.10"), None);
}

#[test]
fn any_file_is_refused_or_comes_back_whole() {
    const PIECES: [&str; 16] = [
        "[autoload]\n",
        "[editor_plugins]\n",
        "[z]\n",
        "enabled=",
        "a=",
        "[]\n",
        "(",
        ")",
        "\"b\"",
        "\"",
        "\\",
        ";",
        ",",
        "\n",
        "\r\n",
        "1\n",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..20_000 {
        let pieces = (0..random.usize(1..8)).map(|_| PIECES[random.usize(..PIECES.len())]);
        let text: String = pieces.collect();
        if file(text.as_bytes()).and_then(|mut file| file.enable(&mut BTreeSet::new())).is_ok() {
            enabled(&text);
            accepted += 1;
        }
    }
    assert!(accepted > 1000, "only {accepted} files were well formed");
}
