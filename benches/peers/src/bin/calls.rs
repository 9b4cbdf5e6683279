//! Each call once on a Cortex-M, for `m4-cycles`, or timed on this machine in nanoseconds.

#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
#[cortex_m_rt::entry]
fn main() -> ! {
    use core::fmt::Write;

    peers::calls::run(|name, [states, count], prepare, call| {
        let mut region = heapless::String::<48>::new();
        write!(region, "{name};{states};{count}").unwrap();
        prepare();
        peers::board::mark(&region, call);
    });
    peers::board::exit()
}

#[cfg(not(target_os = "none"))]
fn main() {
    peers::calls::run(|name, [states, count], prepare, call| {
        let both = peers::clock::time(&mut || {
            prepare();
            call();
        });
        println!("{name};{states};{count},{}", both - peers::clock::time(prepare));
    });
}
