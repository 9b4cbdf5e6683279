//! General square matrices in four blocks.

mod lu;

use core::array;
use core::ops::Mul;

use nalgebra::SMatrix;

use crate::factor::{Matrix, Pair, Shape, Split, Whole, check_finite, check_rows, product};
use crate::{Error, Real};
use lu::Lu;

/// A square matrix [E F; G H], not necessarily symmetric, whose diagonal blocks have `D1` and `D2`
/// rows.
///
/// A block counts as singular if rounding its entries could make it so, whatever the units of its
/// rows and columns. Each method costs O((D1 + D2)³), and fails with [`Error::NotFinite`] for such an
/// entry, [`Error::SingularBlock`] for a singular H, or [`Error::Overflow`].
///
/// ```
/// use condgauss::{BlockMatrix, nalgebra::{self, matrix}};
///
/// let m = BlockMatrix { m11: matrix![4.0], m12: matrix![2.0], m21: matrix![3.0], m22: matrix![2.0] };
/// assert_eq!(m.schur_complement()?, matrix![1.0]);
/// assert_eq!(m.determinant()?, 2.0);
/// assert_eq!(m.inverse()? * m, BlockMatrix::identity());
///
/// let factors = m.decompose()?;
/// assert_eq!(factors.upper * factors.diagonal * factors.lower, m);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlockMatrix<const D1: usize, const D2: usize, T: Real = f64> {
    /// E, the upper left block.
    pub m11: SMatrix<T, D1, D1>,
    /// F, the upper right block.
    pub m12: SMatrix<T, D1, D2>,
    /// G, the lower left block.
    pub m21: SMatrix<T, D2, D1>,
    /// H, the lower right block.
    pub m22: SMatrix<T, D2, D2>,
}

/// A [`BlockMatrix`] as the product `upper * diagonal * lower`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlockFactors<const D1: usize, const D2: usize, T: Real = f64> {
    /// [I, FH⁻¹; 0, I].
    pub upper: BlockMatrix<D1, D2, T>,
    /// [E − FH⁻¹G, 0; 0, H].
    pub diagonal: BlockMatrix<D1, D2, T>,
    /// [I, 0; H⁻¹G, I].
    pub lower: BlockMatrix<D1, D2, T>,
}

type Joined<const D1: usize, const D2: usize, T> = Matrix<Split<D1, D2>, Split<D1, D2>, T>;

impl<const D1: usize, const D2: usize, T: Real> BlockMatrix<D1, D2, T> {
    /// The identity matrix.
    pub fn identity() -> Self {
        Self::split(&Split::array(Split::unit))
    }

    /// E − FH⁻¹G, which may itself be singular.
    pub fn schur_complement(&self) -> Result<SMatrix<T, D1, D1>, Error> {
        self.eliminate().map(|(complement, _)| complement)
    }

    /// The three factors that eliminating with H leaves. The complement may be singular.
    pub fn decompose(&self) -> Result<BlockFactors<D1, D2, T>, Error> {
        let (m11, m21) = self.eliminate()?;
        let transposed =
            Lu::<Whole<D2>, T>::new(self.m22.transpose().data.0, Error::SingularBlock)?;
        let m12 = solve(&transposed, &self.m12.transpose())?.transpose();
        let identity = Self::identity();
        Ok(BlockFactors {
            upper: Self { m12, ..identity },
            diagonal: Self { m11, m22: self.m22, ..identity },
            lower: Self { m21, ..identity },
        })
    }

    /// The inverse, whose upper left block is that of the Schur complement.
    ///
    /// # Errors
    /// [`Error::SingularComplement`], beside those of every method.
    pub fn inverse(&self) -> Result<Self, Error> {
        let lu = self.factor_whole()?;
        Self::from_whole(&Split::array(|j| lu.solve(Split::unit(j))))
    }

    /// |E − FH⁻¹G| |H|.
    ///
    /// # Errors
    /// [`Error::SingularComplement`] where the determinant is zero up to rounding, beside those of
    /// every method.
    pub fn determinant(&self) -> Result<T, Error> {
        let determinant = self.factor_whole()?.determinant();
        if determinant.is_finite() { Ok(determinant) } else { Err(Error::Overflow) }
    }

    /// The Schur complement and H⁻¹G.
    fn eliminate(&self) -> Result<(SMatrix<T, D1, D1>, SMatrix<T, D2, D1>), Error> {
        let solved = solve(&self.factor_corner()?, &self.m21)?;
        Ok((finite(self.m11 - self.m12 * solved)?, solved))
    }

    fn factor_corner(&self) -> Result<Lu<Whole<D2>, T>, Error> {
        check_rows::<Split<D1, D2>, Split<D1, D2>, T>(&self.joined())?;
        Lu::new(self.m22.data.0, Error::SingularBlock)
    }

    /// Pivots across the blocks, since the block formulas cancel where H is small.
    fn factor_whole(&self) -> Result<Lu<Split<D1, D2>, T>, Error> {
        self.factor_corner()?;
        Lu::new(self.joined(), Error::SingularComplement)
    }

    fn joined(&self) -> Joined<D1, D2, T> {
        Pair(
            array::from_fn(|j| Pair(self.m11.data.0[j], self.m21.data.0[j])),
            array::from_fn(|j| Pair(self.m12.data.0[j], self.m22.data.0[j])),
        )
    }

    fn split(Pair(left, right): &Joined<D1, D2, T>) -> Self {
        Self {
            m11: left.map(|column| column.0).into(),
            m12: right.map(|column| column.0).into(),
            m21: left.map(|column| column.1).into(),
            m22: right.map(|column| column.1).into(),
        }
    }

    /// For a computed matrix, which may have overflowed.
    pub(crate) fn from_whole(whole: &Joined<D1, D2, T>) -> Result<Self, Error> {
        check_rows::<Split<D1, D2>, Split<D1, D2>, T>(whole).or(Err(Error::Overflow))?;
        Ok(Self::split(whole))
    }
}

impl<const D1: usize, const D2: usize, T: Real> Mul for BlockMatrix<D1, D2, T> {
    type Output = Self;

    fn mul(self, right: Self) -> Self {
        let left = self.joined();
        let right = right.joined();
        Self::split(&Split::array(|j| product::<Split<D1, D2>, Split<D1, D2>, T>(&left, &right[j])))
    }
}

fn solve<const R: usize, const C: usize, T: Real>(
    lu: &Lu<Whole<R>, T>,
    b: &SMatrix<T, R, C>,
) -> Result<SMatrix<T, R, C>, Error> {
    finite(b.data.0.map(|column| lu.solve(column)).into())
}

fn finite<const R: usize, const C: usize, T: Real>(
    result: SMatrix<T, R, C>,
) -> Result<SMatrix<T, R, C>, Error> {
    check_finite(&result).map(|()| result).or(Err(Error::Overflow))
}
