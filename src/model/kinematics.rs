//! The exact discrete form of a chain of integrators that white noise drives, and independent models side by side.

use nalgebra::SMatrix;

use crate::distribution::Covariance;
use crate::error::Error;
use crate::factor::Factor;
use crate::number::hints::zeros;
use crate::number::loops::each;
use crate::number::{Real, Scalar, check_time_step};

/// F = I and Q = `density`·dt·I, for N independent states that drift, such as biases.
///
/// # Errors
/// [`Error::InvalidTimeStep`], [`Error::InvalidScale`] for the density, [`Error::Overflow`].
pub fn random_walk<const N: usize, T: Real>(
    dt: T,
    density: T,
) -> Result<(SMatrix<T, N, N>, Covariance<N, T>), Error> {
    chain::<1, N, T>(dt, density)
}

/// F and Q of two independent models, with the states of `first` and then those of `second`. It only copies.
///
/// ```
/// use condgauss::{constant_acceleration, random_walk, stacked};
///
/// // Height, speed, acceleration, and the accelerometer's bias.
/// let (f, q) = stacked::<3, 1, 4, f32>(&constant_acceleration(0.5, 9.0)?, &random_walk(0.5, 0.01)?);
/// assert_eq!((f.m13, f.m34, f.m44, q.variances().w), (0.125, 0.0, 1.0, 0.005));
/// # Ok::<(), condgauss::Error>(())
/// ```
#[inline]
pub fn stacked<const A: usize, const B: usize, const N: usize, T: Real>(
    (first, first_q): &(SMatrix<T, A, A>, Covariance<A, T>),
    (second, second_q): &(SMatrix<T, B, B>, Covariance<B, T>),
) -> (SMatrix<T, N, N>, Covariance<N, T>) {
    const { assert!(A + B == N, "the two models must add up to the whole") };
    let mut f = [[T::ZERO; N]; N];
    each!(A, for j in 0..A => each!(A, for i in 0..A => f[j][i] = first.data.0[j][i]));
    each!(B, for j in 0..B => each!(B, for i in 0..B => f[A + j][A + i] = second.data.0[j][i]));
    (f.into(), Covariance::of(Factor::stacked(first_q.factor(), second_q.factor())))
}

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
    check_time_step(dt)?;
    let axes = N / ORDER;
    let square = dt * dt;
    let mut d = [T::ZERO; N];
    each!(N, for j in 0..N => d[j] = match N - j {
        from_last if from_last <= axes => dt,
        from_last if from_last <= 2 * axes => dt * square / T::narrowed(12.0),
        _ => dt * square / T::narrowed(720.0) * square,
    });
    let (half, sixth) = (dt * T::narrowed(0.5), square / T::narrowed(6.0));
    let mut q = Factor::measured(banded::<ORDER, N, T>(T::ZERO, half, sixth), d);
    q.scale(density)?;
    if ORDER > 2 && square > T::MAX {
        return Err(Error::Overflow);
    }
    Ok((banded::<ORDER, N, T>(T::ONE, dt, square * T::narrowed(0.5)).into(), Covariance::of(q)))
}

/// The matrix with this `diagonal`, and beside it the entries for the next two derivatives on the same axis.
#[inline(always)]
fn banded<const ORDER: usize, const N: usize, T: Real>(
    diagonal: T,
    first: T,
    second: T,
) -> [[T; N]; N] {
    let (mut matrix, axes) = ([zeros(); N], N / ORDER);
    each!(N, for j in 0..N => {
        matrix[j][j] = diagonal;
        if j >= axes {
            matrix[j][j - axes] = first;
        }
        if j >= 2 * axes {
            matrix[j][j - 2 * axes] = second;
        }
    });
    matrix
}
