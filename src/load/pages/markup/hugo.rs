//! Hugo's shortcodes: tabs, code without fences, samples, includes and comments.

use std::sync::LazyLock;

use regex::Regex;

use crate::load::{
    pages::parts::{Code, Include, Intent, OTHER_SHELLS, Part},
    pattern,
};

/// Where the site that defines `codenew` and `code_sample` serves their files.
const SAMPLES: &str = "https://k8s.io/examples/";

static SHORTCODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\{\{[<%]\s*(?<end>/\s*)?(?<name>[\w-]+)(?<arguments>[^{}]*?)[>%]\}\}"));
static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(\w+)\s*=\s*"([^"]*)""#));

pub fn mark_up(parts: Vec<Part>) -> Vec<Part> {
    let mut page = Rewriter::default();
    for part in parts {
        match part {
            Part::Text { line, text } => page.line(line, text),
            Part::Code(code) => page.code(code),
            other => page.parts.push(other),
        }
    }
    page.end_listing();
    page.parts
}

#[derive(Default)]
struct Rewriter {
    parts: Vec<Part>,
    /// Code that stands between two shortcodes, with no fence.
    listing: Option<Code>,
    /// The last line that the listing has taken.
    listed_to: usize,
    is_in_comment: bool,
}

impl Rewriter {
    fn code(&mut self, mut code: Box<Code>) {
        // A fence says more than the shortcode around it.
        self.listing = None;
        if self.is_in_comment {
            code.intent = Intent::PassedOver("it stands in a comment");
        }
        self.parts.push(Part::Code(code));
    }

    fn line(&mut self, line: usize, text: String) {
        let found: Vec<_> =
            if text.contains("{{") { SHORTCODE.captures_iter(&text).collect() } else { Vec::new() };
        let mut from = 0;
        if let Some(listing) = &mut self.listing {
            let Some(end) = found.iter().find(|it| ["tab", "highlight"].contains(&&it["name"])) else {
                // Comments that span lines have left gaps.
                let missing = line.saturating_sub(self.listed_to + 1);
                listing.text.extend(std::iter::repeat_n("\n", missing).chain([&*text, "\n"]));
                self.listed_to = line;
                return;
            };
            from = end.get_match().start();
            listing.text += text[..from].trim_end();
            self.end_listing();
        }
        self.listed_to = line;
        let (mut words, start) = (String::new(), from);
        for shortcode in found.iter().filter(|it| it.get_match().start() >= start) {
            words += &text[from..shortcode.get_match().start()];
            from = shortcode.get_match().end();
            words += &self.shortcode(
                line,
                &shortcode["name"],
                &shortcode["arguments"],
                shortcode.name("end").is_some(),
            );
        }
        if !self.is_in_comment {
            self.parts.push(Part::Text { line, text: words + &text[from..] });
        }
    }

    /// Obeys one shortcode, and gives the words that a reader sees in its place.
    fn shortcode(&mut self, line: usize, name: &str, arguments: &str, is_end: bool) -> String {
        let named = |wanted: &str| {
            ARGUMENT.captures_iter(arguments).find(|it| &it[1] == wanted).map(|it| it[2].to_owned())
        };
        let first = || arguments.split_whitespace().next().unwrap_or_default().trim_matches('"').to_owned();
        let listing = |info| Code { line, first_line: line + 1, info, ..Code::default() };
        match (name, is_end) {
            ("comment", _) => self.is_in_comment = !is_end,
            _ if self.is_in_comment => {}
            ("tabs" | "tabpane" | "tabset", false) => self.parts.push(Part::Tabs),
            ("tabs" | "tabpane" | "tabset", true) => self.parts.push(Part::EndOfTabs),
            ("include" | "readfile", false) => {
                let target = named("file").unwrap_or_else(first);
                let language = named("lang")
                    .or_else(|| Some(arguments.split_whitespace().nth(1)?.trim_matches('"').to_owned()));
                let code = language.filter(|it| !it.contains('=')).map(listing);
                self.parts.push(Part::Include(Box::new(Include {
                    line,
                    target,
                    code,
                    ..Include::default()
                })));
            }
            ("tab", false) => {
                let shell = named("codelang").filter(|it| OTHER_SHELLS.contains(&it.as_str()));
                let name = named("name").unwrap_or_else(|| arguments.trim().to_owned());
                self.parts.push(Part::Tab(shell.map_or(name.clone(), |shell| format!("{name} {shell}"))));
                self.listing =
                    named("codelang").filter(|_| !arguments.trim_end().ends_with('/')).map(listing);
            }
            ("highlight", false) => self.listing = Some(listing(first())),
            ("codenew" | "code_sample" | "code", false) => {
                self.parts
                    .extend(named("file").map(|file| Part::Sample { line, url: format!("{SAMPLES}{file}") }));
            }
            ("heading", false) => return heading(&first()),
            ("glossary_tooltip", false) => {
                return named("text").or_else(|| named("term_id")).unwrap_or_default();
            }
            _ => {}
        }
        String::new()
    }

    fn end_listing(&mut self) {
        if let Some(listing) = self.listing.take() {
            self.code(Box::new(listing));
        }
    }
}

fn heading(key: &str) -> String {
    match key {
        "prerequisites" => "Before you begin",
        "cleanup" => "Clean up",
        "whatsnext" => "What's next",
        other => other,
    }
    .to_owned()
}
