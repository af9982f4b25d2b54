//! Puts a copy in its place: over an earlier copy of the same plugin, but over nothing else.

use std::path::Path;

use amux_model::Result;

use super::Planner;
use crate::files;
use crate::source::Receipt;
use crate::target::Step;

impl Planner<'_> {
    /// The step that copies `staged` to `home`, unless that very copy is there already.
    pub(super) fn place_copy(&self, staged: &Path, home: &Path) -> Result<Option<Step>> {
        if files::is_taken(home) {
            let earlier = Receipt::of_copy(home).filter(|earlier| self.is_reinstall_of(earlier));
            let earlier = earlier.ok_or_else(|| self.taken(home.display()))?;
            if self.resolved.is_content_of(&earlier) {
                return Ok(None);
            }
        }
        self.receipt().write_into(staged)?;
        Ok(Some(Step::place(staged, home.to_owned())))
    }
}
