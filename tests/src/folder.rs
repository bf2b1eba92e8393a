//! A result folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

pub struct Folder(pub PathBuf);

impl Folder {
    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.0.join(name)).unwrap()
    }

    pub fn manifest(&self) -> Value {
        serde_json::from_str(&self.text("manifest.json")).unwrap()
    }

    /// The rows of a table in JSON Lines.
    #[track_caller]
    pub fn rows(&self, table: &str) -> Vec<Value> {
        self.text(&format!("{table}.jsonl")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// For each row, these columns with a space between them.
    #[track_caller]
    pub fn select(&self, table: &str, columns: &str) -> Vec<String> {
        let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let line = |row: &Value| {
            columns.split(' ').map(|name| cell(row.get(name).expect(name))).collect::<Vec<_>>().join(" ")
        };
        self.rows(table).iter().map(line).collect()
    }

    /// The names of the nodes that did the work.
    pub fn nodes(&self) -> Vec<String> {
        self.manifest()["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|node| node["name"].as_str().unwrap().into())
            .collect()
    }

    fn tables(&self) -> BTreeMap<String, Vec<u8>> {
        let manifest = self.manifest();
        let names = manifest["rows"].as_object().unwrap().keys();
        let files = names.map(|name| format!("{name}.{}", manifest["format"].as_str().unwrap()));
        files.map(|name| (name.clone(), fs::read(self.0.join(name)).unwrap())).collect()
    }

    /// Byte for byte. Two results without any row do not count.
    pub fn has_tables_of(&self, other: &Self) -> bool {
        let has_rows = self.manifest()["rows"].as_object().unwrap().values().any(|rows| rows != 0);
        has_rows && self.tables() == other.tables()
    }
}
