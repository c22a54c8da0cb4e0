//! Says which mutant a tool's program is. The harness changes the digits in the built file.
#![no_std]

static SWITCH: [u8; 27] = *b"xrepotest-switch:0000000000";

#[inline(never)]
pub fn enter() -> u64 {
    // Volatile, so that the compiler does not work the number out.
    let switch = unsafe { core::ptr::read_volatile(&SWITCH) };
    switch[17..].iter().fold(0, |number, &digit| number << 4 | u64::from((digit & 15) + 9 * (digit >> 6)))
}

#[inline(always)]
pub fn step() {}
