//! The altimeter without a crate.

#![no_std]
#![no_main]

use whole::altimeter::*;
use whole::by_hand::{State, add};
use whole::{Matrix, measure, opaque, repeat};

#[cortex_m_rt::entry]
fn main() -> ! {
    let prior = Matrix::<4, 4>::from_diagonal(&opaque(PRIOR_SD).map(|sd| sd * sd).into());
    let mut x = State { x: [0.0; 4], p: prior.data.0 };
    repeat(|| {
        measure("step", &mut || {
            let (f, q) = motion(opaque(DT), opaque(WALK));
            x.x = (f * Matrix::<4, 1>::from(x.x)).into();
            x.transform(&f);
            x.p.iter_mut().zip(&q.data.0).for_each(|(p, q)| add(p, 1.0, q));
            x.observe(&ACCELEROMETER, opaque(0.1), 0.25);
            x.gated(&[BAROMETER], opaque(0.3), 0.25);
        });
    })
}
