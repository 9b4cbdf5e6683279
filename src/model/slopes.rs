//! The Jacobian of a closure from one manifold to another.
//!
//! `jacobian.rs` differentiates numbers, angles and quaternions. Any other manifold is put between two [charts](Chart),
//! which makes the closure one from vectors to vectors: δ ↦ f(x ⊞ δ) ⊟ f(x). Its ⊞ and ⊟ are then differentiated along with
//! it, and a special case in them is found like any other.

use nalgebra::SVector;

use super::Manifold;
use super::chart::Chart;
use super::jacobian::{differentiate, differentiate_with_rounding};
use super::parts::{each_curved, flat};
use super::point::Point;
use crate::number::{Dual, Real, Scalar, entries};

/// The argument of an automatic model: a manifold in dual numbers.
#[diagnostic::on_unimplemented(
    message = "a model's closure must take and return `Dual` numbers, and `{Self}` is not made of them",
    note = "give its argument a type such as `&State<Dual<1, f32>>` or `&Vector3<Dual<3, f32>>`"
)]
pub trait InDuals<const W: usize, T: Real>: Manifold<Scalar = Dual<W, T>> {}

#[diagnostic::do_not_recommend]
impl<const W: usize, T: Real, X: Manifold<Scalar = Dual<W, T>>> InDuals<W, T> for X {}

/// The plain `value` as a constant in dual numbers.
pub fn constant<const W: usize, T: Real, X: InDuals<W, T>>(value: &X::In<T>) -> X {
    value.map_numbers(Dual::<W, T>::from)
}

/// The value without its derivatives.
pub fn plain<const W: usize, T: Real, X: InDuals<W, T>>(value: &X) -> X::In<T> {
    value.map_numbers(Dual::value)
}

/// Fills in the Jacobian of `f` at `x`, and returns its value. If it `TRACKS` them, it also finds what the additions in `f`
/// have `lost` of that value.
#[inline(always)]
pub fn slopes<const TRACKS: bool, const M: usize, const N: usize, const W: usize, T: Real, X, Y>(
    x: &X::In<T>,
    f: impl Fn(&X) -> Y,
    columns: &mut [[T; M]; N],
    lost: &mut [T; M],
) -> Y::In<T>
where
    X: InDuals<W, T>,
    Y: InDuals<W, T>,
{
    if const { X::SHAPE.or(Y::SHAPE).has_closed_forms() } {
        differentiate_with_rounding::<TRACKS, M, N, W, T, X, Y>(&Point::of(*x), f, columns, lost)
            .value()
    } else {
        slopes_in_chart::<TRACKS, M, N, W, T, X, Y>(x, [T::ZERO; N].into(), f, columns, lost)
    }
}

/// The same at x ⊞ `offset`, by the coordinates of the chart around x.
pub fn slopes_in_chart<
    const TRACKS: bool,
    const M: usize,
    const N: usize,
    const W: usize,
    T: Real,
    X,
    Y,
>(
    x: &X::In<T>,
    offset: SVector<T, N>,
    f: impl Fn(&X) -> Y,
    columns: &mut [[T; M]; N],
    lost: &mut [T; M],
) -> Y::In<T>
where
    X: InDuals<W, T>,
    Y: InDuals<W, T>,
{
    let (from, at) = (Chart::around(constant::<W, T, X>(x)), flat::<N, _, T>(*x) + offset);
    let y = f(&from.value(&at.map_numbers(Dual::from)));
    let to = Chart::around(y);
    let of_vectors =
        |coordinates: &SVector<_, N>| slopes_of::<M, W, T, Y>(&to, &f(&from.value(coordinates)));
    differentiate_with_rounding::<TRACKS, M, N, W, T, _, _>(
        &Point::of(at),
        of_vectors,
        columns,
        lost,
    );
    plain(&y)
}

/// The Jacobian of the change from the chart around one estimate to that around another, `at` these coordinates of the first.
#[inline(never)]
pub fn change_of_chart<S: Manifold<Scalar = T>, const N: usize, T: Real>(
    from: &S,
    at: &SVector<T, N>,
    to: &S,
) -> [[T; N]; N] {
    let [from, to] =
        [from, to].map(|estimate| Chart::around(estimate.map_numbers(Dual::<1, T>::from)));
    let mut columns = [[T::ZERO; N]; N];
    differentiate(
        &Point::of(*at),
        |at: &SVector<_, N>| slopes_of::<N, 1, T, _>(&to, &from.value(at)),
        &mut columns,
    );
    columns
}

/// The coordinates of `y` in a `chart` around it, with only the derivatives of the curved ones.
///
/// Their values are what rounding leaves of y ⊟ y, and the check for a jump in the closure would take that noise for one.
#[inline(always)]
fn slopes_of<const M: usize, const W: usize, T: Real, Y: InDuals<W, T>>(
    chart: &Chart<Y>,
    y: &Y,
) -> SVector<Dual<W, T>, M> {
    let mut coordinates = *entries(&chart.coordinates::<M>(y));
    each_curved::<Y>(|i| coordinates.get_mut(i).into_iter().for_each(|y| *y -= y.value()));
    coordinates.into()
}
