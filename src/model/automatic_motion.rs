//! Motions from a closure, whose Jacobians come from dual numbers.

use core::marker::PhantomData;

use nalgebra::{SVector, Vector3};

use super::chart::{inject, inject_change};
use super::motion::{Model, Reduce, Step};
use super::parts::{Part, Shape, each_component, each_curved, each_part, each_rotation, flat};
use super::point::three;
use super::rotation::{TurnJacobian, normalised, three_mut};
use super::slopes::{InDuals, constant, plain, slopes};
use super::{Manifold, Motion, NewMean};
use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::factor::Through;
use crate::number::hints::keep_rolled;
use crate::number::{Dual, Entries, Real, Scalar, entries, tolerance};

#[expect(
    clippy::type_complexity,
    reason = "`by_sigma_points` is offered by the type of the closure"
)]
impl<'a, const N: usize, const Q: usize, T: Real> Motion<'a, N, T, Model<'a, N, T>, Q> {
    /// x ← f(x) + noise, as an extended Kalman filter has it, with the exact Jacobian of `f`.
    ///
    /// `f` takes the state in [`Dual`] numbers: a vector for a [`Gaussian`], or the [`Manifold`] of an
    /// [`ErrorState`](crate::ErrorState). Its type sets the number of partials W, and `f` is called once for
    /// each W components. So W = N suits a small state or a model with many functions. For a larger one,
    /// W = 1 is the fastest. One more call, at a nearby point, [checks the derivative](crate::jacobian). Where
    /// there is none, the step is [`Error::NotFinite`].
    ///
    /// Yet another call finds what the additions in `f` have rounded away. So `x + v * dt` moves even where the
    /// step is below the last digit of x.
    ///
    /// ```
    /// use condgauss::nalgebra::{self, Matrix2, Vector2, matrix, vector};
    /// use condgauss::{Covariance, Dual, Gaussian, Motion};
    ///
    /// let mut state = Gaussian::new(vector![3.0, 2.0], Matrix2::identity())?;
    /// let f = |x: &Vector2<Dual<2>>| vector![x[0] * x[1], x[1]];
    /// state.advance(&Motion::automatic(f, &Covariance::zero()))?;
    /// approx::assert_relative_eq!(state, Gaussian::new(vector![6.0, 2.0], matrix![13.0, 3.0; 3.0, 1.0])?);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    #[doc(alias = "EKF")]
    #[inline(always)]
    pub fn automatic<X: Manifold>(
        f: impl Fn(&X) -> X,
        q: &'a Covariance<Q, T>,
    ) -> Motion<'a, N, T, Undriven<'a, impl Fn(&X, &NoInput<X>) -> X, X, true, T>, Q> {
        Closure::motion(
            #[inline(always)]
            move |x: &X, _: &NoInput<X>| f(x),
            None,
            q,
        )
    }

    /// x ← x ⊞ `change`(x), plus noise: [`automatic`](Self::automatic) with a closure that returns the step. It is
    /// the faster of the two, most of all for rotations.
    #[inline(always)]
    pub fn incremental_automatic<X: Manifold>(
        change: impl Fn(&X) -> X::Tangent,
        q: &'a Covariance<Q, T>,
    ) -> Motion<'a, N, T, Undriven<'a, impl Fn(&X, &NoInput<X>) -> X::Tangent, X, false, T>, Q>
    {
        Closure::motion(
            #[inline(always)]
            move |x: &X, _: &NoInput<X>| change(x),
            None,
            q,
        )
    }

    /// x ← f(x, u) + noise, for a measured `input` u whose error has the covariance `noise`. That enters
    /// through G = ∂f/∂u, beside Q. The input is a number, a vector, or any other [`Manifold`], and its
    /// components cost calls of `f` as those of the state do.
    #[inline(always)]
    pub fn driven<const K: usize, X, U>(
        f: impl Fn(&X, &U) -> X,
        input: U::In<T>,
        noise: &'a Covariance<K, T>,
        q: &'a Covariance<Q, T>,
    ) -> Motion<'a, N, T, Closure<'a, impl Fn(&X, &U) -> X, X, U, K, true, T>, Q>
    where
        X: Manifold,
        U: Manifold<Scalar = X::Scalar>,
    {
        Closure::<_, X, U, K, true, T>::motion(f, Some((input, noise)), q)
    }

    /// [`driven`](Self::driven), with a closure that returns the change of the state.
    ///
    /// ```
    /// use condgauss::nalgebra::{self, Matrix2, Vector2, matrix, vector};
    /// use condgauss::{Covariance, Dual, Gaussian, Motion};
    ///
    /// // Position and velocity, for one second under a measured acceleration of 2 ± 1.
    /// let mut state = Gaussian::new(vector![0.0, 1.0], Matrix2::zeros())?;
    /// let change = |x: &Vector2<Dual<2>>, a: &Dual<2>| vector![x[1] + *a / 2.0, *a];
    /// let noise = Covariance::from_std_devs(vector![1.0])?;
    /// state.advance(&Motion::incremental_driven(change, 2.0, &noise, &Covariance::zero()))?;
    /// assert_eq!(state, Gaussian::new(vector![2.0, 3.0], matrix![0.25, 0.5; 0.5, 1.0])?);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    #[inline(always)]
    pub fn incremental_driven<const K: usize, X, U>(
        change: impl Fn(&X, &U) -> X::Tangent,
        input: U::In<T>,
        noise: &'a Covariance<K, T>,
        q: &'a Covariance<Q, T>,
    ) -> Motion<'a, N, T, Closure<'a, impl Fn(&X, &U) -> X::Tangent, X, U, K, false, T>, Q>
    where
        X: Manifold,
        U: Manifold<Scalar = X::Scalar>,
    {
        Closure::<_, X, U, K, false, T>::motion(change, Some((input, noise)), q)
    }
}

