//! Whether a filter's errors are as large as it says.

use core::fmt;

use crate::filter::Innovation;
use crate::number::{Real, Scalar, chi_squared_cdf};

/// Adds up normalised squared errors, for a test on the host: the NIS of readings, or the NEES of states against
/// a known truth.
///
/// If the model is right and the values are independent, their sum follows χ². The NIS of successive readings are
/// independent. The NEES of successive states are not, so take one from each of many runs. Printed, it gives the
/// verdict in words.
///
/// ```
/// use condgauss::nalgebra::{self, matrix, vector};
/// use condgauss::{Consistency, Covariance, Gaussian, Measurement};
///
/// let (mut state, r) = (Gaussian::new(vector![0.0], matrix![1.0])?, Covariance::new(matrix![1.0])?);
/// let mut nis = Consistency::new();
/// for z in [0.4, -1.1, 0.9, 1.7, -0.3] {
///     nis.push_nis(&state.update(&Measurement::components([0], vector![z], &r))?);
/// }
/// assert!(nis.is_within(0.99), "{nis}");
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "NIS", alias = "NEES")]
#[must_use]
pub struct Consistency {
    sum: f64,
    freedom: usize,
    count: usize,
}

impl Consistency {
    /// With no values yet.
    pub const fn new() -> Self {
        Self { sum: 0.0, freedom: 0, count: 0 }
    }

    /// Adds a reading's NIS. A rejected one counts too, since leaving those out would flatter the filter.
    pub fn push_nis<const M: usize, T: Real>(&mut self, innovation: &Innovation<M, T>) {
        self.push(innovation.nis().widened(), innovation.degrees_of_freedom());
    }

    /// Adds the NEES of an estimate, given the `mahalanobis` distance of the truth from it, and the rank of its
    /// covariance: `nees.push_nees(state.mahalanobis(&truth), state.covariance().rank())`.
    pub fn push_nees<T: Real>(&mut self, distance: T, rank: usize) {
        self.push(distance.widened() * distance.widened(), rank);
    }

    /// The mean of the values, and the mean that a right model would give. NaN before the first.
    pub fn means(&self) -> (f64, f64) {
        (self.sum / self.count as f64, self.freedom as f64 / self.count as f64)
    }

    /// Whether the mean lies in the central χ² band that holds it with this `probability`. A right filter then fails
    /// with the rest of that. It is false with no values, after a NaN, and for what is no probability.
    #[must_use]
    pub fn is_within(&self, probability: f64) -> bool {
        let below = chi_squared_cdf(self.sum, self.freedom);
        self.freedom > 0 && probability < 1.0 && (2.0 * below - 1.0).abs() < probability
    }

    fn push(&mut self, value: f64, freedom: usize) {
        self.sum += value;
        (self.freedom, self.count) =
            (self.freedom.saturating_add(freedom), self.count.saturating_add(1));
    }
}

impl fmt::Display for Consistency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((mean, expected), count) = (self.means(), self.count);
        if self.freedom == 0 || mean.is_nan() {
            return write!(f, "nothing to judge: the mean of {count} values is {mean}");
        }
        let below = chi_squared_cdf(self.sum, self.freedom);
        let (side, chance) = if below > 0.5 { ("larger", 1.0 - below) } else { ("smaller", below) };
        write!(
            f,
            "the mean of {count} values is {mean:.3}, where {expected:.3} is expected: the errors are {side} than \
             the filter says, as happens by chance with probability {:.1e}",
            2.0 * chance
        )
    }
}
