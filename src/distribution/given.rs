//! Conditioning on whichever components are known.

use super::Gaussian;
use crate::error::Error;
use crate::factor::{Elimination, Factor};
use crate::number::hints::counted;
use crate::number::{Entries, Real, Scalar, built_in_place, check_overflow, check_rows, tolerance};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// The distribution given the components that are `known`, which become exact. That fills in missing channels, and
    /// interpolates with a Gaussian process. Costs O(N³).
    ///
    /// The covariance may be singular, also just to rounding, as that of a smooth kernel is. A known component that the others
    /// determine must then agree with them. For values that have noise, add that to the covariance first, or use
    /// [`update`](Self::update) with a mask.
    ///
    /// # Errors
    /// [`Error::NotFinite`], [`Error::OutsideSupport`] with a component that contradicts the others, or [`Error::Overflow`].
    ///
    /// ```
    /// use condgauss::{Gaussian, nalgebra::{self, matrix, vector}};
    ///
    /// let both = Gaussian::new(vector![0.0, 1.0], matrix![1.0, 1.0; 1.0, 4.0])?;
    /// let filled = both.given([None, Some(3.0)])?;
    /// assert_eq!(filled, Gaussian::new(vector![0.5, 3.0], matrix![0.75, 0.0; 0.0, 0.0])?);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    #[doc(alias = "impute", alias = "kriging")]
    pub fn given(&self, known: [Option<T>; N]) -> Result<Self, Error> {
        check_rows(&known.map(|x| x.unwrap_or(T::ZERO)), N)?;
        if known.iter().all(Option::is_none) {
            return Ok(*self);
        }
        built_in_place(|_| *self, &known, Self::fix)
    }

    fn fix(&mut self, known: &[Option<T>; N]) -> Result<(), Error> {
        let (mut rest, mut mean, mut reach) =
            (Elimination::new(self.factor()), self.mean.compensated(), self.mean.magnitude());
        let each_known = || counted(0, N).filter_map(|i| Some((i, (*known.get(i)?)?)));
        // The least share of a standard deviation that was conditioned on, and the square of the Mahalanobis distance so far.
        let (mut thinnest, mut squared) = (T::ONE, T::ZERO);
        for _ in counted(0, N) {
            let shares = each_known().map(|(i, value)| (rest.share(i), i, value));
            let widest = shares.reduce(|a, b| if b.0 > a.0 { b } else { a });
            let Some((share, i, value)) = widest.filter(|&(share, ..)| !rest.is_rounding(share))
            else {
                break;
            };
            let (innovation, gain) = (mean.distance_to(i, value), rest.take(i));
            let (standard, size) = (
                innovation / (share * rest.sd.at(i)),
                innovation.absolute().at_least(value.absolute()),
            );
            (thinnest, squared) = (share, squared + standard * standard);
            mean.add(&gain.map(|gain| gain * innovation));
            counted(0, N).for_each(|k| {
                reach.edit(k, |reach| reach.at_least((gain.at(k) * size).absolute()))
            });
        }
        check_overflow(mean.carry())?;

        // A matrix cannot show a variance below about ε, so it may hide a standard deviation of √ε. But a kernel's spectrum
        // falls off gradually, and unless thin directions have been met, the constraints are taken to be exact.
        let hidden = tolerance::cancelled::<T>()
            * T::ONE.at_most(tolerance::cancelled::<T>() / (thinnest * thinnest));
        let hidden = tolerance::dominance::<T>()
            * hidden
            * squared.sqrt().at_least(T::ONE).at_most(tolerance::dominance());
        for (component, value) in each_known() {
            let rounded = reach.at(component).at_least(value.absolute());
            let unseen = (hidden + tolerance::dominance::<T>() * rest.share(component))
                * rest.sd.at(component);
            if !(mean.distance_to(component, value).absolute()
                <= unseen + tolerance::accumulated::<T>() * rounded)
            {
                return Err(Error::OutsideSupport { component });
            }
            mean.set(component, value);
        }
        self.mean.assign(&mean);
        self.mean.set_reach(Some(reach));
        self.covariance.factor = Factor::zero();
        rest.finish(&mut self.covariance.factor)
    }
}
