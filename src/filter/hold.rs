//! Schmidt's update, which leaves the mean and the covariance of some states as they were.
//!
//! It is the optimal update, after which the held states get back what their block of the covariance has lost. That is
//! Σᵢ sᵢ·kᵢkᵢᵀ over the rows, where sᵢ is the variance of a row's innovation and kᵢ is its gain, cut down to those states.

use super::row::Row;
use crate::factor::Factor;
use crate::number::hints::{rolled, zeros};
use crate::number::{Entries, Real, Scalar};
#[cfg(feature = "singular")]
use crate::{
    distribution::{Gaussian, Mean},
    error::Error,
    factor::{FactorMut, FactorRef, Image, MatrixRef, split},
    number::hints::counted,
};

/// `None` unless states are held. With a single reference, the compiler would keep the table of methods even then.
pub type Holding<'a, const N: usize, T> = Option<&'a &'a dyn Held<N, T>>;

/// The indices of the held states. An update gets them behind this trait, so that firmware which holds none links
/// none of this.
pub trait Held<const N: usize, T: Real> {
    /// For an update by rows. Their gains become zero for the held states.
    fn after_rows(&self, factor: &mut Factor<N, T>, rows: &mut [Row<N, T>]);

    /// For an update by the `joint`, whose posterior may be singular.
    #[cfg(feature = "singular")]
    fn after_joint(
        &self,
        posterior: &mut Gaussian<N, T>,
        prior: &Mean<N, T>,
        joint: &FactorRef<T>,
        scratch: &mut [T],
    ) -> Result<(), Error>;
}

impl<const N: usize, T: Real> Held<N, T> for &[usize] {
    fn after_rows(&self, factor: &mut Factor<N, T>, rows: &mut [Row<N, T>]) {
        let mut column = zeros();
        for Row { variance, gain, .. } in rolled(rows) {
            rolled(*self).for_each(|&index| column.set(index, gain.at(index)));
            rolled(*self).for_each(|&index| gain.set(index, T::ZERO));
            factor.give_back(*variance, &column);
        }
    }

    #[cfg(feature = "singular")]
    fn after_joint(
        &self,
        posterior: &mut Gaussian<N, T>,
        prior: &Mean<N, T>,
        joint: &FactorRef<T>,
        scratch: &mut [T],
    ) -> Result<(), Error> {
        let ((mean, factor, _), variances) = (posterior.parts_mut(), joint.d.after(N));
        mean.restore(prior, self);
        let (mut optimal, scratch) = FactorMut::zero_in(scratch, N);
        let ([columns], scratch) = split(scratch, variances.len() * N);
        optimal.place(0, &factor.view());
        for j in counted(0, variances.len()) {
            rolled(*self).for_each(|&i| columns.set(j * N + i, joint.above_diagonal(i, N + j)));
        }
        let lost = Image::new(MatrixRef::new(columns, N), FactorRef::diagonal(variances));
        let image = Image { noise: optimal.into_ref(), ..lost };
        factor.edit(|factor| factor.set_to_image(&image, false, scratch))
    }
}
