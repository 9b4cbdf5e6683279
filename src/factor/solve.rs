//! Solving U w = x − μ, and deciding whether x is on the support.

use super::{Factor, Shape, Vector, tolerance};
use crate::Real;

impl<S: Shape, T: Real> Factor<S, T> {
    /// U⁻¹x, by back substitution.
    #[inline(always)]
    pub fn solve(&self, mut x: Vector<S, T>) -> Vector<S, T> {
        S::each(
            #[inline(always)]
            |from_bottom| {
                let j = S::LEN - 1 - from_bottom;
                let w = x[j];
                for i in 0..j {
                    x[i] -= self.u[j][i] * w;
                }
            },
        );
        x
    }

    /// Σ wⱼ²/dⱼ. A zero pivot makes it infinite or NaN.
    #[inline(always)]
    pub fn squared_length(&self, w: &Vector<S, T>) -> T {
        (0..S::LEN).fold(T::ZERO, |sum, j| sum + w[j] / self.d[j] * w[j])
    }

    /// The last component at which w = U⁻¹·`offset` breaks a constraint by more than rounding.
    /// `magnitude` holds the largest numbers that went into the offset.
    #[cold]
    pub fn violation(
        &self,
        w: &Vector<S, T>,
        offset: &Vector<S, T>,
        magnitude: &Vector<S, T>,
    ) -> Option<usize> {
        let rounding = S::array(|i| tolerance::accumulated::<T>() * magnitude[i]);
        (0..S::LEN).rfind(|&j| {
            if !self.d[j].is_nil() || w[j].size() <= rounding[j] {
                return false;
            }
            let n = self.constraint(j);
            let (mut allowed, mut travel, mut spread) = (T::ZERO, T::ZERO, T::ZERO);
            let (mut miss, mut leverage) = (T::ZERO, T::ONE);
            for i in (0..S::LEN).filter(|&i| !n[i].is_nil()) {
                let sd = self.entry(i, i).sqrt();
                miss += n[i] * offset[i];
                allowed += n[i].size() * rounding[i];
                travel += n[i].size() * offset[i].size();
                spread += n[i].size() * sd;
                if i != j {
                    leverage += w[i].size() / self.d[i] * sd;
                }
            }
            // The constraint is itself rounded, the more so along thin directions.
            let tilt = tolerance::tilt::<T>() * spread * leverage;
            let obeys = miss.size() <= allowed + tilt.min(tolerance::cancelled::<T>() * travel);
            !obeys
        })
    }
}
