#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_word_is_all_lower_case() {
        assert_eq!(AsLowerCamelCase("Red OAK leaf").to_string(), "redOakLeaf");
        assert_eq!(AsLowerCamelCase(String::from("TALL_pine-tree")).to_string(), "tallPineTree");
    }

    #[test]
    fn one_word_or_none() {
        assert_eq!(AsLowerCamelCase("ELM").to_string(), "elm");
        assert_eq!(AsLowerCamelCase("--").to_string(), "");
    }
}
