//! Sigma points, as the linear model that has their mean and covariances.
//!
//! This is the central-difference filter of second order (Nørgaard, Poulsen and Ravn 2000). For each
//! column s of U√D, f is evaluated at μ ± √3 s. Half the difference of the two images gives the slope,
//! and their mean less f(μ) the bend b:
//!
//! ```text
//! E f = f(μ) + Σ b/3      Cov f = slope·Σ·slopeᵀ + (2/9) Σ b bᵀ
//! ```
//!
//! √3 matches the fourth moment of a normal value, so a square gets its true mean and variance. No weight
//! depends on the number of states, and none is negative. The bends count as noise, and the linear
//! kernels do the rest.

use core::array;

use nalgebra::{SMatrix, SVector};

use super::probe::{Difference, Pair, Probe, Sampled};
use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::factor::{Factor, FactorRef, Through};
use crate::number::hints::counted;
use crate::number::{Entries, Real, Scalar, Sum, check_finite, check_overflow, entries, tolerance};

const SQRT_3: f64 = 1.732_050_807_568_877_2;
/// Each wider pair of points lies this many times as far out as the last.
const WIDENING: f64 = 16.0;

/// f(x) + the given noise ≈ `centre` + `bias` + `slope`·(x − μ) + `noise`.
pub struct Linearised<const M: usize, const N: usize, T: Real> {
    /// f(μ).
    pub centre: SVector<T, M>,
    pub bias: SVector<T, M>,
    pub slope: SMatrix<T, M, N>,
    /// `None` where f is straight, and adds nothing to the given noise.
    noise: Option<Covariance<M, T>>,
}

impl<const M: usize, const N: usize, T: Real> Linearised<M, N, T> {
    pub fn noise<'a>(&'a self, given: &'a Covariance<M, T>) -> &'a Covariance<M, T> {
        self.noise.as_ref().unwrap_or(given)
    }

    /// The residual of a reading that is `miss` from the centre. Where nothing varies there is no
    /// slope to show at what size f was rounded, so a miss within the rounding of its value is none.
    pub fn residual(&self, miss: SVector<T, M>, noise: &Covariance<M, T>) -> SVector<T, M> {
        let (miss, centre) = (*entries(&(miss - self.bias)), entries(&self.centre));
        let agrees = |m: usize| {
            miss[m].absolute() <= tolerance::accumulated::<T>() * centre[m].absolute()
                && self.slope.data.0.iter().all(|column| column[m].is_nil())
                && self.noise(noise).factor().view().is_constant(m)
        };
        array::from_fn(|m| if agrees(m) { T::ZERO } else { miss[m] }).into()
    }
}

/// The slopes and bends along the columns of U.
struct Fit<'a, const M: usize, const N: usize, T> {
    slopes: &'a mut [[T; M]; N],
    bends: [[T; M]; N],
    /// The largest bend of each output.
    sharpest: [T; M],
    /// One over the length of each column's step, or zero for a component that does not vary.
    per_length: [T; N],
    /// The largest number that goes into each output, at which it is rounded.
    sizes: [T; M],
}

/// Leaves the result in `place`.
#[inline(never)]
pub fn linearise<'p, const M: usize, const N: usize, T: Real>(
    state: &Gaussian<N, T>,
    Sampled { f, sizes: least }: Sampled<'_, M, N, T>,
    difference: Option<Difference<'_, M, T>>,
    noise: &Covariance<M, T>,
    place: &'p mut Option<Linearised<M, N, T>>,
) -> Result<&'p mut Linearised<M, N, T>, Error> {
    let mut sizes = *entries(state.mean());
    (0..N).for_each(|k| sizes[k] = sizes[k].absolute().at_least(least.at_or_zero(k)));
    let probe = Probe { state, f, sizes, difference, centre: f(state.mean()) };
    check_finite(&probe.centre)?;
    let sd = *entries(&state.covariance().std_devs());
    let (centre, bias, slope) = (probe.centre, [T::ZERO; M].into(), [[T::ZERO; M]; N].into());
    let fitted = place.insert(Linearised { centre, bias, slope, noise: None });
    let (slopes, bends) = (&mut fitted.slope.data.0, [[T::ZERO; M]; N]);
    let mut fit = Fit {
        slopes,
        bends,
        sharpest: [T::ZERO; M],
        per_length: [T::ZERO; N],
        sizes: [T::ZERO; M],
    };
    fit.measure(&probe, &sd, None)?;

    // An output is coarse if its rounding is a sizeable share of its spread, as for a position far from
    // the origin. Its small slopes then drown, and a filter loses the same correlation in every step.
    let spread =
        |m: usize| (0..N).fold(T::ZERO, |sum, k| sum + (fit.slopes[k][m] * sd[k]).absolute());
    let limit = tolerance::cancelled::<T>()
        .at_most(tolerance::accumulated::<T>().at_least(T::narrowed(1e-8)));
    let wanted: [T; M] = array::from_fn(|m| {
        let is_coarse = T::EPSILON * fit.sizes[m] > limit * spread(m);
        if is_coarse { (fit.sizes[m] / spread(m)).at_most(T::ONE / T::EPSILON) } else { T::ZERO }
    });
    if wanted.iter().any(|wanted| !wanted.is_nil()) {
        fit.measure(&probe, &sd, Some(&wanted))?;
    }
    let is_bent = fit.drop_small_bends();
    fit.drop_slopes_along_constraints(state);
    check_overflow(fit.slopes.as_flattened())?;

    if is_bent {
        let total = |m: usize| counted(0, N).fold(T::ZERO, |sum, k| sum + fit.bends[k][m]);
        fitted.bias = array::from_fn(|m| total(m) * (T::ONE / T::narrowed(3.0))).into();
        add_bends(fitted.noise.insert(*noise), &fit.bends)?;
    }
    Ok(fitted)
}

