//! Weighted sums of Gaussians.

use super::Estimate;
use super::weights::Weights;
use crate::distribution::Gaussian;
use crate::error::Error;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, tolerance};

/// `K` Gaussians of `N` components, of which one is true: the *modes*, each with a probability.
///
/// It is also the state of a bank of filters, and of the interacting multiple model filter (IMM). The modes may be
/// [`ErrorState`](crate::ErrorState)s.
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
pub struct Mixture<const K: usize, const N: usize, T: Real = f64, Mode = Gaussian<N, T>> {
    pub(crate) modes: [Mode; K],
    pub(crate) weights: Weights<K, T>,
}

impl<const K: usize, const N: usize, T: Real, Mode: Estimate<N, T>> Mixture<K, N, T, Mode> {
    /// The modes, with probabilities in proportion to `weights`.
    ///
    /// # Errors
    /// [`Error::InvalidWeights`].
    pub fn new(modes: [Mode; K], weights: [T; K]) -> Result<Self, Error> {
        let is_valid = weights.iter().all(|&weight| weight >= T::ZERO && weight <= T::MAX);
        let normalised = Weights::normalised(weights.map(T::ln), [0; K]).filter(|_| is_valid);
        normalised.map(|(weights, _)| Self { modes, weights }).ok_or(Error::InvalidWeights)
    }

    /// The state of each mode.
    pub fn modes(&self) -> &[Mode; K] {
        &self.modes
    }

    /// The probability of each mode.
    pub fn weights(&self) -> &[T; K] {
        &self.weights.plain
    }

    /// The logarithm of the density, which is right where the density itself underflows. Where singular modes
    /// differ in rank, it is that of the lowest rank whose support holds `x`.
    pub fn ln_pdf(&self, x: &Mode::State) -> T {
        let (mut ln, mut ranks) = (self.weights.ln, [0; K]);
        for k in counted(0, K) {
            let (mode, gaussian) = (&self.modes[k], self.modes[k].gaussian());
            (ln[k], ranks[k]) =
                (ln[k] + gaussian.ln_pdf(&mode.coordinates(x)), gaussian.covariance().rank());
        }
        let nothing = ln.iter().fold(-T::INFINITY, |sum, &ln| sum + ln);
        Weights::normalised(ln, ranks).map_or(nothing, |(_, total)| total)
    }

    /// The density: the exponential of [`ln_pdf`](Self::ln_pdf).
    pub fn pdf(&self, x: &Mode::State) -> T {
        self.ln_pdf(x).exp()
    }

    /// The one state with the mixture's mean and covariance. Costs O(KN³).
    ///
    /// Angles and rotations are averaged as steps from the likeliest mode, so two modes at ±3.13 rad collapse to π.
    ///
    /// # Errors
    /// [`Error::Overflow`].
    pub fn collapse(&self) -> Result<Mode, Error> {
        let mut whole = *self.modes.first().ok_or(Error::InvalidWeights)?;
        blend(&mut whole, 0, &self.modes, &self.weights.plain).map(|()| whole)
    }
}

/// Turns a copy of the mode `own` into the collapse of all the `modes`. After a failure it is not valid.
#[inline(never)]
pub fn blend<const N: usize, T: Real, Mode: Estimate<N, T>>(
    whole: &mut Mode,
    own: usize,
    modes: &[Mode],
    weights: &[T],
) -> Result<(), Error> {
    let (mut first, mut total) = (own, weights.at(own));
    for (k, &weight) in rolled(weights.iter().enumerate()) {
        if weight > total {
            (first, total) = (k, weight);
        }
    }
    let Some(heaviest) = modes.get(first) else { return Ok(()) };
    if first != own {
        *whole = *heaviest;
    }
    whole.change(|whole, estimate| {
        let mut has_changed = false;
        for (k, (other, &weight)) in rolled(modes.iter().zip(weights).enumerate()) {
            if k != first && !tolerance::underflows(weight) {
                let (a, b) = (total / (total + weight), weight / (total + weight));
                other.seen_from(estimate, heaviest.gaussian().mean(), |other| {
                    whole.blend(a, b, other)
                })?;
                (total, has_changed) = (total + weight, true);
            }
        }
        if first != own {
            whole.parts_mut().2.count_change();
        }
        Ok((has_changed, ()))
    })
}
