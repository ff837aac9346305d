//! Gives a game the names that the addon uses. A game's global names outrank an addon's own.

use std::collections::BTreeSet;
use std::fs;

use super::project::Project;

impl Project {
    pub(super) fn declare_addon_names_as_classes(&self) {
        for (number, name) in self.addon_names().iter().enumerate() {
            self.write(&format!("class_{number}.gd"), &format!("class_name {name}\n"));
        }
    }

    pub(super) fn declare_addon_names_as_autoloads(&self) {
        self.write("namesake.gd", "extends Node\n");
        let lines = self.addon_names().into_iter().map(|name| name + "=\"*res://namesake.gd\"\n");
        let settings = self.read("project.godot") + "\n[autoload]\n" + &String::from_iter(lines);
        self.write("project.godot", &settings);
    }

    /// Every constant, enum and class of the installed addon: all that could stand for a type.
    fn addon_names(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        let mut paths = vec![self.path("addons/playsync")];
        while let Some(path) = paths.pop() {
            if path.is_dir() {
                paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else if path.extension().is_some_and(|extension| extension == "gd") {
                names.extend(fs::read_to_string(path).unwrap().lines().filter_map(declared_name));
            }
        }
        assert!(names.contains("Game") && names.contains("Phase"), "{names:?}");
        names
    }
}

fn declared_name(line: &str) -> Option<String> {
    let mut words = line.trim_start().split([' ', ':']);
    let declares = ["const", "enum", "class", "class_name"].contains(&words.next()?);
    words.next().filter(|_| declares).map(str::to_owned)
}
