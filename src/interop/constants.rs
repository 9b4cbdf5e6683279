//! Constructors for a `const` or a `static`. A `const fn` cannot compare generic numbers, so each type has its own,
//! and the type must be written out.

use crate::distribution::{Covariance, Gaussian, Lineage, Mean};
use crate::factor::Factor;
use crate::model::Gate;

macro_rules! constants {
    ($($T:ty),+) => {$(
        impl<const N: usize> Covariance<N, $T> {
            /// [`from_variances`](Self::from_variances) at compile time, with `None` for any error.
            ///
            /// ```
            #[doc = concat!("type T = ", stringify!($T), ";")]
            /// use condgauss::{Covariance, Gate, Gaussian};
            ///
            /// static R: Covariance<2, T> = Covariance::<2, T>::constant([0.25, 1.0]).unwrap();
            /// static START: Gaussian<2, T> = Gaussian::<2, T>::constant([0.0, 5.0], R).unwrap();
            /// static GATE: Gate<2, T> = Gate::<2, T>::constant([9.0, 12.0]).unwrap();
            /// assert_eq!(START.mahalanobis(&[1.5, 5.0].into()).powi(2), GATE.limit(1));
            /// ```
            pub const fn constant(mut variances: [$T; N]) -> Option<Self> {
                let (mut i, mut sum) = (0, 0.0);
                while i < N {
                    if !(variances[i] >= 0.0 && variances[i].is_finite()) {
                        return None;
                    } else if !variances[i].is_normal() {
                        variances[i] = 0.0;
                    }
                    (sum, i) = (sum + variances[i], i + 1);
                }
                Some(Self::of(Factor::diagonal(variances, sum)))
            }
        }

        impl<const N: usize> Gaussian<N, $T> {
            /// [`from_covariance`](Self::from_covariance) at compile time, with `None` for any error.
            pub const fn constant(mean: [$T; N], covariance: Covariance<N, $T>) -> Option<Self> {
                let mut i = 0;
                while i < N && mean[i].is_finite() {
                    i += 1;
                }
                if i < N {
                    return None;
                }
                Some(Self::from_parts(Mean::new(mean, None), *covariance.factor(), Lineage::FRESH))
            }
        }

        impl<const M: usize> Gate<M, $T> {
            /// [`thresholds`](Self::thresholds) at compile time, with `None` for any error.
            pub const fn constant(limits: [$T; M]) -> Option<Self> {
                let mut i = 0;
                while i < M && limits[i] >= 0.0 {
                    i += 1;
                }
                if i < M { None } else { Some(Self { limits }) }
            }
        }
    )+};
}

constants!(f32, f64);
