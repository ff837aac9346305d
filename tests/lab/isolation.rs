//! The node that `playsync run` starts for itself reaches only the peers that it is given.
#![cfg(feature = "bevy")]

use std::fs;
use std::time::Duration;

use crate::harness::*;

const PROJECT: &str = r#"
[[editor]]
name = "job"
command = ["playsync", "sample-editor"]
ready.bridge = true
"#;

#[test]
fn a_run_links_with_its_given_peer_and_not_with_one_that_the_home_knows() {
    lab(3, |lab| {
        let host = lab.host(1);
        let colleague = lab.host(2);
        let given = lab.host(3);
        // Each now remembers the other, and the colleague's node keeps dialling.
        let mut nodes = lab.nodes_on(&[host.clone(), colleague.clone()], &["--peer", "10.52.0.1"]);
        nodes[0].terminate();
        let remembered = || fs::read_to_string(host.home().join("peers.json")).unwrap();
        let before = remembered();
        assert!(before.contains(&colleague.id()));
        host.write(".playsync/config.toml", "peers = ['10.52.0.2']\ndiscovery = 'on'");
        host.write("playsync.toml", PROJECT);
        given.node(&["--discovery", "off", "--legacy", "off"]);
        let bystander = colleague.editor("bystander");
        let follower = given.editor("follower");

        let mut run = host.spawn(&["run", "--seconds", "600", "--peer", "10.52.0.3"]);
        follower.wait_for(EditorState::Playing);
        // A named peer is dialled at least every two seconds.
        stays(Duration::from_secs(3), "the run has one peer", || host.status().peers.len() == 1);
        run.terminate();
        assert_eq!(bystander.methods(), [""; 0]);
        assert_eq!(remembered(), before);
    });
}
