//! The altimeter on condgauss.

#![no_std]
#![no_main]

use condgauss::nalgebra::{Matrix4, Matrix4x3, RowVector4, Vector1, Vector4};
use condgauss::{Covariance, Gate, Gaussian, Measurement, constant_acceleration};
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
            let (chain, jerk) = sure(constant_acceleration::<3, f32>(opaque(DT), JERK));
            let walk = sure(Covariance::from_variances(Vector4::new(0.0, 0.0, 0.0, opaque(WALK))));
            let mut f = Matrix4::identity();
            f.fixed_view_mut::<3, 3>(0, 0).copy_from(&chain);
            sure(x.predict(&f, &sure(sure(jerk.through(&Matrix4x3::identity())).sum(&walk))));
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
