//! The comparison on this machine, in `f32` and then in `f64`. Prints nanoseconds per call.

use peers::clock::time;

fn main() {
    peers::run::<f32>(|workload, name, call| println!("{workload},{name},f32,{}", time(call)));
    peers::run::<f64>(|workload, name, call| println!("{workload},{name},f64,{}", time(call)));
}
