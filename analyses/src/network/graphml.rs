//! The network as GraphML. All projects are one graph, as Gephi and networkx read only one.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::{Developer, Developers, Graph};
use crate::folder::Tables;
use crate::xml::escaped;
use crate::{Error, Result};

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
    path: PathBuf,
    file: BufWriter<File>,
    nodes: usize,
}

impl Writer {
    pub fn create(scratch: &Path) -> Result<Self> {
        let path = scratch.join(FILE);
        let mut writer = Self { file: BufWriter::new(crate::scratch::create(&path)?), path, nodes: 0 };
        writer.line(r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writer.line(r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
        for (owner, (name, kind)) in
            NODE_KEYS.map(|key| ("node", key)).into_iter().chain([("edge", ("weight", "long"))])
        {
            writer.line(&format!(
                r#"<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>"#
            ))?;
        }
        writer.line(r#"<graph edgedefault="undirected">"#).map(|()| writer)
    }

    fn line(&mut self, text: &str) -> Result<()> {
        writeln!(self.file, "{text}").map_err(Error::file(&self.path))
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
            self.line(&format!(r#"<node id="n{}">{data}</node>"#, self.nodes + index))?;
        }
        for (a, b, weight) in &graph.links {
            let [a, b] = [a, b].map(|index| self.nodes + index);
            self.line(&format!(
                r#"<edge source="n{a}" target="n{b}"><data key="weight">{weight}</data></edge>"#
            ))?;
        }
        self.nodes += developers.len();
        Ok(())
    }

    pub fn finish(&mut self, tables: &mut Tables) -> Result<()> {
        self.line("</graph>\n</graphml>")?;
        self.file.flush().map_err(Error::file(&self.path))?;
        tables.adopt(&self.path, FILE)
    }
}
