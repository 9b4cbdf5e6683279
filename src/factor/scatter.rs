//! A long sum of outer products, as a fit needs.
//!
//! Everything is absorbed, rounding too, and the rank is decided only when the sum is read. Deciding
//! on the way would lose a small residual that later samples show to be real.

use super::absorb::Adder;
use super::{Factor, Matrix, Shape, Vector, add_compensated, tolerance};
use crate::{Error, Real};

#[derive(Clone, Copy)]
pub struct Scatter<S: Shape, T: Real> {
    factor: Factor<S, T>,
    /// What the entries of U have rounded away, with that of the pivots on the diagonal.
    carry: Matrix<S, S, T>,
    /// The most that one sample has added to each pivot: its squared residual from the regression
    /// on the later components. Unlike the pivot, this does not grow with the rounding of many.
    peak: Vector<S, T>,
}

impl<S: Shape, T: Real> Scatter<S, T> {
    pub fn zero() -> Self {
        let zeros = S::filled(T::ZERO);
        Self { factor: Factor::zero(), carry: S::filled(zeros), peak: zeros }
    }

    /// Adds w g gᵀ, of which the fraction `share` is due to a single sample.
    pub fn absorb(&mut self, w: T, g: Vector<S, T>, share: T) {
        let Self { factor, carry, peak } = self;
        factor.absorb_with(w, g, &mut Compensated::<S, T> { carry, peak, share });
    }

    pub fn add(&mut self, other: &Self) {
        let Factor { u, d } = &other.factor;
        for j in 0..S::LEN {
            if !d[j].is_nil() {
                self.absorb(d[j], u[j], other.peak[j] / d[j]);
            }
        }
    }

    pub fn check_overflow(&self) -> Result<(), Error> {
        // This runs for every sample.
        if self.factor.is_finite() { Ok(()) } else { Err(Error::Overflow) }
    }

    /// The sum, less each pivot that no sample has raised by more than its own `rounding`.
    pub fn settled(mut self, rounding: &Vector<S, T>) -> Factor<S, T> {
        for j in (0..S::LEN).rev() {
            let d = self.factor.d[j];
            // However coarsely a component is stored, its own variation is real.
            if d.is_nil() || d > tolerance::cancelled::<T>() * self.factor.entry(j, j) {
                continue;
            }
            let n = self.factor.constraint(j);
            let allowed = (0..S::LEN).fold(T::ZERO, |sum, i| sum + n[i].size() * rounding[i]);
            if self.peak[j] <= allowed * allowed {
                let (_, column) = self.factor.take_pivot(j);
                self.absorb(d, column, self.peak[j] / d);
            }
        }
        self.factor
    }
}

struct Compensated<'a, S: Shape, T: Real> {
    carry: &'a mut Matrix<S, S, T>,
    peak: &'a mut Vector<S, T>,
    share: T,
}

impl<S: Shape, T: Real> Adder<T> for Compensated<'_, S, T> {
    #[inline(always)]
    fn pivot(&mut self, j: usize, d: T, added: T) -> T {
        if added >= d {
            // The column has been replaced, and what the old one rounded away is void.
            self.carry[j] = S::filled(T::ZERO);
        }
        let (peak, share) = (self.peak[j], self.share);
        self.peak[j] = peak.max(share * added);
        // A sample that outweighs many on this pivot is compared with their extrapolated rounding,
        // so what it adds to earlier pivots is theirs as much as its own.
        let own = (d / (d + added)).max(tolerance::dominance::<T>() * peak / d);
        self.share = share * own.min(T::ONE);
        add_compensated(d, added, &mut self.carry[j][j])
    }

    #[inline(always)]
    fn entry(&mut self, i: usize, j: usize, u: T, step: T) -> T {
        add_compensated(u, step, &mut self.carry[j][i])
    }
}
