//! Derivatives at points where the chain rule alone is wrong, as limits from nearby points.
//!
//! The chain rule fails in two ways. An operation may have no derivative, as a norm has none at zero, while the
//! whole model is smooth. Or the code may skip its formula near a point where that would divide by zero, and
//! return a constant, as nalgebra does for the smallest rotations. Either shows in the [`Trace`] of an output,
//! which then differs from its traces further away.
//!
//! For such an output, the slopes J are taken at the offsets h, −1.5h and 2.25h along one line, where h is just large
//! enough to be clear of the trouble. If the model is smooth, the second and the third differ by 1.5 times as much as
//! the first and the second, and the parabola through the three gives the limit:
//!
//! ```text
//! J(0) = 1.08 J(h) + 0.24 J(−1.5h) − 0.32 J(2.25h)
//! ```
//!
//! At a corner the two differences are equally large, and at a pole the outer one is the smaller.

use nalgebra::Quaternion;

use super::jacobian::Pass;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Trace, tolerance};

/// The multiples of h at which the slopes are taken.
fn multiples<T: Real>() -> [T; 3] {
    [T::ONE, T::narrowed(-1.5), T::narrowed(2.25)]
}

/// A place on the line through the point at which a derivative is wanted.
#[derive(Clone, Copy)]
pub struct Offset<T> {
    /// h, as a share of each component's size or of 1, whichever is larger.
    scale: T,
    /// One of the [`multiples`].
    multiple: T,
}

impl<T: Real> Offset<T> {
    /// 4ε^¼. nalgebra's widest special cases are those of an arccosine near 1, whose slope has half its digits
    /// only beyond an angle of about ε^¼.
    pub fn widest() -> Self {
        let scale = if size_of::<T>() == size_of::<f32>() { 0.0743 } else { 0.000_488 };
        Self { scale: T::narrowed(scale), multiple: T::ONE }
    }

    /// Component `i` of a point at this offset, given its value `x` at the point itself.
    ///
    /// Each moves by another share of h, so that their differences and their ratios move too. A small one moves
    /// away from zero and a large one towards it, to stay inside the domain of a root or of a table.
    #[inline(never)]
    pub fn component(self, i: usize, x: T) -> T {
        let (size, share) = (x.absolute(), T::from_subset(&SHARES[i % SHARES.len()]));
        // No step is so short that it would round away.
        let least = tolerance::residue::<T>() * size;
        let (length, outwards) = if size.is_between(T::ZERO, T::narrowed(0.25)) {
            (self.scale + least, self.multiple)
        } else if size.is_between(T::ZERO, T::ONE) {
            (self.scale + least, -self.multiple)
        } else {
            (self.scale * size + least, -self.multiple)
        };
        // Rounded so that adding any multiple of it is exact, and the three points lie on one line.
        let coarse = T::narrowed(4.0) * size;
        let new = size + ((coarse + share * length) - coarse) * outwards;
        if x < T::ZERO { -new } else { new }
    }

    /// The same for a rotation, whose components start at `first`. They move as numbers of size 1 would.
    #[inline(always)]
    pub fn rotation(self, first: usize, q: Quaternion<T>) -> Quaternion<T> {
        // For v = δ/4, Cayley's (1 − |v|², 2v)/(1 + |v|²) is the turn by δ to the second order, and takes no sine.
        let quarter = |k| (self.component(first + k, T::ONE) - T::ONE) * T::narrowed(0.25);
        let (x, y, z) = (quarter(0), quarter(1), quarter(2));
        let scale = T::narrowed(2.0) / (T::ONE + x * x + y * y + z * z);
        Quaternion::new(scale - T::ONE, x * scale, y * scale, z * scale) * q
    }
}

/// An irregular number between ½ and 1 for each component, from the top bits of Marsaglia's congruential generator.
const SHARES: &[f32; 64] = &{
    let (mut shares, mut random, mut i) = ([0.0; 64], 1_u32, 0);
    while i < shares.len() {
        random = random.wrapping_mul(69069).wrapping_add(0x9e37_79b9);
        (shares[i], i) = (f32::from_bits(0.5_f32.to_bits() | random >> 9), i + 1);
    }
    shares
};

/// One component of a closure's result.
#[derive(Clone, Copy)]
pub struct Output<T> {
    pub value: T,
    pub trace: Trace,
    pub is_mended: bool,
}

