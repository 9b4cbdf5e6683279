//! `Debug` and `Display`: means and covariance matrices, never factors. A width or a precision
//! applies to each number.

use core::fmt::{self, Debug, Display, Formatter};

use nalgebra::{SMatrix, SVector};

use crate::distribution::{Covariance, Gaussian, Mvn};
use crate::number::Real;

impl<const N: usize, T: Real> Debug for Covariance<N, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Covariance").field(&Rows(self.matrix())).finish()
    }
}

impl<const N: usize, T: Real> Debug for Gaussian<N, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gaussian")
            .field("mean", &Rows::of_vector(self.mean()))
            .field("covariance", &Rows(self.covariance().matrix()))
            .finish()
    }
}

impl<const D1: usize, const D2: usize, T: Real> Debug for Mvn<D1, D2, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mvn")
            .field("mean1", &Rows::of_vector(self.mean1()))
            .field("mean2", &Rows::of_vector(self.mean2()))
            .field("cov11", &Rows(self.cov11()))
            .field("cov12", &Rows(self.cov12()))
            .field("cov22", &Rows(self.cov22()))
            .finish()
    }
}

/// `[1, 1; 1, 4]`
impl<const N: usize, T: Real> Display for Covariance<N, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(&Rows(self.matrix()), f)
    }
}

/// `mean [0, 1], covariance [1, 1; 1, 4]`
impl<const N: usize, T: Real> Display for Gaussian<N, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        labelled(
            f,
            &[("mean ", &Rows::of_vector(self.mean())), (", covariance ", self.covariance())],
        )
    }
}

/// `mean1 [0], mean2 [1], cov11 [1], cov12 [1], cov22 [4]`
impl<const D1: usize, const D2: usize, T: Real> Display for Mvn<D1, D2, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        labelled(
            f,
            &[
                ("mean1 ", &Rows::of_vector(self.mean1())),
                (", mean2 ", &Rows::of_vector(self.mean2())),
                (", cov11 ", &Rows(self.cov11())),
                (", cov12 ", &Rows(self.cov12())),
                (", cov22 ", &Rows(self.cov22())),
            ],
        )
    }
}

fn labelled(f: &mut Formatter<'_>, parts: &[(&str, &dyn Display)]) -> fmt::Result {
    parts.iter().try_for_each(|(label, part)| f.write_str(label).and_then(|()| part.fmt(f)))
}

/// A matrix on one line, as `matrix!` takes it.
struct Rows<T, const R: usize, const C: usize>(SMatrix<T, R, C>);

impl<T: Real, const C: usize> Rows<T, 1, C> {
    fn of_vector(vector: &SVector<T, C>) -> Self {
        Self(vector.transpose())
    }
}

impl<T: Real, const R: usize, const C: usize> Rows<T, R, C> {
    fn write(
        &self,
        f: &mut Formatter<'_>,
        number: fn(&T, &mut Formatter<'_>) -> fmt::Result,
    ) -> fmt::Result {
        f.write_str("[")?;
        for i in 0..R {
            for (j, column) in self.0.data.0.iter().enumerate() {
                f.write_str(match (i, j) {
                    (0, 0) => "",
                    (_, 0) => "; ",
                    _ => ", ",
                })?;
                number(&column[i], f)?;
            }
        }
        f.write_str("]")
    }
}

impl<T: Real, const R: usize, const C: usize> Debug for Rows<T, R, C> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, Debug::fmt)
    }
}

impl<T: Real, const R: usize, const C: usize> Display for Rows<T, R, C> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, Display::fmt)
    }
}