/// Adds (2/9) Σ b bᵀ.
#[inline(never)]
fn add_bends<const M: usize, const N: usize, T: Real>(
    noise: &mut Covariance<M, T>,
    bends: &[[T; M]; N],
) -> Result<(), Error> {
    check_overflow(bends.as_flattened())?;
    let (mut bent, weights) = (Factor::zero(), [T::narrowed(2.0 / 9.0); N]);
    Through::new::<N>(bends, FactorRef::diagonal(&weights)).build(&mut bent)?;
    *noise = noise.sum(&Covariance::of(bent))?;
    Ok(())
}

impl<const M: usize, const N: usize, T: Real> Fit<'_, M, N, T> {
    /// Probes each column. For each output, `wanted` says how many times farther out its slopes should
    /// be looked for as well.
    #[inline(never)]
    fn measure(
        &mut self,
        probe: &Probe<M, N, T>,
        sd: &[T; N],
        wanted: Option<&[T; M]>,
    ) -> Result<(), Error> {
        let d = probe.state.factor().pivots();
        let mut sizes = entries(&probe.centre).map(|centre| centre.absolute());
        for k in 0..N {
            // A constrained component is probed too, since rounding moves the other points off its
            // constraint. Its points carry no weight.
            let radius = if d[k].is_nil() { sd[k] } else { T::narrowed(SQRT_3) * d[k].sqrt() };
            if radius.is_nil() {
                continue;
            }
            // Longer where it would round away, and pass for no variance at all.
            let length = radius.at_least(tolerance::accumulated::<T>() * probe.sizes[k]);
            let mut pair = probe.pair(k, length, self.slopes)?;
            let weight = if d[k].is_nil() {
                T::ZERO
            } else {
                (radius / pair.length) * (radius / pair.length)
            };
            (self.bends[k], self.per_length[k]) =
                (pair.bend.map(|bend| bend * weight), T::ONE / pair.length);
            if let Some(wanted) = wanted {
                self.widen(probe, k, wanted.map(|wanted| wanted * radius), &mut pair);
            }
            self.slopes[k] = pair.slope;
            for m in 0..M {
                self.sharpest[m] = self.sharpest[m].at_least(self.bends[k][m].absolute());
                sizes[m] += pair.slope[m].absolute() * (probe.sizes[k] + sd[k]);
            }
        }
        self.sizes = sizes;
        Ok(())
    }

    /// Replaces each slope by that of ever wider pairs, up to its `longest`, for as long as the next
    /// agrees with the last to the last one's rounding. So a straight f gets all its digits, and a curved
    /// one is never off by more than the narrow pair could have been.
    fn widen(&self, probe: &Probe<M, N, T>, k: usize, mut longest: [T; M], pair: &mut Pair<M, T>) {
        while longest.iter().any(|&longest| longest > pair.length) {
            // So far out, f may have left its domain. The slope so far then stands.
            let Ok(wide) = probe.pair(k, pair.length * T::narrowed(WIDENING), self.slopes) else {
                return;
            };
            for m in 0..M {
                let rounding = tolerance::stored::<T>() * self.sizes[m] / pair.length;
                if longest[m] > pair.length
                    && (wide.slope[m] - pair.slope[m]).absolute() <= rounding
                {
                    pair.slope[m] = wide.slope[m];
                } else {
                    longest[m] = T::ZERO;
                }
            }
            pair.length = wide.length;
        }
    }

    /// Removes each bend that is only the rounding of f, which would pass for noise on an exact reading. Tells whether any is
    /// left.
    fn drop_small_bends(&mut self) -> bool {
        let rounding = self.rounding();
        let is_bent = (0..M).any(|m| !(self.sharpest[m] <= rounding[m]));
        for (bend, &rounding) in self
            .bends
            .iter_mut()
            .filter(|_| is_bent)
            .flat_map(|bends| bends.iter_mut().zip(&rounding))
        {
            if bend.absolute() <= rounding {
                *bend = T::ZERO;
            }
        }
        is_bent
    }

    fn rounding(&self) -> [T; M] {
        self.sizes.map(|size| tolerance::rounding::<T>() * size)
    }

    /// An output that a constraint holds fixed has slopes that cancel along every column of U, but for their rounding, which
    /// would pass for new information. This makes them cancel exactly.
    fn drop_slopes_along_constraints(&mut self, state: &Gaussian<N, T>) {
        let (factor, rounding) = (state.factor(), self.rounding());
        if !factor.view().has_constraints() {
            return;
        }
        for m in 0..M {
            let mut slopes: [T; N] = array::from_fn(|k| self.slopes[k][m]);
            // Flat only where a constraint explains it, and not where f is too coarse to show a slope.
            let (mut is_flat, mut is_constrained) = (true, false);
            for (k, d) in factor.pivots().iter().enumerate() {
                let column = factor.column(k);
                let doubt = rounding[m] * Sum::dot(&self.per_length, &column).terms;
                let is_rounding = Sum::dot(&slopes, &column).value.absolute() <= doubt;
                is_flat &= d.is_nil() || is_rounding;
                is_constrained |= d.is_nil() && !is_rounding;
            }
            for k in 0..N {
                if is_flat && is_constrained && !factor.pivots()[k].is_nil() {
                    slopes[k] -= Sum::dot(&slopes, &factor.column(k)).value;
                    self.slopes[k][m] = slopes[k];
                }
            }
        }
    }
}
