//! Takes an editor down the stop ladder.

use std::time::Duration;

use playsync_protocol::api::{Capability, Ended};
use playsync_protocol::status::StopMethod;

use super::api::Terms;
use super::attempt::{Ending, Stop};
use super::ladder::{Conclusion, Ladder, Reach, Reason, Subject};
use super::launch::Launch;
use super::process::Exit;
use super::supervised::Supervised;
use super::system::{Observation, TreeOrder};
use crate::Time;
use crate::session::{Lifecycle, Presence};

/// The wait for an editor's helpers to follow it, and for its last output and messages.
const SETTLING: Duration = Duration::from_secs(1);

impl Supervised {
    /// Begins the attempt `number`, or joins the one under way and, by force, cuts it short.
    pub(super) fn begin_stop(&mut self, now: Time, terms: Terms, number: u32) {
        if let Some(stop) = &mut self.stop {
            if terms.force {
                stop.step = stop.ladder.force().or(stop.step);
            }
            return;
        }
        let exits_by = now + terms.exit_timeout();
        self.stop = Some(Stop::new(Ladder::new(terms, now), self.is_alive(), number, exits_by));
    }

    /// The driver's part in the attempt. One that is being launched is stopped once it runs.
    pub(super) fn tree_order(&mut self) -> Option<(u32, TreeOrder)> {
        let roots = self.processes();
        let launch = self.launch.as_ref();
        let stop =
            self.stop.as_mut().filter(|_| launch.is_none_or(|launch| launch.state.is_some()))?;
        stop.has_processes = Some(!roots.is_empty());
        let signal = stop.take_signal();
        let is_plain =
            launch.is_some_and(|launch| !launch.notes.had_bridge && !launch.notes.is_engine);
        let is_group = is_plain || stop.is_signalled;
        let launch = launch.map(|launch| launch.id);
        Some((stop.number, TreeOrder { roots, launch, is_group, signal }))
    }

    /// Moves the attempt on, and says whether it has just stopped the editor.
    pub(super) fn advance_stop(
        &mut self,
        now: Time,
        young_until: Time,
        seen: &Observation,
    ) -> bool {
        let Some(stop) = &self.stop else { return false };
        let Some(tree) = seen.trees.get(&stop.number) else { return false };
        // An editor that has crashed may have left its server or its game running.
        if !self.is_alive() && !tree.runs {
            self.stop = None;
            self.ending = Some(Ending::NotRunning(tree.survivors.clone()));
            return false;
        }
        let was_unsaved = self.launch.as_ref().is_some_and(|launch| launch.notes.unsaved);
        let subject = Subject {
            running: match stop.has_processes {
                Some(true) => tree.runs,
                _ => self.present_bridge().is_some() || !self.processes().is_empty(),
            },
            bridge: self.reach(now, young_until, stop.exits_by),
            unsaved: self.bridge.as_ref().map_or(was_unsaved, |bridge| bridge.unsaved),
        };
        // Its exit can be seen before what its bridge said last, such as an error, has been read.
        let has_all_output =
            self.launch.as_ref().is_none_or(Launch::is_over) && !self.is_connected();
        let Some(stop) = &mut self.stop else { return false };
        stop.has_begun = true;
        stop.observe(now, subject, tree);

        let Some(conclusion) = stop.ladder.conclusion().cloned() else { return false };
        use Conclusion::{Killed, NotRunning, Quit};
        let has_ended = matches!(conclusion, Quit(_) | Killed(_) | NotRunning);
        let is_settled = !has_ended || has_all_output && tree.survivors.is_empty();
        if !is_settled && now < *stop.settles_until.get_or_insert(now + SETTLING) {
            return false;
        }
        let mut reason = conclusion.to_string();
        match (&conclusion, self.exit()) {
            // A game that is still loading has no bridge yet, so it cannot be asked to quit.
            (Conclusion::Killed(Reason::Forced | Reason::NoBridge), _) => {}
            (Conclusion::Killed(_), _) => self.ended = Some((Ended::Killed, reason.clone())),
            // An editor that crashes on its way out may not have saved its layout.
            (Conclusion::Quit(why), Some(exit)) if !is_clean(exit, why) => {
                self.note_crash_on_exit(exit);
                reason += &format!(", though it {exit}");
            }
            _ => {}
        }
        let survivors = tree.survivors.clone();
        self.end_stop(match conclusion {
            Conclusion::Quit(_) => Ending::Stopped(StopMethod::Quit, reason, survivors),
            Conclusion::Killed(_) => Ending::Stopped(StopMethod::ForceKill, reason, survivors),
            Conclusion::NotRunning => Ending::NotRunning(survivors),
            _ => Ending::LeftRunning(reason),
        })
    }

    fn reach(&self, now: Time, young_until: Time, exits_by: Time) -> Reach {
        if let Some(bridge) = &self.bridge {
            return match bridge.presence {
                Presence::Connected | Presence::Frozen => {
                    let can_quit = bridge.profile.can.contains(&Capability::Quit);
                    if can_quit { Reach::Attached } else { Reach::CannotQuit }
                }
                Presence::Reloading => Reach::Reloading,
                Presence::Quit => Reach::Expected { until: exits_by },
                Presence::Lost => Reach::Unreachable,
            };
        }
        let (is_older, bridge) = match &self.launch {
            Some(launch) if launch.notes.had_bridge => (launch.is_inherited, Reach::Unreachable),
            Some(launch) if launch.notes.is_engine => (launch.is_inherited, Reach::Missing),
            Some(launch) => (launch.is_inherited && !launch.notes.was_ready, Reach::Never),
            None => (true, Reach::Missing),
        };
        if is_older && now < young_until { Reach::Expected { until: young_until } } else { bridge }
    }

    fn end_stop(&mut self, ending: Ending) -> bool {
        tracing::debug!(editor = ?self.name(), ?ending, "the stop ladder has ended");
        self.stop = None;
        match &ending {
            Ending::Stopped(method, reason, _) => {
                self.lifecycle = Lifecycle::Stopped;
                self.last_stop = Some((*method, reason.clone()));
            }
            Ending::NotRunning(_) => self.note_end(),
            Ending::LeftRunning(_) => {}
        }
        matches!(self.ending.insert(ending), Ending::Stopped(..))
    }
}

/// Whether `exit` is how a sound process ends when it is stopped for this `reason`.
fn is_clean(exit: Exit, reason: &Reason) -> bool {
    const SIGTERM: i32 = 15;
    const STATUS_CONTROL_C_EXIT: i32 = 0xC000_013A_u32.cast_signed();
    // A shell or a runtime may turn the signal into a status.
    let by_signal =
        [Exit::Signal(SIGTERM), Exit::Code(128 + SIGTERM), Exit::Code(STATUS_CONTROL_C_EXIT)];
    exit == Exit::Code(0) || *reason == Reason::Signalled && by_signal.contains(&exit)
}
