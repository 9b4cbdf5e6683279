//! Equality and `approx` comparisons. They compare means and covariance matrices entry by entry,
//! since nearly equal matrices can have very different factors.

use approx::{AbsDiffEq, RelativeEq, UlpsEq};

use crate::distribution::{Covariance, Gaussian, Mvn};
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
