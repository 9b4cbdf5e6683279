//! The whole navigator of examples/models, whose Jacobians are automatic.

#![no_std]
#![no_main]

use condgauss::nalgebra::Vector3;
use models::navigator::sensors::{DRIFT_SD, Fix, spread};
use models::navigator::{Navigator, filter};
use models::simulated::road;
use whole::{measure, opaque, repeat, sure};

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut car = road::Car::parked(opaque(2.0));
    let fix = |car: &road::Car| {
        opaque(Fix {
            position: car.position(),
            sd: Vector3::repeat(0.1),
            has_height: true,
            velocity: None,
        })
    };
    let mut navigator = sure(Navigator::new(&car.drive(Vector3::zeros()), &fix(&car)));
    // Until it is aligned and under way.
    for step in 1..opaque(800) {
        sure(navigator.step(&car.drive(Vector3::x() * car.cruise()), opaque(road::DT)));
        if step % 10 == 0 {
            sure(navigator.fuse(&fix(&car)));
        }
    }
    opaque((navigator.position(), navigator.attitude()));
    let (x, drift) = (&mut navigator.filter, sure(spread(DRIFT_SD)));
    repeat(|| {
        let (imu, fix) = (car.drive(Vector3::x() * car.cruise()), fix(&car));
        measure("inertial step", &mut || {
            sure(filter::predict(x, opaque(&imu), opaque(road::DT), &drift))
        });
        measure("gated fix", &mut || {
            assert!(sure(filter::fuse_fix(x, opaque(&fix), opaque(Vector3::zeros()))))
        });
        measure("rolling", &mut || {
            assert!(sure(filter::fuse_rolling(x, opaque(&imu), opaque(None))))
        });
    })
}
