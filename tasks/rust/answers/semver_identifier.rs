#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_after_the_last_segment() {
        assert_eq!(identifier("Az-Za.90+x", Position::Pre).unwrap(), ("Az-Za.90", "+x"));
        assert_eq!(identifier("+x", Position::Pre).unwrap(), ("", "+x"));
    }

    #[test]
    fn no_segment_may_be_empty() {
        for input in [".a", "a.", "a..b"] {
            let kind = identifier(input, Position::Build).unwrap_err().kind;
            assert!(matches!(kind, ErrorKind::EmptySegment(Position::Build)), "{}", input);
        }
    }

    #[test]
    fn only_a_numeric_prerelease_may_not_start_with_zero() {
        for input in ["01", "rc.01"] {
            let kind = identifier(input, Position::Pre).unwrap_err().kind;
            assert!(matches!(kind, ErrorKind::LeadingZero(Position::Pre)), "{}", input);
        }
        assert_eq!(identifier("0.0a.0", Position::Pre).unwrap(), ("0.0a.0", ""));
        assert_eq!(identifier("01", Position::Build).unwrap(), ("01", ""));
    }
}
