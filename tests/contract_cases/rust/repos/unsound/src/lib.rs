pub fn double(number: u32) -> u32 {
    number * 2
}

pub const NOT_A_NUMBER: u32 = "text";
