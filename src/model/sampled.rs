//! The closure of an automatic model, evaluated at sigma points in place of being differentiated.
//!
//! Between two [charts](Chart) it is a function from vectors to vectors, which `sigma.rs` takes.

use nalgebra::SVector;

use super::automatic_motion::{NoInput, Outcome, Undriven};
use super::chart::{Chart, difference, has_angles, inject_change, rounding_sizes};
use super::measurement::Model;
use super::motion::{Reduce, Step, reduce_by_sigma_points};
use super::parts::{each_curved, flat};
use super::probe::{Difference, Sampled};
use super::slopes::{constant, plain};
use super::{Automatic, Manifold, Measurement, Motion};
use crate::distribution::Gaussian;
use crate::error::Error;
use crate::number::{Dual, Entries, Real, Scalar, entries};

/// The kind of a motion or a measurement after `by_sigma_points`.
pub struct BySigmaPoints<Kind>(Kind);

impl<'a, F, X: Manifold, const IS_WHOLE: bool, const N: usize, const Q: usize, T: Real>
    Motion<'a, N, T, Undriven<'a, F, X, IS_WHOLE, T>, Q>
{
    /// Evaluates the closure of an [`automatic`](Motion::automatic) or an
    /// [`incremental_automatic`](Motion::incremental_automatic) motion at [sigma points](Motion::sigma_points), in place of
    /// differentiating it. That works on any manifold. No derivative is used, so `Dual<0, T>` is the fastest argument.
    ///
    /// ```
    /// use condgauss::nalgebra::{self, UnitQuaternion, vector};
    /// use condgauss::{Covariance, Dual, ErrorState, Motion};
    ///
    /// let mut attitude = ErrorState::new(UnitQuaternion::identity(), Covariance::<3>::isotropic(0.01)?)?;
    /// let roll = |q: &UnitQuaternion<Dual<0>>| q * vector![0.5, 0.0, 0.0].cast();
    /// attitude.advance(&Motion::incremental_automatic(roll, &Covariance::zero()).by_sigma_points())?;
    /// assert!((attitude.state().angle() - 0.5).abs() < 1e-9);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    #[doc(alias = "UKF-M")]
    pub fn by_sigma_points(
        self,
    ) -> Motion<'a, N, T, BySigmaPoints<Undriven<'a, F, X, IS_WHOLE, T>>, Q> {
        Motion { model: BySigmaPoints(self.model), noise: self.noise, difference: self.difference }
    }
}

impl<F, X, Y, const N: usize, const W: usize, const IS_WHOLE: bool, T: Real> Reduce<X::In<T>, N, T>
    for BySigmaPoints<Undriven<'_, F, X, IS_WHOLE, T>>
where
    F: Fn(&X, &NoInput<X>) -> Y,
    X: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>> + Outcome<X, IS_WHOLE>,
{
    fn reduce<R>(
        motion: &Motion<'_, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        state: &mut X::In<T>,
        then: impl FnOnce(&mut Gaussian<N, T>, Step<N, T>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let (from, sizes, mean) =
            (Chart::around(*state), rounding_sizes::<_, N, T>(state), *gaussian.mean());
        // The new state, and the closure's own result as a vector.
        let run = |coordinates: &SVector<T, N>| {
            let x = constant::<W, T, X>(&from.value(coordinates));
            let y = (motion.model.0.f)(&x, &Manifold::origin());
            (plain(&y.after(&x)), *entries(&flat::<N, _, T>(plain(&y))))
        };
        // The new chart lies around the image of the mean. For a change, `left` is what its rounding has left out.
        let (next, mut left) = run(&mean);
        if IS_WHOLE {
            *state = next.plus(&Manifold::origin());
        } else {
            inject_change(state, entries(&mean), &mut left);
        }
        let to = Chart::around(if IS_WHOLE { *state } else { next });
        let f = |coordinates: &SVector<T, N>| {
            let (next, mut image) = run(coordinates);
            let error = to.coordinates::<N>(&next);
            each_curved::<X>(|i| {
                let start = if IS_WHOLE {
                    T::ZERO
                } else {
                    entries(&(coordinates - mean)).at(i) - left.at(i)
                };
                image.set(i, entries(&error).at(i) - start);
            });
            image.into()
        };
        let sampled = Sampled { f: &f, sizes: &sizes };
        let difference = wrapping::<X, N, T>().filter(|_| IS_WHOLE);
        reduce_by_sigma_points(gaussian, sampled, difference, !IS_WHOLE, motion.noise, then)
    }

    const LEAVES_STEP_IN_MEAN: bool = true;
}

impl<'a, const M: usize, const N: usize, T: Real, H, X, Z>
    Measurement<'a, M, N, T, Automatic<H, X, Z>>
{
    /// Evaluates the closure at [sigma points](Measurement::sigma_points), in place of differentiating it, as
    /// [`Motion::by_sigma_points`] does. Such an update is not [`iterated`](Self::iterated).
    pub fn by_sigma_points(self) -> Measurement<'a, M, N, T, BySigmaPoints<Automatic<H, X, Z>>> {
        self.options().with_model(BySigmaPoints(self.model), self.value)
    }
}

impl<H, X, Z> BySigmaPoints<Automatic<H, X, Z>> {
    /// Hands `then` the same measurement as one of the coordinates around the `state`.
    pub(crate) fn with_coordinates<const M: usize, const N: usize, const W: usize, T: Real, Y, R>(
        measurement: &Measurement<'_, M, N, T, Self>,
        state: &X::In<T>,
        then: impl FnOnce(&Measurement<'_, M, N, T>) -> R,
    ) -> R
    where
        H: Fn(&X) -> Y,
        X: Manifold<Scalar = Dual<W, T>>,
        Y: Manifold<Scalar = Dual<W, T>, In<T> = Z>,
        Z: Manifold<Scalar = T>,
    {
        let Automatic { h, z, .. } = &measurement.model.0;
        let predict = |x: &X::In<T>| plain(&h(&constant::<W, T, X>(x)));
        let (from, to) = (Chart::around(*state), Chart::around(predict(state)));
        let f =
            |coordinates: &SVector<T, N>| to.coordinates::<M>(&predict(&from.value(coordinates)));
        let model = Model::SigmaPoints(Sampled { f: &f, sizes: &rounding_sizes::<_, N, T>(state) });
        let mut plain = measurement.options().with_model(model, to.coordinates(z));
        plain.difference = plain.difference.or(wrapping::<Y, M, T>());
        then(&plain)
    }
}

/// The difference that the images of sigma points need if they are values of `S`.
fn wrapping<'a, S: Manifold + 'a, const M: usize, T: Real>() -> Option<Difference<'a, M, T>> {
    has_angles::<S>().then_some(&difference::<S, M, T>)
}
