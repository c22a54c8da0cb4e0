mod common;

#[test]
fn a_yacht_pays_by_the_metre() {
    assert_eq!(marina::fee(common::yacht()), 30);
}
