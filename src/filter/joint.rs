//! The update by way of the joint distribution of the state and the reading, for whatever `rows.rs` cannot take.
//!
//! An example is an exact reading of something that is already known. The joint of x and z = H x + noise is built as
//! one factor, with x first, and its rank is settled. Conditioning on z then only reads that factor:
//!
//! ```text
//! U = [ U⁺  K  ]      D = [ D⁺     ]
//!     [ 0   Uₛ ]          [     Dₛ ]
//! ```
//!
//! U⁺ and D⁺ are the posterior, Uₛ and Dₛ are the innovation covariance S, and column j of K is the gain for the
//! innovation of row j. Only the scratch depends on the size of the reading.

use super::exact::{self, ExactRows, check_range, independent_row};
use super::hold::Holding;
use super::row::Row;
use crate::distribution::Gaussian;
use crate::error::Error;
use crate::factor::{FactorMut, FactorRef, Image, Lender, MatrixRef, split};
use crate::model::ReadingRef;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, copy};

/// Takes a finite reading, or leaves the state unchanged. Returns the NIS, and whether the reading was accepted.
///
/// The `rows` come with their residuals. They and the U of S are filled in as `rows.rs` would.
#[inline(always)]
pub fn update<const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    reading: &ReadingRef<T>,
    held: Holding<N, T>,
    (rows, s): (&mut [Row<N, T>], &mut [T]),
    lend: Lender<T>,
) -> Result<(T, bool), Error> {
    let mut outcome = (T::NAN, false);
    lend(&mut |scratch| {
        condition(state, reading, held, (rows, s), scratch).map(|found| outcome = found)
    })?;
    Ok(outcome)
}

#[inline(always)]
fn condition<const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    reading: &ReadingRef<T>,
    held: Holding<N, T>,
    (rows, s_columns): (&mut [Row<N, T>], &mut [T]),
    scratch: &mut [T],
) -> Result<(T, bool), Error> {
    let mut posterior = *state;
    let (mean, factor, _) = posterior.parts_mut();
    let (m, reach) = (rows.len(), mean.widen_reach());
    let ([residual, terms, w, n], scratch) = split(scratch, m);
    // The residual was rounded at the size of z, and at that of the terms of Hμ.
    for (j, row) in rolled(rows.iter().enumerate()) {
        residual.set(j, row.residual);
        terms.set(j, reading.value.at(j).absolute());
    }
    reading.h.raise_to_largest_terms(reach, terms);

    let (mut prior, scratch) = FactorMut::zero_in(scratch, N);
    prior.place(0, &factor.view());
    let (exact, scratch) = ExactRows::of(reading, N, scratch);
    exact.rows::<N>().for_each(|h| prior.recognise_repeat(h, exact.h, reach));

    let (prior, ([room], scratch)) = (&prior.into_ref(), split(scratch, (N + m) * (N + m + 1)));
    let image = Image { copies: N, noise: reading.r, ..Image::new(reading.h, *prior) };
    copy(w, residual);
    let joint = &build(&image, w, room, scratch)?;
    let s = joint.blocks(N).2;
    // An exact row that tells something new can imply further constraints, together with those of the prior. The joint
    // has conditioned on the last row first. If that took a noisy row before such an exact one, the implied
    // constraints have lost digits, and the state must be conditioned again in a better order.
    let (mut freedom, mut derives, mut is_out_of_order) = (0, false, false);
    for (j, row) in rolled(rows.iter_mut().enumerate()) {
        copy(s_columns.after_mut(j * m), s.above(j));
        row.variance = s.d.at(j);
        take_gain(row, joint, w, j);
        if reading.present.get(j) == Some(&true) && !row.variance.is_positive_zero() {
            freedom += 1;
            is_out_of_order |= derives && !reading.is_exact(j);
            derives |= reading.is_exact(j) && prior.has_constraints();
        }
    }

    let support = check_range(w).and_then(|()| s.check_support(w, residual, terms, true, n));
    let nis = if support.is_ok() { s.squared_length_of_coordinates(w) } else { T::INFINITY };
    let is_accepted = nis <= reading.limit(|| freedom);
    if reading.is_trial || reading.is_judged() && !is_accepted {
        return Ok((nis, is_accepted));
    }
    // Without a gate, only a NIS that has overflowed is not accepted.
    support.and(if is_accepted { Ok(()) } else { Err(Error::Overflow) })?;

    let joint = &if is_out_of_order {
        with_exact_rows_last(reading, image, residual, rows, room, scratch)?
    } else {
        *joint
    };
    factor.edit(|factor| {
        factor.assign(joint);
        Ok(())
    })?;
    exact::finish(mean, factor, prior, (reading, &exact), (rows, s_columns, nis))?;
    if derives {
        factor.edit(|factor| {
            factor.allow_for_derived(prior, exact.h, mean.widen_reach());
            Ok(())
        })?;
    }
    if let Some(held) = held {
        held.after_joint(&mut posterior, state.parts().0, joint, scratch)?;
    }
    if posterior.factor().view().is_full_rank() {
        posterior.parts_mut().0.set_reach(None);
    }
    *state = posterior;
    Ok((nis, is_accepted))
}

