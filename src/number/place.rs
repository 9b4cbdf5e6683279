//! Building a large result where the caller wants it.

use core::mem::MaybeUninit;

use crate::error::Error;

/// The value that `change` makes of `start`, or its error.
///
/// Moving a factor takes longer than a sparse product, and the plain way to write this moves it twice. In
/// this form a single call fills the result, so the compiler can hand that call the caller's own place.
#[inline(never)]
pub fn built_in_place<V: Copy, A>(
    start: impl FnOnce(&A) -> V,
    input: A,
    change: impl FnOnce(&mut V, A) -> Result<(), Error>,
) -> Result<V, Error> {
    #[inline(never)]
    fn fill<V, A>(
        place: &mut MaybeUninit<Result<V, Error>>,
        start: impl FnOnce(&A) -> V,
        input: A,
        change: impl FnOnce(&mut V, A) -> Result<(), Error>,
    ) -> &Result<V, Error> {
        let result = place.write(Ok(start(&input)));
        if let Ok(value) = result
            && let Err(error) = change(value, input)
        {
            *result = Err(error);
        }
        result
    }
    *fill(&mut MaybeUninit::uninit(), start, input, change)
}
