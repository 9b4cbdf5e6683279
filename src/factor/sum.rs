//! Sums that can tell a small result from rounding.

use super::tolerance;
use crate::Real;

/// A sum, and the sum of the sizes of its terms.
#[derive(Clone, Copy)]
pub struct Sum<T> {
    pub value: T,
    pub terms: T,
}

impl<T: Real> Sum<T> {
    #[inline(always)]
    pub fn of(terms: impl Iterator<Item = T>) -> Self {
        let mut sum = Self::from(T::ZERO);
        for term in terms {
            sum = sum.plus(term);
        }
        sum
    }

    #[inline(always)]
    pub fn from(term: T) -> Self {
        Self { value: term, terms: term.size() }
    }

    #[inline(always)]
    pub fn plus(self, term: T) -> Self {
        Self { value: self.value + term, terms: self.terms + term.size() }
    }

    /// Whether less than the share `limit` of the terms is left. Never so after an overflow.
    #[inline(always)]
    pub fn is_below(self, limit: T) -> bool {
        self.value.size() < limit * self.terms && self.terms < T::INFINITY
    }

    /// The value, or exactly zero where the terms have cancelled to rounding.
    #[inline]
    pub fn cleaned(self) -> T {
        if self.is_below(tolerance::residue()) { T::ZERO } else { self.value }
    }
}
