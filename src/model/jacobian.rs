//! The Jacobian of a closure over dual numbers.
//!
//! A dual with W partials yields W columns, so the closure runs once for each W components of its argument.
//! A rotation varies by a turn in the outer frame, and a rotation in the result is measured in the same way. Poses and
//! users' manifolds do not get here, since `slopes.rs` turns them into vectors first.

use nalgebra::{SMatrix, SVector};

use super::Manifold;
use super::limits::{self, Offset, Output, Sample};
use super::parts::{Part, each_part, each_rotation};
use super::point::{Point, set_three, three};
use super::rotation::{each, turn_of, turned};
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
    let mut result = Evaluation::EMPTY;
    if TRACKS {
        sweep::<TRACKS, M, N, W, T, X, Y>(at, &f, Pass::Rounding, &mut result, columns);
        let first = columns.first().copied().unwrap_or([T::ZERO; M]);
        // Through a pole the first order means nothing, and the value stands as it is.
        counted(0, M).filter(|&i| first[i].absolute() <= T::MAX).for_each(|i| lost[i] = first[i]);
    }
    sweep::<TRACKS, M, N, W, T, X, Y>(
        &moved::<N, T, X>(at, Offset::widest()),
        &f,
        Pass::Trace,
        &mut result,
        columns,
    );
    let nearby = result.traces;
    let is_finite = sweep::<TRACKS, M, N, W, T, X, Y>(at, &f, Pass::Slopes, &mut result, columns);
    let is_guarded = result.traces.iter().any(|trace| trace.has(Trace::TURNED_BY_GUARD));
    if !is_finite || is_guarded || nearby != result.traces {
        take_limits::<TRACKS, M, N, W, T, X, Y>(at, &f, &result, columns);
    }
    result.value
}

/// What a [`sweep`] is for. All but `Slopes` call the closure once, and overwrite the first W columns.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Slopes,
    Trace,
    /// See [`Trace::WIDENS_TOLERANCES`].
    TraceWithWiderTolerances,
    /// Leaves in the first column what the additions have rounded away.
    Rounding,
}

/// The result of a closure, without its slopes.
struct Evaluation<const M: usize, T> {
    value: Point<M, T>,
    traces: [Trace; M],
}

impl<const M: usize, T: Real> Evaluation<M, T> {
    const EMPTY: Self = Self { value: Point::ZERO, traces: [Trace::CONSTANT; M] };
}

/// Runs the closure. This is its only call, so that the compiler inlines it, and unless it `TRACKS` rounding its
/// additions are compiled without that. False if some derivative is not finite.
#[inline(never)]
fn sweep<const TRACKS: bool, const M: usize, const N: usize, const W: usize, T: Real, X, Y>(
    at: &Point<N, T>,
    f: &impl Fn(&X) -> Y,
    pass: Pass,
    result: &mut Evaluation<M, T>,
    columns: &mut [[T; M]; N],
) -> bool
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
    let (mut x, mut first, mut sum) = (at.value::<X>(), 0, T::ZERO);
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
        // A variable that no output depends on needs no call.
        let mut used = 0;
        take_traces(
            &mut y,
            #[inline(always)]
            |_, trace| used |= trace.marks,
        );
        first += W;
        while first < end && used & Trace::of_variables(first, W) == 0 {
            keep_rolled();
            columns.iter_mut().skip(first).take(W).for_each(|column| *column = [T::ZERO; M]);
            first += W;
        }
        if first >= end || W >= N {
            result.value.take(&mut y);
            take_traces(
                &mut y,
                #[inline(always)]
                |i, trace| result.traces.get_mut(i).into_iter().for_each(|own| *own = trace),
            );
            return sum.absolute() <= T::MAX;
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
    result: &Evaluation<M, T>,
    columns: &mut [[T; M]; N],
) where
    X: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>>,
{
    let evaluate = |offset, pass, sample: &mut Sample<T>| {
        evaluate::<TRACKS, M, N, W, T, X, Y>(&moved::<N, T, X>(at, offset), f, pass, sample);
    };
    let (mut outputs, mut slopes) = ([[Output::NONE; M]; 4], [[[T::ZERO; M]; N]; 3]);
    let ([own, near, opposite, far], [a, b, c]) = (&mut outputs, &mut slopes);
    write_outputs::<M, T, Y>(result, own);
    let (near, opposite) = (Sample::new(near, a), Sample::new(opposite, b));
    // A size of zero leaves no slope to mend.
    if const { M > 0 && N > 0 } {
        limits::mend(
            Sample::new(own, columns),
            &mut [near, opposite, Sample::new(far, c)],
            &evaluate,
        );
    }
}

#[inline(never)]
fn evaluate<const TRACKS: bool, const M: usize, const N: usize, const W: usize, T: Real, X, Y>(
    at: &Point<N, T>,
    f: &impl Fn(&X) -> Y,
    pass: Pass,
    sample: &mut Sample<T>,
) where
    X: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>>,
{
    let mut result = Evaluation::EMPTY;
    if let Some(columns) = sample.slopes.as_chunks_mut().0.first_chunk_mut() {
        sweep::<TRACKS, M, N, W, T, X, Y>(at, f, pass, &mut result, columns);
    }
    write_outputs::<M, T, Y>(&result, sample.outputs);
}

/// The value of a rotation is left out, since q and −q differ and are the same rotation.
#[inline(always)]
fn write_outputs<const M: usize, T: Real, Y: Manifold>(
    result: &Evaluation<M, T>,
    outputs: &mut [Output<T>],
) {
    let mut values = result.value.components;
    each_rotation::<Y>(|i| {
        set_three(&mut values, i, &(three(&result.value.components, i) * T::ZERO))
    });
    for ((output, &value), &trace) in rolled(outputs.iter_mut().zip(&values).zip(&result.traces)) {
        *output = Output { value, trace, ..Output::NONE };
    }
}

/// The point at an offset from `at`.
#[inline(never)]
fn moved<const N: usize, T: Real, X: Manifold>(at: &Point<N, T>, offset: Offset<T>) -> Point<N, T> {
    let (mut moved, mut steps) = (*at, at.components);
    // A quaternion is rounded at size 1.
    each_rotation::<X>(|i| set_three(&mut steps, i, &[T::ONE; 3].into()));
    offset.steps_from(&mut steps);
    (0..N).for_each(|i| moved.components[i] += steps[i]);
    each_rotation::<X>(|i| moved.set_rotation(i, &turned(&at.rotation(i), &three(&steps, i)).0));
    moved
}
