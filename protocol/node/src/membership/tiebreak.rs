use std::collections::VecDeque;

use crate::wire::Boot;

/// Earlier runs of one node that are remembered.
const REPLACED: usize = 4;

/// Decides which of the connections that prove one key is that node's link.
#[derive(Debug, Default)]
pub(super) struct Tiebreak {
    current: Option<(Boot, u64)>,
    replaced: VecDeque<Boot>,
}

/// What to do with a new connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Decision {
    /// The connection replaces the link to the same process of the peer.
    Relinked,
    /// It is the link now, to a new run.
    Restarted,
    /// The present link to that run stays.
    Duplicate,
    /// A run that was replaced is still alive, so two machines hold the key.
    Cloned,
}

impl Tiebreak {
    /// Judges a connection to the run `boot`, while another is `open` or not.
    ///
    /// `serial` is the one in the hello of the node with the lower id. Both ends keep the highest,
    /// so they agree in whatever order they finish, and a fresh connection beats a stale one.
    pub(super) fn judge(&mut self, boot: Boot, serial: u64, open: bool) -> Decision {
        let decision = match self.current {
            Some((known, kept)) if known == boot && open && serial < kept => {
                return Decision::Duplicate;
            }
            Some((known, _)) if known == boot => Decision::Relinked,
            Some(_) if open && self.replaced.contains(&boot) => return Decision::Cloned,
            Some((known, _)) => {
                self.replaced.retain(|&old| old != boot);
                self.replaced.truncate(REPLACED - 1);
                self.replaced.push_front(known);
                Decision::Restarted
            }
            None => Decision::Restarted,
        };
        self.current = Some((boot, serial));
        decision
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_keep_the_same_connection_in_either_order() {
        let mut one = Tiebreak::default();
        let mut other = Tiebreak::default();
        one.judge(Boot(7), 1, false);
        assert_eq!(one.judge(Boot(7), 2, true), Decision::Relinked);
        other.judge(Boot(8), 2, false);
        assert_eq!(other.judge(Boot(8), 1, true), Decision::Duplicate);
    }

    #[test]
    fn a_restarted_node_replaces_its_old_link() {
        let mut node = Tiebreak::default();
        node.judge(Boot(1), 50, false);
        assert_eq!(node.judge(Boot(2), 0, true), Decision::Restarted);
    }

    #[test]
    fn a_replaced_run_that_returns_is_a_clone_until_its_twin_leaves() {
        let mut node = Tiebreak::default();
        node.judge(Boot(1), 0, false);
        node.judge(Boot(2), 0, true);
        assert_eq!(node.judge(Boot(1), 1, true), Decision::Cloned);
        assert_eq!(node.judge(Boot(1), 2, false), Decision::Restarted);
    }
}
