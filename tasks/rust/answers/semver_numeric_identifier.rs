#[cfg(test)]
mod tests {
    use super::*;

    fn kind(input: &str) -> ErrorKind {
        numeric_identifier(input, Position::Minor).unwrap_err().kind
    }

    #[test]
    fn returns_the_number_and_the_rest() {
        assert_eq!(numeric_identifier("907.1", Position::Major).unwrap(), (907, ".1"));
        assert_eq!(numeric_identifier("0", Position::Major).unwrap(), (0, ""));
        assert_eq!(numeric_identifier("4:", Position::Major).unwrap(), (4, ":"));
    }

    #[test]
    fn the_largest_number_fits_and_the_next_does_not() {
        assert_eq!(numeric_identifier("18446744073709551615", Position::Major).unwrap(), (u64::MAX, ""));
        assert!(matches!(kind("18446744073709551616"), ErrorKind::Overflow(Position::Minor)));
    }

    #[test]
    fn each_fault_has_its_own_error() {
        assert!(matches!(kind("07"), ErrorKind::LeadingZero(Position::Minor)));
        assert!(matches!(kind("/1"), ErrorKind::UnexpectedChar(Position::Minor, '/')));
        assert!(matches!(kind(""), ErrorKind::UnexpectedEnd(Position::Minor)));
    }
}
