//! A crate without the standard library, that allows no warning.
#![no_std]
#![deny(warnings, missing_docs)]
#![forbid(unsafe_code)]

#[cfg(feature = "metric")]
pub mod metric;
pub mod parts;

include!(concat!(env!("OUT_DIR"), "/teeth.rs"));

/// The teeth on a blade.
pub const fn teeth(inches: u32) -> u32 {
    if inches > 30 {
        return 0;
    }
    inches * TEETH_AN_INCH
}

/// The strokes that it takes to cut through.
pub fn strokes(mut depth: u32, bite: u32) -> u32 {
    #![allow(clippy::all)]
    assert!(bite > 0, "the blade is blunt");
    let mut count = 0_u32;
    while depth > 0 {
        depth = depth.saturating_sub(bite);
        count = count.wrapping_add(1);
    }
    count
}

/// The lengths that are worth keeping.
pub fn offcuts(lengths: &[u32]) -> impl Iterator<Item = u32> {
    lengths.iter().filter(|length| **length >= 10).map(|length| length - 1)
}

/// Does nothing.
pub fn rest() {}

#[test]
fn own_check() {
    assert_eq!(strokes(5, 2), 3);
}
