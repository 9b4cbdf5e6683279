//! Weighted sums of Gaussians.

use nalgebra::SVector;

use super::{Covariance, Gaussian};
use crate::error::Error;
use crate::number::hints::{counted, keep_rolled};
use crate::number::{Real, Scalar, tolerance};

/// `K` Gaussians of `N` components, of which one is true: the *modes*, each with a probability.
///
/// It is also the state of a bank of filters, and of the interacting multiple model filter (IMM).
///
/// ```
/// use condgauss::{Gaussian, Mixture, nalgebra::{self, matrix, vector}};
///
/// let [left, right] = [-1.0, 3.0].map(|mean| Gaussian::new(vector![mean], matrix![1.0]));
/// let mixture = Mixture::new([left?, right?], [3.0, 1.0])?;
/// approx::assert_relative_eq!(mixture.collapse()?, Gaussian::new(vector![0.0], matrix![4.0])?, epsilon = 1e-14);
/// assert!(mixture.pdf(&vector![1.0]) < mixture.pdf(&vector![3.0]));
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "IMM", alias = "GMM")]
#[must_use]
pub struct Mixture<const K: usize, const N: usize, T: Real = f64> {
    pub(crate) modes: [Gaussian<N, T>; K],
    pub(crate) weights: Weights<K, T>,
}

/// Probabilities that add up to 1. Their logarithms keep a mode alive whose probability underflows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights<const K: usize, T> {
    pub plain: [T; K],
    pub ln: [T; K],
}

impl<const K: usize, T: Real> Weights<K, T> {
    /// Weights in proportion to the exponentials of `ln`, and the logarithm of their sum. `None` if that is zero.
    ///
    /// Each comes with the number of dimensions that its density lives in. Where any of the fewest has weight,
    /// it is infinitely denser than the others, so those have none.
    #[inline(never)]
    pub fn normalised(mut ln: [T; K], ranks: [usize; K]) -> Option<(Self, T)> {
        let mut best = None;
        for k in (0..K).filter(|&k| ln[k] >= -T::MAX) {
            if best.is_none_or(|(rank, most)| ranks[k] < rank || ranks[k] == rank && ln[k] > most) {
                best = Some((ranks[k], ln[k]));
            }
        }
        let ((rank, most), mut plain, mut sum) = (best?, [T::ZERO; K], T::ZERO);
        for k in 0..K {
            ln[k] = if ranks[k] == rank { ln[k] - most } else { -T::INFINITY };
            plain[k] = if ln[k].is_nil() { T::ONE } else { ln[k].exp() };
            sum += plain[k];
        }
        let (share, ln_sum) = (T::ONE / sum, sum.ln());
        Some((Self { plain: plain.map(|x| x * share), ln: ln.map(|x| x - ln_sum) }, most + ln_sum))
    }

    /// The shares in which the modes flow into one that is too unlikely for plain numbers, and the logarithm of its
    /// weight. `into` is its column of the transition matrix, whose rows have these `sums`.
    #[cold]
    #[inline(never)]
    pub fn faint_inflow(&self, into: &[T; K], sums: &[T; K]) -> ([T; K], T) {
        let mut ln = self.ln;
        counted(0, K).for_each(|i| ln[i] += (into[i] / sums[i]).ln());
        let inflow = Self::normalised(ln, [0; K]);
        inflow.map_or(([T::ZERO; K], -T::INFINITY), |(shares, total)| (shares.plain, total))
    }
}

impl<const K: usize, const N: usize, T: Real> Mixture<K, N, T> {
    /// The modes, with probabilities in proportion to `weights`.
    ///
    /// # Errors
    /// [`Error::InvalidWeights`].
    pub fn new(modes: [Gaussian<N, T>; K], weights: [T; K]) -> Result<Self, Error> {
        let is_valid = weights.iter().all(|&weight| weight >= T::ZERO && weight <= T::MAX);
        let normalised = Weights::normalised(weights.map(T::ln), [0; K]).filter(|_| is_valid);
        normalised.map(|(weights, _)| Self { modes, weights }).ok_or(Error::InvalidWeights)
    }

    /// The Gaussians.
    pub fn modes(&self) -> &[Gaussian<N, T>; K] {
        &self.modes
    }

    /// The probability of each mode.
    pub fn weights(&self) -> &[T; K] {
        &self.weights.plain
    }

    /// The logarithm of the density, which is right where the density itself underflows. Where singular modes
    /// differ in rank, it is that of the lowest rank whose support holds `x`.
    pub fn ln_pdf(&self, x: &SVector<T, N>) -> T {
        let (mut ln, mut ranks) = (self.weights.ln, [0; K]);
        for k in counted(0, K) {
            (ln[k], ranks[k]) =
                (ln[k] + self.modes[k].ln_pdf(x), self.modes[k].covariance().rank());
        }
        let nothing = ln.iter().fold(-T::INFINITY, |sum, &ln| sum + ln);
        Weights::normalised(ln, ranks).map_or(nothing, |(_, total)| total)
    }

    /// The density: the exponential of [`ln_pdf`](Self::ln_pdf).
    pub fn pdf(&self, x: &SVector<T, N>) -> T {
        self.ln_pdf(x).exp()
    }

    /// The Gaussian with the mixture's mean and covariance. Costs O(KN³).
    ///
    /// # Errors
    /// [`Error::Overflow`].
    pub fn collapse(&self) -> Result<Gaussian<N, T>, Error> {
        let weights = &self.weights.plain;
        let heaviest = (0..K).reduce(|a, b| if weights[b] > weights[a] { b } else { a });
        let first = heaviest.filter(|&k| k < K).ok_or(Error::InvalidWeights)?;
        let mut whole = self.modes[first];
        whole.blend(first, &self.modes, weights).map(|()| whole)
    }
}

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Turns a copy of the mode `own` into the collapse of all the `modes`. After a failure it is not valid.
    ///
    /// The other modes go in one at a time. With shares a + b = 1 and the means d apart, two make the mean μ₁ + b·d and
    /// the covariance a·Σ₁ + b·Σ₂ + a·b·d dᵀ, in which nothing is subtracted.
    #[inline(never)]
    pub(crate) fn blend(&mut self, own: usize, modes: &[Self], weights: &[T]) -> Result<(), Error> {
        let mut total = weights.get(own).copied().unwrap_or(T::ZERO);
        for (k, (other, &weight)) in modes.iter().zip(weights).enumerate() {
            keep_rolled();
            if k == own || tolerance::underflows(weight) {
                continue;
            }
            let (a, b) = (total / (total + weight), weight / (total + weight));
            let apart = other.mean.minus(&self.mean);
            let step = apart.map(|apart| apart * b);
            let mean = self.mean.plus(&step).ok_or(Error::Overflow)?;
            if !self.covariance.factor.blend(a, b, other.factor(), &apart)? {
                self.blend_singular(a, b, other, &apart)?;
            }
            self.mean.assign(&mean);
            self.lineage.count_change();
            total += weight;
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn blend_singular(&mut self, a: T, b: T, other: &Self, apart: &[T; N]) -> Result<(), Error> {
        let spread = Covariance::from_variances([a * b].into())?.through(&(*apart).into())?;
        self.covariance =
            self.covariance.scaled(a)?.sum(&other.covariance.scaled(b)?)?.sum(&spread)?;
        let (reach, others) = (self.mean.widen_reach(), other.mean.magnitude());
        counted(0, N).for_each(|i| reach[i] = reach[i].at_least(others[i]));
        if self.covariance.factor.is_full_rank() {
            self.mean.set_reach(None);
        }
        Ok(())
    }
}
