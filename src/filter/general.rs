//! The update in full generality: build the joint of the state and the reading, and condition it.
//!
//! It takes exact readings, and whatever else `rows.rs` cannot. Only its scratch depends on the size of
//! the reading.

use super::innovation::{Component, Outcome};
use crate::distribution::{Gaussian, reach_given};
use crate::error::Error;
use crate::factor::singular::{room_to_reimpose, settle};
use crate::factor::{FactorMut, FactorRef, Image, MatrixRef, Upkeep, split};
use crate::model::Reading;
use crate::number::loops::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Sum, check_overflow, copy};

/// For `n` states and `m` readings.
pub const fn room(n: usize, m: usize) -> usize {
    (n + m) * (n + m + 1) + 2 * m * n + 7 * m + n + n * n + n + 9 * m + room_to_reimpose(n, m)
}

/// All or nothing, for a finite reading.
#[inline(never)]
pub fn update<const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    reading: &Reading<N, T>,
    held: &[usize],
    components: &mut [Component<T>],
    u_of_s: &mut [T],
    scratch: &mut [T],
) -> Result<Outcome<T>, Error> {
    let ((mean, prior, _), m) = (state.parts(), components.len());
    let ([h, exact], scratch) = split(scratch, m * N);
    let ([value, residual, w, predicted, magnitude, z, n], scratch) = split(scratch, m);
    let mut row = [T::ZERO; N];
    for j in counted(0, m).filter(|&j| reading.is_present(j)) {
        reading.h.copy_row(j, &mut row);
        residual.set(j, reading.residual(j, &row, &(0..N), mean));
        value.set(j, reading.value.at(j));
        counted(0, N).for_each(|k| h.set(k * m + j, row[k]));
    }
    let h = MatrixRef::new(h, m);
    h.add_product(mean.value(), predicted);
    check_overflow(predicted)?;

    let image = Image { copies: N, noise: reading.r, ..Image::new(h, prior.view()) };
    let (mut joint, scratch) = FactorMut::zero_in(scratch, N + m);
    joint.add_image(&image, true, scratch);
    joint.check_overflow()?;
    if settle(&mut joint, &image, Upkeep::State, scratch)? {
        joint.check_overflow()?;
    }
    let (conditional, gains, s) = joint.as_ref().blocks(N);
    let mut freedom = 0;
    for (j, found) in rolled(components.iter_mut().enumerate()) {
        copy(u_of_s.after_mut(j * m), s.above(j));
        found.residual = residual.at(j);
        found.pivot = if reading.is_present(j) { s.d.at(j) } else { T::ZERO };
        freedom += usize::from(!found.pivot.is_nil());
    }

    // The residual was rounded at the size of z, and at that of the terms of Hμ.
    for (j, (&value, &predicted)) in value.iter().zip(&*predicted).enumerate() {
        let predicted = if reading.is_residual { T::ZERO } else { predicted };
        magnitude.set(j, value.absolute().at_least(predicted.absolute()));
    }
    copy(w, residual);
    s.solve(w);
    copy(z, magnitude);
    h.raise_to_largest_terms(&mean.magnitude(), z);
    let support = check_overflow(w).and_then(|()| s.check_support(w, residual, z, n));
    let nis = if support.is_ok() { s.squared_length_of_coordinates(w) } else { T::INFINITY };
    let accepted = reading.admits(nis, freedom);
    if reading.is_trial || reading.is_judged() && !accepted {
        return Ok(Outcome { nis, accepted });
    }
    support?;
    check_overflow(&[nis])?;

    let (mut posterior, mut shift) = (*state, [T::ZERO; N]);
    let (new_mean, factor, _) = posterior.parts_mut();
    gains.add_product(w, &mut shift);
    new_mean.assign(&mean.plus(&shift));
    new_mean.set_reach((!conditional.is_full_rank()).then(|| {
        let mut reach = mean.magnitude();
        reach_given(&gains, &s, [w, magnitude], &mut reach, n);
        reach
    }));

    // Each constraint of R is a combination of the readings that is free of noise: an exact row.
    let (mut count, ([travel], scratch)) = (0, split(scratch, N));
    for (k, travel) in travel.iter_mut().enumerate() {
        *travel = prior.view().variance(k).sqrt() * nis.sqrt();
    }
    for (j, (&value, &predicted)) in value.iter().zip(&*predicted).enumerate() {
        z.set(j, if reading.is_residual { value + predicted } else { value });
    }
    for j in (0..m).filter(|&j| reading.r.d.at(j).is_nil()) {
        reading.r.constraint(j, n);
        let row = exact.after_mut(count * N);
        (0..N).for_each(|k| row.set(k, Sum::dot(n, h.column(k)).cleaned()));
        new_mean.impose(row, Sum::dot(n, z).value, travel, scratch);
        count += 1;
    }
    check_overflow(new_mean.value())?;
    factor.fill(&conditional);
    factor.edit(|factor| factor.reimpose(exact, count, &prior.view(), scratch))?;

    if !held.is_empty() {
        factor.edit(|factor| give_back(factor, held, &gains, s.d, scratch))?;
        new_mean.restore(mean, held);
        if factor.is_full_rank() {
            new_mean.set_reach(None);
        }
    }
    *state = posterior;
    Ok(Outcome { nis, accepted })
}

/// Schmidt's correction as in `rows.rs`, for a posterior that may be singular.
#[inline(never)]
fn give_back<T: Real>(
    factor: &mut FactorMut<T>,
    held: &[usize],
    gains: &MatrixRef<T>,
    variances: &[T],
    scratch: &mut [T],
) -> Result<(), Error> {
    let n = factor.len();
    let (mut optimal, scratch) = FactorMut::zero_in(scratch, n);
    let ([columns], scratch) = split(scratch, variances.len() * n);
    optimal.place(0, &factor.as_ref());
    for j in 0..variances.len() {
        held.iter().for_each(|&index| columns.set(j * n + index, gains.at(index, j)));
    }
    let lost = Image::new(MatrixRef::new(columns, n), FactorRef::diagonal(variances));
    let image = Image { noise: optimal.as_ref(), ..lost };
    factor.add_image(&image, false, scratch);
    settle(factor, &image, Upkeep::State, scratch).map(drop)
}
