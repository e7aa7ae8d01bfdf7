//! What a build's Markdown has beyond its text, for a merge request.

use gpack::build::Outcome;
use gpack::profile::Strength;
use gpack::text;
use gpack::toolchain::Coverage;

use super::page::Block;

/// Package names hold nothing that Mermaid would read inside quotes.
fn graph(outcome: &Outcome) -> String {
    let node =
        |name: &str| outcome.planned.iter().position(|package| package.name == name).map(|index| format!("p{index}"));
    let mut lines = vec!["graph LR".to_owned()];
    for (index, package) in outcome.planned.iter().enumerate() {
        lines.push(format!("  p{index}[\"{}\"]", package.name));
        for (strength, other) in &package.relations {
            let arrow = match strength {
                Strength::Depends => "-->",
                Strength::Recommends => "-. recommends .->",
                Strength::Suggests => "-. suggests .->",
            };
            lines.extend(node(other).map(|other| format!("  p{index} {arrow} {other}")));
        }
    }
    lines.join("\n")
}

pub fn blocks(outcome: &Outcome) -> Vec<Block> {
    let generations = |coverage: &[(String, Coverage)], wanted: Coverage| {
        text::list(coverage.iter().filter(|(_, coverage)| *coverage == wanted).map(|(name, _)| name))
    };
    let rows = outcome.gpus.iter().map(|gpu| {
        let served = [Coverage::Native, Coverage::Partial, Coverage::Ptx, Coverage::None]
            .map(|wanted| generations(&gpu.coverage, wanted));
        [gpu.toolchain.clone(), text::list(&gpu.architectures)].into_iter().chain(served).collect()
    });
    let coverage =
        Block::Table(&["GPU code", "Architectures", "Native on", "Partly on", "By PTX only", "Not on"], rows.collect());
    vec![Block::MarkdownOnly(vec![Block::Diagram(graph(outcome)), coverage])]
}
