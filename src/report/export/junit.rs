//! JUnit XML: a suite for each run, and a case for each step and each prediction.

use std::io;

use anyhow::Result;
use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use super::{Format, Report};
use crate::{
    claims::tables,
    model::journal::{Ending, Verdict},
    report::{steps, tally::JUDGED_NOTHING},
    ui::{Page, terminal},
};

pub const FORMAT: Format = Format {
    name: "junit",
    extension: "xml",
    run: |report| suites(&[report]),
    matrix: |matrix| suites(&matrix.runs.iter().map(|run| &run.report).collect::<Vec<_>>()),
};

struct Case {
    name: String,
    /// The element that says what went wrong, and its message.
    fault: Option<(&'static str, String)>,
    output: String,
}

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
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites")
        .write_inner_content(|xml| reports.iter().try_for_each(|report| suite(xml, report)))?;
    Ok(String::from_utf8(xml.into_inner())? + "\n")
}

fn suite(xml: &mut Writer<Vec<u8>>, report: &Report) -> io::Result<()> {
    let (name, cases) = (legal(&report.name()), cases(report));
    let count = |element: &str| {
        cases.iter().filter(|case| case.fault.as_ref().is_some_and(|(it, _)| *it == element)).count()
    };
    let counts = [
        ("tests", cases.len()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
    ];
    let counts = counts.map(|(key, count)| (key, count.to_string()));
    let element = xml.create_element("testsuite").with_attribute(("name", name.as_str()));
    element.with_attributes(counts.iter().map(|(key, count)| (*key, count.as_str()))).write_inner_content(
        |xml| {
            for case in &cases {
                let case_name = legal(&case.name);
                let attributes = [("classname", name.as_str()), ("name", case_name.as_str())];
                xml.create_element("testcase").with_attributes(attributes).write_inner_content(|xml| {
                    if let Some((element, message)) = &case.fault {
                        xml.create_element(*element)
                            .with_attribute(("message", legal(message).as_str()))
                            .write_empty()?;
                    }
                    output(xml, &case.output)
                })?;
            }
            let mut tables = Page::plain();
            if report.shows_tables {
                tables::overview(&mut tables, &report.storage);
            }
            output(xml, tables.as_str())
        },
    )?;
    Ok(())
}

fn output(xml: &mut Writer<Vec<u8>>, text: &str) -> io::Result<()> {
    xml.create_element("system-out").write_text_content(BytesText::new(&legal(text))).map(drop)
}

/// XML has no way to write these characters, escaped or not.
fn legal(text: &str) -> String {
    terminal::clean(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
