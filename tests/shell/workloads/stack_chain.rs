// Spends a moment in grind, under roomy, launch and main.
use std::time::{Duration, Instant};

static mut SINK: u64 = 0;

#[inline(never)]
fn grind() -> u64 {
    for i in 0..20_000_000u64 {
        unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(SINK), i) };
    }
    unsafe { std::ptr::read_volatile(std::ptr::addr_of!(SINK)) }
}

#[inline(never)]
fn roomy() -> u64 {
    grind() + 1
}

#[inline(never)]
fn launch() -> u64 {
    roomy() + 1
}

fn main() {
    let start = Instant::now();
    let mut rounds = 0;
    while rounds < 30 || start.elapsed() < Duration::from_millis(200) {
        rounds += launch().min(1);
    }
}
