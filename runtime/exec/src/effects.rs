//! What a script's functions act on.

use jscript_view::{Error, Output};

use crate::tables::Tables;

pub struct Effects {
    pub tables: Tables,
    /// Taken when the results are complete.
    pub output: Option<Output>,
    pub output_error: Option<Error>,
    pub exit_code: Option<i32>,
    /// One for each JVM, if the script has `:hot`.
    pub searches: Vec<jscript_plan::SearchProgress>,
}

impl Effects {
    /// Writes nothing more once a write has failed.
    pub fn write(&mut self, write: impl FnOnce(&mut Output, &Tables) -> Result<(), Error>) {
        if let (Some(output), None) = (&mut self.output, &self.output_error) {
            self.output_error = write(output, &self.tables).err();
        }
    }
}
