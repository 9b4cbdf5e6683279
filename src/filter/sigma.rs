//! Sigma points, as the linear model that has their mean and covariances.
//!
//! Half the difference between the images of two opposite points gives the slope, and half their
//! sum the bend, whose spread counts as noise. The linear kernels then do the rest.

use core::array;

use nalgebra::{SMatrix, SVector};

use crate::arrays::entries;
use crate::factor::{Factor, Sum, Whole, check_finite, tolerance};
use crate::{Covariance, Error, Gaussian, Real};

pub type Function<'a, const M: usize, const N: usize, T> =
    &'a dyn Fn(&SVector<T, N>) -> SVector<T, M>;
pub type Difference<'a, const M: usize, T> =
    &'a dyn Fn(&SVector<T, M>, &SVector<T, M>) -> SVector<T, M>;

/// f(x) + the given noise ≈ `centre` + `bias` + `slope`·(x − μ) + `noise`.
pub struct Linearised<const M: usize, const N: usize, T: Real> {
    /// f(μ).
    pub centre: SVector<T, M>,
    pub bias: SVector<T, M>,
    pub slope: SMatrix<T, M, N>,
    pub noise: Covariance<M, T>,
}

impl<const M: usize, const N: usize, T: Real> Linearised<M, N, T> {
    /// The residual of a reading that is `miss` from the centre. Where nothing varies there is no
    /// slope to show at what size f was rounded, so a miss within the rounding of its value is none.
    pub fn residual(&self, miss: SVector<T, M>) -> SVector<T, M> {
        let (miss, centre) = (*entries(&(miss - self.bias)), entries(&self.centre));
        let agrees = |m: usize| {
            miss[m].size() <= tolerance::accumulated::<T>() * centre[m].size()
                && self.slope.data.0.iter().all(|column| column[m].is_nil())
                && self.noise.factor.entry(m, m).is_nil()
        };
        array::from_fn(|m| if agrees(m) { T::ZERO } else { miss[m] }).into()
    }
}

pub fn linearise<const M: usize, const N: usize, T: Real>(
    state: &Gaussian<N, T>,
    f: Function<'_, M, N, T>,
    difference: Option<Difference<'_, M, T>>,
    noise: &Covariance<M, T>,
) -> Result<Linearised<M, N, T>, Error> {
    let (d, rank) = (&state.factor().d, state.factor().rank());
    let squared_radius = T::of((rank + 1).max(3) as f64);

    let centre = f(&state.mean);
    check_finite(&centre)?;
    let rise = |x: SVector<T, N>| {
        check_finite(&x).or(Err(Error::Overflow))?;
        let y = f(&x);
        check_finite(&y)?;
        let rise = difference.map_or(y - centre, |difference| difference(&y, &centre));
        check_finite(&rise).map(|()| *entries(&rise))
    };

    let (mut slope, mut bends) = ([[T::ZERO; M]; N], [[T::ZERO; M]; N]);
    let mut per_step = [T::ZERO; N];
    for k in 0..N {
        let Some(step) = step(state, k, squared_radius.sqrt() * d[k].sqrt()) else { continue };
        per_step[k] = T::ONE / step[k];
        let (up, down) =
            (rise(state.mean + SVector::from(step))?, rise(state.mean - SVector::from(step))?);
        for m in 0..M {
            let (up, down) = (up[m] * T::of(0.5), down[m] * T::of(0.5));
            let explained = (0..k).fold(T::ZERO, |sum, i| sum + slope[i][m] * step[i]);
            slope[k][m] = (up - down - explained) / step[k];
            bends[k][m] = if d[k].is_nil() { T::ZERO } else { up + down };
        }
    }

    drop_rounding(state, entries(&centre), &per_step, &mut slope, &mut bends);

    let weight = T::ONE / squared_radius;
    let bias: [T; M] =
        array::from_fn(|m| (0..N).fold(T::ZERO, |sum, k| sum + weight * bends[k][m]));
    let offsets = bends.map(|bend| array::from_fn(|m| bend[m] - bias[m]));
    let pairs = Factor::<Whole<N>, T>::diagonal(d.map(|d| if d.is_nil() { d } else { weight }));
    let middle = Factor::<Whole<1>, T>::diagonal([T::ONE - T::of(rank as f64) * weight]);
    let factor = noise.factor.plus_image(&offsets, &pairs)?.plus_image(&[bias], &middle)?;
    let slope = SMatrix::from(slope);
    check_finite(&slope).or(Err(Error::Overflow))?;
    Ok(Linearised { centre, bias: bias.into(), slope, noise: Covariance { factor } })
}

/// The rounding of f is neither a bend nor a slope. It would pass for noise on an exact reading, or
/// for news from one that repeats what is known. `per_step` holds the reciprocals of the steps.
fn drop_rounding<const M: usize, const N: usize, T: Real>(
    state: &Gaussian<N, T>,
    centre: &[T; M],
    per_step: &[T; N],
    slope: &mut [[T; M]; N],
    bends: &mut [[T; M]; N],
) {
    let (Factor { u, d }, mean) = (state.factor(), entries(&state.mean));
    let sd = *entries(&state.covariance.std_devs());
    for m in 0..M {
        let size = Sum::of((0..N).map(|i| slope[i][m] * (mean[i].size() + sd[i]))).plus(centre[m]);
        let rounding = tolerance::rounding::<T>() * size.terms;
        let along = |slope: &[[T; M]; N], k: usize| Sum::of((0..N).map(|i| slope[i][m] * u[k][i]));
        // Flat only where a constraint explains it, and not where f is too coarse to show a slope.
        let (mut is_flat, mut is_constrained) = (true, false);
        for k in 0..N {
            if bends[k][m].size() <= rounding {
                bends[k][m] = T::ZERO;
            }
            let doubt = rounding * Sum::of((0..N).map(|i| per_step[i] * u[k][i])).terms;
            let is_rounding = along(slope, k).value.size() <= doubt;
            is_flat &= d[k].is_nil() || is_rounding;
            is_constrained |= d[k].is_nil() && !is_rounding;
        }
        for k in 0..N {
            if is_flat && is_constrained && !d[k].is_nil() {
                slope[k][m] -= along(slope, k).value;
            }
        }
    }
}

/// Column k of U times `length`, rounded so that adding it to the mean is exact. `None` for a
/// component that does not vary.
fn step<const N: usize, T: Real>(state: &Gaussian<N, T>, k: usize, length: T) -> Option<[T; N]> {
    let (factor, mean) = (state.factor(), entries(&state.mean));
    let mut step = factor.u.get(k)?.map(|u| u * length);
    // A constrained component is probed too, since rounding moves the other points off its constraint.
    let own = if length.is_nil() { factor.entry(k, k).sqrt() } else { length };
    // Widened where it would round away and pass for no variance at all.
    step[k] = own.max(tolerance::accumulated::<T>() * mean[k].size());
    let applied = |i: usize| ((mean[i].size() + step[i].size()) - mean[i].size()).copysign(step[i]);
    (!own.is_nil()).then(|| array::from_fn(applied))
}
