//! Reads an `@LIST`, whose lines are `SOURCE [TAB REV [TAB PROJECT]]`.

use std::path::Path;

use super::{Request, usable};
use crate::git::Url;
use crate::{Error, Result};

pub fn read(path: &Path) -> Result<Vec<Request>> {
    let mut requests = Vec::new();
    super::lines::read(path, |line| {
        if !line.trim_start().starts_with('#') {
            requests.push(request(line, path.parent().unwrap_or(path))?);
        }
        Ok(())
    })?;
    if requests.is_empty() {
        return Err(Error::EmptyList(path.into()));
    }
    Ok(requests)
}

fn request(line: &str, folder: &Path) -> Result<Request, String> {
    // A spreadsheet may put each field in quotes.
    let unquoted = |field: &str| field.strip_circumfix('"', '"').map(|it| it.replace("\"\"", "\""));
    let fields =
        line.trim_end().split('\t').map(str::trim).map(|field| unquoted(field).unwrap_or(field.into()));
    let mut fields = fields.map(|field| Some(field).filter(|it| !it.is_empty()));
    let mut next = || fields.next().flatten();
    let (source, rev, project) = (next(), next(), next());
    let Some(source) = source.filter(|_| fields.next().is_none()) else {
        return Err("expected SOURCE, then if you like a tab and REV, then a tab and PROJECT".into());
    };
    if Url::parse(&source).is_some() {
        return Ok(Request { source, rev, project, is_listed: true });
    }
    // People write paths from where they stand, or from where the list is.
    let beside = folder.join(&source);
    let source = match (Path::new(&source).canonicalize(), beside.canonicalize()) {
        (Ok(here), Ok(there)) if here != there => {
            return Err(format!(
                "`{source}` may mean {} or {}. Give the full path",
                here.display(),
                there.display()
            ));
        }
        (Ok(_), _) => source,
        (_, Ok(_)) => usable(&beside).map_err(|error| error.to_string())?.into(),
        _ => return Err(format!("`{source}` does not exist. Check the path; fields are separated by tabs")),
    };
    Ok(Request { source, rev, project, is_listed: true })
}
