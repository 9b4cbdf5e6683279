//! What a dual remembers of how it was computed, beside its derivatives.
//!
//! The chain rule is right only where each operation has a derivative, and where the code does not treat the
//! point as a special case. A dual cannot see the branches around it, but it can record the operations that
//! went into it. `model/limits.rs` compares that record with those at nearby points.

/// The record of one number. Constants have an empty one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trace {
    /// Any of the marks below, and above them one for each variable. A result has the marks of all its operands.
    pub marks: u32,
    /// A hash of the operations that lead to this number from the variables. It depends on the branches that were
    /// taken, and not on the values.
    pub paths: u32,
}

impl Trace {
    pub const CONSTANT: Self = Self { marks: 0, paths: 0 };

    /// The number depends on a variable. Zero partials do not show that, since x·x has them at zero.
    pub const VARIES: u32 = 1;
    /// It went through `abs`, `min`, `max` or `clamp` at the corner, and has the slope of one side.
    pub const CORNER: u32 = 2;
    /// It went through a function whose slope is infinite, or lost to rounding or overflow.
    pub const SINGULAR: u32 = 4;
    /// It went through `asin` or `acos` so near ±1 that their slopes keep less than half their digits.
    pub const IMPRECISE: u32 = 8;
    /// It is a multiple of the dual's own `default_epsilon`, as nalgebra's tolerances are.
    pub const TOLERANCE: u32 = 16;
    /// Set on the variables, this makes comparisons use wider tolerances. A branch that then goes the other way
    /// is one of nalgebra's special cases, and not a threshold of the model.
    pub const WIDENS_TOLERANCES: u32 = 32;
    /// Set on the variables, this makes each addition add what it has rounded away to the first partial. The
    /// chain rule then carries those errors to the result.
    pub const TRACKS_ROUNDING: u32 = 64;
    /// The dual's own `default_epsilon` has gone into its value. nalgebra adds that to a divisor which can vanish.
    pub const GUARDED: u32 = 128;
    /// It went through the sine or the cosine of a guarded angle, as each step of nalgebra's `from_matrix` does.
    pub const TURNED_BY_GUARD: u32 = 256;

    /// The marks that put a slope in doubt.
    pub const DOUBTS: u32 = Self::CORNER | Self::SINGULAR | Self::IMPRECISE;

    /// That of the variable with this `index`, and with these further `marks`.
    #[inline(always)]
    pub fn variable(index: usize, marks: u32) -> Self {
        Self { marks: marks | Self::VARIES | Self::of_variables(index, 1), paths: 1 }
    }

    /// The marks of `count` variables from `first` on. There are only 23, so some variables share one.
    #[inline(always)]
    pub fn of_variables(first: usize, count: usize) -> u32 {
        (first..first + count).fold(0, |marks, index| marks | 1 << (9 + index % 23))
    }

    /// How many variables from `first` on are missing from these `marks`, before one is there. It is 64 if none is.
    #[inline(always)]
    pub fn unused_from(first: usize, marks: u32) -> usize {
        let variables = u64::from(marks >> 9);
        ((variables | variables << 23) >> (first % 23)).trailing_zeros() as usize
    }

    /// That of a function of this number. Sums and products only add their operands' paths up, and a loop that
    /// doubled those again and again would leave no bit of them, so this stirs them.
    #[inline(always)]
    pub fn mapped(self) -> Self {
        Self {
            paths: self
                .paths
                .wrapping_add(self.paths >> 15)
                .wrapping_add(u32::from(self.has(Self::VARIES))),
            ..self
        }
    }

    /// That of a result with these two operands.
    #[inline(always)]
    pub fn joined(self, other: Self) -> Self {
        Self { marks: self.marks | other.marks, paths: self.paths.wrapping_add(other.paths) }
    }

    /// Whether it has any of the `marks`.
    #[inline(always)]
    pub fn has(self, marks: u32) -> bool {
        self.marks & marks != 0
    }
}
