//! The network as GraphML. All projects are one graph, as Gephi and networkx read only one.

use std::path::Path;

use super::{Developer, Developers, Graph};
use crate::Result;
use crate::folder::Tables;
use crate::scratch::LineFile;
use crate::xml::escaped;

pub const FILE: &str = "network.graphml";

const NODE_KEYS: [(&str, &str); 8] = [
    ("label", "string"),
    ("project", "string"),
    ("developer", "string"),
    ("is_bot", "boolean"),
    ("commits", "long"),
    ("degree", "long"),
    ("betweenness", "double"),
    ("pagerank", "double"),
];

pub struct Writer {
    file: LineFile,
    /// Of the projects so far.
    nodes: usize,
}

impl Writer {
    pub fn create(scratch: &Path) -> Result<Self> {
        let mut file = LineFile::create(scratch.join(FILE))?;
        file.write(r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        file.write(r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
        for (owner, (name, kind)) in
            NODE_KEYS.map(|key| ("node", key)).into_iter().chain([("edge", ("weight", "long"))])
        {
            file.write(format_args!(
                r#"<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>"#
            ))?;
        }
        file.write(r#"<graph edgedefault="undirected">"#)?;
        Ok(Self { file, nodes: 0 })
    }

    pub fn add(&mut self, project: &str, developers: &Developers, graph: &Graph) -> Result<()> {
        for (index, (email, Developer { name, is_bot, commits, .. })) in developers.iter().enumerate() {
            let values: [&dyn std::fmt::Display; 8] = [
                name,
                &project,
                email,
                is_bot,
                commits,
                &graph.degrees[index],
                &graph.betweenness[index],
                &graph.pagerank[index],
            ];
            let data = |((key, _), value): (_, &dyn std::fmt::Display)| {
                format!(r#"<data key="{key}">{}</data>"#, escaped(&value.to_string()))
            };
            let data: String = NODE_KEYS.into_iter().zip(values).map(data).collect();
            self.file.write(format_args!(r#"<node id="n{}">{data}</node>"#, self.nodes + index))?;
        }
        for (a, b, weight) in &graph.links {
            let [a, b] = [a, b].map(|index| self.nodes + index);
            self.file.write(format_args!(
                r#"<edge source="n{a}" target="n{b}"><data key="weight">{weight}</data></edge>"#
            ))?;
        }
        self.nodes += developers.len();
        Ok(())
    }

    pub fn finish(&mut self, tables: &mut Tables) -> Result<()> {
        self.file.write("</graph>\n</graphml>")?;
        tables.adopt(self.file.flush()?, FILE)
    }
}
