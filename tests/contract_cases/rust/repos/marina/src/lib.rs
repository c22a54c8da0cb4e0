#![cfg_attr(feature = "unstable", feature(never_type))]

#[cfg(all(feature = "metres", feature = "feet"))]
compile_error!("choose one unit");

#[cfg(test)]
#[macro_use]
mod testing;

pub mod berths;
#[cfg(feature = "tides")]
pub mod water;

pub fn fee(length: u32) -> u32 {
    let rate = if cfg!(feature = "peak") { 5 } else { 3 };
    length * rate
}

pub fn nights(stay: u32) -> u32 {
    stay - stay / 7
}

#[cfg(feature = "feet")]
pub fn fathoms(feet: u32) -> u32 {
    feet / 6
}

#[logged::logged]
pub fn flag(knots: u32) -> &'static str {
    if knots < 10 {
        return "green";
    }
    match knots {
        10..=19 => "amber",
        _ => "red",
    }
}

#[test]
fn every_wind_has_a_flag() {
    assert_eq!([0, 15, 30].map(flag), ["green", "amber", "red"]);
}
