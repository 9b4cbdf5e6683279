//! The Jacobian of a closure over dual numbers.
//!
//! A dual with W partials yields W columns, so the closure runs once for each W components of its argument.
//! A rotation varies by a turn in the outer frame, and a rotation in the result is measured in the same way. Poses and
//! users' manifolds do not get here, since `slopes.rs` turns them into vectors first.

use nalgebra::{SMatrix, SVector};

use super::Manifold;
use super::limits::{self, Offset, Output, Sample};
use super::parts::{Part, each_curved, each_part};
use super::point::{Point, set_three};
use super::rotation::{each, turn_of};
use crate::number::hints::{counted, keep_rolled, rolled};
use crate::number::{Dual, Entries, Real, Scalar, Trace};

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
/// `f` is also called at a point nearby, to see whether it takes the same branches there. Each component moves by up
/// to 7 % of its size or of 1, whichever is larger, and in `f64` by 0.05 %. Then:
///
/// | At `x`, `f` has | The derivative is |
/// |---|---|
/// | A corner or a pole, as `x.norm()` has at zero | NaN or infinite, and a filter refuses it |
/// | One in a part only, as in `x * x.norm()` | The limit from both sides |
/// | One of nalgebra's special cases, as `from_scaled_axis` and `slerp` have near no rotation | The limit from both sides, or NaN if there is none |
/// | The corner of `abs`, `min`, `max` or `clamp` | That of the steeper side, so a state on its bound keeps its slope |
/// | A branch for this one point, such as `if x == 0.0` | The limit from both sides, or that of the branch if there is none |
/// | A term of `default_epsilon` in its value, as `from_matrix` has | That of the chain rule if points nearby confirm it, and otherwise NaN |
/// | Any other branch of your own | That of the branch |
///
/// A limit takes three more Jacobians, and about twenty single calls of `f` to choose their points.
pub fn jacobian<const M: usize, const N: usize, T: Real>(
    x: &SVector<T, N>,
    f: impl Fn(&SVector<Dual<N, T>, N>) -> SVector<Dual<N, T>, M>,
) -> (SVector<T, M>, SMatrix<T, M, N>) {
    let mut columns = [[T::ZERO; M]; N];
    let value = differentiate(&Point::of(*x), f, &mut columns);
    (value.components.into(), columns.into())
}

/// Fills in the Jacobian of `f`, which starts as zeros, and returns its value.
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
    differentiate_with_rounding::<false, M, N, W, T, X, Y>(at, f, columns, &mut [T::ZERO; M])
}

/// The same, and if it `TRACKS` them, what the additions in `f` have `lost` of its value, to first order.
#[inline(always)]
pub fn differentiate_with_rounding<
    const TRACKS: bool,
    const M: usize,
    const N: usize,
    const W: usize,
    T: Real,
    X,
    Y,
>(
    at: &Point<N, T>,
    f: impl Fn(&X) -> Y,
    columns: &mut [[T; M]; N],
    lost: &mut [T; M],
) -> Point<M, T>
where
    X: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>>,
{
    let mut found = Findings::NONE;
    if TRACKS {
        found = sweep::<TRACKS, M, N, W, T, X, Y>(
            (at, None),
            &f,
            Pass::Rounding,
            found,
            core::slice::from_mut(lost),
            None,
        );
        // Through a pole the first order means nothing, and the value stands as it is.
        counted(0, M).for_each(|i| {
            lost.edit(i, |lost| if lost.absolute() <= T::MAX { lost } else { T::ZERO })
        });
    }
    let nearby = sweep::<TRACKS, M, N, W, T, X, Y>(
        (at, Some(Offset::widest())),
        &f,
        Pass::Trace,
        found,
        &mut [],
        None,
    );
    // The slopes start with the first variable that was used nearby. If an earlier one is used here, the findings will differ.
    let mut value = Point::ZERO;
    let own = sweep::<TRACKS, M, N, W, T, X, Y>(
        (at, None),
        &f,
        Pass::Slopes,
        nearby,
        columns,
        Some((&mut value, &mut [])),
    );
    if own != nearby || own.marks & Trace::TURNED_BY_GUARD != 0 {
        take_limits::<TRACKS, M, N, W, T, X, Y>(at, &f, columns);
    }
    value
}

