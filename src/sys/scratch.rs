//! Temporary memory that is reached only through raw pointers.

/// Uninitialised bytes, on a cache line if they are many, and aligned for any element type. They do not move when the value does.
pub struct Scratch {
    words: Vec<u128>,
    len: usize,
}

impl Scratch {
    pub fn new(len: usize) -> Self {
        Self { words: Vec::with_capacity((len + Self::alignment(len) - 16).div_ceil(size_of::<u128>())), len }
    }

    pub fn start(&self) -> *mut u8 {
        self.words
            .as_ptr()
            .cast_mut()
            .cast::<u8>()
            .map_addr(|address| address.next_multiple_of(Self::alignment(self.len)))
    }

    fn alignment(len: usize) -> usize {
        if len < 1024 { 16 } else { 64 }
    }

    pub fn len(&self) -> usize {
        self.len
    }
}
