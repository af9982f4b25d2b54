//! The shapes that a plugin comes in.

crate::named_enum! {
    /// The structure of a plugin, which decides how it is installed.
    pub enum Format ("format", ValidationError) {
        /// A package from an npm registry.
        NpmPackage = "npm-package",
        /// A single `SKILL.md`.
        SkillFile = "skill-file",
        /// A folder with a `SKILL.md` and the files that it uses.
        SkillDirectory = "skill-directory",
        /// An editor extension.
        ExtensionTs = "extension-ts",
        /// An OpenClaw connector to a messaging service.
        ChannelPlugin = "channel-plugin",
        /// A Model Context Protocol server.
        McpServer = "mcp-server",
        /// A folder that bundles skills, servers and the like.
        AgentPlugin = "agent-plugin",
    }
}

impl Format {
    /// What people call a plugin of this format.
    pub fn noun(self) -> &'static str {
        match self {
            Self::SkillFile | Self::SkillDirectory => "skill",
            Self::McpServer => "MCP server",
            Self::ExtensionTs => "extension",
            Self::NpmPackage => "npm package",
            Self::ChannelPlugin => "channel",
            Self::AgentPlugin => "plugin",
        }
    }

    /// Whether two formats differ only in what is inside: one file or more, a channel or none.
    pub fn is_akin_to(self, other: Self) -> bool {
        let kin = |format| match format {
            Self::SkillFile => Self::SkillDirectory,
            Self::ChannelPlugin => Self::NpmPackage,
            format => format,
        };
        kin(self) == kin(other)
    }
}
