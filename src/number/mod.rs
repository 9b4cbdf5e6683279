//! Scalars and lists of them: the two types, their tolerances, dual numbers, careful sums, χ², and the shape of loops.

mod checks;
mod chi_squared;
mod dual;
mod entries;
mod generic;
pub mod hints;
mod indices;
pub mod loops;
mod place;
mod real;
mod sparse;
mod sum;
mod tail;
pub mod tolerance;
mod trigonometry;

pub use checks::{
    all_finite, check_finite, check_indices, check_overflow, check_rows, check_time_step,
};
pub use chi_squared::{chi_squared_cdf, chi_squared_quantile};
pub use dual::{Dual, Trace};
pub use entries::{Entries, copy, entries, product};
pub use generic::{Number, sin_cos};
pub use indices::Indices;
pub use place::built_in_place;
#[cfg(feature = "serde")]
pub use real::Format;
pub use real::{Real, Scalar};
pub use sparse::{are_nil, dot, shortest_span, span_of};
pub use sum::{Sum, add_compensated, is_carry_of, long_product};
pub use tail::Tail;
