//! Measurements from a closure, whose Jacobian comes from dual numbers.

use core::marker::PhantomData;

use nalgebra::{SMatrix, SVector};

use super::manifold::HasComponents;
use super::parts::flat;
use super::slopes::{slopes, slopes_in_chart};
use super::{Manifold, Measurement};
use crate::distribution::Covariance;
use crate::number::{Dual, Real, Scalar};

/// The model of [`Measurement::automatic`]: `h` takes an `X`, and predicts the reading `z`.
pub struct Automatic<H, X, Z> {
    pub(super) h: H,
    pub(super) z: Z,
    pub(crate) rounds: usize,
    argument: PhantomData<fn(&X)>,
}

impl<'a, const M: usize, const N: usize, T: Real> Measurement<'a, M, N, T> {
    /// The reading z = h(x) ⊞ noise, as an extended Kalman filter has it, with the exact Jacobian of `h`.
    ///
    /// `h` takes the state in dual numbers, as [`Motion::automatic`](crate::Motion::automatic) describes. It
    /// returns a number, a vector, an [`Angle`](crate::Angle), a quaternion, or any other [`Manifold`], and
    /// `z` is the same in plain numbers.
    ///
    /// ```
    /// use condgauss::nalgebra::{self, Matrix2, RealField, Vector2, vector};
    /// use condgauss::{Angle, Covariance, Dual, Gaussian, Measurement};
    ///
    /// let mut state = Gaussian::new(vector![-100.0, 1.0], Matrix2::identity())?;
    /// let bearing = |x: &Vector2<Dual<2>>| Angle(x.y.atan2(x.x));
    /// let r = Covariance::from_std_devs(vector![0.01])?;
    /// state.update(&Measurement::automatic(bearing, Angle(-3.1316), &r))?;
    /// assert!(state.mean().y.abs() < 0.01);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    #[doc(alias = "EKF")]
    #[inline(always)]
    pub fn automatic<H, X, Z>(
        h: H,
        z: Z::In<T>,
        r: &'a Covariance<M, T>,
    ) -> Measurement<'a, M, N, T, Automatic<H, X, Z::In<T>>>
    where
        H: Fn(&X) -> Z,
        X: Manifold,
        Z: Manifold<Scalar = X::Scalar>,
        Z::Tangent: HasComponents<M>,
    {
        let model = Automatic { h, z, rounds: 1, argument: PhantomData };
        Measurement::new(model, flat(z), r)
    }
}

impl<const M: usize, const N: usize, T: Real, H, X, Z>
    Measurement<'_, M, N, T, Automatic<H, X, Z>>
{
    /// Linearises again at the result, in up to this many `rounds` in all, which each cost an update (the
    /// iterated extended Kalman filter). That finds the most probable state where the reading is much sharper
    /// than the prior, and `h` bends between the two.
    ///
    /// Each round's step is halved until it stays in the domain of `h` and lowers the posterior's cost, which takes
    /// one more Jacobian for each try. The search [has converged](crate::Innovation::has_converged) once a round
    /// would move no component by more than 1e-4 of its standard deviation. Only its end changes the state,
    /// so the gate, the robust limit, the held states and the report all belong to the last round. One round is the
    /// plain extended update.
    #[doc(alias = "IEKF")]
    pub fn iterated(mut self, rounds: usize) -> Self {
        self.model.rounds = rounds;
        self
    }
}

impl<H, X, Z> Automatic<H, X, Z> {
    /// Fills in the Jacobian at `state`, and returns the residual there as the `options` have it. With an `offset`, both are
    /// taken at that place in the chart around the state.
    #[inline(always)]
    pub(crate) fn linearise<const M: usize, const N: usize, const W: usize, T: Real, Y>(
        &self,
        options: &Measurement<'_, M, N, T, ()>,
        state: &X::In<T>,
        offset: Option<SVector<T, N>>,
        jacobian: &mut SMatrix<T, M, N>,
    ) -> SVector<T, M>
    where
        H: Fn(&X) -> Y,
        X: Manifold<Scalar = Dual<W, T>>,
        Y: Manifold<Scalar = Dual<W, T>, In<T> = Z>,
        Z: Manifold<Scalar = T>,
    {
        let (columns, lost) = (&mut jacobian.data.0, &mut [T::ZERO; M]);
        let predicted = match offset {
            Some(offset) => {
                slopes_in_chart::<false, M, N, W, T, X, Y>(state, offset, &self.h, columns, lost)
            }
            None => slopes::<false, M, N, W, T, X, Y>(state, &self.h, columns, lost),
        };
        options.subtract(flat(self.z.minus(&predicted)), [T::ZERO; M].into())
    }
}
