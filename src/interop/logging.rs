//! `defmt::Format`. As with `Debug`, a log shows means and matrices, never factors.

use defmt::{Format, Formatter, write};
use nalgebra::SMatrix;

use crate::distribution::{Covariance, Gaussian, Mvn};
use crate::filter::{ErrorState, Innovation};
use crate::model::Manifold;
use crate::model::parts::each_number;
use crate::number::{Real, entries};
use crate::statistics::{BlockMatrix, Ellipsoid, PrincipalAxes};

fn rows<const R: usize, const C: usize, T: Real>(matrix: &SMatrix<T, R, C>) -> [[T; C]; R] {
    matrix.transpose().data.0
}

macro_rules! log_as {
    ($type:ident<$($size:ident),+>, |$it:ident| $($message:tt)+) => {
        impl<$(const $size: usize,)+ T: Real + Format> Format for $type<$($size,)+ T> {
            fn format(&self, f: Formatter<'_>) {
                let $it = self;
                write!(f, $($message)+);
            }
        }
    };
}

log_as!(Covariance<N>, |it| "{}", rows(&it.matrix()));
log_as!(Gaussian<N>, |it| "mean {}, covariance {}", entries(it.mean()), it.covariance());
log_as!(Mvn<D1, D2>, |it| "mean1 {}, mean2 {}, cov11 {}, cov12 {}, cov22 {}",
    entries(it.mean1()), entries(it.mean2()),
    rows(&it.cov11()), rows(&it.cov12()), rows(&it.cov22()));
log_as!(
    Innovation<M>,
    |it| "residual {}, covariance {}, NIS {}, weight {}",
    entries(it.residual()),
    it.covariance(),
    it.nis(),
    it.weight()
);
log_as!(PrincipalAxes<N>, |it| "variances {}, axes {}", entries(it.variances()), it.axes().data.0);
log_as!(
    Ellipsoid<N>,
    |it| "centre {}, semi-axes {}, axes {}",
    entries(it.centre()),
    entries(&it.semi_axes()),
    it.axes().data.0
);
log_as!(BlockMatrix<D1, D2>, |it| "m11 {}, m12 {}, m21 {}, m22 {}",
    rows(&it.m11), rows(&it.m12), rows(&it.m21), rows(&it.m22));

/// The state is logged as the list of its numbers, in which a quaternion has w last.
impl<S: Manifold<Scalar = T>, const N: usize, T: Real + Format> Format for ErrorState<S, N, T> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "state ");
        each_number(self.state(), |x| write!(f, "{}, ", x));
        write!(f, "covariance {}", self.covariance());
    }
}
