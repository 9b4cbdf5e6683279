//! `Gaussian` and `Mvn` as `rand` distributions.

use nalgebra::SVector;
use rand::{Rng, distr::Distribution};
use rand_distr::StandardNormal;

use crate::distribution::{Gaussian, Mvn};
use crate::number::{Real, Scalar};

fn standard<const N: usize, T: Real>(rng: &mut (impl Rng + ?Sized)) -> SVector<T, N> {
    core::array::from_fn(|_| T::narrowed(StandardNormal.sample(rng))).into()
}

impl<const N: usize, T: Real> Distribution<SVector<T, N>> for Gaussian<N, T> {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> SVector<T, N> {
        self.draw(&standard(rng))
    }
}

impl<const D1: usize, const D2: usize, T: Real> Distribution<(SVector<T, D1>, SVector<T, D2>)>
    for Mvn<D1, D2, T>
{
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> (SVector<T, D1>, SVector<T, D2>) {
        self.draw(&standard(rng), &standard(rng))
    }
}
