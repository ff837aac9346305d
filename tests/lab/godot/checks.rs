//! Values and desyncs: the tutorial's game as two players, and the test game in its editor.

use EditorState::{Editing, Paused};

use super::project::{Project, STOP, godot};
use super::troubles::{Desk, NAME};
use crate::harness::*;

const PLAYERS: &str = "
[[editor]]
name = 'host'
godot = '.'
player = true
role = 'server'
port = 7777
judge = true

[[editor]]
name = 'guest'
godot = '.'
player = true
role = 'client'
judge = true
network = { loss = 20 }
";
/// The tick of the ball on which Dots gives its verdict.
const VERDICT_TICK: u64 = 60;

#[test]
#[ignore = "needs Godot 4"]
fn a_lossy_network_is_no_desync_and_a_planted_slip_is_one_on_its_tick() {
    lab(1, |lab| {
        let host = lab.host(1);
        let project = Project::of_the_tutorial(&host, "dots");
        let playsync = |args: &[&str]| {
            let mut command = host.command(binary());
            command.args(args).args(["--file", "dots", "--json"]).env("GODOT", godot());
            command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
            Process::start(args[0], &mut command).finish_within(6 * DEADLINE)
        };

        project.write("playsync.toml", PLAYERS);
        playsync(&["up"]).expect_code(0);
        let clean = playsync(&["run", "--verdict", "--repeat", "2"]).expect_code(0).json();
        for play in [&clean["plays"][0], &clean["plays"][1]] {
            assert!(play["checks"]["compared"].as_u64() >= Some(VERDICT_TICK), "{clean}");
            assert_eq!((&play["checks"]["dropped"], &play["desync"]), (&json!(0), &Value::Null));
        }
        host.wait_status("the relay to have lost packets", |status| {
            status
                .named("guest")
                .and_then(|editor| editor.network)
                .is_some_and(|network| network.traffic.lost > 0)
        });

        project.write("playsync.toml", &format!("{PLAYERS}env = {{ DOTS_SLIP = '40' }}"));
        let slipped = playsync(&["run", "--verdict"]).expect_code(1);
        let slipped = slipped.expect_text("ball/place/0 differs on tick 40").json();
        let sides = slipped["plays"][0]["desync"]["values"].as_array().unwrap();
        let [host_x, guest_x] = ["host", "guest"].map(|name| {
            let side = sides.iter().find(|side| side["name"] == name).expect(name);
            side["value"]["place"][0].as_i64().unwrap()
        });
        assert_eq!(guest_x, host_x + 1, "{slipped}");
    });
}

impl Desk {
    pub(super) fn every_type_is_shown_and_compared_as_plain_json(&self) {
        let samples = json!({
            "plain": [null, true, -i64::MAX, 9_007_199_254_740_993_u64, 0.1 + 0.2, -1e-300],
            "not finite": ["NaN", "-Infinity", ["Infinity", 0], ["NaN"]],
            "text": ["\u{1b}[b]\u{b}\\v\u{8}\"é", "name", "a/b"],
            "vectors": [[0.5, 1], [1, 2, 3], [0, 0, 0, 1], [1, 0, 0, 1], [0, 0, 1, 0]],
            "shapes": [
                [[1, 2], [3, 4]],
                [[0, 0, 0], [0, 0, 0]],
                [[1, 0], [0, 1], [5, 6]],
                [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]],
            ],
            "packed": [[1, 255], [[1, 1]]],
            "keys": {"1": "a", "[2,3]": "b", "c": {}},
            "objects":
                ["/root/Main", "res://lap.gd", {"other": null}, null, "queue_free", "ready", "RID"],
        });
        self.project.set_mode("samples");
        // Godot's own Stop is a kill, which would lose the last checks.
        self.project.user("prefer:measure_leaks:off");
        self.host.ok(&["play", "--wait"]);
        let row = self.wait_row("values", |row| row.values.contains_key("endless"));
        assert_eq!(row.values["endless"], "(too large)");
        for (key, value) in samples.as_object().unwrap() {
            assert_eq!(&row.values[key], value, "{key}");
        }
        self.wait_row("the frame rate", |row| row.fps > Some(0.0));

        let checks = json!([["samples", 0, samples], ["seed", 1, [7, i64::MAX - 1]]]);
        self.other.notify("checks", json!({"checks": checks}));
        self.other.notify("values", json!({"values": {"ticks": "[b]none"}}));
        self.host.ok(&["pause", "--wait"]);
        let frame = self.host.wait_editor(NAME, Paused).frame.unwrap();
        self.project.wait_dock(&[
            "seed/1 differs on tick 1",
            &format!("racer has {}", i64::MAX),
            &format!("other has {}", i64::MAX - 1),
            &format!("≠ ticks \"[b]none\" {frame}"),
        ]);

        self.project.user(STOP);
        self.host.wait_editor(NAME, Editing);
        // One on each tick, and one in `_exit_tree`. Those dropped are endless, and before tick 0.
        self.host.wait_status("the counts", |status| {
            let session =
                status.sessions.iter().find(|session| session.name == "Lab Racer").unwrap();
            session.checks.is_some_and(|checks| {
                (checks.compared, checks.alone, checks.dropped) == (2, frame + 1, 2)
            })
        });
        self.project.user("prefer:measure_leaks:on");
        self.project.set_mode("");
    }
}
