pub fn yacht() -> u32 {
    10
}
