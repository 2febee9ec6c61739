//! Markdown for a pull request or a job's summary: the findings, then every page's result.

use anyhow::Result;

use super::{
    Test,
    summary::{first_line, place, standing},
};
use crate::{model::journal::Verdict, report::markup::Writer};

pub fn write(test: &Test) -> Result<String> {
    let mut writer = Writer::default();
    writer.heading(1, "Pages tested with labctl");
    writer.list(test.summary());
    let server = |page: &super::TestedPage| page.server.clone().unwrap_or_default();
    writer.heading(2, "Findings");
    let findings = test.statements().filter(|(_, statement)| statement.verdict == Verdict::Differs);
    let rows = findings.map(|(page, it)| {
        vec![
            place(it),
            server(page),
            standing(it).to_owned(),
            first_line(&it.command),
            it.detail.replace('\n', "; "),
        ]
    });
    writer.table(&["Where", "Server", "Verdict", "Command", "Difference"], rows);
    if !test.changes.is_empty() {
        writer.heading(2, "Where behaviour changes");
        let rows = test.changes.iter().map(|it| {
            vec![
                format!("{}:{}", it.path, it.line),
                it.from.clone(),
                it.to.clone(),
                first_line(&it.command),
                it.detail.clone(),
            ]
        });
        writer.table(&["Where", "From", "To", "Command", "Change"], rows);
    }
    writer.heading(2, "Pages");
    let rows = test.pages.iter().map(|page| {
        vec![page.path.clone(), server(page), page.result.to_string(), page.error.clone().unwrap_or_default()]
    });
    writer.table(&["Page", "Server", "Result", "Error"], rows);
    Ok(writer.finish())
}
