#[test]
fn two_nails() {
    assert_eq!(::depth(2), 4);
}
