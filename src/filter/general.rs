//! The update in full generality: build the joint of the state and the reading, and condition it.
//!
//! It takes whatever `rows.rs` cannot, such as an exact reading of something already known. Only its scratch
//! depends on the size of the reading.

use super::exact::{self, check_range};
use super::innovation::{Component, Outcome};
use super::rows::{Taken, Work, push_row};
use crate::distribution::{Gaussian, Mean};
use crate::error::Error;
use crate::factor::{FactorMut, FactorRef, Image, MatrixRef, split};
use crate::model::Reading;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Sum, copy};

/// All or nothing, for a finite reading. It fills the `work` as `rows.rs` would.
pub fn update<const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    reading: &Reading<N, T>,
    holding: Option<(&[usize], GiveBack<N, T>)>,
    components: &mut [Component<T>],
    work: &mut Work<N, T>,
    scratch: &mut [T],
) -> Result<Outcome<T>, Error> {
    let mut posterior = *state;
    let (mean, factor, _) = posterior.parts_mut();
    let (m, mut row) = (components.len(), [T::ZERO; N]);
    let ([h], scratch) = split(scratch, m * N);
    let ([z, residual, terms, w, n, values], scratch) = split(scratch, m);
    let (prior_mean, reach) = (state.parts().0, mean.widen_reach());
    for j in counted(0, m) {
        if !reading.is_present(j) {
            continue;
        }
        reading.h.copy_row(j, &mut row);
        z.set(j, reading.value.at(j));
        residual.set(j, reading.residual(j, prior_mean, |x| Sum::dot(&row, x).value));
        // The residual was rounded at the size of z, and at that of the terms of Hμ.
        let mut largest = reading.value.at(j).absolute();
        for k in counted(0, N) {
            h.set(k * m + j, row[k]);
            largest = largest.at_least((row[k] * reach[k]).absolute());
        }
        terms.set(j, largest);
    }

    // Each constraint of R is a combination of the readings that is free of noise: an exact row.
    let h = MatrixRef::new(h, m);
    let (mut prior, scratch) = FactorMut::zero_in(scratch, N);
    prior.place(0, &factor.view());
    work.decorrelated.clear();
    for j in counted(0, m).filter(|&j| reading.r.d.at(j).is_positive_zero()) {
        reading.r.constraint(j, n);
        counted(0, N).for_each(|k| row[k] = Sum::dot(n, h.column(k)).cleaned());
        push_row(work.decorrelated, &row);
        values.set(j, Sum::dot(n, z).value);
    }
    for h in rolled(work.decorrelated.iter()) {
        prior.recognise_repeat(h, work.decorrelated.as_flattened(), reach);
    }

    let (prior, ([room], scratch)) = (&prior.into_ref(), split(scratch, (N + m) * (N + m + 1)));
    let (mut joint, _) = FactorMut::zero_in(room, N + m);
    let image = Image { copies: N, noise: reading.r, ..Image::new(h, *prior) };
    joint.set_to_image(&image, true, scratch)?;
    // Its first N columns are the factor of the state given the reading. Each later one holds a gain, and a column of
    // S.
    let joint = &joint.into_ref();
    for j in counted(0, m) {
        copy(work.s.after_mut(j * m), joint.above(N + j).after(N));
    }
    let (s, mut freedom) = (FactorRef::new(work.s, joint.d.after(N), joint.coarse), 0);
    copy(w, residual);
    s.solve(w);
    work.taken.clear();
    for j in counted(0, m).map(|done| m - 1 - done) {
        let pivot = if reading.is_present(j) { s.d.at(j) } else { T::ZERO };
        if let Some(found) = components.get_mut(j) {
            *found = Component { residual: residual.at(j), pivot };
        }
        copy(&mut row, joint.above(N + j));
        Taken::push(work.taken, j, w.at(j), &row);
        freedom += usize::from(!pivot.is_positive_zero());
    }

    let support = check_range(w).and_then(|()| s.check_support(w, residual, terms, true, n));
    let nis = if support.is_ok() { s.squared_length_of_coordinates(w) } else { T::INFINITY };
    let accepted = reading.admits(nis, freedom);
    if reading.is_trial || reading.is_judged() && !accepted {
        return Ok(Outcome { nis, accepted });
    }
    // Without a gate, only a NIS that has overflowed is not admitted.
    support.and(if accepted { Ok(()) } else { Err(Error::Overflow) })?;

    // The joint has conditioned on the last row first. Where that takes a noisy row before an exact one that is news,
    // it costs a derived constraint its digits, so the state is conditioned again in a better order.
    let is_exact = |j: usize| reading.r.d.at(j).is_positive_zero();
    let deriving = counted(0, m).find(|&j| is_exact(j) && !s.d.at(j).is_nil());
    let deriving = deriving.filter(|_| prior.has_constraints());
    let is_late = |first| counted(first, m).any(|j| !is_exact(j) && reading.is_present(j));
    let joint = &if deriving.is_some_and(is_late) {
        with_exact_rows_last(&image, residual, work.taken, room, scratch)?
    } else {
        *joint
    };
    factor.edit(|factor| {
        factor.coarse = false;
        factor.place(0, joint);
        Ok(())
    })?;
    exact::finish(mean, factor, prior, reading, values, work, nis)?;
    if deriving.is_some() {
        factor.edit(|factor| {
            factor.allow_for_derived(prior, work.decorrelated.as_flattened(), mean.widen_reach());
            Ok(())
        })?;
    }
    if let Some((held, give_back)) = holding {
        give_back(&mut posterior, prior_mean, held, joint, scratch)?;
    }
    if posterior.factor().view().is_full_rank() {
        posterior.parts_mut().0.set_reach(None);
    }
    *state = posterior;
    Ok(Outcome { nis, accepted })
}

