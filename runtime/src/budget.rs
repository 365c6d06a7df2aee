//! What `--budget` asks for.

#[derive(Clone, Copy, Debug)]
pub enum Budget {
    Off,
    /// How much slower tracing may make the target, as a fraction of 1.
    Share(f64),
}
