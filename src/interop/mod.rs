//! The traits of other crates, and constructors for constants.

mod compare;
mod constants;
mod format;
#[cfg(feature = "defmt")]
mod logging;
#[cfg(feature = "rand")]
mod random;
#[cfg(feature = "serde")]
mod stored;
