use std::collections::VecDeque;

use super::Boot;

/// Earlier runs of one node that are remembered.
const REPLACED: usize = 4;

/// Decides which of the connections that prove one key is that node's link.
#[derive(Debug, Default)]
pub struct Succession {
    current: Option<(Boot, u64)>,
    replaced: VecDeque<Boot>,
}

/// What to do with a new connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It is the link now, to the run that was known.
    Relinked,
    /// It is the link now, to a new run.
    Restarted,
    /// The present link to that run stays.
    Duplicate,
    /// A run that was replaced is still alive, so two machines hold the key.
    Cloned,
}

impl Succession {
    /// Judges a connection to the run `boot`, while another is `open` or not.
    ///
    /// `serial` is the one in the hello of the node with the lower id. Both ends keep the highest,
    /// so they agree in whatever order they finish, and a fresh connection beats a stale one.
    pub fn judge(&mut self, boot: Boot, serial: u64, open: bool) -> Verdict {
        let verdict = match self.current {
            Some((known, kept)) if known == boot && open && serial < kept => {
                return Verdict::Duplicate;
            }
            Some((known, _)) if known == boot => Verdict::Relinked,
            Some(_) if open && self.replaced.contains(&boot) => return Verdict::Cloned,
            Some((known, _)) => {
                self.replaced.retain(|&old| old != boot);
                self.replaced.truncate(REPLACED - 1);
                self.replaced.push_front(known);
                Verdict::Restarted
            }
            None => Verdict::Restarted,
        };
        self.current = Some((boot, serial));
        verdict
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_keep_the_same_connection_in_either_order() {
        let (mut one, mut other) = (Succession::default(), Succession::default());
        one.judge(Boot(7), 1, false);
        assert_eq!(one.judge(Boot(7), 2, true), Verdict::Relinked);
        other.judge(Boot(8), 2, false);
        assert_eq!(other.judge(Boot(8), 1, true), Verdict::Duplicate);
    }

    #[test]
    fn a_restarted_node_replaces_its_old_link() {
        let mut node = Succession::default();
        node.judge(Boot(1), 50, false);
        assert_eq!(node.judge(Boot(2), 0, true), Verdict::Restarted);
    }

    #[test]
    fn a_replaced_run_that_returns_is_a_clone_until_its_twin_leaves() {
        let mut node = Succession::default();
        node.judge(Boot(1), 0, false);
        node.judge(Boot(2), 0, true);
        assert_eq!(node.judge(Boot(1), 1, true), Verdict::Cloned);
        assert_eq!(node.judge(Boot(1), 2, false), Verdict::Restarted);
    }
}
