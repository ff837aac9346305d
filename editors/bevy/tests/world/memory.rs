use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use bevy_ecs::prelude::*;
use playsync_bevy::{AddSystems, Bevy, Contribution, PlayController};

use crate::types::*;

thread_local! {
    /// By thread, so that the tests that run beside this one don't count.
    static BYTES: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged.
#[allow(unsafe_code, reason = "only an allocator sees every byte")]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES.set(BYTES.get() + layout.size().cast_signed());
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size().cast_signed());
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn churn(mut commands: Commands, living: Query<Entity, With<Health>>) {
    for entity in living.iter().take(3) {
        commands.entity(entity).try_despawn();
        commands.spawn((Burning(1), Foreign, children![Name::new("spark")]));
    }
}

fn bytes_after(editor: &mut PlayController, plays: usize) -> isize {
    for _ in 0..plays {
        editor.play();
        assert!(editor.tick(DELTA) && editor.tick(DELTA));
        editor.stop(&[]).assert_clean();
    }
    BYTES.get()
}

#[test]
fn a_thousand_plays_leave_memory_flat() {
    let mut world = World::new();
    let root = world.spawn(Name::new("root")).id();
    world.spawn_batch((0..20).map(|health| (Health(health), Aim(root), ChildOf(root))));
    let mut editor = editor(world);
    editor.contribute(Contribution::<Bevy>::new("churn", |play| {
        play.offer("guard", play.leak_tracker().track("service"));
        play.world_mut().add_observer(|_: On<Add<Burning>>| {});
        play.add_systems(churn);
        Ok(())
    }));

    // Tables, and the queue of events that nobody takes, grow to their size first.
    let warm = bytes_after(&mut editor, 200);
    let growth = bytes_after(&mut editor, 1000) - warm;
    assert!(growth < 1000, "{growth} bytes in 1,000 plays");
}
