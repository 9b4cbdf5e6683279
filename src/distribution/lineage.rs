//! The count of changes by which a smoother checks that its recorded steps lead to a state.

use crate::number::{Real, Scalar, all_finite};

/// The changes of a state other than updates. A recorded step keeps the lineage from before and after
/// it, so a change between two steps shows.
#[derive(Clone, Copy, PartialEq)]
pub struct Lineage<const N: usize, T> {
    /// How many changes a smoother cannot pass without a record: predictions, resets and the like.
    pub changes: u32,
    /// How far `set_mean` has moved the mean since the last of those. That only renames the points of
    /// the state space, so a smoother can undo it.
    pub shift: Option<[T; N]>,
}

impl<const N: usize, T: Real> Lineage<N, T> {
    pub const FRESH: Self = Self { changes: 0, shift: None };

    #[inline]
    pub fn count_change(&mut self) {
        self.changes = self.changes.wrapping_add(1);
        self.shift = None;
    }

    pub fn count_shift(&mut self, from: &[T; N], to: &[T; N]) {
        let shift = self.shift.get_or_insert([T::ZERO; N]);
        for i in 0..N {
            shift[i] += to[i] - from[i];
        }
        if !all_finite(shift) {
            self.count_change();
        }
    }

    pub fn cast<U: Real>(&self) -> Lineage<N, U> {
        let mut lineage = Lineage { changes: self.changes, shift: None };
        if let Some(shift) = self.shift {
            lineage.count_shift(&[U::ZERO; N], &shift.map(|x| U::narrowed(x.widened())));
        }
        lineage
    }
}
