//! Matrices and factors whose size is known only at run time.
//!
//! Like the lists of `Entries`, they cannot panic in a release build, and a read beyond their ends fails a debug
//! assertion.

use super::{Digits, split};
use crate::error::Error;
use crate::number::hints::{copied, counted, rolled};
use crate::number::loops::each;
use crate::number::{Entries, Real, Scalar, check_overflow, copy, is_carry_of};

/// A matrix that is stored column by column, `stride` entries apart.
#[derive(Clone, Copy)]
pub struct MatrixRef<'a, T> {
    entries: &'a [T],
    stride: usize,
    pub rows: usize,
}

impl<'a, T: Real> MatrixRef<'a, T> {
    pub fn new(entries: &'a [T], rows: usize) -> Self {
        Self { entries, stride: rows, rows }
    }

    pub fn of<const R: usize, const C: usize>(columns: &'a [[T; R]; C]) -> Self {
        Self::new(columns.as_flattened(), R)
    }

    /// Row i, given that there are `N` columns.
    #[inline(always)]
    pub fn copy_row<const N: usize>(&self, i: usize, row: &mut [T; N]) {
        match self.entries.try_into() {
            Ok(only_row) => *row = copied(only_row),
            Err(_) => each!(N, for k in 0..N => row[k] = self.entries.at(k * self.stride + i)),
        }
    }

    /// All its entries, if the columns lie back to back.
    pub fn entries(&self) -> &'a [T] {
        self.entries
    }

    #[inline(never)]
    pub fn column(&self, j: usize) -> &'a [T] {
        self.entries.after(j * self.stride).get(..self.rows).unwrap_or_default()
    }

    #[inline(never)]
    pub fn at(&self, i: usize, j: usize) -> T {
        debug_assert!(i < self.rows, "row {i} of {} is read", self.rows);
        self.entries.at(j * self.stride + i)
    }

    /// Raises each of `largest` to the largest term in its row of A·x, the size at which that row
    /// is rounded.
    pub fn raise_to_largest_terms(&self, x: &[T], largest: &mut [T]) {
        for (j, &x) in rolled(x.iter().enumerate()) {
            for (largest, &a) in rolled(largest.iter_mut().zip(self.column(j))) {
                *largest = largest.at_least((a * x).absolute());
            }
        }
    }

    /// y ← y + A·x. No zero is skipped, so a NaN or an infinity in x shows in every row.
    #[inline]
    pub fn add_product(&self, x: &[T], y: &mut [T]) {
        for (j, &x) in x.iter().enumerate() {
            add_scaled(y, x, self.column(j));
        }
    }
}

/// y ← y + a·x.
#[inline(never)]
pub fn add_scaled<T: Real>(y: &mut [T], a: T, x: &[T]) {
    for (y, &x) in rolled(y.iter_mut().zip(x)) {
        *y += x * a;
    }
}

/// A factor U D Uᵀ to read. Only the entries of U above the diagonal are looked at.
#[derive(Clone, Copy)]
pub struct FactorRef<'a, T> {
    u: &'a [T],
    stride: usize,
    pub d: &'a [T],
    pub(super) digits: Digits,
}

impl<'a, T: Real> FactorRef<'a, T> {
    #[inline]
    pub fn new(u: &'a [T], d: &'a [T], digits: Digits) -> Self {
        Self { u, stride: d.len(), d, digits }
    }

    /// With U = I. Without pivots, it stands for no noise at all.
    #[inline]
    pub fn diagonal(d: &'a [T]) -> Self {
        Self::new(&[], d, Digits::OWN)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.d.len()
    }

    #[inline]
    pub(super) fn is_from_f32(&self) -> bool {
        self.digits == Digits::F32
    }

    /// The digits, which mean nothing without constraints.
    #[inline]
    pub(super) fn digits_of_constraints(&self) -> Digits {
        if self.is_from_f32() && self.has_constraints() { Digits::F32 } else { Digits::OWN }
    }

    /// False where U is known to be the identity.
    #[inline]
    pub fn has_columns(&self) -> bool {
        !self.u.is_empty()
    }

