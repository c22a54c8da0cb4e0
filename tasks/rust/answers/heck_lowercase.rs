#[cfg(test)]
mod tests {
    use super::*;

    struct Word(&'static str);

    impl fmt::Display for Word {
        fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            lowercase(self.0, formatter)
        }
    }

    #[test]
    fn lowers_every_letter() {
        assert_eq!(Word("MaPLE 7É").to_string(), "maple 7é");
        assert_eq!(Word("").to_string(), "");
    }

    #[test]
    fn only_a_last_sigma_takes_the_final_form() {
        assert_eq!(Word("ΣΟΦΟΣ").to_string(), "σοφος");
        assert_eq!(Word("ΣΑ").to_string(), "σα");
    }
}
