//! The amux HTTP API, MCP server and web page.
