//! A long sum of outer products, as a fit needs.
//!
//! Everything is absorbed, rounding too, and the rank is decided only when the sum is read. Deciding
//! on the way would lose a small residual that later samples show to be real.

use super::Factor;
use super::rotation::Rotation;
use crate::error::Error;
use crate::number::{Entries, Real, Scalar, tolerance};

#[derive(Clone, Copy)]
pub struct Scatter<const N: usize, T> {
    /// No noise ever renews it, so all its columns keep their carries.
    factor: Factor<N, T>,
    /// The most that one sample has added to each pivot: its squared residual from the regression
    /// on the later components. Unlike the pivot, this does not grow with the rounding of many.
    peak: [T; N],
}

impl<const N: usize, T: Real> Scatter<N, T> {
    pub const fn zero() -> Self {
        Self { factor: Factor::zero(), peak: [T::ZERO; N] }
    }

    #[cfg(feature = "serde")]
    pub fn parts(&self) -> (&Factor<N, T>, &[T; N]) {
        (&self.factor, &self.peak)
    }

    #[cfg(feature = "serde")]
    pub fn from_parts(factor: &Factor<N, T>, peak: [T; N]) -> Self {
        Self { factor: *factor, peak }
    }

    /// Adds w g gᵀ, of which the fraction `share` is due to a single sample.
    #[inline(never)]
    pub fn absorb(&mut self, w: T, g: &[T; N], mut share: T) {
        self.factor.absorb_watched(
            w,
            g,
            (N.saturating_sub(1), g.at_or_zero(N.wrapping_sub(1))),
            |j, d, _, Rotation { added, .. }| {
                let peak = self.peak.at(j);
                self.peak.set(j, peak.at_least(share * added));
                // A sample that outweighs many on this pivot is compared with their extrapolated rounding,
                // so what it adds to earlier pivots is theirs as much as its own.
                let own = (d / (d + added)).at_least(tolerance::dominance::<T>() * peak / d);
                share *= own.at_most(T::ONE);
            },
        );
        self.factor.raise_ceiling_by_column(w, g);
    }

    /// The same, or an error with nothing changed. Only near overflow does that take a copy.
    #[inline(always)]
    pub fn try_absorb(&mut self, w: T, g: &[T; N], share: T) -> Result<(), Error> {
        let most = g.iter().fold(self.factor.ceiling, |sum, &g| sum + w * g * g);
        if tolerance::is_far_from_overflow(most) {
            self.absorb(w, g, share);
            return Ok(());
        }
        let mut sum = *self;
        sum.absorb(w, g, share);
        sum.check_overflow().map(|()| *self = sum)
    }

    pub fn add(&mut self, other: &Self) {
        for j in 0..N {
            let d = other.factor.d[j];
            if !d.is_nil() {
                self.absorb(d, &other.factor.column(j), other.peak[j] / d);
            }
        }
    }

    pub fn check_overflow(&mut self) -> Result<(), Error> {
        self.factor.check_overflow()
    }

    /// The sum, less each pivot that no sample has raised by more than its own `rounding`.
    pub fn settled(mut self, rounding: &[T; N]) -> Factor<N, T> {
        for j in (0..N).rev() {
            let (d, factor) = (self.factor.d[j], self.factor.view());
            // However coarsely a component is stored, its own variation is real.
            if d.is_nil() || d > tolerance::cancelled::<T>() * factor.variance(j) {
                continue;
            }
            let mut n = [T::ZERO; N];
            factor.constraint(j, &mut n);
            let allowed = (0..N).fold(T::ZERO, |sum, i| sum + n[i].absolute() * rounding[i]);
            if self.peak[j] <= allowed * allowed {
                let mut column = self.factor.column(j);
                (column[j], self.factor.d[j]) = (T::ZERO, T::ZERO);
                (0..j).for_each(|i| self.factor.u[j][i] = T::ZERO);
                self.factor.clear_carries(j);
                self.absorb(d, &column, self.peak[j] / d);
            }
        }
        (0..N).for_each(|j| self.factor.clear_carries(j));
        self.factor
    }
}
