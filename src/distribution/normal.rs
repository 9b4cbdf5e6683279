//! What `Gaussian` and `Mvn` share where a rank may have to be decided. This code serves every size at once.

use crate::error::Error;
use crate::factor::singular::room_to_settle;
use crate::factor::{FactorMut, FactorRef, Image, MatrixRef, split};
use crate::number::hints::rolled;
use crate::number::{Entries, Real, Scalar, Sum, check_overflow, check_rows, copy};

/// A view of a `Gaussian`, or of an `Mvn` as one distribution.
#[derive(Clone, Copy)]
pub struct Normal<'a, T> {
    pub mean: &'a [T],
    /// The largest magnitude that has gone into each component of the mean, if the covariance is singular.
    pub reach: Option<&'a [T]>,
    pub factor: FactorRef<'a, T>,
}

/// Which distribution to make from that of x: its first `copies` components, then A x + b + noise.
pub struct Map<'a, T> {
    pub copies: usize,
    pub a: MatrixRef<'a, T>,
    pub b: &'a [T],
    pub noise: FactorRef<'a, T>,
    /// Whether the result has two blocks, of which one may be read precisely.
    pub is_joint: bool,
}

impl<'a, T: Real> Map<'a, T> {
    pub fn new(a: MatrixRef<'a, T>, b: &'a [T]) -> Self {
        let noise = FactorRef::diagonal(&[]);
        Self { copies: 0, a, b, noise, is_joint: false }
    }
}

impl<T: Real> Normal<'_, T> {
    /// The size at which component i of the mean has been rounded.
    fn magnitude(&self, i: usize) -> T {
        self.reach
            .unwrap_or_default()
            .at_or_zero(i)
            .at_most(T::MAX)
            .at_least(self.mean.at(i).absolute())
    }

    /// For a result of `n` components from `k`.
    pub const fn room_to_map(n: usize, k: usize) -> usize {
        n * n + 3 * n + room_to_settle(n, k)
    }

    /// The mapped distribution, for finite A and b. It lives in `scratch`.
    #[inline(never)]
    pub fn map<'s>(&self, map: &Map<T>, scratch: &'s mut [T]) -> Result<Normal<'s, T>, Error> {
        let image =
            Image { copies: map.copies, noise: map.noise, ..Image::new(map.a, self.factor) };
        let (mut factor, scratch) = FactorMut::zero_in(scratch, image.len());
        let ([mean, reach], scratch) = split(scratch, image.len());
        copy(mean, self.mean.get(..map.copies).unwrap_or_default());
        map.a.add_product(self.mean, mean.after_mut(map.copies));
        mean.after_mut(map.copies).iter_mut().zip(map.b).for_each(|(mean, &b)| *mean += b);
        check_overflow(mean)?;

        factor.set_to_image(&image, map.is_joint, scratch)?;

        let factor = factor.into_ref();
        if factor.is_full_rank() {
            return Ok(Normal { mean, reach: None, factor });
        }
        let ([magnitude], _) = split(scratch, self.mean.len());
        magnitude.iter_mut().enumerate().for_each(|(i, magnitude)| *magnitude = self.magnitude(i));
        copy(reach, magnitude.get(..map.copies).unwrap_or_default());
        map.a.raise_to_largest_terms(magnitude, reach.after_mut(map.copies));
        Ok(Normal { mean, reach: Some(reach), factor })
    }

    pub const fn room_to_select(n: usize, k: usize) -> usize {
        n * k + Self::room_to_map(n, k)
    }

    /// The distribution of `len` of the components: `source(i)` becomes the i-th. They must differ.
    #[inline(never)]
    pub fn select<'s>(
        &self,
        len: usize,
        source: &dyn Fn(usize) -> usize,
        is_joint: bool,
        scratch: &'s mut [T],
    ) -> Result<Normal<'s, T>, Error> {
        let ([a], scratch) = split(scratch, len * self.mean.len());
        (0..len).for_each(|i| a.set(source(i) * len + i, T::ONE));
        self.map(&Map { is_joint, ..Map::new(MatrixRef::new(a, len), &[]) }, scratch)
    }

    /// Writes the independent coordinates w = U⁻¹(x − μ) of a point on the support. `scratch` holds three
    /// vectors. [`FactorRef::check_support`] asks more of a point that `is_evidence`.
    #[inline(never)]
    pub fn coordinates(
        &self,
        x: &[T],
        is_evidence: bool,
        w: &mut [T],
        scratch: &mut [T],
    ) -> Result<(), Error> {
        let ([offset, magnitude, n], _) = split(scratch, x.len());
        for (i, &x) in rolled(x.iter().enumerate()) {
            offset.set(i, x - self.mean.at(i));
            magnitude.set(i, self.magnitude(i).at_least(x.absolute()));
        }
        copy(w, offset);
        self.factor.solve(w);
        check_rows(x, x.len())?;
        check_overflow(w)?;
        self.factor.check_support(w, offset, magnitude, is_evidence, n)
    }

    /// Infinite off the support, and NaN for NaN. `scratch` holds four vectors.
    #[inline(never)]
    pub fn mahalanobis_squared(&self, x: &[T], scratch: &mut [T]) -> T {
        let ([w], scratch) = split(scratch, x.len());
        match self.coordinates(x, false, w, scratch) {
            Ok(()) => self.factor.squared_length_of_coordinates(w),
            Err(_) if x.iter().all(|x| x.absolute() <= T::INFINITY) => T::INFINITY,
            Err(_) => T::NAN,
        }
    }
}

/// Raises `reach` to that of the conditional mean μ₁ + U₁₂w.
///
/// Two roundings go into it: that of the sum itself, and that of x₂ − μ₂, whose `magnitude` the gain
/// K = U₁₂U₂₂⁻¹ passes on. `row` is scratch for one row of K.
pub fn reach_given<T: Real>(
    u12: &MatrixRef<T>,
    second: &FactorRef<T>,
    [w, magnitude]: [&[T]; 2],
    reach: &mut [T],
    row: &mut [T],
) {
    u12.raise_to_largest_terms(w, reach);
    for (i, reach) in rolled(reach.iter_mut().enumerate()) {
        for (j, &magnitude) in rolled(magnitude.iter().enumerate()) {
            let gain = u12.at(i, j) - Sum::dot(row, second.above(j)).value;
            row.set(j, gain);
            *reach = reach.at_least((gain * magnitude).absolute());
        }
    }
}
