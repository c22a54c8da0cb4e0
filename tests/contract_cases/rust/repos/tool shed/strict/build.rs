fn main() {
    let generated = format!("{}/teeth.rs", std::env::var("OUT_DIR").unwrap());
    std::fs::write(generated, "const TEETH_AN_INCH: u32 = 8;").unwrap();
}
