//! A panic handler that refers to a symbol which nothing defines. The image links only if the
//! compiler has removed every path to it.

use cortex_m as _;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn this_image_can_panic() -> !;
    }
    this_image_can_panic()
}
