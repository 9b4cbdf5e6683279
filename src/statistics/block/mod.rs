//! General square matrices in four blocks.

mod lu;

use core::array;
use core::ops::Mul;

use nalgebra::SMatrix;

use crate::error::Error;
use crate::factor::{MatrixRef, lend, split};
use crate::number::{Entries, Real, Scalar, all_finite, check_overflow, product};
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

impl<const D1: usize, const D2: usize, T: Real> BlockMatrix<D1, D2, T> {
    /// The identity matrix.
    pub fn identity() -> Self {
        Self::from_fn(&|i, j| if i == j { T::ONE } else { T::ZERO })
    }

    /// E − FH⁻¹G, which may itself be singular.
    pub fn schur_complement(&self) -> Result<SMatrix<T, D1, D1>, Error> {
        self.eliminate().map(|(complement, _)| complement)
    }

    /// The three factors that eliminating with H leaves. The complement may be singular.
    pub fn decompose(&self) -> Result<BlockFactors<D1, D2, T>, Error> {
        let (m11, m21) = self.eliminate()?;
        let m12 = solve(&self.m22.transpose(), &self.m12.transpose())?.transpose();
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
        let (n, mut inverse) = (D1 + D2, Err(Error::Overflow));
        self.with_whole_factored(n * n, |lu, scratch| {
            let ([columns], _) = split(scratch, n * n);
            for j in 0..n {
                columns.set(j * n + j, T::ONE);
                lu.solve(columns.after_mut(j * n));
            }
            inverse = Self::computed(&|i, j| columns.at(j * n + i));
        })?;
        inverse
    }

    /// |E − FH⁻¹G| |H|.
    ///
    /// # Errors
    /// [`Error::SingularComplement`] where the determinant is zero up to rounding, beside those of
    /// every method.
    pub fn determinant(&self) -> Result<T, Error> {
        let mut determinant = T::NAN;
        self.with_whole_factored(0, |lu, _| determinant = lu.determinant())?;
        check_overflow(&[determinant]).map(|()| determinant)
    }

    /// The Schur complement and H⁻¹G.
    fn eliminate(&self) -> Result<(SMatrix<T, D1, D1>, SMatrix<T, D2, D1>), Error> {
        self.check_finite()?;
        let solved = solve(&self.m22, &self.m21)?;
        let complement = self.m11 - product(&self.m12, &solved);
        check_overflow(complement.data.0.as_flattened()).map(|()| (complement, solved))
    }

    /// Pivots across the blocks, since the block formulas cancel where H is small.
    #[inline(always)]
    fn with_whole_factored(
        &self,
        room: usize,
        mut look: impl FnMut(&Lu<T>, &mut [T]),
    ) -> Result<(), Error> {
        self.check_finite()?;
        solve(&self.m22, &SMatrix::<T, D2, 0>::zeros())?;
        lend(Lu::<T>::room(D1 + D2) + room, |scratch| {
            let ([own], scratch) = split(scratch, Lu::<T>::room(D1 + D2));
            look(
                &Lu::new(D1 + D2, &|i, j| self.at(i, j), Error::SingularComplement, own)?,
                scratch,
            );
            Ok(())
        })
    }

    fn check_finite(&self) -> Result<(), Error> {
        const { assert!(D1 <= 64 && D2 <= 64, "condgauss supports at most 64 components in a block") };
        let blocks =
            [self.m11.as_slice(), self.m12.as_slice(), self.m21.as_slice(), self.m22.as_slice()];
        if blocks.into_iter().all(all_finite) {
            return Ok(());
        }
        let is_finite = |i: usize| (0..D1 + D2).all(|j| all_finite(&[self.at(i, j)]));
        (0..D1 + D2)
            .find(|&i| !is_finite(i))
            .map_or(Ok(()), |component| Err(Error::NotFinite { component }))
    }

    fn at(&self, i: usize, j: usize) -> T {
        match (i.checked_sub(D1), j.checked_sub(D1)) {
            (None, None) => self.m11.data.0.get(j).map_or(T::ZERO, |column| column.at(i)),
            (None, Some(j)) => self.m12.data.0.get(j).map_or(T::ZERO, |column| column.at(i)),
            (Some(i), None) => self.m21.data.0.get(j).map_or(T::ZERO, |column| column.at(i)),
            (Some(i), Some(j)) => self.m22.data.0.get(j).map_or(T::ZERO, |column| column.at(i)),
        }
    }

    fn from_fn(entry: &dyn Fn(usize, usize) -> T) -> Self {
        Self {
            m11: array::from_fn(|j| array::from_fn(|i| entry(i, j))).into(),
            m12: array::from_fn(|j| array::from_fn(|i| entry(i, D1 + j))).into(),
            m21: array::from_fn(|j| array::from_fn(|i| entry(D1 + i, j))).into(),
            m22: array::from_fn(|j| array::from_fn(|i| entry(D1 + i, D1 + j))).into(),
        }
    }

    /// For entries that may have overflowed.
    pub(super) fn computed(entry: &dyn Fn(usize, usize) -> T) -> Result<Self, Error> {
        let matrix = Self::from_fn(entry);
        matrix.check_finite().map(|()| matrix).or(Err(Error::Overflow))
    }
}

impl<const D1: usize, const D2: usize, T: Real> Mul for BlockMatrix<D1, D2, T> {
    type Output = Self;

    fn mul(self, right: Self) -> Self {
        Self::from_fn(&|i, j| {
            (0..D1 + D2).fold(T::ZERO, |sum, k| sum + self.at(i, k) * right.at(k, j))
        })
    }
}

/// H⁻¹B, for a finite H.
fn solve<const R: usize, const C: usize, T: Real>(
    h: &SMatrix<T, R, R>,
    b: &SMatrix<T, R, C>,
) -> Result<SMatrix<T, R, C>, Error> {
    let (h, mut solved) = (MatrixRef::of(&h.data.0), b.data.0);
    lend(Lu::<T>::room(R), |scratch| {
        let lu = Lu::new(R, &|i, j| h.at(i, j), Error::SingularBlock, scratch)?;
        solved.iter_mut().for_each(|column| lu.solve(column));
        Ok(())
    })?;
    check_overflow(solved.as_flattened()).map(|()| solved.into())
}
