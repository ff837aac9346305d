//! Starting together, servers first, and pausing on one frame.

use std::time::Duration;

use playsync_node::supervisor::project::{Entry, Instance, Ready};
use playsync_node::supervisor::system::Exit;
use playsync_protocol::Action::{Pause, Play, Resume, Stop};
use playsync_protocol::EditorState::{Editing, Entering, Held, Paused, Playing};
use playsync_protocol::status::Outcome;
use serde_json::json;

use crate::processes::project;
use crate::world::{World, ms, secs, step, together};

/// Three nodes whose editors take 0.2, 2 and 5 seconds to load.
fn uneven(seed: u64) -> World {
    let mut world = World::with(seed, 3, |_, config| config.follow_delay = secs(1));
    world.open_everywhere();
    for (editor, load) in world.editors.iter_mut().zip([200, 2000, 5000]) {
        editor.load_time = ms(load);
    }
    world
}

fn spread(world: &World) -> Duration {
    let starts = || {
        world
            .editors
            .iter()
            .filter(|editor| editor.state == Playing)
            .filter_map(|editor| editor.ran_at)
    };
    starts().max().unwrap().since(starts().min().unwrap())
}

fn server(world: &mut World, node: usize, load: Duration) -> usize {
    world.open_with(node, "server", |editor| {
        editor.profile.role = Some("server".to_owned());
        editor.load_time = load;
    })
}

#[test]
fn all_wait_for_the_slowest_and_start_on_one_instant_through_loss_and_delay() {
    for seed in 0..20 {
        let mut world = uneven(seed);
        world.editors[1].reloads_to_play = true;
        (world.network.loss, world.network.delay, world.network.jitter) = (0.2, ms(20), ms(5));
        world.lead(0, together());
        world.run(secs(3));
        assert_eq!(world.states(), [Held, Held, Entering]);
        assert_eq!(world.status(1).session.waiting_for, [world.editors[2].id.clone().unwrap()]);
        world.run(secs(3));
        assert_eq!(world.states(), [Playing; 3]);
        assert!(spread(&world) < Duration::from_micros(200), "seed {seed}: {:?}", spread(&world));
        assert!(world.status(1).session.start_spread_ms.unwrap() < 0.2);
        assert!((5000..5100).contains(&world.row(0, 2).enter_ms.unwrap()));
        assert!(world.nodes.iter().all(|node| node.has_said("started together")));
    }
}

#[test]
fn the_setting_covers_play_pressed_in_an_editor() {
    let mut world = World::with(0, 2, |_, config| config.together = true);
    world.open_with(0, "quick", |editor| editor.reloads_to_play = true);
    world.open_with(1, "slow", |editor| editor.load_time = secs(3));
    world.press(0, Play);
    world.run(secs(2));
    assert_eq!(world.states(), [Held, Entering]);
    world.run(secs(2));
    assert!(world.states() == [Playing; 2] && spread(&world) < ms(1));
}

#[test]
fn one_that_cannot_hold_just_starts_and_is_not_waited_for() {
    let mut world = uneven(0);
    for editor in [0, 2] {
        world.editors[editor].profile.can.clear();
    }
    for editor in 0..3 {
        world.with_editor(editor, |editor, now| editor.reload(now + ms(1)));
    }
    world.run(secs(1));
    world.lead(0, together());
    assert_eq!(world.states(), [Playing, Entering, Entering]);
    world.run(secs(2));
    assert_eq!(world.states(), [Playing, Playing, Entering]);
}

#[test]
fn one_that_refuses_dies_or_is_late_is_named_and_left_behind() {
    type Trouble = fn(&mut World);
    let troubles: [(Trouble, u64); 4] = [
        (|world| world.editors[2].refusal = Some("no"), 3),
        (|world| world.editors[2].load_time = secs(999), 61),
        (|world| world.with_editor(2, |editor, now| editor.vanish(now + secs(999))), 3),
        (|world| world.kill(2), 4),
    ];
    for (trouble, patience) in troubles {
        let mut world = uneven(0);
        world.editors[2].lag = ms(5);
        world.try_lead(0, together()).unwrap();
        world.run(ms(1));
        trouble(&mut world);
        world.run(secs(patience));
        assert_eq!(world.states()[..2], [Playing; 2]);
        assert!(world.nodes[1].has_said("without e2"));
    }
}

#[test]
fn losing_the_leader_or_a_stop_leaves_nobody_held() {
    let mut world = uneven(0);
    world.lead(2, together());
    world.kill(2);
    world.run(secs(58));
    assert_eq!(world.states()[..2], [Held; 2]);
    world.run(secs(2));
    assert_eq!(world.states()[..2], [Playing; 2]);

    let mut world = uneven(0);
    world.lead(0, together());
    world.lead(1, Stop);
    world.run(secs(5));
    assert_eq!(world.states(), [Editing; 3]);
}

#[test]
fn an_editor_left_held_by_a_restart_of_every_node_is_released() {
    let mut world = uneven(0);
    world.lead(0, together());
    for node in 0..3 {
        world.kill(node);
    }
    for node in 0..3 {
        world.start(node);
    }
    world.run(secs(10));
    assert_eq!(world.states(), [Playing; 3]);
}

