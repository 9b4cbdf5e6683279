//! The altimeter on condgauss.

#![no_std]
#![no_main]

use condgauss::nalgebra::{RowVector4, Vector1, Vector4};
use condgauss::{
    Covariance, Gate, Gaussian, Measurement, constant_acceleration, random_walk, stacked,
};
use whole::altimeter::*;
use whole::{measure, opaque, repeat, sure};

#[cortex_m_rt::entry]
fn main() -> ! {
    let prior = sure(Covariance::from_std_devs(opaque(PRIOR_SD.into())));
    let mut x = sure(Gaussian::<4, f32>::from_covariance(Vector4::zeros(), prior));
    let (r, gate) = (
        sure(Covariance::from_std_devs(opaque(Vector1::new(0.5)))),
        sure(Gate::thresholds([16.0])),
    );
    repeat(|| {
        measure("step", &mut || {
            let (chain, bias) =
                (constant_acceleration(opaque(DT), JERK), random_walk(opaque(DT), WALK / DT));
            let (f, q) = stacked::<3, 1, 4, f32>(&sure(chain), &sure(bias));
            sure(x.predict(&f, &q));
            let (force, altitude) = opaque((Vector1::new(0.1), Vector1::new(0.3)));
            assert!(
                sure(x.update(&Measurement::linear(&RowVector4::from(ACCELEROMETER), force, &r)))
                    .is_accepted()
            );
            assert!(
                sure(x.update(&Measurement::components([0], altitude, &r).gate(&gate)))
                    .is_accepted()
            );
        });
    })
}
