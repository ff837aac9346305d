//! The playsync play controller on a Bevy world.
