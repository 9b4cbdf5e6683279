//! Conditioning on the exact values of some components, in the order of their remaining variance.
//!
//! The covariance is kept as weighted columns. For one known component, [rotations](super::rotation) gather its whole variance
//! into a single column, which is then its gain and is dropped. The other columns are the conditional covariance.
//!
//! The next component is always the one that has kept the largest share of its variance, as in a pivoted QR factorisation. So a
//! component that the others nearly determine comes last, and its rounding is never multiplied by a large gain. That is what
//! the matrices of smooth kernels need.

use super::absorb::rotate_plainly;
use super::rotation::Rotation;
use super::{Factor, FactorRef, Through};
use crate::error::Error;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, tolerance};

pub struct Elimination<const N: usize, T> {
    columns: [[T; N]; N],
    weights: [T; N],
    /// The standard deviations at the start, at whose size the columns are rounded.
    pub sd: [T; N],
    /// The share of a standard deviation below which what is left of it is only rounding.
    least: T,
}

impl<const N: usize, T: Real> Elimination<N, T> {
    pub fn new(factor: &Factor<N, T>) -> Self {
        let mut columns = [[T::ZERO; N]; N];
        counted(0, N).for_each(|k| columns[k] = factor.column(k));
        let least = tolerance::accumulated::<T>() * factor.view().coarseness();
        Self { columns, weights: factor.d, sd: factor.variances().map(T::sqrt), least }
    }

    /// The share of its standard deviation that component i has kept.
    #[inline(never)]
    pub fn share(&self, i: usize) -> T {
        let terms = rolled(self.columns.iter().zip(&self.weights));
        let sd =
            terms.fold(T::ZERO, |sum, (column, &w)| sum + w * column.at(i) * column.at(i)).sqrt();
        if sd.is_nil() { sd } else { sd / self.sd.at(i) }
    }

    /// Whether a component with this `share` is determined by those that are known.
    pub fn is_rounding(&self, share: T) -> bool {
        !(share > self.least)
    }

    /// Conditions on component i, and returns its gain.
    #[inline(never)]
    pub fn take(&mut self, i: usize) -> [T; N] {
        let (mut gain, mut variance) = ([T::ZERO; N], T::ZERO);
        for (g, w) in rolled(self.columns.iter_mut().zip(&mut self.weights)) {
            let mut p = g.at(i);
            if !(*w * p).is_nil()
                && let Some(Rotation { added, exchange, beta }) = Rotation::new(variance, w, p)
            {
                variance += added;
                if let Some(scale) = exchange {
                    (0..N).for_each(|k| (gain[k], g[k]) = (g[k] * scale, gain[k]));
                    p = T::ONE;
                }
                (0..N).for_each(|k| gain[k] = rotate_plainly(gain[k], &mut g[k], p, beta));
            }
            g.set(i, T::ZERO);
        }
        gain
    }

    /// Fills a zero factor with the covariance that is left. After a failure it is not valid.
    pub fn finish(&mut self, factor: &mut Factor<N, T>) -> Result<(), Error> {
        for i in counted(0, N) {
            if self.is_rounding(self.share(i)) {
                rolled(&mut self.columns).for_each(|column| column.set(i, T::ZERO));
            }
        }
        Through::new::<N>(&self.columns, FactorRef::diagonal(&self.weights)).build(factor)
    }
}
