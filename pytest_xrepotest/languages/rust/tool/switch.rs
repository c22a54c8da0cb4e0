//! Says which mutant a tool's program is. The harness changes the digits in the built file.
#![no_std]

static SWITCH: [u8; 27] = *b"xrepotest-switch:0000000000";

#[inline(never)]
pub fn mutant() -> u64 {
    // Volatile, so that the compiler does not work the number out.
    let switch = unsafe { core::ptr::read_volatile(&SWITCH) };
    switch[17..].iter().fold(0, |number, &digit| number << 4 | u64::from((digit & 15) + 9 * (digit >> 6)))
}

extern "C" {
    fn getrlimit(resource: i32, limits: *mut [usize; 2]) -> i32;
    fn setrlimit(resource: i32, limits: *const [usize; 2]) -> i32;
}

/// Each copy of a block has stack slots of its own. Optimising would merge them, but takes minutes.
extern "C" fn widen_the_stack() {
    const STACK: i32 = 3;
    let mut limits = [0; 2];
    if unsafe { getrlimit(STACK, &mut limits) } == 0 {
        unsafe { setrlimit(STACK, &[limits[0].max(100 << 20).min(limits[1]), limits[1]]) };
    }
}

#[used]
#[link_section = ".init_array"]
static AT_START: extern "C" fn() = widen_the_stack;
