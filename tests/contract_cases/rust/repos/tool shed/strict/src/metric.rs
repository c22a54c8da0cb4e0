//! Only with the `metric` feature.

/// Rounds down.
pub fn millimetres(inches: u32) -> u32 { inches * 254 / 10 }
