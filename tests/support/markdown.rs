//! Small Markdown exercises.

use serde_json::Value;

/// An exercise with one fence in each step.
pub fn exercise_of(steps: &[&str]) -> String {
    let step =
        |script: &&str| format!("1. Run.\n\n   ```sh\n{}\n   ```\n\n", textwrap::indent(script, "   "));
    format!("**Do**\n\n{}", steps.iter().map(step).collect::<String>())
}

/// For each command in the output of `step -o json`, its lines as `kind: text`.
pub fn answers(document: &Value) -> Vec<String> {
    let line = |line: &Value| {
        format!("{}: {}", line["kind"].as_str().unwrap(), line["text"].as_str().unwrap().trim())
    };
    let actions =
        document["steps"].as_array().unwrap().iter().flat_map(|step| step["actions"].as_array().unwrap());
    actions
        .map(|action| action["lines"].as_array().unwrap().iter().map(line).collect::<Vec<_>>().join("; "))
        .collect()
}

/// Writes `lab.md` with one step, and the file beside it with that step's digest above `additions`.
pub fn write_judged(lab: &super::Sandbox, script: &str, additions: &str) {
    lab.write("lab.md", exercise_of(&[script]));
    let head = "version: 1\nsteps:\n- step: 1\n";
    lab.write("lab.labctl.yaml", head);
    let asked = lab.run(&["validate", "lab.md"]).exits(2).stderr;
    let digest = &asked.split("digest: ").nth(1).unwrap()[..10];
    lab.write("lab.labctl.yaml", format!("{head}  digest: {digest}\n{}", textwrap::indent(additions, "  ")));
}
