//! A filter that keeps no covariance.

use nalgebra::{SMatrix, SVector};

use crate::distribution::Mean;
use crate::error::Error;
use crate::factor::keeps;
use crate::filter::Innovation;
use crate::number::hints::{is_in_software, rolled};
use crate::number::{Real, Scalar, check_finite, entries};

/// A Kalman filter whose gain is fixed, for a chip without a floating-point unit. Once the full filter has
/// settled, the two give the same mean.
///
/// Take the gain from [`steady_state`](crate::steady_state), at start-up or, to keep that out of flash, on the
/// host. Zeros cost nothing, and steps below the mean's last digit add up as they do in a [`Gaussian`].
///
/// [`Gaussian`]: crate::Gaussian
///
/// ```
/// use condgauss::nalgebra::{self, matrix, vector};
/// use condgauss::{ConstantGain, Covariance, constant_velocity, steady_state};
///
/// let ((f, q), h) = (constant_velocity(0.1_f32, 1.0)?, matrix![1.0, 0.0]);
/// let gain = steady_state(&f, &q, &h, &Covariance::from_std_devs(vector![0.1])?)?.gain();
/// let mut filter = ConstantGain::new(vector![0.0, 0.0], &f, &h, &gain)?;
/// for step in 1..50_u8 {
///     filter.predict()?;
///     filter.update(&vector![0.2 * f32::from(step)])?;
/// }
/// assert!((filter.mean().y - 2.0).abs() < 1e-3);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy)]
#[doc(alias = "alpha-beta")]
#[must_use]
pub struct ConstantGain<const N: usize, const M: usize, T: Real = f64> {
    mean: Mean<N, T>,
    /// F, less 1 on the diagonal of each row that [keeps](keeps) its component.
    change: [[T; N]; N],
    keeps: [bool; N],
    h: [[T; M]; N],
    gain: [[T; N]; M],
}

impl<const N: usize, const M: usize, T: Real> ConstantGain<N, M, T> {
    /// Starts at `mean`.
    ///
    /// # Errors
    /// [`Error::NotFinite`].
    pub fn new(
        mean: SVector<T, N>,
        f: &SMatrix<T, N, N>,
        h: &SMatrix<T, M, N>,
        gain: &SMatrix<T, N, M>,
    ) -> Result<Self, Error> {
        check_finite(&mean).and(check_finite(f)).and(check_finite(h)).and(check_finite(gain))?;
        let (mut change, keeps) = (f.data.0, core::array::from_fn(|i| keeps(f.data.0[i][i])));
        (0..N).filter(|&i| keeps[i]).for_each(|i| change[i][i] -= T::ONE);
        Ok(Self {
            mean: Mean::new(mean.into(), None),
            change,
            keeps,
            h: h.data.0,
            gain: gain.data.0,
        })
    }

    /// The estimate.
    pub fn mean(&self) -> &SVector<T, N> {
        self.mean.vector()
    }

    /// μ ← Fμ.
    ///
    /// # Errors
    /// [`Error::Overflow`]. The mean is then unchanged.
    pub fn predict(&mut self) -> Result<(), Error> {
        let (step, mut moved) = (times(&self.change, self.mean.value()), self.mean.compensated());
        for i in 0..N {
            if !self.keeps[i] {
                moved.set(i, step[i]);
            } else if !step[i].is_nil() {
                moved.add_at(i, step[i]);
            }
        }
        has_finite_bits(moved.carry()).then(|| self.mean.assign(&moved)).ok_or(Error::Overflow)
    }

    /// μ ← μ + `change`, as for a control input.
    ///
    /// # Errors
    /// [`Error::NotFinite`], [`Error::Overflow`]. The mean is then unchanged.
    pub fn shift(&mut self, change: &SVector<T, N>) -> Result<(), Error> {
        let Some(moved) = self.mean.plus(entries(change)) else {
            return check_finite(change).and(Err(Error::Overflow));
        };
        self.mean.assign(&moved);
        Ok(())
    }

    /// μ ← μ + K(z − Hμ). The report has that [`residual`](Innovation::residual). This filter keeps no covariance to judge it
    /// by, so the report has no degrees of freedom, and its NIS is NaN.
    ///
    /// # Errors
    /// [`Error::NotFinite`], [`Error::Overflow`]. The mean is then unchanged.
    pub fn update(&mut self, z: &SVector<T, M>) -> Result<Innovation<M, T>, Error> {
        let mut residual = times(&self.h, self.mean.value());
        (0..M).for_each(|j| residual[j] = entries(z)[j] - residual[j]);
        if !has_finite_bits(&residual) {
            return check_finite(z).and(Err(Error::Overflow));
        }
        self.shift(&times(&self.gain, &residual).into()).or(Err(Error::Overflow))?;
        Ok(Innovation::of_residual(residual))
    }
}

impl<const N: usize, const M: usize, T: Real> core::fmt::Debug for ConstantGain<N, M, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("ConstantGain").field("mean", self.mean.value()).finish_non_exhaustive()
    }
}

/// The usual test takes two additions for each number, which are dear in software.
fn has_finite_bits<T: Real>(x: &[T]) -> bool {
    x.iter().all(|x| x.absolute().is_between(T::ZERO, T::MAX))
}

/// A·x. In software a product or a sum takes tens of instructions, and a test for zero or one just a few.
#[inline(never)]
fn times<const R: usize, const C: usize, T: Real>(a: &[[T; R]; C], x: &[T; C]) -> [T; R] {
    let mut y = [T::ZERO; R];
    for (column, &x) in rolled(a.iter().zip(x)) {
        if !is_in_software::<T>() {
            (0..R).for_each(|i| y[i] += column[i] * x);
            continue;
        }
        for (y, &a) in y.iter_mut().zip(column).filter(|(_, a)| !a.is_nil()) {
            let term = if a.is_between(T::ONE, T::ONE) { x } else { a * x };
            *y = if y.is_nil() { term } else { *y + term };
        }
    }
    y
}
