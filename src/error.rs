//! Errors: a class of the standard, and a sentence that says what was wrong.

use std::fmt;

use crate::object::AnyObj;

pub type Result<T> = std::result::Result<T, Error>;

/// One pointer wide, so that success costs a register.
pub struct Error(Box<Detail>);

struct Detail {
    code: i32,
    text: String,
    owner: Option<AnyObj>,
}

/// `error!(MPI_ERR_COUNT, "format", ...)`
macro_rules! error {
    ($class:ident, $($text:tt)+) => {
        $crate::error::Error::new($crate::consts::$class, format_args!($($text)+))
    };
}

/// Returns the error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err(error!($($error)+));
        }
    };
}

impl Error {
    #[cold]
    #[inline(never)]
    pub fn new(code: i32, text: fmt::Arguments) -> Self {
        Self(Box::new(Detail { code, text: text.to_string(), owner: None }))
    }

    /// What a user's callback returned, as a result.
    pub fn from_callback(code: i32, callback: &str) -> Result<()> {
        if code == 0 { Ok(()) } else { Err(Self::new(code, format_args!("the {callback} callback failed"))) }
    }

    pub fn code(&self) -> i32 {
        self.0.code
    }

    pub fn with_code(mut self, code: i32) -> Self {
        self.0.code = code;
        self
    }

    /// Names the argument at fault.
    #[cold]
    #[inline(never)]
    pub fn about(mut self, argument: fmt::Arguments) -> Self {
        self.0.text = format!("{argument}: {}", self.0.text);
        self
    }

    /// Sends the error to `owner`'s handler, whichever objects the call was given.
    pub fn raised_on(mut self, owner: Option<AnyObj>) -> Self {
        self.0.owner = owner;
        self
    }

    pub fn owner(&self) -> Option<&AnyObj> {
        self.0.owner.as_ref()
    }
}

impl Clone for Error {
    fn clone(&self) -> Self {
        Self::new(self.0.code, format_args!("{self}")).raised_on(self.0.owner.clone())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.text)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "error {}: {self}", self.code())
    }
}
