//! The sine and cosine of an `f32`, without `f64`, which a Cortex-M4F does in software.
//!
//! The angle is split into whole quarter turns and a rest r within ±π/4, where Taylor's series need
//! five terms. The split is made in integers (Payne and Hanek's way), so it is as good for 1e30 as for 1.

use core::f32::consts::{FRAC_PI_2, FRAC_PI_4};

/// 1/2π in binary, with the point after the third byte.
const TURNS_PER_RADIAN: [u8; 24] = [
    0x00, 0x00, 0x00, 0x28, 0xbe, 0x60, 0xdb, 0x93, 0x91, 0x05, 0x4a, 0x7f, 0x09, 0xd5, 0xf4, 0x7d,
    0x4d, 0x37, 0x70, 0x36, 0xd8, 0xa5, 0x66, 0x4f,
];

#[inline(never)]
pub fn sin_cos(angle: f32) -> (f32, f32) {
    let (quarters, r) = if angle.abs() < FRAC_PI_4 { (0, angle) } else { split(angle) };
    let s = r * r;
    let sin =
        r + r * s * (-1.0 / 6.0 + s * (1.0 / 120.0 + s * (-1.0 / 5040.0 + s * (1.0 / 362880.0))));
    let cos = 1.0 + s * (-0.5 + s * (1.0 / 24.0 + s * (-1.0 / 720.0 + s * (1.0 / 40320.0))));
    let (sin, cos) = if quarters & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    if quarters & 2 == 0 { (sin, cos) } else { (-sin, -cos) }
}

/// The quarter turns, modulo 4, and the rest, which is NaN unless the angle is finite.
#[inline(always)]
fn split(angle: f32) -> (u32, f32) {
    // |angle| = m·2^(e − 24), with 24 bits in m. The bits of 1/2π that this shifts left of the point
    // make whole turns, so only the next 64 count.
    let bits = angle.abs().to_bits();
    let (m, e) = (bits & 0x7f_ffff | 0x80_0000, (bits >> 23).wrapping_sub(126));
    let window = TURNS_PER_RADIAN.get(e as usize / 8..).and_then(|rest| rest.first_chunk());
    let turns =
        window.map_or(0, |&bytes| u64::from_be_bytes(bytes)).wrapping_mul((m << (e % 8)).into());
    let turns = if angle < 0.0 { turns.wrapping_neg() } else { turns };

    // Read as signed, what follows the top two bits is the distance from the nearest quarter turn.
    let (quarters, rest) = (turns.wrapping_add(1 << 61) >> 62, turns << 2);
    let (high, low, unit) = ((rest >> 32) as i32 as f32, rest as u32 as f32, 1.0 / 4_294_967_296.0);
    (quarters as u32, (high + low * unit) * (FRAC_PI_2 * unit) + angle * 0.0)
}
