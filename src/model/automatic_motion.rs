//! Motions from a closure, whose Jacobians come from dual numbers.

use core::marker::PhantomData;

use nalgebra::{SVector, UnitQuaternion, Vector3};

use super::jacobian::{differentiate, differentiate_with_rounding};
use super::motion::{Model, Step};
use super::point::{Point, each_rotation, set_three, three};
use super::rotation::{TurnJacobian, normalised, three_mut, turned};
use super::{Dynamics, Manifold, Motion, NewMean};
use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::factor::Through;
use crate::number::hints::{keep_rolled, zeros};
use crate::number::{Dual, Real, Scalar, entries, tolerance};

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
    pub fn automatic<const W: usize, X: Manifold<Scalar = Dual<W, T>>>(
        f: impl Fn(&X) -> X,
        q: &'a Covariance<Q, T>,
    ) -> Motion<'a, N, T, impl Dynamics<X::In<T>, N, T>, Q> {
        Closure::<_, X, NoInput<W, T>, 0, true, T>::motion(
            #[inline(always)]
            move |x: &X, _: &NoInput<W, T>| f(x),
            None,
            q,
        )
    }

    /// x ← x ⊞ `change`(x), plus noise: [`automatic`](Self::automatic) with a closure that returns the step. It is
    /// the faster of the two, most of all for rotations.
    pub fn incremental_automatic<const W: usize, X: Manifold<Scalar = Dual<W, T>>>(
        change: impl Fn(&X) -> X::Tangent,
        q: &'a Covariance<Q, T>,
    ) -> Motion<'a, N, T, impl Dynamics<X::In<T>, N, T>, Q> {
        Closure::<_, X, NoInput<W, T>, 0, false, T>::motion(
            #[inline(always)]
            move |x: &X, _: &NoInput<W, T>| change(x),
            None,
            q,
        )
    }

    /// x ← f(x, u) + noise, for a measured `input` u whose error has the covariance `noise`. That enters
    /// through G = ∂f/∂u, beside Q. The input is a number, a vector, or any other [`Manifold`], and its
    /// components cost calls of `f` as those of the state do.
    pub fn driven<const K: usize, const W: usize, X, U>(
        f: impl Fn(&X, &U) -> X,
        input: U::In<T>,
        noise: &'a Covariance<K, T>,
        q: &'a Covariance<Q, T>,
    ) -> Motion<'a, N, T, impl Dynamics<X::In<T>, N, T>, Q>
    where
        X: Manifold<Scalar = Dual<W, T>>,
        U: Manifold<Scalar = Dual<W, T>>,
    {
        Closure::<_, X, U, K, true, T>::motion(f, Some((Point::of(input), noise)), q)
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
    pub fn incremental_driven<const K: usize, const W: usize, X, U>(
        change: impl Fn(&X, &U) -> X::Tangent,
        input: U::In<T>,
        noise: &'a Covariance<K, T>,
        q: &'a Covariance<Q, T>,
    ) -> Motion<'a, N, T, impl Dynamics<X::In<T>, N, T>, Q>
    where
        X: Manifold<Scalar = Dual<W, T>>,
        U: Manifold<Scalar = Dual<W, T>>,
    {
        Closure::<_, X, U, K, false, T>::motion(change, Some((Point::of(input), noise)), q)
    }
}

type NoInput<const W: usize, T> = SVector<Dual<W, T>, 0>;

/// `f` takes an `X` and a `U`, which has `K` components. It returns the new state if `IS_WHOLE`, and otherwise
/// the change.
struct Closure<'a, F, X, U, const K: usize, const IS_WHOLE: bool, T: Real> {
    f: F,
    input: Option<(Point<K, T>, &'a Covariance<K, T>)>,
    arguments: PhantomData<fn(&X, &U)>,
}

impl<'a, F, X, U, const K: usize, const IS_WHOLE: bool, T: Real>
    Closure<'a, F, X, U, K, IS_WHOLE, T>
{
    fn motion<const N: usize, const Q: usize>(
        f: F,
        input: Option<(Point<K, T>, &'a Covariance<K, T>)>,
        q: &'a Covariance<Q, T>,
    ) -> Motion<'a, N, T, Self, Q> {
        Motion::new(Self { f, input, arguments: PhantomData }, q)
    }
}

impl<F, X, U, Y, const N: usize, const K: usize, const W: usize, const IS_WHOLE: bool, T: Real>
    Dynamics<X::In<T>, N, T> for Closure<'_, F, X, U, K, IS_WHOLE, T>
where
    F: Fn(&X, &U) -> Y,
    X: Manifold<Scalar = Dual<W, T>>,
    U: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>>,
{
    /// F, and the new mean with what its rounding has lost, or its change; and Q with the noise of the input.
    #[inline(always)]
    fn reduce<R>(
        Motion { model: Self { f, input, .. }, noise, .. }: &Motion<'_, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        state: &mut X::In<T>,
        then: impl FnOnce(&mut Gaussian<N, T>, Step<N, T>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let (mut slope, mut means) = ([zeros(); N], [[T::ZERO; N]; 2]);
        let [mean, lost] = &mut means;
        let (mut at, mut g) = (Point::of(*state), [zeros(); K]);
        let u = input.map_or_else(U::origin, |(u, _)| u.value());
        let value = differentiate_with_rounding::<IS_WHOLE, N, N, W, T, X, Y>(
            &at,
            #[inline(always)]
            |x| f(x, &u),
            &mut slope,
            lost,
        );
        if const { K > 0 }
            && let Some((u, _)) = input
        {
            let x = at.value();
            differentiate(
                u,
                #[inline(always)]
                |u| f(&x, u),
                &mut g,
            );
        }

        *mean = value.components;
        each_rotation::<X>(|i| {
            // The mean holds what the rounding of a rotation has left out.
            let left = three(entries(gaussian.mean()), i);
            let change = three(&value.components, i);
            if !IS_WHOLE {
                let (rotation, now_left) = turned(&at.rotation(i), &(change + left));
                at.set_rotation(i, &rotation);
                set_three(mean, i, &(now_left - left));
                turn_slopes(&mut slope, &mut g, i, &change);
            } else {
                let mut turn = three(lost, i);
                each_rotation::<X>(|k| {
                    for (column, &left) in
                        slope.iter().zip(entries(gaussian.mean())).skip(k).take(3)
                    {
                        turn += three(column, i) * left;
                    }
                });
                // What is no rotation becomes NaN, and so does what is left of its turn.
                let new = UnitQuaternion::new_unchecked(normalised(&value.rotation(i)));
                let (rotation, now_left) = turned(&new, &turn);
                at.set_rotation(i, &rotation);
                set_three(mean, i, &now_left);
                set_three(lost, i, &[T::ZERO; 3].into());
            }
        });
        *state = at.value();
        if !IS_WHOLE {
            for i in 0..N {
                slope[i][i] += T::ONE;
            }
        }
        let mean = if IS_WHOLE { NewMean::Rounded(&means) } else { NewMean::Changed(&means[0]) };
        let input =
            input.filter(|_| K > 0).map(|(_, q)| Through::new::<K>(&g, q.factor().sparse_view()));
        noise.with_columns(
            input.as_ref(),
            #[inline(always)]
            |noise| then(gaussian, Step { mean, f: &slope, noise }),
        )
    }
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