impl<T: Real> Output<T> {
    pub const NONE: Self = Self { value: T::ZERO, trace: Trace::CONSTANT, is_mended: false };
}

/// A closure's result at one point, with its Jacobian column by column.
pub struct Sample<'a, T> {
    pub outputs: &'a mut [Output<T>],
    pub slopes: &'a mut [T],
}

impl<'a, T: Real> Sample<'a, T> {
    pub fn new<const M: usize>(outputs: &'a mut [Output<T>; M], columns: &'a mut [[T; M]]) -> Self {
        Self { outputs, slopes: columns.as_flattened_mut() }
    }

    #[inline(never)]
    fn output(&self, i: usize) -> Output<T> {
        self.outputs.get(i).copied().unwrap_or(Output::NONE)
    }

    /// The places of row i among the slopes.
    fn row(&self, i: usize) -> impl Iterator<Item = usize> + use<T> {
        let (rows, len) = (self.outputs.len().max(1), self.slopes.len());
        rolled(
            core::iter::successors(Some(i), move |place| Some(place + rows))
                .take_while(move |&place| place < len),
        )
    }

    /// The largest absolute value in the column that starts at this place.
    #[inline(never)]
    fn largest_in_column(&self, start: usize) -> T {
        let column = self.slopes.after(start).iter().take(self.outputs.len());
        rolled(column).fold(T::ZERO, |size, slope| size.at_least(slope.absolute()))
    }

    /// The sum of the absolute values in row i, which is not finite unless they all are.
    #[inline(never)]
    fn steepness(&self, i: usize) -> T {
        self.row(i).fold(T::ZERO, |sum, place| sum + self.slopes.at(place).absolute())
    }
}

type Evaluate<'a, T> = &'a dyn Fn(Offset<T>, Pass, &mut Sample<T>);

/// What a derivative becomes if it has no limit.
#[derive(Clone, Copy, PartialEq)]
enum Fallback {
    /// The chain rule's own.
    Unchanged,
    SteeperSide,
    Refused,
}

/// Mends the slopes in `own`, which were taken at `point`. The three other samples are scratch.
#[inline(never)]
pub fn mend<T: Real>(
    point: &[T],
    mut own: Sample<T>,
    samples: &mut [Sample<T>; 3],
    evaluate: Evaluate<T>,
) {
    for i in counted(0, own.outputs.len()) {
        let Some((scale, fallback)) = plan(&own, i, &mut samples[0], evaluate) else { continue };
        take_samples(samples, scale, evaluate);
        // The components of a vector or a rotation tend to have the same trouble, so these samples serve them all.
        let history = |own: &Sample<T>, k| {
            [own, &samples[0], &samples[1]].map(|sample| sample.output(k).trace)
        };
        let shared = Some(history(&own, i)).filter(|traces| traces[0] != traces[1]);
        for k in counted(i, own.outputs.len()) {
            if k == i || Some(history(&own, k)) == shared && !own.output(k).is_mended {
                take_limit(point, &mut own, k, samples, scale, fallback);
                own.outputs.get_mut(k).into_iter().for_each(|output| output.is_mended = true);
            }
        }
    }
    confirm_guarded(&mut own, samples, evaluate);
}

#[inline(never)]
fn take_samples<T: Real>(samples: &mut [Sample<T>; 3], scale: T, evaluate: Evaluate<T>) {
    for (sample, multiple) in rolled(samples.iter_mut().zip(multiples())) {
        evaluate(Offset { scale, multiple }, Pass::Slopes, sample);
    }
}