    /// U by columns, of which only the entries above the diagonal count. `None` where it is known to be the identity.
    pub fn correlation(&self) -> Option<&'a [T]> {
        self.has_columns().then_some(self.u)
    }

    /// The entries of column j above the diagonal.
    #[cfg_attr(optimised_for = "size", inline(never))]
    pub fn above(&self, j: usize) -> &'a [T] {
        self.u.after(j * self.stride).get(..j).unwrap_or_default()
    }

    /// Uᵢⱼ, for i ≤ j.
    #[cfg_attr(optimised_for = "size", inline(never))]
    pub fn at(&self, i: usize, j: usize) -> T {
        if i == j { T::ONE } else { self.above_diagonal(i, j) }
    }

    /// Uᵢⱼ, for i < j.
    #[cfg_attr(optimised_for = "size", inline(never))]
    pub fn above_diagonal(&self, i: usize, j: usize) -> T {
        debug_assert!(i < j && j < self.len(), "U has no entry ({i}, {j}) above its diagonal");
        // A diagonal factor has no columns.
        self.u.at_or_zero(j * self.stride + i)
    }

    #[inline]
    pub fn rank(&self) -> usize {
        rolled(self.d).filter(|d| !d.is_nil()).count()
    }

    #[inline(never)]
    pub fn is_full_rank(&self) -> bool {
        rolled(self.d).all(|d| !d.is_nil())
    }

    /// Σᵢⱼ = Σₖ dₖUᵢₖUⱼₖ, with the same bits as Σⱼᵢ.
    #[inline(never)]
    pub fn entry(&self, i: usize, j: usize) -> T {
        let (i, j) = (i.min(j), i.max(j));
        let mut sum = T::ZERO + self.d.at(j) * self.at(i, j);
        let mut column = j * self.stride;
        for &d in self.d.after(j + 1) {
            column += self.stride;
            sum += d * self.u.at_or_zero(column + i) * self.u.at_or_zero(column + j);
        }
        sum
    }

    /// Σᵢᵢ, with the bits of [`entry`](Self::entry) in half its time.
    #[inline(never)]
    pub fn variance(&self, i: usize) -> T {
        let (mut sum, mut place) = (self.d.at(i), i * self.stride + i);
        for &d in rolled(self.d.after(i + 1)) {
            place += self.stride;
            let Some(&u) = self.u.get(place) else { break };
            sum += d * u * u;
        }
        sum
    }

    #[inline]
    pub fn variances(&self, variances: &mut [T]) {
        counted(0, self.len()).for_each(|i| variances.set(i, self.variance(i)));
    }

    /// Infinite unless all are finite.
    #[cold]
    #[inline(never)]
    pub fn largest_variance(&self) -> T {
        let finite = |x: T| if x <= T::MAX { x } else { T::INFINITY };
        counted(0, self.len()).fold(T::ZERO, |most, i| most.at_least(finite(self.variance(i))))
    }

    /// Whether some component is an exact function of others. One that is constant does not count.
    #[inline(never)]
    pub fn has_constraints(&self) -> bool {
        (0..self.len()).any(|j| self.d.at(j).is_nil() && !self.is_constant(j))
    }

    /// Whether the pivot and the row of component j are all zeros.
    #[inline(never)]
    pub fn is_constant(&self, j: usize) -> bool {
        self.d.at(j).is_nil() && (j + 1..self.len()).all(|k| self.at(j, k).is_nil())
    }

    /// A joint's factor as that of the Schur complement Σ/Σ₂₂, the block U₁₂, and the factor of Σ₂₂.
    pub fn blocks(&self, first: usize) -> (Self, MatrixRef<'a, T>, Self) {
        let (d1, d2) = self.d.split_at_checked(first).unwrap_or_default();
        let right = self.u.after(first * self.stride);
        let u12 = MatrixRef { entries: right, stride: self.stride, rows: first };
        (Self { d: d1, ..*self }, u12, Self { u: right.after(first), d: d2, ..*self })
    }
}

/// A factor to change.
pub struct FactorMut<'a, T> {
    u: &'a mut [T],
    pub d: &'a mut [T],
    digits: Digits,
}

impl<'a, T: Real> FactorMut<'a, T> {
    #[inline]
    pub fn new(u: &'a mut [T], d: &'a mut [T], digits: Digits) -> Self {
        Self { u, d, digits }
    }

    /// A zero factor of `len` components, from the first `len`² + `len` entries of `scratch`, and the
    /// rest of that.
    #[inline(never)]
    pub fn zero_in(scratch: &'a mut [T], len: usize) -> (Self, &'a mut [T]) {
        let ([u], scratch) = split(scratch, len * len);
        let ([d], scratch) = split(scratch, len);
        (Self::new(u, d, Digits::OWN), scratch)
    }

    #[inline]
    pub fn into_ref(self) -> FactorRef<'a, T> {
        FactorRef::new(self.u, self.d, self.digits)
    }

    /// Fails unless every variance is finite.
    pub fn check_overflow(&self) -> Result<(), Error> {
        check_overflow(&[self.as_ref().largest_variance()])
    }

    #[inline(never)]
    pub fn as_ref(&self) -> FactorRef<'_, T> {
        FactorRef::new(self.u, self.d, self.digits)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.d.len()
    }

    /// The entries of column j above the diagonal.
    #[inline(never)]
    pub fn above_mut(&mut self, j: usize) -> &mut [T] {
        self.u.after_mut(j * self.d.len()).get_mut(..j).unwrap_or_default()
    }

    /// Sets Uᵢⱼ, for i < j.
    #[inline]
    pub fn set(&mut self, i: usize, j: usize, value: T) {
        self.u.set(j * self.d.len() + i, value);
    }

    /// Writes `block` on the diagonal, from component `first` on, as far as it fits.
    #[inline(never)]
    pub fn place(&mut self, first: usize, block: &FactorRef<T>) {
        self.inherit_cast(block);
        copy(self.d.after_mut(first), block.d);
        for j in counted(0, block.len()) {
            let start = (first + j) * self.d.len() + first;
            copy(self.u.after_mut(start), block.above(j));
        }
    }

    /// Takes the leading block of `other`.
    #[cfg(feature = "singular")]
    #[inline]
    pub fn assign(&mut self, other: &FactorRef<T>) {
        self.digits = Digits::OWN;
        self.place(0, other);
    }

    /// For a factor that is made from `source`, whose constraints it may inherit.
    #[inline]
    pub(super) fn inherit_cast(&mut self, source: &FactorRef<T>) {
        self.digits = self.digits.and(source.digits);
    }

    /// Makes this the zero matrix.
    #[inline(never)]
    pub fn clear(&mut self) {
        for j in counted(0, self.len()) {
            self.d.set(j, T::ZERO);
            self.above_mut(j).fill(T::ZERO);
        }
    }

    /// Zeroes each carry that no longer fits its number. Returns the digits of the constraints that are left.
    #[inline(never)]
    pub(super) fn tidy(&mut self) -> Digits {
        let n = self.len();
        for j in counted(0, n) {
            for i in counted(0, j + 1) {
                let carry = self.u.at(i * n + j);
                if !carry.is_positive_zero() {
                    let number = if i == j { self.d.at(j) } else { self.u.at(j * n + i) };
                    self.u.set(i * n + j, if is_carry_of(number, carry) { carry } else { T::ZERO });
                }
            }
        }
        self.as_ref().digits_of_constraints()
    }
}
