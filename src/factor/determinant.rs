//! The pseudo-determinant.

use super::{Factor, FactorMut, FactorRef, MatrixRef, lend, split};
use crate::number::hints::rolled;
use crate::number::{Entries, Real, Scalar};

impl<const N: usize, T: Real> Factor<N, T> {
    /// The logarithm of the product of the positive eigenvalues.
    pub fn ln_pseudo_determinant(&self) -> T {
        let mut stretch = T::ZERO;
        if !self.is_full_rank() {
            _ = lend(FactorRef::<T>::room_to_stretch(N), |scratch| {
                stretch = self.view().ln_stretch(scratch);
                Ok(())
            });
        }
        self.view().ln_pivots() + stretch
    }
}

impl<T: Real> FactorRef<'_, T> {
    /// The logarithm of the product of the positive pivots.
    #[inline(never)]
    pub fn ln_pivots(&self) -> T {
        // A logarithm takes as long as fifty products, so it waits until the product nears the end of the range.
        let is_safe = |x: T| x.is_between(T::ONE / T::SQRT_MAX * T::narrowed(4.0), T::SQRT_MAX);
        let (mut sum, mut product) = (T::ZERO, T::ONE);
        for &d in rolled(self.d).filter(|d| !d.is_nil()) {
            if is_safe(d) && is_safe(product * d) { product *= d } else { sum += d.ln() }
        }
        sum + product.ln()
    }

    pub const fn room_to_stretch(n: usize) -> usize {
        2 * n * n + 3 * n
    }

    /// What the pivots lack of the pseudo-determinant: ln |I + NᵀN|, where N gives the constrained
    /// components from the free ones. It is how much larger the support is, squared, than its shadow on
    /// the free components.
    #[inline(never)]
    pub fn ln_stretch(&self, scratch: &mut [T]) -> T {
        if self.is_full_rank() {
            return T::ZERO;
        }
        let n = self.len();
        let (mut gram, rest) = FactorMut::zero_in(scratch, n);
        let ([rows], rest) = split(rest, n * n);
        let ([largest, row], _) = split(rest, n);
        largest.fill(T::ONE);
        for j in (0..n).filter(|&j| self.d.at(j).is_nil()) {
            self.constraint(j, row);
            row.set(j, T::ZERO);
            for (i, (&entry, largest)) in row.iter().zip(&mut *largest).enumerate() {
                rows.set(j * n + i, entry);
                *largest = largest.at_least(entry.absolute());
            }
        }
        // Column i is divided by √largest[i], so that no square overflows.
        gram.d.iter_mut().zip(&*largest).for_each(|(d, &largest)| *d = T::ONE / largest);
        for j in 0..n {
            let given = MatrixRef::new(rows, n).column(j).iter().zip(&*largest);
            row.iter_mut()
                .zip(given)
                .for_each(|(row, (&entry, largest))| *row = entry / largest.sqrt());
            gram.absorb(T::ONE, row, false);
        }
        let stretch =
            gram.d.iter().zip(&*largest).fold(T::ZERO, |sum, (d, l)| sum + d.ln() + l.ln());
        if stretch.is_finite() { stretch } else { self.ln_steep_stretch(rows) }
    }

    /// The same where N overflows, by rotating the constrained rows of U into the free ones. That
    /// forms no product of entries, but it cannot tell the zeros of N from rounding.
    #[cold]
    fn ln_steep_stretch(&self, rows: &mut [T]) -> T {
        let (n, size) = (self.len(), T::narrowed(self.len() as f64));
        for i in 0..n {
            (0..n).for_each(|k| {
                rows.set(i * n + k, if i > k { T::ZERO } else { self.at(i, k) / size })
            });
        }
        let mut sum = T::ZERO;
        for k in 0..n {
            for j in (0..k).filter(|&j| self.d.at(j).is_nil()) {
                let (kept, other) = (rows.at(k * n + k), rows.at(j * n + k));
                let length = kept.hypot(other);
                let (cosine, sine) = (kept / length, other / length);
                for i in 0..n {
                    let (kept, other) = (rows.at(k * n + i), rows.at(j * n + i));
                    rows.set(k * n + i, cosine * kept + sine * other);
                    rows.set(j * n + i, cosine * other - sine * kept);
                }
            }
            sum += rows.at(k * n + k).ln() + size.ln();
        }
        sum + sum
    }
}
