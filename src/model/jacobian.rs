//! The Jacobian of a closure over dual numbers.
//!
//! A dual with W partials yields W columns, so the closure runs once for each W components of its argument.
//! A rotation varies by a turn in the outer frame, and a rotation in the result is measured in the same way.

use nalgebra::{SMatrix, SVector, Vector3};

use super::Manifold;
use super::manifold::{Part, each_part};
use super::point::{Point, each_rotation, set_three, three};
use super::rotation::{each, turn_of, turned};
use crate::number::hints::{counted, keep_rolled, rolled};
use crate::number::{Dual, Entries, Real, Scalar, tolerance};

/// The value of `f` at `x`, and its matrix of derivatives, exact to rounding.
///
/// ```
/// use condgauss::jacobian;
/// use condgauss::nalgebra::{self, RealField, matrix, vector};
///
/// let (polar, slope) = jacobian(&vector![0.0, 2.0], |x| vector![x.norm(), x.y.atan2(x.x)]);
/// assert_eq!((polar.x, slope), (2.0, matrix![0.0, 1.0; -0.5, 0.0]));
/// ```
///
/// Where `f` has no derivative, as `x.norm()` has none at zero, that entry is NaN or infinite, and a filter
/// refuses it. Where only a part of `f` has none, as in `x * x.norm()`, the entry is the limit from both sides.
/// That takes three more calls of `f`. [`Dual`] says what a branch in `f` does.
pub fn jacobian<const M: usize, const N: usize, T: Real>(
    x: &SVector<T, N>,
    f: impl Fn(&SVector<Dual<N, T>, N>) -> SVector<Dual<N, T>, M>,
) -> (SVector<T, M>, SMatrix<T, M, N>) {
    let mut columns = [[T::ZERO; M]; N];
    let value = differentiate(&Point::of(*x), f, &mut columns);
    (value.components.into(), columns.into())
}

/// Fills in the Jacobian of `f`, and returns its value.
#[inline(always)]
pub fn differentiate<const M: usize, const N: usize, const W: usize, T: Real, X, Y>(
    at: &Point<N, T>,
    f: impl Fn(&X) -> Y,
    columns: &mut [[T; M]; N],
) -> Point<M, T>
where
    X: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>>,
{
    let mut value = Point::ZERO;
    if !sweep(at, &f, &mut value, columns) {
        take_limits::<M, N, T, X>(at, columns, |at, columns| {
            sweep(at, &f, &mut { Point::ZERO }, columns);
        });
    }
    value
}

/// False if some derivative is not finite.
#[inline(never)]
fn sweep<const M: usize, const N: usize, const W: usize, T: Real, X, Y>(
    at: &Point<N, T>,
    f: &impl Fn(&X) -> Y,
    value: &mut Point<M, T>,
    columns: &mut [[T; M]; N],
) -> bool
where
    X: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>>,
{
    const { assert!(W > 0 || N == 0, "a dual needs at least one partial") };
    let (mut x, mut first, mut sum) = (at.value::<X>(), 0, T::ZERO);
    loop {
        vary(&mut x, first);
        let mut y = f(&x);
        for (k, column) in columns.iter_mut().skip(first).take(W).enumerate() {
            each_part(
                &mut y,
                #[inline(always)]
                |i, part| match part {
                    Part::Number(y) | Part::Angle(y) => {
                        column.set(i, y.partials().at(k));
                        sum += y.partials().at(k);
                    }
                    Part::Rotation(q) => {
                        let change = each(q, |y| y.partials().at(k));
                        let turn = turn_of(&change, &each(q, Dual::value));
                        set_three(column, i, &turn);
                        sum += turn.x + turn.y + turn.z;
                    }
                },
            );
        }
        first += W;
        if first >= N {
            value.take(&mut y);
            return sum.absolute() <= T::MAX;
        }
        keep_rolled();
    }
}

/// Lets the partials be those by the W components from `first` on.
#[inline(always)]
fn vary<const W: usize, T: Real>(x: &mut impl Manifold<Scalar = Dual<W, T>>, first: usize) {
    each_part(
        x,
        #[inline(always)]
        |i, part| match part {
            Part::Number(x) | Part::Angle(x) => x.seed(i.wrapping_sub(first), &[T::ONE]),
            Part::Rotation(rotation) => {
                // A small turn δ changes q by ½ δ·q.
                let (q, place) = (rotation.as_mut_unchecked(), i.wrapping_sub(first));
                let [x, y, z, w] = each(q, |x| x.value() * T::narrowed(0.5)).coords.into();
                q.i.seed(place, &[w, z, -y]);
                q.j.seed(place, &[-z, w, x]);
                q.k.seed(place, &[y, -x, w]);
                q.w.seed(place, &[-x, -y, -z]);
            }
        },
    );
}

/// Replaces each NaN by the limit of that derivative, if it is the same from both sides.
///
/// A NaN comes from 0·∞ or 0/0 in a part of the model, such as a norm at zero, while the whole may be smooth.
/// So the slopes are taken at h and −2h, and further out at 256h. Those of a smooth function differ in proportion
/// to the distance, or only by rounding. At a corner or a pole, the two sides differ however close they are.
#[cold]
#[inline(never)]
fn take_limits<const M: usize, const N: usize, T: Real, X: Manifold>(
    at: &Point<N, T>,
    columns: &mut [[T; M]; N],
    sweep: impl Fn(&Point<N, T>, &mut [[T; M]; N]),
) {
    let mut sides = [[[T::ZERO; M]; N]; 3];
    for (slopes, side) in rolled(sides.iter_mut().zip([1.0, -2.0, 256.0].map(T::narrowed))) {
        sweep(&nudged::<N, T, X>(at, side), slopes);
    }
    for j in counted(0, N) {
        fill_in(&mut columns[j], [&sides[0][j], &sides[1][j], &sides[2][j]]);
    }
}

#[inline(never)]
fn fill_in<T: Real>(column: &mut [T], [near, opposite, far]: [&[T]; 3]) {
    let size = rolled(far).fold(T::ZERO, |size, far| size.at_least(far.absolute()));
    for (i, entry) in rolled(column.iter_mut().enumerate()) {
        let (gap, trend) = (opposite.at(i) - near.at(i), far.at(i) - near.at(i));
        let allowed =
            trend.absolute() / tolerance::dominance() + tolerance::accumulated::<T>() * size;
        if !(entry.absolute() <= T::INFINITY) && gap.absolute() <= allowed {
            *entry = near.at(i) + gap / T::narrowed(3.0);
        }
    }
}

/// The point moved by a few of its last digits, or off zero. Each component moves by another share, so that
/// their differences move too.
fn nudged<const N: usize, T: Real, X: Manifold>(at: &Point<N, T>, side: T) -> Point<N, T> {
    let (mut moved, mut shares, mut share) = (*at, [T::ZERO; N], side * tolerance::rounding());
    for i in counted(0, N) {
        let size = at.components[i].absolute().at_least(T::SQRT_EPSILON);
        (shares[i], moved.components[i]) = (share, at.components[i] + share * size);
        share += side * T::EPSILON;
    }
    each_rotation::<X>(|i| {
        let turn: Vector3<T> = three(&shares, i);
        moved.set_rotation(i, &turned(&at.rotation(i), &turn).0);
    });
    moved
}