pub type NoInput<X> = SVector<<X as Manifold>::Scalar, 0>;

/// A closure without an input.
pub type Undriven<'a, F, X, const IS_WHOLE: bool, T> =
    Closure<'a, F, X, NoInput<X>, 0, IS_WHOLE, T>;

/// `f` takes an `X` and a `U`, which has `K` components. It returns the new state if `IS_WHOLE`, and otherwise
/// the change.
pub struct Closure<'a, F, X, U: Manifold, const K: usize, const IS_WHOLE: bool, T: Real> {
    pub(super) f: F,
    input: Option<(U::In<T>, &'a Covariance<K, T>)>,
    argument: PhantomData<fn(&X)>,
}

impl<'a, F, X, U: Manifold, const K: usize, const IS_WHOLE: bool, T: Real>
    Closure<'a, F, X, U, K, IS_WHOLE, T>
{
    #[inline(always)]
    fn motion<const N: usize, const Q: usize>(
        f: F,
        input: Option<(U::In<T>, &'a Covariance<K, T>)>,
        q: &'a Covariance<Q, T>,
    ) -> Motion<'a, N, T, Self, Q> {
        Motion::new(Self { f, input, argument: PhantomData }, q)
    }
}

/// The new state that a closure's result stands for.
pub trait Outcome<X, const IS_WHOLE: bool>: Manifold {
    fn after(self, old: &X) -> X;
}

impl<X: Manifold> Outcome<X, true> for X {
    fn after(self, _: &X) -> X {
        self
    }
}

impl<X: Manifold> Outcome<X, false> for X::Tangent {
    fn after(self, old: &X) -> X {
        old.plus(&self)
    }
}

impl<F, X, U, Y, const N: usize, const K: usize, const W: usize, const IS_WHOLE: bool, T: Real>
    Reduce<X::In<T>, N, T> for Closure<'_, F, X, U, K, IS_WHOLE, T>
