/// Why a class or a method was left as it was. The text is meant for users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("its class file is malformed: {0}")]
    Malformed(&'static str),
    #[error("too large: with probes it would pass the JVM's limit of 65,535 bytes of code")]
    CodeTooLarge,
    #[error("too large: with probes it would pass 8,000 bytes, and the JIT would not compile it")]
    TooLargeToCompile,
    #[error("too large: with probes one of its jumps would not reach its target")]
    JumpTooFar,
    #[error("too large: with probes it would have more than 65,535 {0}")]
    TooMany(&'static str),
    #[error("its class's constant pool has no room for probes")]
    PoolFull,
    #[error("it is an empty finalize(): with probes the JVM would finalize every instance")]
    EmptyFinalizer,
    #[error("its control flow is too complex to analyse")]
    TooComplex,
}

impl From<jscript_descriptor::Malformed> for Error {
    fn from(_: jscript_descriptor::Malformed) -> Self {
        Error::Malformed("a bad method descriptor")
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;