/// Refuses the slopes of a [guarded turn](Trace::TURNED_BY_GUARD), unless they are the limit of those nearby.
///
/// An iteration such as that of `from_matrix` takes wild steps where its divisor nearly vanishes. The value recovers
/// from them. But the partials have grown by many powers of ten, and what is left of that differs from point to point.
///
/// Close to its guess it has the opposite fault: the value is found in so few rounds that the slopes have not yet
/// converged. They then miss by little, and the samples agree, so the limit takes their place.
fn confirm_guarded<T: Real>(
    own: &mut Sample<T>,
    samples: &mut [Sample<T>; 3],
    evaluate: Evaluate<T>,
) {
    // h is ε^¼/4, and a slope may miss by the share ε^¼/16 of its row.
    let [scale, share] =
        [T::narrowed(16.0), T::narrowed(64.0)].map(|parts| Offset::<T>::widest().scale / parts);
    let mut is_sampled = false;
    for i in counted(0, own.outputs.len()) {
        if !own.output(i).trace.has(Trace::TURNED_BY_GUARD) {
            continue;
        } else if !core::mem::replace(&mut is_sampled, true) {
            take_samples(samples, scale, evaluate);
        }
        // The gentlest sample sets the size, since a wild one would excuse anything.
        let size = rolled(&*samples).fold(T::MAX, |size, sample| size.at_most(sample.steepness(i)));
        for place in own.row(i) {
            let slopes = samples.each_ref().map(|sample| sample.slopes.at(place));
            let (limit, doubt) = (at_zero(slopes), uncertainty(slopes));
            let miss = (own.slopes.at(place) - limit).absolute();
            let rounding = tolerance::accumulated::<T>() * samples[2].largest_in_column(place - i);
            let allowed = share * size + rounding;
            if !(miss + doubt <= allowed) {
                // Wild samples can agree roughly by chance, so the limit is believed only if they agree closely.
                let margin = tolerance::dominance::<T>();
                let is_unfinished = doubt * margin <= allowed && miss <= margin * allowed;
                own.slopes.set(place, if is_unfinished { limit } else { T::NAN });
            }
        }
    }
}

/// The h at which to sample output i, and its fallback. `None` if its slopes stand as they are.
fn plan<T: Real>(
    own: &Sample<T>,
    i: usize,
    scratch: &mut Sample<T>,
    evaluate: Evaluate<T>,
) -> Option<(T, Fallback)> {
    let Output { value, trace, is_mended } = own.output(i);
    if is_mended || !(value.absolute() <= T::MAX) {
        return None;
    }
    let mut both_sides = |scale: T, pass: Pass| {
        [multiples()[0], multiples()[1]].map(|multiple| {
            evaluate(Offset { scale, multiple }, pass, scratch);
            scratch.output(i).trace
        })
    };
    let widest = Offset::<T>::widest().scale;
    let outside = both_sides(widest, Pass::Trace);
    // A mark that is also found that far away belongs to the model, as when a number is zero everywhere.
    let local_doubts = Trace::DOUBTS & !(outside[0].marks | outside[1].marks);
    let mut is_refusable =
        trace.has(local_doubts & Trace::SINGULAR) || !(own.steepness(i) <= T::MAX);

    // A branch is a special case if the code takes another one on both sides of it.
    let is_left =
        |sides: [Trace; 2]| sides[0].paths != trace.paths && sides[1].paths != trace.paths;
    let (mut is_special, mut is_imprecise) =
        (is_left(outside), trace.has(local_doubts & Trace::IMPRECISE));
    if is_special {
        let edge = least_scale(&mut |scale| is_left(both_sides(scale, Pass::Trace)));
        let [usual, widened] =
            [Pass::Trace, Pass::TraceWithWiderTolerances].map(|pass| both_sides(edge, pass));
        let is_for_rounding = (0..2).any(|side| {
            usual[side].has(Trace::SINGULAR) || usual[side].paths != widened[side].paths
        });
        is_imprecise |= usual[0].has(Trace::IMPRECISE);
        // Any other branch of some width is the model's own, such as a dead band, and its slope is meant.
        is_special = is_for_rounding || edge <= narrowest();
        // An iteration takes more or fewer rounds at a distance, which alone is no reason to distrust it.
        is_refusable |= is_for_rounding && edge * tolerance::dominance() <= widest;
    }
    if !(is_special || is_refusable || trace.has(local_doubts)) {
        return None;
    }
    let scale = least_scale(&mut |scale| {
        let sides = both_sides(scale, Pass::Trace);
        let is_clear = |side: usize| {
            // Rounding can drop a point next to a special case into it, where it would look untroubled.
            let paths = sides[side].paths;
            let is_usual = paths == outside[side].paths || !is_special && paths == trace.paths;
            is_usual && !sides[side].has(local_doubts)
        };
        is_clear(0) && is_clear(1)
    });
    // The slope of an arccosine goes on gaining digits as the square of the distance.
    let scale = if is_imprecise {
        (scale * tolerance::dominance()).at_most(widest * T::narrowed(1.5))
    } else {
        scale
    };
    let fallback = if is_refusable {
        Fallback::Refused
    } else if trace.has(local_doubts & Trace::CORNER) {
        Fallback::SteeperSide
    } else {
        Fallback::Unchanged
    };
    Some((scale, fallback))
}