where
    F: Fn(&X, &U) -> Y,
    X: Manifold<Scalar = Dual<W, T>>,
    U: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>> + Outcome<X, IS_WHOLE>,
{
    /// F, and the new mean with what its rounding has lost, or its change; and Q with the noise of the input.
    #[inline(always)]
    fn reduce<R>(
        Motion { model: Self { f, input, .. }, noise, .. }: &Motion<'_, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        state: &mut X::In<T>,
        then: impl FnOnce(&mut Gaussian<N, T>, Step<N, T>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        // This is copied before the closure's address goes to code that the compiler cannot see into, or it would have to link
        // every kind of noise.
        let noise = *noise;
        let (mut slope, mut g, mut means) =
            ([[T::ZERO; N]; N], [[T::ZERO; N]; K], [[T::ZERO; N]; 2]);
        let (u, old_mean) =
            (input.map_or_else(U::origin, |(u, _)| constant(&u)), entries(gaussian.mean()));
        // Only for quaternions is it known how the slopes of a change become those of the new state.
        let mean = if const { IS_WHOLE || !X::SHAPE.has_closed_forms() } {
            let next = {
                #[inline(always)]
                |x: &X, u: &U| f(x, u).after(x)
            };
            *state = both_slopes::<true, N, K, W, T, X, U, X>(
                (state, &u),
                next,
                (&mut slope, &mut g),
                &mut means[1],
            );
            mean_of_new_state(state, &slope, old_mean, &mut means);
            NewMean::Rounded(&means)
        } else {
            let [change, lost] = &mut means;
            *change = *entries(&flat(both_slopes::<false, N, K, W, T, X, U, Y>(
                (state, &u),
                f,
                (&mut slope, &mut g),
                lost,
            )));
            each_rotation::<X>(|i| turn_slopes(&mut slope, &mut g, i, &three(change, i)));
            inject_change(state, old_mean, change);
            for i in 0..N {
                slope[i][i] += T::ONE;
            }
            NewMean::Changed(change)
        };
        let input =
            input.filter(|_| K > 0).map(|(_, q)| Through::new::<K>(&g, q.factor().sparse_view()));
        noise.with_columns(
            input.as_ref(),
            #[inline(always)]
            |noise| then(gaussian, Step { mean, f: &slope, noise }),
        )
    }
}

/// Fills in the slopes of `f` by the state and by the input, and returns its value.
#[inline(always)]
fn both_slopes<
    const TRACKS: bool,
    const N: usize,
    const K: usize,
    const W: usize,
    T: Real,
    X,
    U,
    Y,
>(
    (x, u): (&X::In<T>, &U),
    f: impl Fn(&X, &U) -> Y,
    (by_state, by_input): (&mut [[T; N]; N], &mut [[T; N]; K]),
    lost: &mut [T; N],
) -> Y::In<T>
where
    X: InDuals<W, T>,
    U: InDuals<W, T>,
    Y: InDuals<W, T>,
{
    if const { K > 0 } {
        let x = constant::<W, T, X>(x);
        slopes::<false, N, K, W, T, U, Y>(
            &plain(u),
            #[inline(always)]
            |u| f(&x, u),
            by_input,
            lost,
        );
    }
    slopes::<TRACKS, N, N, W, T, X, Y>(
        x,
        #[inline(always)]
        |x| f(x, u),
        by_state,
        lost,
    )
}

/// Finds the `mean` that goes with a new `state`, given what its rounding has `lost`.
///
/// For a rotation or a pose, the mean holds only what rounding has left out of the state. That is what has just been lost,
/// plus what was left out before, which moves by F like any other error.
#[inline(always)]
fn mean_of_new_state<S: Manifold<Scalar = T>, const N: usize, T: Real>(
    state: &mut S,
    slope: &[[T; N]; N],
    old_mean: &[T; N],
    [mean, lost]: &mut [[T; N]; 2],
) {
    *mean = *entries(&flat(*state));
    each_component::<S>(
        |shape| matches!(shape, Shape::Rotation | Shape::Group),
        |i| {
            let mut left = lost.at(i);
            each_curved::<S>(|k| left += slope.as_flattened().at(k * N + i) * old_mean.at(k));
            mean.set(i, left);
        },
    );
    each_curved::<S>(|i| lost.set(i, T::ZERO));
    // What is no rotation becomes NaN, and so does its part of the mean.
    each_part(state, |_, part| {
        if let Part::Rotation(q) = part {
            *q = normalised(q)
        }
    });
    inject(state, mean);
}

/// Turns the slopes D of a rotation's change δ, in the three rows from `first` on, into those of F − I and G.
///
/// With the old error e, exp(δ + D e)·exp(e)·q has the error exp(δ)·e + J D e, where J is the Jacobian of
/// exp. And exp(δ) = I + J [δ×], so F − I = J ([δ×] + D). For a rate in the body's frame the two terms
/// cancel, and making that exact keeps F triangular.
#[inline(never)]
fn turn_slopes<const N: usize, T: Real>(
    f: &mut [[T; N]],
    g: &mut [[T; N]],
    first: usize,
    change: &Vector3<T>,
) {
    let [x, y, z] = *entries(change);
    let least = tolerance::residue::<T>() * (x.absolute() + y.absolute() + z.absolute());
    let cross = [[T::ZERO, z, -y], [-z, T::ZERO, x], [y, -x, T::ZERO]];
    for (column, cross) in f.iter_mut().skip(first).zip(&cross) {
        keep_rolled();
        for (entry, &cross) in three_mut(column, first).into_iter().flatten().zip(cross) {
            *entry = if (*entry + cross).absolute() < least { T::ZERO } else { *entry + cross };
        }
    }
    let jacobian = TurnJacobian::of_exp(change);
    jacobian.apply(f, first);
    jacobian.apply(g, first);
}
