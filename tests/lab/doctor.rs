//! `playsync doctor` against each fault.