#[test]
fn clients_and_legacy_editors_enter_only_when_the_server_is_playing_and_ready() {
    for lead in [together(), playsync_protocol::api::Lead::new(Play)] {
        let mut world = with_a_server("server", false);
        world.open_everywhere();
        world.call(1, "launch", json!({"name": "server"}));
        world.run(secs(1));
        let process = world.nodes[1].machine.running().next().map(|program| program.id);
        world.open_with(1, "server", |editor| {
            (editor.process, editor.load_time) = (process, secs(2))
        });
        world.lead(0, lead);
        world.run(secs(5));
        assert_eq!(
            (world.states(), world.nodes[0].broadcasts.len()),
            (vec![Editing, Editing, Playing], 0)
        );
        assert!(world.nodes[0].has_said("waiting for server"));
        world.nodes[1].machine.bound.insert(7777);
        world.run(secs(1));
        assert_eq!((world.states(), world.nodes[0].broadcasts.len()), (vec![Playing; 3], 1));
    }
}

#[test]
fn a_client_that_leads_is_held_for_the_server_and_a_failed_server_holds_nobody() {
    let mut world = World::new(2);
    world.open(0, "client");
    let server = server(&mut world, 1, secs(2));
    world.press(0, Play);
    world.run(secs(1));
    assert_eq!(world.states(), [Held, Entering]);
    world.run(secs(2));
    assert_eq!(world.states(), [Playing; 2]);
    world.lead(0, Stop);
    world.editors[server].refusal = Some("no");
    world.lead(0, Play);
    assert_eq!(world.states(), [Playing, Editing]);
}

#[test]
fn a_new_play_waits_for_the_last_server_program_to_exit() {
    let mut world = with_a_server("deaf", true);
    world.open(0, "client");
    world.call(1, "up", json!({}));
    world.run(secs(1));
    let launches_and_client = |world: &mut World| {
        world.run(secs(1));
        (world.nodes[1].machine.programs.len(), world.states()[0])
    };
    world.lead(0, Play);
    assert_eq!(launches_and_client(&mut world), (1, Editing));
    world.nodes[1].machine.bound.insert(7777);
    assert_eq!(launches_and_client(&mut world), (1, Playing));
    world.lead(0, Stop);
    world.lead(0, Play);
    assert_eq!(launches_and_client(&mut world), (1, Editing));
    world.nodes[1].machine.bound.clear();
    world.end_program(1, "deaf", Exit::Code(0));
    assert_eq!(launches_and_client(&mut world), (2, Editing));
    world.nodes[1].machine.bound.insert(7777);
    assert_eq!(launches_and_client(&mut world), (2, Playing));
}

/// Two nodes. The second has a project, whose server is ready once port 7777 is bound.
fn with_a_server(name: &str, during_play: bool) -> World {
    let ready = Ready { port: Some(7777), bridge: Some(!during_play), ..Ready::default() };
    let role = Some("server".to_owned());
    let entry = Entry { name: name.into(), count: 1, role, during_play, ready, ..Entry::default() };
    World::with_nodes(0, 2, |number, node| {
        node.machine.project =
            project(vec![Instance::new(entry.clone(), 1)]).filter(|_| number == 1);
    })
}

#[test]
fn a_pause_ends_on_one_frame_and_each_step_counts_once_through_loss_and_repeats() {
    for seed in 0..20 {
        let mut world = uneven(seed);
        for (n, millis) in [15, 16, 17].into_iter().enumerate() {
            world.editors[n].frame_time = ms(millis);
        }
        (world.network.loss, world.network.duplication, world.network.jitter) = (0.2, 0.3, ms(30));
        world.lead(0, together());
        world.run(secs(8));
        world.press(2, Pause);
        world.run(secs(2));
        let frame = world.frames()[0];
        assert_eq!(
            (world.states(), world.frames()),
            (vec![Paused; 3], vec![frame; 3]),
            "seed {seed}"
        );
        for frames in 1..=4 {
            world.try_lead(1, step(frames)).unwrap();
        }
        world.with_editor(0, |editor, now| editor.reload(now + ms(300)));
        world.run(secs(2));
        assert_eq!(world.frames(), [frame + 10; 3], "seed {seed}");
        assert_eq!(world.status(0).session.frame_spread, Some(0));
    }
}

#[test]
fn editors_whose_frame_rates_differ_widely_just_pause_and_the_difference_is_shown() {
    let mut world = uneven(0);
    world.editors[0].frame_time = ms(4);
    world.lead(0, together());
    world.run(secs(8));
    world.lead_each(0, &[Pause, Resume, Pause]);
    let frames = world.frames();
    assert!(frames[0] > frames[1] + 500 && frames[1] == frames[2], "{frames:?}");
    assert_eq!(world.status(1).session.frame_spread, Some(frames[0] - frames[1]));
    assert!(
        (0..3).all(|editor| world.row(0, editor).progress.unwrap().outcome == Outcome::Reached)
    );
}

#[test]
fn a_server_without_a_port_is_waited_for_until_it_listens_or_seems_to_be_in_a_menu() {
    let port = |world: &World| world.status(0).editors.iter().find_map(|editor| editor.port);
    for (listens, waited) in [(true, secs(1)), (false, secs(3))] {
        let mut world = with_a_server("server", true);
        let entry = &mut world.nodes[1].machine.project.as_mut().unwrap().instances[0].entry;
        entry.port = None;
        entry.ready.port = None;
        world.open(0, "client");
        world.call(1, "up", json!({}));
        world.run(secs(1));
        world.lead(0, Play);
        world.run(secs(2));
        assert_eq!(world.states(), [Editing]);
        world.nodes[1].machine.bound.extend(listens.then_some(7801));
        world.run(waited);
        assert_eq!(world.states(), [Playing]);
        assert_eq!(port(&world), listens.then_some(7801));
        world.run(secs(200));
        world.lead(0, Stop);
        world.run(secs(5));
        assert_eq!(port(&world), None);
        assert_eq!(world.status(1).session.findings, []);
    }
}
