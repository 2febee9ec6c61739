//! JUnit XML: a suite for each run, and a case for each step and each prediction.

use anyhow::Result;

use super::{Format, Report};
use crate::{
    claims::tables,
    model::journal::{Ending, Verdict},
    report::{
        junit::{Case, Suite, write},
        steps,
        tally::JUDGED_NOTHING,
    },
    ui::Page,
};

pub const FORMAT: Format = Format {
    name: "junit",
    extension: "xml",
    run: |report| suites(&[report]),
    matrix: |matrix| suites(&matrix.runs.iter().map(|run| &run.report).collect::<Vec<_>>()),
};

fn cases(report: &Report) -> Vec<Case> {
    let ended_early = report.error.iter().map(|error| Case {
        name: "run".to_owned(),
        fault: Some(("error", error.clone())),
        output: String::new(),
    });
    let steps = report.steps.iter().map(|step| Case {
        name: format!("step {}: {}", step.heading.number, step.heading.title),
        fault: match &step.end.ending {
            Ending::Failed(why) => Some(("error", why.clone())),
            Ending::Manual => Some(("skipped", "manual".to_owned())),
            Ending::Ran | Ending::Checked => None,
        },
        output: steps::transcript(&step.actions),
    });
    let predictions = report.predictions.iter().map(|judgement| {
        let account = format!("text: {}\nserver: {}", judgement.says, judgement.detail);
        let fault = match judgement.verdict {
            Verdict::Differs => Some(("failure", account.replace('\n', " "))),
            Verdict::NotMeasured => Some(("skipped", judgement.detail.clone())),
            Verdict::Held | Verdict::Open => None,
        };
        Case { name: judgement.id.clone(), fault, output: account }
    });
    let failure = |name: String, message: String| Case {
        name,
        fault: Some(("failure", message)),
        output: String::new(),
    };
    let commands = report
        .tally()
        .unexpected()
        .map(|failed| failure(format!("command at {}", failed.place), failed.to_string()));
    let unjudged =
        report.tally().judged_nothing().then(|| failure("verdicts".to_owned(), JUDGED_NOTHING.to_owned()));
    ended_early.chain(steps).chain(commands).chain(predictions).chain(unjudged).collect()
}

fn suites(reports: &[&Report]) -> Result<String> {
    let suite = |report: &&Report| {
        let mut tables = Page::plain();
        if report.shows_tables {
            tables::overview(&mut tables, &report.storage);
        }
        Suite { name: report.name(), cases: cases(report), output: tables.as_str().to_owned() }
    };
    write(reports.iter().map(suite))
}
