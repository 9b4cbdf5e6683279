//! Evaluating a joint at a point.

use nalgebra::SVector;

use super::Mvn;
use super::blocks::stack;
use super::density::ln_peak_of;
use super::normal::Normal;
use crate::factor::{FactorRef, split};
use crate::number::{Real, Scalar, all_finite, entries};

impl<const D1: usize, const D2: usize, T: Real> Mvn<D1, D2, T> {
    /// The logarithm of the joint density, as [`Gaussian::ln_pdf`](crate::Gaussian::ln_pdf) defines it for the whole.
    ///
    /// It is the conditional's plus the marginal's, unless x₂ determines some direction of x₁. The
    /// support is then slanted, and the two differ by a constant.
    pub fn ln_pdf(&self, x1: &SVector<T, D1>, x2: &SVector<T, D2>) -> T {
        let (mut rank, mut determinant) = (D1 + D2, self.ln_pivots());
        if !self.is_full_rank {
            self.with_factor(FactorRef::<T>::room_to_stretch(D1 + D2), |factor, scratch| {
                (rank, determinant) = (factor.rank(), determinant + factor.ln_stretch(scratch));
            });
        }
        ln_peak_of(rank, determinant) - T::narrowed(0.5) * self.mahalanobis_squared(x1, x2)
    }

    /// The joint density: the exponential of [`ln_pdf`](Self::ln_pdf).
    pub fn pdf(&self, x1: &SVector<T, D1>, x2: &SVector<T, D2>) -> T {
        self.ln_pdf(x1, x2).exp()
    }

    /// How many standard deviations (x₁, x₂) is from the mean, as [`Gaussian::mahalanobis`](crate::Gaussian::mahalanobis)
    /// counts them for the whole.
    pub fn mahalanobis(&self, x1: &SVector<T, D1>, x2: &SVector<T, D2>) -> T {
        self.mahalanobis_squared(x1, x2).sqrt()
    }

    /// Whether (x₁, x₂) is finite and, up to rounding, obeys every exact constraint of the joint.
    pub fn is_on_support(&self, x1: &SVector<T, D1>, x2: &SVector<T, D2>) -> bool {
        if self.is_full_rank {
            return all_finite(entries(x1)) && all_finite(entries(x2));
        }
        self.at_point(x1, x2, |joint, x, scratch| {
            let ([w], scratch) = split(scratch, D1 + D2);
            joint.coordinates(x, false, w, scratch).is_ok()
        })
        .unwrap_or(false)
    }

    /// The logarithm of the product of the positive pivots.
    pub(crate) fn ln_pivots(&self) -> T {
        self.conditional.factor().view().ln_pivots() + self.marginal2.factor().view().ln_pivots()
    }

    fn mahalanobis_squared(&self, x1: &SVector<T, D1>, x2: &SVector<T, D2>) -> T {
        if self.is_full_rank {
            let (first, second) = (self.conditional.factor(), self.marginal2.factor());
            let w = second.solve((x2 - self.mean2()).into());
            let apart = x1 - self.mean1() - SVector::from(self.shift_by(&w));
            let squared = first.squared_length(apart.into())
                + second.view().squared_length_of_coordinates(&w);
            if squared <= T::MAX {
                return squared;
            }
        }
        self.at_point(x1, x2, |joint, x, scratch| joint.mahalanobis_squared(x, scratch))
            .unwrap_or(T::NAN)
    }

    /// Shows `look` the joint as one distribution, the point as one list, and four more lists of scratch.
    fn at_point<R>(
        &self,
        x1: &SVector<T, D1>,
        x2: &SVector<T, D2>,
        look: impl Fn(&Normal<T>, &[T], &mut [T]) -> R,
    ) -> Option<R> {
        let mut result = None;
        self.with_whole(5 * (D1 + D2), |joint, scratch| {
            let ([x], scratch) = split(scratch, D1 + D2);
            stack(entries(x1), entries(x2), x);
            result = Some(look(joint, x, scratch));
        });
        result
    }
}
