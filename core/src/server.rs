//! Headers and arguments say that an id is an MCP server's.

use amux_manager::resolve::{InstallOptions, not_a_server};
use amux_model::{Format, Result};

use crate::Job;
use crate::identify::is_npm_package;

impl Job<'_> {
    /// Gives `options` the format that their headers or arguments imply. An id that the index has
    /// as something else is refused, and not taken for a stranger's npm package of that name.
    pub(crate) fn imply_server(&self, id: &str, options: &mut InstallOptions) -> Result<()> {
        if !options.are_for_server() || options.format.is_some() {
            return Ok(());
        }
        let rows = self.catalogue()?.index().lookup(id)?;
        let mut listings = rows.iter().map(|row| &row.listing);
        if let Some(first) = rows.first().map(|row| &row.listing)
            && !listings.any(|it| it.formats.contains(&Format::McpServer) || is_npm_package(it, id))
        {
            return Err(not_a_server(first.reference()));
        }
        options.format = Some(Format::McpServer);
        Ok(())
    }
}
