//! Temporary memory that is reached only through raw pointers.

/// Uninitialised bytes, aligned for any element type. They do not move when the value does.
pub struct Scratch {
    words: Vec<u128>,
    len: usize,
}

impl Scratch {
    pub fn new(len: usize) -> Self {
        Self { words: Vec::with_capacity(len.div_ceil(size_of::<u128>())), len }
    }

    pub fn start(&self) -> *mut u8 {
        self.words.as_ptr().cast_mut().cast()
    }

    pub fn len(&self) -> usize {
        self.len
    }
}
