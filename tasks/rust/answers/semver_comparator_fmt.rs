#[cfg(test)]
mod tests {
    use super::*;

    fn shown(op: Op, minor: Option<u64>, patch: Option<u64>, pre: &str) -> String {
        Comparator { op, major: 6, minor, patch, pre: Prerelease::new(pre).unwrap() }.to_string()
    }

    #[test]
    fn each_operator_has_its_sign() {
        let operators = [Op::Exact, Op::Greater, Op::GreaterEq, Op::Less, Op::LessEq, Op::Tilde, Op::Caret];
        assert_eq!(operators.map(|op| shown(op, None, None, "")), ["=6", ">6", ">=6", "<6", "<=6", "~6", "^6"]);
    }

    #[test]
    fn shows_the_parts_that_are_present() {
        assert_eq!(shown(Op::Tilde, Some(2), None, ""), "~6.2");
        assert_eq!(shown(Op::Tilde, Some(2), Some(8), ""), "~6.2.8");
        assert_eq!(shown(Op::Tilde, Some(2), Some(8), "rc.1"), "~6.2.8-rc.1");
    }

    #[test]
    fn a_wildcard_stands_for_the_first_missing_part() {
        assert_eq!(shown(Op::Wildcard, None, None, ""), "6.*");
        assert_eq!(shown(Op::Wildcard, Some(2), None, ""), "6.2.*");
    }
}