/// ε^1.5, which is below the last digit of any input above √ε.
fn narrowest<T: Real>() -> T {
    T::EPSILON * T::SQRT_EPSILON
}

/// The least h that is `enough`, to within a factor of 2, by bisection of its logarithm. The widest always is.
#[inline(never)]
fn least_scale<T: Real>(enough: &mut dyn FnMut(T) -> bool) -> T {
    let (mut low, mut high) = (narrowest::<T>(), Offset::<T>::widest().scale);
    if enough(low) {
        return low;
    }
    while high > low + low {
        let middle = (low * high).sqrt();
        if enough(middle) { high = middle } else { low = middle }
    }
    high
}

/// Replaces each slope in row i by its limit, or else by the fallback.
fn take_limit<T: Real>(
    point: &[T],
    own: &mut Sample<T>,
    i: usize,
    samples: &[Sample<T>; 3],
    scale: T,
    fallback: Fallback,
) {
    let [near, opposite, far] = samples;
    // Slopes that agree on both sides are no limit if the value jumps between them.
    let (value, values) =
        (own.output(i).value, samples.each_ref().map(|sample| sample.output(i).value));
    let rise = (values[0] - values[1]).absolute() + (values[2] - values[1]).absolute();
    // A value may be the small difference of larger numbers. It is then rounded at their size, which is about Σ|Jᵢₖxₖ|.
    let terms = far.row(i).zip(point).fold(T::ZERO, |sum, (place, x)| {
        sum + far.slopes.at(place).absolute() * x.absolute().at_least(T::ONE)
    });
    let allowed = rise + scale * terms + tolerance::accumulated::<T>() * (value.absolute() + terms);
    let is_continuous = (at_zero(values) - value).absolute() <= allowed;
    let steeper = if opposite.steepness(i) > near.steepness(i) * (T::ONE + T::SQRT_EPSILON) {
        opposite
    } else {
        near
    };

    let row_size = far.steepness(i);
    let slopes_at = |place| samples.each_ref().map(|sample| sample.slopes.at(place));
    // Beside a special case the samples keep only half the digits of the steepest output, even in a row that is flat.
    let doubt = own.row(i).fold(T::ZERO, |sum, place| {
        let noise = T::narrowed(4.0) * T::SQRT_EPSILON * far.largest_in_column(place - i);
        sum + (uncertainty(slopes_at(place)) - noise).at_least(T::ZERO)
    });
    // Where the model bends sharply within h, as it does beside a pole, the samples know less than the chain rule.
    if fallback == Fallback::Unchanged && !(doubt <= T::narrowed(0.02) * row_size) {
        return;
    }
    for place in own.row(i) {
        let size = far.largest_in_column(place - i);
        let slopes = slopes_at(place);
        let (inner, outer) = (slopes[0] - slopes[1], slopes[2] - slopes[1]);
        // Beside rounding, an h that is not tiny shows the model's own bends.
        let rounding = tolerance::accumulated::<T>() * size.at_least(row_size);
        let bends = scale * row_size * T::narrowed(0.5);
        let allowed = T::narrowed(0.8) * outer.absolute() + rounding + bends;
        let (old, limit) = (own.slopes.at(place), at_zero(slopes));
        let new = if is_continuous && inner.absolute() <= allowed {
            if (old - limit).absolute() <= uncertainty(slopes) + rounding { old } else { limit }
        } else {
            match fallback {
                // The samples may differ by their own noise, and still all show that the old slope is far off.
                Fallback::Unchanged
                    if is_continuous
                        && (old - limit).absolute()
                            > T::narrowed(4.0) * (inner.absolute() + outer.absolute()) =>
                {
                    limit
                }
                Fallback::Unchanged => old,
                Fallback::SteeperSide => steeper.slopes.at(place),
                Fallback::Refused => T::NAN,
            }
        };
        own.slopes.set(place, new);
    }
}

/// The value at 0 of the parabola through these values at the [`multiples`].
fn at_zero<T: Real>([near, opposite, far]: [T; 3]) -> T {
    near + T::narrowed(0.24) * (opposite - near) - T::narrowed(0.32) * (far - near)
}

/// How uncertain that value is: its distance from the line through the two nearest points.
fn uncertainty<T: Real>([near, opposite, far]: [T; 3]) -> T {
    (T::narrowed(0.48) * (near - opposite) - T::narrowed(0.32) * (far - opposite)).absolute()
}
