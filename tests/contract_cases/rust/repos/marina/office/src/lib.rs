#[test]
fn a_week_has_a_free_night() {
    assert_eq!(marina::nights(7), 6);
}
