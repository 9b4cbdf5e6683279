//! The pseudo-determinant.

use super::{Factor, Shape};
use crate::Real;

impl<S: Shape, T: Real> Factor<S, T> {
    /// The logarithm of the product of the positive eigenvalues.
    pub fn ln_pseudo_determinant(&self) -> T {
        let free = (0..S::LEN).filter(|&j| !self.d[j].is_nil());
        let pivots = free.fold(T::ZERO, |sum, j| sum + self.d[j].ln());
        if self.is_full_rank() {
            return pivots;
        }
        let stretch = self.ln_stretch();
        pivots + if stretch.is_finite() { stretch } else { self.ln_steep_stretch() }
    }

    /// ln |I + NᵀN|, where N gives the constrained components from the free ones: how much larger
    /// the support is, squared, than its shadow on the free components.
    #[cold]
    fn ln_stretch(&self) -> T {
        let rows = S::array(|j| {
            let n = if self.d[j].is_nil() { self.constraint(j) } else { S::filled(T::ZERO) };
            S::array(|i| if i == j { T::ZERO } else { n[i] })
        });
        // Column i is divided by √largest[i], so that no square overflows.
        let largest = S::array(|i| (0..S::LEN).fold(T::ONE, |most, j| most.max(rows[j][i].size())));
        let mut gram = Self::diagonal(S::array(|i| T::ONE / largest[i]));
        for j in 0..S::LEN {
            gram.absorb(T::ONE, &S::array(|i| rows[j][i] / largest[i].sqrt()));
        }
        (0..S::LEN).fold(T::ZERO, |sum, i| sum + gram.d[i].ln() + largest[i].ln())
    }

    /// The same where N overflows, by rotating the constrained rows of U into the free ones. That
    /// forms no product of entries, but it cannot tell the zeros of N from rounding.
    #[cold]
    #[inline(never)]
    fn ln_steep_stretch(&self) -> T {
        let size = T::of(S::LEN as f64);
        let mut rows = S::array(|i| S::array(|k| self.u[k][i] / size));
        let mut sum = T::ZERO;
        for k in 0..S::LEN {
            for j in 0..k {
                if self.d[j].is_nil() {
                    let (kept, other) = (rows[k], rows[j]);
                    let length = kept[k].hypot(other[k]);
                    let (cosine, sine) = (kept[k] / length, other[k] / length);
                    rows[k] = S::array(|i| cosine * kept[i] + sine * other[i]);
                    rows[j] = S::array(|i| cosine * other[i] - sine * kept[i]);
                }
            }
            sum += rows[k][k].ln() + size.ln();
        }
        sum + sum
    }
}
