//! Reading a closure such as `|x| x.attitude.xy()`, which names components of a state by its fields.
//!
//! The closure sees plain numbers, so what it does is found by trying it on chosen ones.

use core::array;

use nalgebra::{SMatrix, SVector};

use super::Manifold;
use super::parts::named;
use crate::error::Error;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Sum, entries, tolerance};

/// What stands for the index of something that is no component, where an error cannot be returned at once.
pub const NOT_A_COMPONENT: usize = usize::MAX;

/// A power of two, so that scaling by it is exact. It is beyond any bound that a closure might clamp a field to,
/// and leaves half of the range of `f32` to the coefficients.
const FAR: f64 = (1_u64 << 60) as f64;

/// The index of the component that each entry of `fields` is.
#[inline(always)]
pub fn picked<S: Manifold<Scalar = T>, const N: usize, const K: usize, T: Real>(
    fields: impl Fn(S) -> SVector<T, K>,
) -> Result<[usize; K], Error> {
    let of = |x: [T; N]| *entries(&fields(named(x.into())));
    let mut numbers = [T::ONE; N];
    (1..N).for_each(|i| numbers[i] = numbers[i - 1] + T::ONE);
    let found = of(numbers);
    let indices = found.map(|x| numbers.iter().position(|&number| number == x).unwrap_or(N));

    // Arithmetic can hit one of those numbers by chance. It then shows on large negative ones in the opposite
    // order, or on large positive ones with a NaN in every other field.
    let other = |number: T| T::narrowed(FAR) / (number + T::pi()) - T::narrowed(FAR);
    let others = numbers.map(other);
    let mut alone = [T::NAN; N];
    indices.iter().filter(|&&i| i < N).for_each(|&i| alone.set(i, -others.at(i)));
    let expected = found.map(other);
    let is_picked =
        !indices.contains(&N) && of(others) == expected && of(alone) == expected.map(|x| -x);
    if is_picked { Ok(indices) } else { Err(Error::NotAComponent) }
}

/// The A and b for which `fields` is A x + b.
#[inline(never)]
pub fn combined<S: Manifold<Scalar = T>, const N: usize, const K: usize, T: Real>(
    fields: impl Fn(S) -> SVector<T, K>,
) -> Result<(SMatrix<T, K, N>, SVector<T, K>), Error> {
    let (of, far) = (|x: [T; N]| *entries(&fields(named(x.into()))), T::narrowed(FAR));
    let (mut a, b) = ([[T::ZERO; K]; N], of([T::ZERO; N]));
    for j in counted(0, N) {
        // So far out, b rounds none of the coefficient's digits away.
        let mut x = [T::ZERO; N];
        x[j] = far;
        let image = of(x);
        a[j] = array::from_fn(|k| (image[k] - b[k]) / far);
    }
    // Whatever is not linear shows near zero or far from it, on one side or the other.
    for scale in rolled([T::ONE, -T::ONE, far, -far]) {
        let (mut x, mut divisor) = ([T::ZERO; N], T::pi());
        for x in rolled(&mut x) {
            (*x, divisor) = (scale / divisor, divisor + T::ONE);
        }
        for (k, &value) in rolled(of(x).iter().enumerate()) {
            let miss = counted(0, N).fold(Sum::from(b.at(k)), |sum, j| sum.plus(a[j].at(k) * x[j]));
            let miss = miss.plus(-value);
            if !(miss.value.is_nil() || miss.is_below(tolerance::accumulated())) {
                return Err(Error::NotAComponent);
            }
        }
    }
    Ok((a.into(), b.into()))
}
