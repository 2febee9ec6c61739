//! JUnit: a suite for each page and release, and a case for each statement.

use anyhow::Result;

use super::{
    PageResult, Test, TestedPage,
    summary::{first_line, place, reason, standing},
};
use crate::{
    model::journal::{Statement, Verdict},
    report::junit::{self, Case, Suite},
};

pub fn write(test: &Test) -> Result<String> {
    junit::write(test.pages.iter().filter(|page| page.result != PageResult::NoCommands).map(suite))
}

fn suite(page: &TestedPage) -> Suite {
    let error = page.error.iter().map(|error| Case {
        name: page.path.clone(),
        fault: Some(("error", error.clone())),
        output: String::new(),
    });
    Suite {
        name: page.label(true),
        cases: error.chain(page.statements.iter().map(case)).collect(),
        output: String::new(),
    }
}

fn case(statement: &Statement) -> Case {
    let fault = match statement.verdict {
        Verdict::Held | Verdict::Open => None,
        _ if statement.is_finding() => Some(("failure", statement.detail.clone())),
        _ => Some(("skipped", format!("{}: {}", standing(statement), statement.detail))),
    };
    let output = format!(
        "$ {}\n{}\n{}",
        statement.command,
        statement.observed.as_deref().unwrap_or_default(),
        reason(statement)
    );
    Case { name: format!("{} {}", place(statement), first_line(&statement.command)), fault, output }
}
