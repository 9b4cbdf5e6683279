//! The process noise of a prediction, whatever kind of weighted columns it is.

use super::columns::Look;
use super::{Columns, Factor};
use crate::error::Error;
use crate::number::{Real, Scalar};

/// The Q of a step. It hides the kind of the columns, so that one copy of the prediction serves them all.
#[derive(Clone, Copy)]
pub struct Noise<'a, const N: usize, T: Real> {
    pub columns: Option<&'a dyn Columns<N, T>>,
    pub largest_variance: T,
}

impl<'a, const N: usize, T: Real> Noise<'a, N, T> {
    /// For a reset.
    pub const NONE: Self = Self { columns: None, largest_variance: T::ZERO };

    #[inline(always)]
    pub fn new(columns: &'a impl Columns<N, T>) -> Self {
        Self { columns: Some(columns), largest_variance: columns.ceiling() }
    }

    #[inline(always)]
    pub(super) fn ceiling(self) -> T {
        self.largest_variance
    }

    #[inline(always)]
    pub(super) fn is_full_rank(self) -> bool {
        self.columns.is_some_and(|q| q.is_full_rank())
    }

    #[inline(always)]
    pub(super) fn absorb_into(self, factor: &mut Factor<N, T>) {
        match self.columns {
            Some(q) => factor.renewed_by(|factor| q.absorb_into(factor)),
            None => factor.count_steps_without_noise(1),
        }
    }

    /// Shows `look` Q as a factor, which may have to be built.
    #[inline(always)]
    pub fn as_factor(
        self,
        mut look: impl FnMut(&Factor<N, T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let look: Look<N, T> = &mut look;
        match self.columns {
            Some(columns) => columns.as_factor(look),
            None => look(&Factor::zero()),
        }
    }
}
