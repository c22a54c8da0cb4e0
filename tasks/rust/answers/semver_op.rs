#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_an_operator_of_one_character() {
        assert_eq!(op("=3"), (Op::Exact, "3"));
        assert_eq!(op(">3"), (Op::Greater, "3"));
        assert_eq!(op("< 3"), (Op::Less, " 3"));
        assert_eq!(op("~3"), (Op::Tilde, "3"));
        assert_eq!(op("^3"), (Op::Caret, "3"));
    }

    #[test]
    fn reads_an_operator_of_two_characters() {
        assert_eq!(op(">=3"), (Op::GreaterEq, "3"));
        assert_eq!(op("<=3"), (Op::LessEq, "3"));
    }

    #[test]
    fn caret_is_the_default() {
        assert_eq!(op("3.1"), (Op::Caret, "3.1"));
        assert_eq!(op(""), (Op::Caret, ""));
    }
}
