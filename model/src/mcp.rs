//! The ways to run an MCP server, in the MCP Registry's own terms.

use std::collections::BTreeMap;
use std::ops::Not;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The alternatives that a server offers; installing picks one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct McpServer {
    /// Packages that run on the user's machine.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<McpPackage>,
    /// Hosted endpoints.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remotes: Vec<McpRemote>,
}

/// A package that runs a server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct McpPackage {
    /// `npm`, `pypi`, `oci`, or a kind that amux cannot run.
    pub registry_type: String,
    /// The package's name, or the image.
    pub identifier: String,
    /// The version to pin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The package registry, where the publisher names one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registry_base_url: Option<String>,
    /// How to talk to it once it runs.
    pub transport: McpRemote,
    /// Arguments for the runner, such as `docker`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runtime_arguments: Vec<McpArgument>,
    /// Arguments for the server.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub package_arguments: Vec<McpArgument>,
    /// The variables that it reads.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub environment_variables: Vec<McpInput>,
}

/// A transport, and its address if it has one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct McpRemote {
    /// `stdio`, `streamable-http` or `sse`.
    #[serde(rename = "type")]
    pub transport: String,
    /// The address, which may hold `{variables}`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub url: String,
    /// Headers to send.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<McpInput>,
    /// The variables in `url`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, McpInput>,
}

/// A command-line argument.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct McpArgument {
    /// `named` or `positional`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Its name and value.
    #[serde(flatten)]
    pub input: McpInput,
}

/// A value that the publisher fixes or the user supplies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct McpInput {
    /// The variable, header or option.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// What to tell the user when asking for it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// A fixed value, which may hold `{variables}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// The value if the user gives none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// What to call a positional argument.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value_hint: Option<String>,
    /// `boolean` for an option that takes no value; otherwise the kind of value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    /// Whether the server cannot start without it.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_required: bool,
    /// Whether it must be kept out of logs and shared files.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_secret: bool,
    /// The variables in `value`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(no_recursion)]
    pub variables: BTreeMap<String, McpInput>,
}
