pub fn depth(nails: u32) -> u32 {
    if nails == 0 {
        return 0;
    }
    2 + depth(nails - 1)
}

pub fn spares(mut count: usize) -> usize {
    let mut bins = Vec::new();
    while count > 0 {
        bins.push(Vec::<u8>::with_capacity(1 << 26));
        count -= 1;
    }
    bins.len()
}

pub fn label(size: u8) -> String {
    struct Tag;
    impl From<Tag> for u8 {
        fn from(_: Tag) -> u8 {
            1
        }
    }
    let shelf = 255u8 - 255;
    format!("{}", size + u8::from(Tag)) + if shelf == 0 { " low" } else { " high" }
}

#[cfg(test)]
mod own;
