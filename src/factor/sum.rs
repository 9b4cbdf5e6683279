//! Sums and products that mind their rounding and their range.

use super::{Shape, Vector, tolerance};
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
        self.value.size() < limit * self.terms && {
            rarely();
            self.terms < T::INFINITY
        }
    }

    /// The value, or exactly zero where the terms have cancelled to rounding.
    #[inline]
    pub fn cleaned(self) -> T {
        if self.is_below(tolerance::residue()) { T::ZERO } else { self.value }
    }
}

/// `sum + step`, for a long sum whose true value is `sum + carry` (Kahan, with Knuth's exact error).
#[inline]
pub fn add_compensated<T: Real>(sum: T, step: T, carry: &mut T) -> T {
    let step = step + *carry;
    let total = sum + step;
    let taken = total - sum;
    *carry = (sum - (total - taken)) + (step - taken);
    total
}

/// A product that leaves the range of `T` only if its result does.
pub fn long_product<S: Shape, T: Real>(factors: &Vector<S, T>) -> T {
    let (mut fraction, mut exponent) = (1.0, 0);
    for i in 0..S::LEN {
        let (factor, first) = libm::frexp(factors[i].widened());
        let (product, second) = libm::frexp(fraction * factor);
        (fraction, exponent) = (product, exponent + first + second);
    }
    T::of(libm::ldexp(fraction, exponent))
}

/// Keeps the branch that calls it out of the way of the usual one.
#[cold]
#[inline(always)]
fn rarely() {}
