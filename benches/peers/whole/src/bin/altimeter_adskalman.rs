//! The altimeter on adskalman.

#![no_std]
#![no_main]

use adskalman::TransitionModelLinearNoControl;
use whole::adskalman::{Model, State};
use whole::altimeter::*;
use whole::{Matrix, measure, opaque, repeat};

#[cortex_m_rt::entry]
fn main() -> ! {
    let prior = Matrix::from_diagonal(&opaque(PRIOR_SD).map(|sd| sd * sd).into());
    let mut x = State::<4>::new(Matrix::zeros(), prior);
    let sensors = [ACCELEROMETER, BAROMETER].map(|h| Model::<1, 4>::new(h.into(), [0.25].into()));
    repeat(|| {
        measure("step", &mut || {
            let (f, q) = motion(opaque(DT), opaque(WALK));
            x = Model::new(f, q).predict(&x);
            for (sensor, z) in sensors.iter().zip(opaque([0.1, 0.3])) {
                sensor.fuse(&mut x, [z].into());
            }
        });
    })
}
