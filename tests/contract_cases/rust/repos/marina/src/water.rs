pub fn depth(hour: u32) -> u32 {
    2 + hour % 6
}

#[test]
fn low_water_comes_twice() {
    assert_eq!(depth(6), depth(12));
    assert!(crate::berths::is_free(depth(0)));
}
