//! One JSON record for each file, slice or package member.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use crate::report::json::{Subject, write_line};
use crate::scan::Origin;
use crate::toolchain::{self, Crate, Summary};

#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    subject: Subject<'a>,
    format: &'static str,
    kind: &'static str,
    toolchain: Option<Toolchain<'a>>,
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "str::is_empty")]
    main_package: &'a str,
    modules: Vec<Module<'a>>,
    settings: BTreeMap<&'a str, &'a str>,
}

#[derive(Serialize)]
struct Toolchain<'a> {
    name: &'a str,
    version: Option<&'a str>,
}

#[derive(Serialize)]
struct Tool<'a> {
    role: &'static str,
    name: &'a str,
    version: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<&'a str>,
    evidence: &'a str,
    inferred: bool,
}

#[derive(Serialize)]
struct Module<'a> {
    ecosystem: &'static str,
    /// `main`, `dependency`, `build-dependency`, or for a replacement that of what it replaces.
    role: &'static str,
    name: &'a str,
    version: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    sum: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    source: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    replacement: Option<Box<Module<'a>>>,
}

pub fn write(out: &mut impl Write, origin: &Origin, summary: &Summary) -> io::Result<()> {
    let identity = &summary.identity;
    let go_modules = identity.go.iter().flat_map(|go| {
        let main = go.main.iter().map(|module| go_module("main", module));
        main.chain(go.dependencies.iter().map(|module| go_module("dependency", module)))
    });
    let record = Record {
        subject: Subject::new(origin, summary.arch),
        format: summary.format.name(),
        kind: summary.kind.name(),
        toolchain: summary
            .toolchains
            .first()
            .map(|tool| Toolchain { name: &tool.name, version: tool.version.as_deref() }),
        tools: identity.tools.iter().map(tool).collect(),
        main_package: identity.go.as_ref().map_or("", |go| &go.path),
        modules: go_modules.chain(identity.crates.iter().map(cargo_module)).collect(),
        settings: identity
            .go
            .iter()
            .flat_map(|go| &go.settings)
            .map(|setting| (&*setting.key, &*setting.value))
            .collect(),
    };
    write_line(out, &record)
}

fn tool(tool: &toolchain::Tool) -> Tool<'_> {
    Tool {
        role: tool.role.name(),
        name: &tool.name,
        version: tool.version.as_deref(),
        commit: tool.commit.as_deref(),
        evidence: &tool.evidence,
        inferred: tool.inferred,
    }
}

fn go_module<'a>(role: &'static str, module: &'a toolchain::Module) -> Module<'a> {
    let replacement = module.replacement.as_ref().map(|replacement| Box::new(go_module(role, replacement)));
    Module {
        ecosystem: "go",
        role,
        name: &module.path,
        version: &module.version,
        sum: &module.sum,
        source: "",
        replacement,
    }
}

fn cargo_module(package: &Crate) -> Module<'_> {
    let role = match package {
        Crate { is_root: true, .. } => "main",
        Crate { is_build_only: true, .. } => "build-dependency",
        _ => "dependency",
    };
    Module {
        ecosystem: "cargo",
        role,
        name: &package.name,
        version: &package.version,
        sum: "",
        source: &package.source,
        replacement: None,
    }
}
