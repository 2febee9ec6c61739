//! The generated pages must be current. `UPDATE_DOCS=1 cargo test generated` rewrites them.

use std::{env, fs, path::Path};

use crate::support::Sandbox;

#[track_caller]
fn assert_current(file: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
    }
    assert!(
        fs::read_to_string(path).is_ok_and(|page| page == text),
        "{file} is stale: run UPDATE_DOCS=1 cargo test generated"
    );
}

#[test]
fn the_command_reference_is_current_and_each_command_has_an_example() {
    let sandbox = Sandbox::new();
    let help = |arguments: &[&str]| {
        let ran = crate::support::Ran::of(sandbox.command(arguments).env("COLUMNS", "100")).success();
        ran.stdout.lines().map(|line| format!("{}\n", line.trim_end())).collect::<String>()
    };
    let overview = help(&["-h"]);
    let mut page = format!(
        "# Commands\n\nThis page is generated from `--help`. Exit codes, JSON documents and files are in \
         [Scripting](scripting.md).\n\n```text\n{overview}```\n"
    );
    let of_run = help(&["run", "-h"]);
    let common = of_run.split("\n\n").find(|part| part.starts_with("Common options:")).unwrap();
    page += &format!(
        "\nEvery command accepts these, and its help shows those that it heeds.\n\n```text\n{common}\n```\n"
    );
    let listed = overview.split("Options:").next().unwrap().lines();
    let commands =
        listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).filter(|it| !it.is_empty());
    for command in commands {
        let text = help(&[command, "-h"]);
        let (common, own): (Vec<&str>, Vec<&str>) =
            text.split("\n\n").partition(|it| it.starts_with("Common options:"));
        let own = own.join("\n\n");
        assert!(
            own.split("Example").nth(1).is_some_and(|example| example.contains(&format!("labctl {command}"))),
            "{own}"
        );
        page += &format!("\n## {command}\n\n```text\n{own}```\n");
        let flags = common.iter().flat_map(|part| part.lines()).filter_map(|line| {
            Some(&line.get(6..).filter(|it| it.starts_with("--"))?.split(' ').next()?[2..])
        });
        let flags: Vec<String> = flags.map(|flag| format!("`--{flag}`")).collect();
        page.extend((!flags.is_empty()).then(|| format!("\nCommon options: {}.\n", flags.join(", "))));
    }
    assert_current("docs/commands.md", &page);
}

#[test]
fn the_schemas_are_current() {
    let sandbox = Sandbox::new();
    for format in ["exercise", "topology", "sidecar", "tree"] {
        let schema = sandbox.run(&["schema", format]).success();
        assert_eq!(schema.json()["additionalProperties"], false);
        assert_current(&format!("docs/schema/{format}.json"), &schema.stdout);
    }
}

#[test]
fn completions_load_in_bash() {
    let sandbox = Sandbox::new();
    let script = sandbox.write("completions", sandbox.run(&["completions", "bash"]).success().stdout);
    let complete = r#"source "$0"; COMP_WORDS=(labctl tear); COMP_CWORD=1; _labctl labctl tear labctl; echo "${COMPREPLY[@]}""#;
    crate::support::Ran::of(sandbox.program("bash").args(["-c", complete, &script]))
        .success()
        .prints("teardown");
    sandbox.run(&["--version"]).success().prints(concat!("labctl ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_flag_that_help_leaves_out_is_still_accepted_on_either_side() {
    let sandbox = Sandbox::new();
    sandbox.run(&["list", "--help"]).success().prints("--output").omits("--trust");
    assert!(
        sandbox
            .run(&["-o", "json", "--strict", "list", "--trust", "--lab", "a"])
            .success()
            .json()
            .is_object()
    );
}
