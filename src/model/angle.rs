//! Angles.

use crate::number::{Number, Real, Scalar};

/// The same angle in (−π, π], in radians. NaN for NaN or infinity.
///
/// ```
/// // From a heading of 3.1 to one of −3.0 is a small turn to the left.
/// let turn: f32 = condgauss::wrap_angle(-3.0 - 3.1);
/// assert!((turn - 0.183).abs() < 1e-3);
/// ```
pub fn wrap_angle<T: Number>(angle: T) -> T {
    angle.chain(wrapped(angle.value()), Scalar::ONE)
}

fn wrapped<T: Real>(angle: T) -> T {
    let (half, turn) = (T::pi(), T::two_pi());
    let angle = if angle.absolute() < turn { angle } else { angle % turn };
    if angle > half {
        angle - turn
    } else if angle <= -half {
        angle + turn
    } else {
        angle
    }
}
