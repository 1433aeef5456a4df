//! Contiguous packed bytes, which is all that the reduction algorithms handle.

use std::ops::Range;

use crate::buffer::Buffer;
use crate::op::Reducer;
use crate::sys::copy;
use crate::sys::scratch::Scratch;

/// Like a [`Buffer`], it is valid while the operation lasts. Two spans are the same or do not overlap.
#[derive(Clone, Copy)]
pub struct Span {
    start: *mut u8,
    len: usize,
}

impl Span {
    /// # Safety
    /// The memory must stay valid while the span is in use.
    #[inline(always)]
    pub unsafe fn new(start: *mut u8, len: usize) -> Self {
        Self { start, len }
    }

    pub fn over(scratch: &Scratch) -> Self {
        Self { start: scratch.start(), len: scratch.len() }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        Self { start: self.start.wrapping_add(range.start), len: range.end - range.start }
    }

    #[inline(always)]
    pub fn buffer(self) -> Buffer {
        // SAFETY: a span's memory is valid.
        unsafe { Buffer::bytes(self.start, self.len) }
    }

    #[inline(always)]
    pub fn copy_from(self, source: Self) {
        assert_eq!(self.len, source.len);
        if self.start != source.start {
            // SAFETY: both are valid, and they differ.
            unsafe { copy::bytes(source.start, self.start, self.len) }
        }
    }

    /// Fills it with the packed bytes of `source` from `offset` on.
    #[inline(always)]
    pub fn pack(self, source: &Buffer, offset: usize) {
        // SAFETY: the span has the room.
        unsafe { source.read(offset..offset + self.len, self.start) }
    }

    /// [`Self::pack`], for a span that other processors have cached.
    #[inline(always)]
    pub fn export(self, source: &Buffer, offset: usize) {
        // SAFETY: the span has the room.
        unsafe { source.export(offset..offset + self.len, self.start) }
    }

    /// The reverse of [`Self::pack`], as far as `target` has room.
    #[inline(always)]
    pub fn unpack(self, target: &Buffer, offset: usize) {
        // SAFETY: the span has the bytes.
        unsafe { target.write(offset..offset + self.len, self.start) }
    }

    /// Sets it to `left op right`.
    #[inline(always)]
    pub fn combine(self, reducer: &Reducer, left: Self, right: Self) {
        assert!(left.len == self.len && right.len == self.len);
        // SAFETY: all three are valid and of one length.
        unsafe { reducer.combine(self.start, left.start, right.start, self.len) }
    }

    /// Sets it to the reduction of one operand from each of `ranks`.
    #[inline(always)]
    pub fn fold(self, reducer: &Reducer, ranks: usize, operand: impl Fn(usize) -> Self) {
        let start_of = |rank| operand(rank).slice(0..self.len).start.cast_const();
        // SAFETY: every operand is valid and long enough.
        unsafe { reducer.fold(self.start, ranks, start_of, self.len) }
    }
}

/// A buffer as a span: its own memory if that is contiguous, else a copy.
pub struct Packed<'a> {
    pub span: Span,
    copy: Option<(Scratch, &'a Buffer)>,
}

impl<'a> Packed<'a> {
    #[inline(always)]
    pub fn input(buffer: &'a Buffer) -> Self {
        let packed = Self::output(buffer);
        if packed.copy.is_some() {
            packed.span.pack(buffer, 0);
        }
        packed
    }

    #[inline(always)]
    pub fn output(buffer: &'a Buffer) -> Self {
        match buffer.contiguous() {
            Some(start) => Self { span: Span { start, len: buffer.len() }, copy: None },
            None => Self::apart(buffer),
        }
    }

    /// An output that is never the buffer's own memory.
    pub fn apart(buffer: &'a Buffer) -> Self {
        let scratch = Scratch::new(buffer.len());
        Self { span: Span::over(&scratch), copy: Some((scratch, buffer)) }
    }

    /// Makes the buffer hold what the span does.
    #[inline(always)]
    pub fn store(self) {
        if let Some((_, buffer)) = &self.copy {
            self.span.unpack(buffer, 0);
        }
    }
}
