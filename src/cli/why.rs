//! `binspect why`.

use anyhow::Result;

use super::console::{Console, Status};
use super::graph::{GraphArgs, node_named};

/// Show a shortest chain of references from a root to a symbol
///
/// The roots are the entry point, the exports, initialisers and the sections that a linker keeps.
/// The status is 1 if there is no chain.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  binspect why malloc firmware.elf
  binspect why --root main 'std::vector<int>::push_back' main.o libfoo.a")]
pub struct Args {
    /// A name, mangled or not, or a place such as .text+0x40; FILE:SYMBOL picks one of several
    #[arg(value_name = "SYMBOL")]
    symbol: String,

    #[command(flatten)]
    graph: GraphArgs,
}

pub fn run(args: Args, console: &mut Console) -> Result<()> {
    args.graph.for_each_graph(console, |console, report| {
        let graph = report.graph;
        let (goal, named_roots) = (node_named(graph, &args.symbol)?, args.graph.roots(graph)?);
        let roots = if named_roots.is_empty() { graph.default_roots() } else { named_roots.clone() };
        let Some(chain) = graph.shortest_chain(&roots, goal) else {
            let message = match graph.live(&named_roots)[goal as usize] {
                true => "no chain leads to it from a root; a linker keeps it for a section that is always kept, or that it shares",
                false => "no chain leads to it from a root",
            };
            return Ok(console.message(Status::No, report.label(goal), message)?);
        };
        if chain.is_empty() {
            console.message(Status::AllWell, report.label(goal), "it is a root itself; --root names others")?;
        }
        Ok(args.graph.write_edges(console, report, &chain, &[goal])?)
    })
}