/// A point, or one at an offset from it.
type Place<'a, const N: usize, T> = (&'a Point<N, T>, Option<Offset<T>>);

/// What a [`sweep`] is for. All but `Slopes` call the closure once.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Slopes,
    Trace,
    /// See [`Trace::WIDENS_TOLERANCES`].
    TraceWithWiderTolerances,
    /// Leaves in the first column what the additions have rounded away.
    Rounding,
}

/// What the traces of all outputs have in common with those at any point where the closure takes the same branches.
#[derive(Clone, Copy, PartialEq)]
struct Findings {
    /// Those of all the traces together.
    marks: u32,
    /// A hash of each trace in turn. A slope that is not finite changes it.
    hash: u32,
}

impl Findings {
    /// Any variable may be used.
    const NONE: Self = Self { marks: u32::MAX, hash: 0 };
}

/// Runs the closure, and fills the `columns`, which start as zeros, from the first variable that was used `before`. It can
/// also write down the `result`, and the trace of each component.
///
/// This is its only call, so that the compiler inlines it, and unless it `TRACKS` rounding its
/// additions are compiled without that.
#[inline(never)]
fn sweep<const TRACKS: bool, const M: usize, const N: usize, const W: usize, T: Real, X, Y>(
    (at, offset): Place<N, T>,
    f: &impl Fn(&X) -> Y,
    pass: Pass,
    before: Findings,
    columns: &mut [[T; M]],
    result: Option<(&mut Point<M, T>, &mut [Output<T>])>,
) -> Findings
where
    X: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>>,
{
    const { assert!(W > 0 || N == 0, "a dual needs at least one partial") };
    let (marks, unit) = match pass {
        Pass::Rounding if TRACKS => (Trace::TRACKS_ROUNDING, T::ZERO),
        Pass::TraceWithWiderTolerances => (Trace::WIDENS_TOLERANCES, T::ONE),
        _ => (0, T::ONE),
    };
    let end = if pass == Pass::Slopes { N } else { 0 };
    // A variable that no output depends on needs no call.
    let next_used = |first: usize, used: u32| {
        first
            + if W < N && first < end { Trace::unused_from(first, used) / W.max(1) * W } else { 0 }
    };
    let (mut x, mut first, mut sum) = (at.value::<X>(), next_used(0, before.marks), T::ZERO);
    if let Some(offset) = offset {
        // Only the components that the closure uses are worked out.
        each_part(
            &mut x,
            #[inline(always)]
            |i, part| match part {
                Part::Number(x) | Part::Angle(x) => *x = offset.component(i, x.value()).into(),
                Part::Rotation(q) => {
                    *q.as_mut_unchecked() =
                        each(&offset.rotation(i, each(q, Dual::value)), From::from)
                }
                Part::Other { .. } => {}
            },
        );
    }
    loop {
        vary(&mut x, marks, first, unit);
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
                    Part::Other { .. } => {}
                },
            );
        }
        let mut used = 0;
        take_traces(
            &mut y,
            #[inline(always)]
            |_, trace| used |= trace.marks,
        );
        first = next_used(first + W, used);
        if first >= end || W >= N {
            let (mut hash, outputs) = (
                u32::from(!(sum.absolute() <= T::MAX)),
                result.map_or(&mut [][..], |(value, outputs)| {
                    value.take(&mut y);
                    outputs
                }),
            );
            take_traces(
                &mut y,
                #[inline(always)]
                |_, trace| hash = (hash.rotate_left(7) ^ trace.marks).wrapping_add(trace.paths),
            );
            if !outputs.is_empty() {
                take_traces(
                    &mut y,
                    #[inline(always)]
                    |i, trace| {
                        outputs.get_mut(i).into_iter().for_each(|output| output.trace = trace)
                    },
                );
            }
            return Findings { marks: used, hash };
        }
        keep_rolled();
    }
}

