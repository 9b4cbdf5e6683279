//! Equality and `approx` comparisons. They compare means and covariance matrices entry by entry,
//! since nearly equal matrices can have very different factors.

use approx::{AbsDiffEq, RelativeEq, UlpsEq};

use nalgebra::SVector;

use crate::distribution::{Covariance, Gaussian, Mvn};
use crate::filter::{ErrorState, InChart};
use crate::model::Manifold;
use crate::model::chart::rounding_sizes;
use crate::number::Real;

macro_rules! compare_by {
    ($type:ident<$($size:ident),+>: $($part:ident),+) => {
        impl<$(const $size: usize,)+ T: Real> PartialEq for $type<$($size,)+ T> {
            fn eq(&self, other: &Self) -> bool {
                $(self.$part() == other.$part())&&+
            }
        }

        impl<$(const $size: usize,)+ T: Real> AbsDiffEq for $type<$($size,)+ T> {
            type Epsilon = T;

            fn default_epsilon() -> T {
                T::default_epsilon()
            }

            fn abs_diff_eq(&self, other: &Self, epsilon: T) -> bool {
                $(self.$part().abs_diff_eq(&other.$part(), epsilon))&&+
            }
        }

        impl<$(const $size: usize,)+ T: Real> RelativeEq for $type<$($size,)+ T> {
            fn default_max_relative() -> T {
                T::default_max_relative()
            }

            fn relative_eq(&self, other: &Self, epsilon: T, max_relative: T) -> bool {
                $(self.$part().relative_eq(&other.$part(), epsilon, max_relative))&&+
            }
        }

        impl<$(const $size: usize,)+ T: Real> UlpsEq for $type<$($size,)+ T> {
            fn default_max_ulps() -> u32 {
                T::default_max_ulps()
            }

            fn ulps_eq(&self, other: &Self, epsilon: T, max_ulps: u32) -> bool {
                $(self.$part().ulps_eq(&other.$part(), epsilon, max_ulps))&&+
            }
        }
    };
}

compare_by!(Covariance<N>: matrix);
compare_by!(Gaussian<N>: mean, covariance);
compare_by!(Mvn<D1, D2>: mean1, mean2, cov11, cov12, cov22);

impl<S: Manifold<Scalar = T>, const N: usize, T: Real> ErrorState<S, N, T> {
    /// Whether two filters `are_close` as Gaussians in the chart of this one. So q and −q are the same rotation, and angles on
    /// the two sides of ±π are neighbours.
    fn compare(
        &self,
        other: &Self,
        are_close: impl Fn(&Gaussian<N, T>, &Gaussian<N, T>) -> bool,
    ) -> bool {
        // The coordinates of a rotation are near zero, and a relative tolerance needs the size of the rotation itself.
        let sizes = SVector::from(rounding_sizes::<S, N, T>(&self.state));
        let at_size =
            |x: &Gaussian<N, T>| Gaussian::from_covariance(x.mean() + sizes, *x.covariance());
        let compare =
            |other: &Gaussian<N, T>| Ok(are_close(&at_size(&self.gaussian)?, &at_size(other)?));
        other.seen_from(&self.state, self.gaussian.mean(), compare).unwrap_or(false)
    }
}

impl<S: Manifold<Scalar = T> + PartialEq, const N: usize, T: Real> AbsDiffEq
    for ErrorState<S, N, T>
{
    type Epsilon = T;

    fn default_epsilon() -> T {
        T::default_epsilon()
    }

    fn abs_diff_eq(&self, other: &Self, epsilon: T) -> bool {
        self.compare(other, |a, b| a.abs_diff_eq(b, epsilon))
    }
}

impl<S: Manifold<Scalar = T> + PartialEq, const N: usize, T: Real> RelativeEq
    for ErrorState<S, N, T>
{
    fn default_max_relative() -> T {
        T::default_max_relative()
    }

    fn relative_eq(&self, other: &Self, epsilon: T, max_relative: T) -> bool {
        self.compare(other, |a, b| a.relative_eq(b, epsilon, max_relative))
    }
}

impl<S: Manifold<Scalar = T> + PartialEq, const N: usize, T: Real> UlpsEq for ErrorState<S, N, T> {
    fn default_max_ulps() -> u32 {
        T::default_max_ulps()
    }

    fn ulps_eq(&self, other: &Self, epsilon: T, max_ulps: u32) -> bool {
        self.compare(other, |a, b| a.ulps_eq(b, epsilon, max_ulps))
    }
}
