#[cfg(test)]
mod tests {
    use super::*;

    fn message(text: &str) -> String {
        VersionReq::from_str(text).unwrap_err().to_string()
    }

    #[test]
    fn a_lone_wildcard_has_no_comparators() {
        assert_eq!(VersionReq::from_str(" x ").unwrap().comparators, []);
    }

    #[test]
    fn comparators_keep_their_order() {
        let parsed = VersionReq::from_str("  >=4.1, <7").unwrap();
        let parts: Vec<_> = parsed.comparators.iter().map(|each| (each.op, each.major, each.minor)).collect();
        assert_eq!(parts, [(Op::GreaterEq, 4, Some(1)), (Op::Less, 7, None)]);
    }

    #[test]
    fn nothing_may_follow_a_wildcard() {
        assert_eq!(message("X , 2"), "wildcard req (X) must be the only comparator in the version req");
        assert_eq!(message("*7"), "unexpected character after wildcard in version req");
    }

    #[test]
    fn a_bad_comparator_is_reported() {
        assert_eq!(message(">"), "unexpected end of input while parsing major version number");
    }
}