/// Lets the partials be `unit` times those by the W components from `first` on.
#[inline(always)]
fn vary<const W: usize, T: Real>(
    x: &mut impl Manifold<Scalar = Dual<W, T>>,
    marks: u32,
    first: usize,
    unit: T,
) {
    each_part(
        x,
        #[inline(always)]
        |i, part| match part {
            Part::Number(x) | Part::Angle(x) => {
                x.seed(Trace::variable(i, marks), i.wrapping_sub(first), &[unit])
            }
            Part::Rotation(rotation) => {
                // A small turn δ changes q by ½ δ·q.
                let (q, place) = (rotation.as_mut_unchecked(), i.wrapping_sub(first));
                let [x, y, z, w] = each(q, |x| x.value() * (T::narrowed(0.5) * unit)).coords.into();
                let trace = Trace::variable(i, marks | Trace::of_variables(i, 3));
                q.i.seed(trace, place, &[w, z, -y]);
                q.j.seed(trace, place, &[-z, w, x]);
                q.k.seed(trace, place, &[y, -x, w]);
                q.w.seed(trace, place, &[-x, -y, -z]);
            }
            Part::Other { .. } => {}
        },
    );
}

/// The three components of a rotation share the traces of its four numbers.
#[inline(always)]
fn take_traces<const W: usize, T: Real>(
    y: &mut impl Manifold<Scalar = Dual<W, T>>,
    mut take: impl FnMut(usize, Trace),
) {
    each_part(
        y,
        #[inline(always)]
        |i, part| {
            let (trace, count) = match part {
                Part::Number(y) | Part::Angle(y) => (y.trace(), 1),
                Part::Rotation(q) => {
                    (q.i.trace().joined(q.j.trace()).joined(q.k.trace()).joined(q.w.trace()), 3)
                }
                Part::Other { .. } => return,
            };
            (i..i + count).for_each(|i| take(i, trace));
        },
    );
}

/// Lends `limits.rs` the closure and the memory that it needs, so that it serves every size.
#[cold]
#[inline(never)]
fn take_limits<const TRACKS: bool, const M: usize, const N: usize, const W: usize, T: Real, X, Y>(
    at: &Point<N, T>,
    f: &impl Fn(&X) -> Y,
    columns: &mut [[T; M]; N],
) where
    X: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>>,
{
    let nearby = |offset, pass, sample: &mut Sample<T>| {
        evaluate::<TRACKS, M, N, W, T, X, Y>((at, Some(offset)), f, pass, sample);
    };
    let (mut outputs, mut slopes) = ([[Output::NONE; M]; 4], [[[T::ZERO; M]; N]; 3]);
    let ([own, near, opposite, far], [a, b, c]) = (&mut outputs, &mut slopes);
    let mut own = Sample::new(own, columns);
    evaluate::<TRACKS, M, N, W, T, X, Y>((at, None), f, Pass::Slopes, &mut own);
    let (near, opposite) = (Sample::new(near, a), Sample::new(opposite, b));
    // A size of zero leaves no slope to mend.
    if const { M > 0 && N > 0 } {
        limits::mend(&at.components, own, &mut [near, opposite, Sample::new(far, c)], &nearby);
    }
}

#[inline(never)]
fn evaluate<const TRACKS: bool, const M: usize, const N: usize, const W: usize, T: Real, X, Y>(
    at: Place<N, T>,
    f: &impl Fn(&X) -> Y,
    pass: Pass,
    sample: &mut Sample<T>,
) where
    X: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>>,
{
    let mut value = Point::ZERO;
    sample.slopes.fill(T::ZERO);
    if const { M > 0 } {
        let columns = sample.slopes.as_chunks_mut().0;
        sweep::<TRACKS, M, N, W, T, X, Y>(
            at,
            f,
            pass,
            Findings::NONE,
            columns,
            Some((&mut value, sample.outputs)),
        );
    }
    // The value of a rotation is left out, since q and −q differ and are the same rotation.
    each_curved::<Y>(|i| value.components.edit(i, |x| x * T::ZERO));
    for (output, &value) in rolled(sample.outputs.iter_mut().zip(&value.components)) {
        (output.value, output.is_mended) = (value, false);
    }
}
