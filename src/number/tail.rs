//! The moments of a standard normal value between two bounds.
//!
//! The closed forms subtract nearly equal numbers far out and between close bounds, where they lose every
//! digit. So the density is integrated instead, outwards from its highest point p, where it falls as
//! exp(−p t − t²/2). All the terms are then positive, and of a size that `T` holds.

use super::hints::{counted, rolled};
use super::{Real, Scalar};

/// The positive nodes of Gauss and Legendre's rule of eight points on (−1, 1), with their weights.
const RULE: [[f64; 2]; 4] = [
    [0.183_434_642_495_649_8, 0.362_683_783_378_362],
    [0.525_532_409_916_329, 0.313_706_645_877_887_27],
    [0.796_666_477_413_626_7, 0.222_381_034_453_374_48],
    [0.960_289_856_497_536_3, 0.101_228_536_290_376_26],
];
const LN_ROOT_TWO_PI: f64 = 0.918_938_533_204_672_8;

pub struct Tail<T> {
    /// Measured from the highest point.
    pub mean: T,
    pub variance: T,
    pub ln_probability: T,
}

impl<T: Real> Tail<T> {
    /// For the stretch from `below` under `peak` to `above` over it. `peak` is zero, or else a bound. `None` if
    /// the bounds cut off nothing that shows.
    #[inline(never)]
    pub fn between(peak: T, below: T, above: T) -> Option<Self> {
        // The density is followed until it has fallen by e^depth. Each panel then keeps all the digits.
        let (depth, panels) = if T::EPSILON > T::narrowed(1e-10) { (22.0, 4) } else { (44.0, 24) };
        let (twice_depth, half, rate) =
            (T::narrowed(2.0 * depth), T::narrowed(0.5), peak.absolute());
        let reach =
            twice_depth / (rate + (rate * rate + twice_depth).sqrt().at_most(rate + twice_depth));
        if below >= reach && above >= reach && rate <= T::MAX {
            return None;
        }
        let sides = [-below.at_most(reach), above.at_most(reach)];
        let unit = sides[1] - sides[0];
        if unit.is_nil() {
            return Some(Self { mean: T::ZERO, variance: T::ZERO, ln_probability: -T::INFINITY });
        }
        let [mut mass, mut first, mut second] = [T::ZERO; 3];
        for side in rolled(sides).filter(|side| !side.is_nil()) {
            let radius = side / unit * T::narrowed(0.5 / panels as f64);
            // From the far end, so that the small terms come first.
            let mut middle = T::narrowed(2.0 * panels as f64 - 1.0);
            for _ in counted(0, panels) {
                for [node, weight] in rolled(const { RULE }.map(|pair| pair.map(T::narrowed))) {
                    for u in rolled([(middle + node) * radius, (middle - node) * radius]) {
                        let t = u * unit;
                        let part = (-t * (peak + half * t)).exp() * weight * radius.absolute();
                        (mass, first, second) =
                            (mass + part, first + part * u, second + part * u * u);
                    }
                }
                middle -= T::narrowed(2.0);
            }
        }
        let (mean, ln_density) = (first / mass, -half * peak * peak - T::narrowed(LN_ROOT_TWO_PI));
        let variance = (second / mass - mean * mean) * unit * unit;
        Some(Self {
            mean: mean * unit,
            variance,
            ln_probability: (ln_density + (mass * unit).ln()).at_most(T::ZERO),
        })
    }
}
