//! The noise of a motion as its caller gave it: a covariance, perhaps through a matrix G, perhaps as a density.

use core::fmt::DebugStruct;

use nalgebra::SMatrix;

use crate::distribution::Covariance;
use crate::error::Error;
use crate::factor::{Columns, Noise, Scaled, Through};
use crate::number::{Real, Scalar, check_time_step};

/// Noise with `Q` components, for a state with `N`.
#[derive(Clone, Copy)]
pub struct ProcessNoise<'a, const N: usize, const Q: usize, T: Real> {
    source: Source<'a, N, Q, T>,
    /// The time step, if the source is a density.
    dt: Option<T>,
}

#[derive(Clone, Copy)]
enum Source<'a, const N: usize, const Q: usize, T: Real> {
    Direct(&'a Covariance<Q, T>),
    /// `Q` is then `N`.
    Through(Through<'a, N, T>),
    /// A G was given twice.
    SecondMatrix,
}

impl<'a, const N: usize, const Q: usize, T: Real> ProcessNoise<'a, N, Q, T> {
    pub fn new(q: &'a Covariance<Q, T>) -> Self {
        Self { source: Source::Direct(q), dt: None }
    }

    pub fn over(self, dt: T) -> Self {
        Self { dt: Some(dt), ..self }
    }

    #[inline(always)]
    pub fn through(self, g: &'a SMatrix<T, N, Q>) -> ProcessNoise<'a, N, N, T> {
        let through = match self.source {
            Source::Direct(q) => Through::new::<Q>(&g.data.0, q.factor().sparse_view()),
            _ => return ProcessNoise { source: Source::SecondMatrix, dt: self.dt },
        };
        ProcessNoise { source: Source::Through(through), dt: self.dt }
    }

    /// Adds the fields that a motion's `Debug` shows.
    pub fn describe<'d, 'f, 'g>(
        &self,
        fields: &'d mut DebugStruct<'f, 'g>,
    ) -> &'d mut DebugStruct<'f, 'g> {
        if let Source::Direct(q) = self.source {
            fields.field("q", q);
        }
        fields.field("dt", &self.dt)
    }
}

impl<'a, const N: usize, T: Real> ProcessNoise<'a, N, N, T> {
    /// Hands `then` this noise as weighted columns, together with that of a measured `input` if there is one.
    // Inlined, so that the kinds of noise that a caller does not use are not linked.
    #[inline(always)]
    pub fn with_columns<R>(
        &self,
        input: Option<&Through<N, T>>,
        then: impl FnOnce(Noise<N, T>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let scale = self.dt.unwrap_or(T::ONE);
        check_time_step(scale)?;
        let (scaled, through, mut sums) = (&mut None, &mut None, (None, None, None));
        let noise = match self.source {
            Source::Direct(q) if self.dt.is_none() => with_input(q.factor(), input, &mut sums.0),
            Source::Direct(q) => {
                with_input(scaled.insert(Scaled { factor: q.factor(), scale }), input, &mut sums.1)
            }
            Source::Through(columns) => {
                with_input(through.insert(columns.scaled(scale)), input, &mut sums.2)
            }
            Source::SecondMatrix => return Err(Error::SecondNoiseMatrix),
        };
        then(noise)
    }

    /// The noise as a covariance. It is built in `room` unless it was given as one.
    #[inline(always)]
    pub fn covariance<'r>(
        &self,
        room: &'r mut Option<Covariance<N, T>>,
    ) -> Result<&'r Covariance<N, T>, Error>
    where
        'a: 'r,
    {
        if let (Source::Direct(q), None) = (self.source, self.dt) {
            return Ok(q);
        }
        let built = room.insert(Covariance::zero());
        self.with_columns(None, |noise| {
            noise.as_factor(|q| {
                *built = Covariance::of(*q);
                Ok(())
            })
        })?;
        Ok(built)
    }
}

fn with_input<'r, const N: usize, T: Real, C: Columns<N, T>>(
    own: &'r C,
    input: Option<&'r Through<'r, N, T>>,
    sum: &'r mut Option<(&'r Through<'r, N, T>, &'r C)>,
) -> Noise<'r, N, T> {
    match input {
        Some(input) => Noise::new(sum.insert((input, own))),
        None => Noise::new(own),
    }
}
