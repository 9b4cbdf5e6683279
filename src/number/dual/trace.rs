//! What a dual remembers of how it was computed, beside its derivatives.
//!
//! The chain rule is right only where each operation has a derivative, and where the code does not treat the
//! point as a special case. A dual cannot see the branches around it, but it can record the operations that
//! went into it. `model/limits.rs` compares that record with those at nearby points.

/// The record of one number. Constants have an empty one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trace {
    /// Any of the marks below. A result has the marks of all its operands.
    pub marks: u8,
    /// The number of chains of operations that lead to this number from a variable. It depends on the branches that
    /// were taken, and not on the values. It is kept modulo 2¹⁶ − 1, since a loop that doubles it would soon make it
    /// zero modulo 2¹⁶.
    pub paths: u16,
}

impl Trace {
    pub const CONSTANT: Self = Self { marks: 0, paths: 0 };

    /// The number depends on a variable. Zero partials do not show that, since x·x has them at zero.
    pub const VARIES: u8 = 1;
    /// It went through `abs`, `min`, `max` or `clamp` at the corner, and has the slope of one side.
    pub const CORNER: u8 = 2;
    /// It went through a function whose slope is infinite, or lost to rounding or overflow.
    pub const SINGULAR: u8 = 4;
    /// It went through `asin` or `acos` so near ±1 that their slopes keep less than half their digits.
    pub const IMPRECISE: u8 = 8;
    /// It is a multiple of the dual's own `default_epsilon`, as nalgebra's tolerances are.
    pub const TOLERANCE: u8 = 16;
    /// Set on the variables, this makes comparisons use wider tolerances. A branch that then goes the other way
    /// is one of nalgebra's special cases, and not a threshold of the model.
    pub const WIDENS_TOLERANCES: u8 = 32;
    /// Set on the variables, this makes each addition add what it has rounded away to the first partial. The
    /// chain rule then carries those errors to the result.
    pub const TRACKS_ROUNDING: u8 = 64;

    /// The marks that put a slope in doubt.
    pub const DOUBTS: u8 = Self::CORNER | Self::SINGULAR | Self::IMPRECISE;

    /// That of a variable, with these further `marks`.
    #[inline(always)]
    pub fn variable(marks: u8) -> Self {
        Self { marks: marks | Self::VARIES, paths: 1 }
    }

    /// That of a result with these two operands.
    #[inline(always)]
    pub fn joined(self, other: Self) -> Self {
        let sum = u32::from(self.paths) + u32::from(other.paths);
        Self { marks: self.marks | other.marks, paths: (sum + (sum >> 16)) as u16 }
    }

    /// Whether it has any of the `marks`.
    #[inline(always)]
    pub fn has(self, marks: u8) -> bool {
        self.marks & marks != 0
    }
}
