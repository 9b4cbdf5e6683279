//! The exact discrete form of a chain of integrators that white noise drives.

use core::array;

use nalgebra::SMatrix;

use crate::factor::{Factor, check_finite};
use crate::{Covariance, Error, Real};

/// F and Q for a step `dt` of N/2 positions and then their N/2 velocities, with independent white
/// acceleration on each axis.
///
/// `density` is that of the acceleration, in m²/s³: a velocity's variance grows by it each second. On
/// each axis F = [1, dt; 0, 1] and Q = density·[dt³/3, dt²/2; dt²/2, dt]. Q is written down in its
/// factored form, which costs O(N²).
///
/// # Errors
/// [`Error::InvalidTimeStep`], [`Error::InvalidScale`] for the density, [`Error::Overflow`].
///
/// ```
/// use condgauss::{Gaussian, constant_velocity, nalgebra::{self, Matrix4, vector}};
///
/// let mut state = Gaussian::new(vector![0.0, 0.0, 2.0, 1.0], Matrix4::identity())?;
/// let (f, q) = constant_velocity(0.5, 2.0)?;
/// state.predict(&f, &q)?;
/// assert_eq!(state.mean(), &vector![1.0, 0.5, 2.0, 1.0]);
/// # Ok::<(), condgauss::Error>(())
/// ```
///
/// An odd number of states does not build:
///
/// ```compile_fail,E0080
/// condgauss::constant_velocity::<3, f64>(0.5, 2.0);
/// ```
pub fn constant_velocity<const N: usize, T: Real>(
    dt: T,
    density: T,
) -> Result<(SMatrix<T, N, N>, Covariance<N, T>), Error> {
    chain::<2, N, T>(dt, density)
}

/// As [`constant_velocity`], for N/3 positions, their velocities and their accelerations, with
/// white jerk whose `density` is in m²/s⁵.
///
/// On each axis Q = density·[dt⁵/20, dt⁴/8, dt³/6; dt⁴/8, dt³/3, dt²/2; dt³/6, dt²/2, dt].
///
/// # Errors
/// [`Error::InvalidTimeStep`], [`Error::InvalidScale`] for the density, [`Error::Overflow`].
pub fn constant_acceleration<const N: usize, T: Real>(
    dt: T,
    density: T,
) -> Result<(SMatrix<T, N, N>, Covariance<N, T>), Error> {
    chain::<3, N, T>(dt, density)
}

fn chain<const ORDER: usize, const N: usize, T: Real>(
    dt: T,
    density: T,
) -> Result<(SMatrix<T, N, N>, Covariance<N, T>), Error> {
    const { assert!(N.is_multiple_of(ORDER), "each axis needs all its derivatives") };
    if !(dt.is_finite() && dt >= T::ZERO) {
        return Err(Error::InvalidTimeStep);
    }
    let axes = N / ORDER;
    // On the diagonal 1, and beside it the entries for the next two derivatives on the same axis.
    let banded = |first: T, second: T| {
        array::from_fn(|j| {
            array::from_fn(|i| match j.checked_sub(i) {
                Some(0) => T::ONE,
                Some(apart) if apart == axes => first,
                Some(apart) if apart == 2 * axes => second,
                _ => T::ZERO,
            })
        })
    };
    let square = dt * dt;
    let f = SMatrix::from(banded(dt, square * T::of(0.5)));
    check_finite(&f).or(Err(Error::Overflow))?;
    let d = array::from_fn(|j| match N - j {
        from_last if from_last <= axes => dt,
        from_last if from_last <= 2 * axes => dt * square / T::of(12.0),
        _ => dt * square / T::of(720.0) * square,
    });
    let factor = Factor { u: banded(dt * T::of(0.5), square / T::of(6.0)), d };
    Ok((f, Covariance { factor }.scaled(density)?))
}
