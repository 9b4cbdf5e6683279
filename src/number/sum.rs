//! Sums and products that mind their rounding and their range.

use super::hints::rolled;
use super::{Real, Scalar, tolerance};

/// A sum, and the sum of the absolute values of its terms. Its rounding error is about ε·`terms`, so
/// the two together tell a small result from one that has cancelled.
#[derive(Clone, Copy)]
pub struct Sum<T> {
    pub value: T,
    pub terms: T,
}

impl<T: Real> Sum<T> {
    #[inline]
    pub fn from(term: T) -> Self {
        Self { value: term, terms: term.absolute() }
    }

    /// Σ aᵢbᵢ, over as many entries as both have.
    #[inline(never)]
    pub fn dot(a: &[T], b: &[T]) -> Self {
        rolled(a.iter().zip(b)).fold(Self::from(T::ZERO), |sum, (&a, &b)| sum.plus(a * b))
    }

    #[inline]
    pub fn plus(self, term: T) -> Self {
        Self { value: self.value + term, terms: self.terms + term.absolute() }
    }

    /// Whether less than the share `limit` of the terms is left. Never so after an overflow.
    #[inline(never)]
    pub fn is_below(self, limit: T) -> bool {
        self.value.absolute() < limit * self.terms && self.terms <= T::MAX
    }

    /// The value, or exactly zero where the terms have cancelled to rounding.
    #[inline(never)]
    pub fn cleaned(self) -> T {
        if self.is_below(tolerance::residue()) { T::ZERO } else { self.value }
    }
}

/// `sum + step`, for a long sum whose true value is `sum + carry`.
///
/// The carry goes in with the step, and takes what this addition rounds away. So steps below the last
/// digit add up until they show (Kahan's summation). The carry is exact unless the step outweighs the sum,
/// and is then off by no more than the step's own rounding.
pub fn add_compensated<T: Real>(sum: T, step: T, carry: &mut T) -> T {
    let step = step + *carry;
    let total = sum + step;
    *carry = step - (total - sum);
    total
}

/// Whether `carry` is as small as [`add_compensated`] leaves it, about the last digit of `sum`. Once the
/// sum has shrunk in some other way, its old carry is only an error.
#[inline]
pub fn is_carry_of<T: Real>(sum: T, carry: T) -> bool {
    carry.absolute() <= tolerance::stored::<T>() * sum.absolute()
}

/// A product that leaves the range of `T` only if its result does.
pub fn long_product<T: Real>(factors: impl Iterator<Item = T>) -> T {
    let (mut fraction, mut exponent) = (1.0, 0);
    for factor in factors {
        let (factor, first) = libm::frexp(factor.widened());
        let (product, second) = libm::frexp(fraction * factor);
        (fraction, exponent) = (product, exponent + first + second);
    }
    T::narrowed(libm::ldexp(fraction, exponent))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_below_the_last_digit_add_up() {
        let (mut sum, mut carry) = (5000.0_f32, 0.0);
        for _ in 0..10_000 {
            sum = add_compensated(sum, 2e-4, &mut carry);
            assert!(is_carry_of(sum, carry));
        }
        assert_eq!(sum, 5002.0);
    }

    #[test]
    fn only_a_sum_that_has_cancelled_is_cleaned() {
        assert_eq!(Sum::from(0.1).plus(0.2).plus(-0.3).cleaned(), 0.0);
        assert_eq!(Sum::from(1e-20).plus(0.0).cleaned(), 1e-20);
    }
}