/// The joint of the state and the same `reading`, decorrelated and with its exact rows last. It lives in `room`. The
/// rows that were `taken` get its gains, and its innovations for the `residual`.
#[inline(never)]
fn with_exact_rows_last<'a, const N: usize, T: Real>(
    reading: &Image<T>,
    residual: &[T],
    taken: &mut [Taken<N, T>],
    room: &'a mut [T],
    scratch: &mut [T],
) -> Result<FactorRef<'a, T>, Error> {
    let (m, r) = (residual.len(), &reading.noise);
    let ([h], scratch) = split(scratch, m * N);
    let ([noise, w, n], scratch) = split(scratch, m);
    let place_of = |j: usize| {
        let earlier_noisy = counted(0, j).filter(|&i| !r.d.at(i).is_nil()).count();
        if r.d.at(j).is_nil() { r.rank() + j - earlier_noisy } else { earlier_noisy }
    };
    for j in counted(0, m) {
        let place = place_of(j);
        r.constraint(j, n);
        counted(0, N)
            .for_each(|k| h.set(k * m + place, Sum::dot(n, reading.a.column(k)).cleaned()));
        noise.set(place, r.d.at(j));
        w.set(place, Sum::dot(n, residual).value);
    }
    let image = Image { a: MatrixRef::new(h, m), noise: FactorRef::diagonal(noise), ..*reading };
    let (mut joint, _) = FactorMut::zero_in(room, N + m);
    joint.set_to_image(&image, true, scratch)?;
    let joint = joint.into_ref();
    joint.blocks(N).2.solve(w);
    for row in rolled(taken) {
        let place = place_of(row.index);
        row.news = w.at(place);
        copy(&mut row.gain, joint.above(N + place));
    }
    Ok(joint)
}

/// [`give_back`], as a value. The caller passes it only where states are held, so other firmware does not link it.
pub type GiveBack<const N: usize, T> =
    fn(&mut Gaussian<N, T>, &Mean<N, T>, &[usize], &FactorRef<T>, &mut [T]) -> Result<(), Error>;

/// Schmidt's correction as in `rows.rs`, for a posterior that may be singular.
pub fn give_back<const N: usize, T: Real>(
    posterior: &mut Gaussian<N, T>,
    prior: &Mean<N, T>,
    held: &[usize],
    joint: &FactorRef<T>,
    scratch: &mut [T],
) -> Result<(), Error> {
    let ((mean, factor, _), variances) = (posterior.parts_mut(), joint.d.after(N));
    mean.restore(prior, held);
    let (mut optimal, scratch) = FactorMut::zero_in(scratch, N);
    let ([columns], scratch) = split(scratch, variances.len() * N);
    optimal.place(0, &factor.view());
    for j in counted(0, variances.len()) {
        rolled(held).for_each(|&i| columns.set(j * N + i, joint.above_diagonal(i, N + j)));
    }
    let lost = Image::new(MatrixRef::new(columns, N), FactorRef::diagonal(variances));
    let image = Image { noise: optimal.into_ref(), ..lost };
    factor.edit(|factor| factor.set_to_image(&image, false, scratch))
}
