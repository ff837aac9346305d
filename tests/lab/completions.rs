//! Shell completions and man pages.

use std::fs;

use crate::harness::*;

#[test]
fn bash_completes_commands_and_their_flags() {
    lab(1, |lab| {
        let host = lab.host(1);
        let complete = |before: &str, word: &str| {
            let script = format!(
                "source <(playsync completions bash)
                 COMP_WORDS=(playsync {before} '{word}'); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
                 _playsync playsync '{word}' \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[@]}}\""
            );
            Process::run("bash", host.command("bash").args(["-c", &script])).expect_code(0).stdout
        };
        assert_eq!(complete("", "sta"), "status\n");
        assert_eq!(complete("play", "--tog"), "--together\n");
        assert_eq!(complete("node", "--hom"), "--home\n");
        assert_eq!(complete("", "kee"), "\n", "a hidden command is offered");
    });
}

#[test]
fn every_shell_has_completions_and_another_name_is_wrong_usage() {
    lab(1, |lab| {
        let host = lab.host(1);
        for shell in ["elvish", "fish", "powershell", "zsh"] {
            host.ok(&["completions", shell]).expect_text("allow-control");
        }
        host.run(&["completions", "csh"]).expect_code(2).expect_text("bash, elvish, fish");
        host.run(&["completions"]).expect_code(2);
        assert!(!host.home().exists(), "printing completions made a home");
    });
}

#[test]
fn every_command_has_a_man_page() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.ok(&["completions", "--man", "man/man1"]);
        let page = |name: &str| fs::read_to_string(host.folder().join("man/man1").join(name));
        assert!(page("playsync.1").unwrap().contains(r"playsync\-doctor(1)"));
        assert!(page("playsync-play.1").unwrap().contains(r"\-\-together"));
        assert!(page("playsync-keep.1").is_err(), "a hidden command has a page");

        host.write("file", "");
        host.run(&["completions", "--man", "file"]).expect_code(1).expect_text("cannot write");
    });
}
