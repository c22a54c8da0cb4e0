#[cfg(test)]
mod tests {
    use super::*;

    struct Word(&'static str);

    impl fmt::Display for Word {
        fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            capitalize(self.0, formatter)
        }
    }

    #[test]
    fn raises_the_first_letter_and_lowers_the_rest() {
        assert_eq!(Word("wILLOW").to_string(), "Willow");
        assert_eq!(Word("éCOLE").to_string(), "École");
    }

    #[test]
    fn short_words() {
        assert_eq!(Word("").to_string(), "");
        assert_eq!(Word("q").to_string(), "Q");
    }

    #[test]
    fn one_letter_may_become_two() {
        assert_eq!(Word("ßA").to_string(), "SSa");
    }
}
