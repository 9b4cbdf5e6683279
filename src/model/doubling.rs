//! Two steps of a linear motion as one: F ← F², and Q ← FQFᵀ + Q.

use nalgebra::SMatrix;

use crate::distribution::Covariance;
use crate::error::Error;
use crate::number::hints::counted;
use crate::number::{Real, Scalar, check_overflow, product};

pub struct Doubling<const N: usize, T: Real> {
    pub f: SMatrix<T, N, N>,
    pub q: Covariance<N, T>,
    /// Each Fᵢᵢ − 1. A slow state beside a fast one has an Fᵢᵢ that rounds to 1, and squaring that would
    /// never show its decay.
    change: [T; N],
}

impl<const N: usize, T: Real> Doubling<N, T> {
    /// From F − I.
    pub fn new(mut f: SMatrix<T, N, N>, q: Covariance<N, T>) -> Self {
        let mut change = [T::ZERO; N];
        for i in counted(0, N) {
            (change[i], f.data.0[i][i]) = (f.data.0[i][i], f.data.0[i][i] + T::ONE);
        }
        Self { f, q, change }
    }

    /// After a failure it is not valid.
    #[inline(never)]
    pub fn double(&mut self) -> Result<(), Error> {
        self.q = self.q.through(&self.f)?.sum(&self.q)?;
        let old = self.f;
        self.f = product(&old, &old);
        let (old, f) = (&old.data.0, &mut self.f.data.0);
        for i in counted(0, N) {
            let mut change = self.change[i] * (self.change[i] + T::narrowed(2.0));
            for k in counted(0, N) {
                if k != i {
                    change += old[k][i] * old[i][k];
                }
            }
            // Near 1 the change has more digits, and elsewhere the entry itself.
            if change.absolute() < T::narrowed(0.5) {
                (self.change[i], f[i][i]) = (change, change + T::ONE);
            } else {
                self.change[i] = f[i][i] - T::ONE;
            }
        }
        check_overflow(f.as_flattened())
    }
}
