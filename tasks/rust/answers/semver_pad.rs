#[cfg(test)]
mod tests {
    use super::*;

    struct Word;

    impl Display for Word {
        fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            pad(formatter, |formatter| formatter.write_str("oak"), || 3)
        }
    }

    #[test]
    fn adds_nothing_without_room() {
        assert_eq!(format!("{}", Word), "oak");
        assert_eq!(format!("{:2}", Word), "oak");
        assert_eq!(format!("{:3}", Word), "oak");
    }

    #[test]
    fn fills_the_side_that_the_alignment_leaves() {
        assert_eq!(format!("{:5}", Word), "oak  ");
        assert_eq!(format!("{:.>5}", Word), "..oak");
    }

    #[test]
    fn centring_puts_the_odd_character_last() {
        assert_eq!(format!("{:*^6}", Word), "*oak**");
        assert_eq!(format!("{:*^7}", Word), "**oak**");
    }
}
