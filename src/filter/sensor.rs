//! Bringing any kind of measurement down to one of the Gaussian's own coordinates, which has no closure left.

use super::Innovation;
use super::iterate::Search;
use crate::distribution::Gaussian;
use crate::error::Error;
use crate::model::parts::Shape;
use crate::model::{Automatic, BySigmaPoints, Manifold, Measurement, PlainSensor};
use crate::number::{Dual, Real, entries};

/// The kinds of [`Measurement`] that can read a state of type `S`, which for a [`Gaussian`] is its vector. The trait is
/// sealed, and serves as a bound in functions that pass a measurement on.
#[diagnostic::on_unimplemented(
    message = "this measurement does not fit a state of type `{S}`: its closure must take that type in `Dual` numbers",
    note = "write the argument as, for example, `&State<Dual<1, {T}>>` or `&Vector3<Dual<3, {T}>>`"
)]
pub trait Sensor<S, const M: usize, const N: usize, T: Real>: Lower<S, M, N, T> {}

#[diagnostic::do_not_recommend]
impl<S, const M: usize, const N: usize, T: Real, Kind: Lower<S, M, N, T>> Sensor<S, M, N, T>
    for Kind
{
}

pub trait Lower<S, const M: usize, const N: usize, T: Real>: Sized {
    /// Hands `then` the `gaussian`, whose mean stands for `state`, the measurement of its coordinates, and how the iteration
    /// ended, if there was one.
    fn lower<R>(
        measurement: &Measurement<'_, M, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        state: &S,
        then: impl FnOnce(
            &mut Gaussian<N, T>,
            &Measurement<'_, M, N, T>,
            Option<&Search<N, T>>,
        ) -> Result<R, Error>,
    ) -> Result<R, Error>;
}

impl<const M: usize, const N: usize, T: Real, Kind> Measurement<'_, M, N, T, Kind> {
    /// Updates the `gaussian`, whose mean stands for `state`.
    #[inline(always)]
    pub(super) fn take<S>(
        &self,
        gaussian: &mut Gaussian<N, T>,
        state: &S,
        is_trial: bool,
    ) -> Result<Innovation<M, T>, Error>
    where
        Kind: Lower<S, M, N, T>,
    {
        Kind::lower(
            self,
            gaussian,
            state,
            #[inline(always)]
            |gaussian, plain, search| gaussian.take_after(search, plain, is_trial),
        )
    }
}

impl<S: Manifold<Scalar = T>, const M: usize, const N: usize, T: Real> Lower<S, M, N, T>
    for PlainSensor<'_, M, N, T>
{
    #[inline(always)]
    fn lower<R>(
        measurement: &Measurement<'_, M, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        _: &S,
        then: impl FnOnce(
            &mut Gaussian<N, T>,
            &Measurement<'_, M, N, T>,
            Option<&Search<N, T>>,
        ) -> Result<R, Error>,
    ) -> Result<R, Error> {
        if const { matches!(S::SHAPE, Shape::Vector) } {
            then(gaussian, measurement, None)
        } else {
            let measurement = measurement.for_state::<S>(entries(gaussian.mean()))?;
            then(gaussian, &measurement, None)
        }
    }
}

impl<const M: usize, const N: usize, const W: usize, T: Real, H, X, Y, Z> Lower<X::In<T>, M, N, T>
    for BySigmaPoints<Automatic<H, X, Z>>
where
    H: Fn(&X) -> Y,
    X: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>, In<T> = Z>,
    Z: Manifold<Scalar = T>,
{
    fn lower<R>(
        measurement: &Measurement<'_, M, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        state: &X::In<T>,
        then: impl FnOnce(
            &mut Gaussian<N, T>,
            &Measurement<'_, M, N, T>,
            Option<&Search<N, T>>,
        ) -> Result<R, Error>,
    ) -> Result<R, Error> {
        Self::with_coordinates(measurement, state, |plain| then(gaussian, plain, None))
    }
}