/// Builds the factor of the joint in `room`, and turns the `residual` into the innovations.
#[inline(never)]
fn build<'a, T: Real>(
    image: &Image<T>,
    residual: &mut [T],
    room: &'a mut [T],
    scratch: &mut [T],
) -> Result<FactorRef<'a, T>, Error> {
    let (mut joint, _) = FactorMut::zero_in(room, image.len());
    joint.set_to_image(image, true, scratch)?;
    let joint = joint.into_ref();
    joint.blocks(image.copies).2.solve(residual);
    Ok(joint)
}

/// Gives a row the gain and the innovation that the `joint` has in this `place` among the readings.
#[inline(never)]
fn take_gain<const N: usize, T: Real>(
    row: &mut Row<N, T>,
    joint: &FactorRef<T>,
    innovations: &[T],
    place: usize,
) {
    row.innovation = innovations.at(place);
    copy(&mut row.gain, joint.above(N + place));
}

/// The joint of the state and the same `reading`, decorrelated and with its exact rows last. It lives in `room`, and
/// the `rows` get its gains and innovations.
#[inline(always)]
fn with_exact_rows_last<'a, const N: usize, T: Real>(
    reading: &ReadingRef<T>,
    image: Image<T>,
    residual: &[T],
    rows: &mut [Row<N, T>],
    room: &'a mut [T],
    scratch: &mut [T],
) -> Result<FactorRef<'a, T>, Error> {
    let (m, pivots) = (rows.len(), reading.r.d);
    let ([h], scratch) = split(scratch, m * N);
    let ([noise, w], scratch) = split(scratch, m);
    for j in counted(0, m) {
        let place = place_with_exact_last(pivots, j);
        w.set(place, independent_row(reading, j, residual, (h.after_mut(place), m, N), scratch));
        noise.set(place, pivots.at(j));
    }
    let image = Image { a: MatrixRef::new(h, m), noise: FactorRef::diagonal(noise), ..image };
    let joint = build(&image, w, room, scratch)?;
    for (j, row) in rolled(rows.iter_mut().enumerate()) {
        take_gain(row, &joint, w, place_with_exact_last(pivots, j));
    }
    Ok(joint)
}

/// Where row j goes if the noisy rows come first, and each kind keeps its order.
#[inline(never)]
fn place_with_exact_last<T: Real>(noise: &[T], j: usize) -> usize {
    let key = |i: usize| usize::from(noise.at(i).is_positive_zero()) * noise.len() + i;
    counted(0, noise.len()).filter(|&i| key(i) < key(j)).count()
}
