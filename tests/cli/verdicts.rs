//! A verdict needs a measurement. Each prediction's id starts with the verdict that it must get.

use serde_json::Value;

use crate::support::{
    Sandbox,
    markdown::{exercise_of, write_judged},
};

fn predictions(checks: &[(&str, &str)]) -> String {
    let line = |(number, (verdict, check)): (usize, &(&str, &str))| {
        format!("- {{id: {verdict}-{number}, says: s, checks: [{{{check}}}]}}\n")
    };
    format!("predictions:\n{}", checks.iter().enumerate().map(line).collect::<String>())
}

#[track_caller]
fn assert_verdicts(lab: &Sandbox, exercise: &str) -> Value {
    lab.run(&["reset", "--exercise", exercise]).success();
    let step = lab.run(&["step", "1", "--trust", "--offline", "-o", "json"]).success().json();
    assert!(!step["predictions"].as_array().unwrap().is_empty());
    for judged in step["predictions"].as_array().unwrap() {
        let wanted = judged["id"].as_str().unwrap().rsplit_once('-').unwrap().0.replace('-', " ");
        assert_eq!(judged["verdict"], wanted, "{judged}");
    }
    step
}

#[test]
fn nothing_holds_by_absence() {
    let lab = Sandbox::with_local_lab(&[]);
    of_an_object(&lab);
    of_a_commands_output(&lab);
    after_a_command_that_did_not_run(&lab);
    failed_commands_are_counted_everywhere(&lab);
}

fn of_an_object(lab: &Sandbox) {
    lab.write(
        "made.yaml",
        "{apiVersion: v1, kind: ReplicationController, metadata: {name: idle, annotations: {v: '1.1'}}, spec: {replicas: 0,\n \
         template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}\n---\n\
         {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {pin: '7'}}\n",
    );
    let checks = predictions(&[
        ("held", "object: rc/idle, path: .spec.replicas, equals: '0'"),
        ("differs", "object: rc/idle, path: .metadata.annotations.v, equals: 1.10"),
        ("held", "object: secret/key, path: .data.pin, equals: Nw=="),
        ("differs", "object: secret/key, path: .data.pin, lacks: Nw"),
        ("held", "object: rc/typo, present: false"),
        ("differs", "object: rc/typo, path: .spec.replicas, equals: 0"),
        ("not-measured", "object: rc/typo, path: .spec.paused, present: false"),
        ("not-measured", "object: rc/typo, path: '.spec.ports[*]', count: 0"),
        ("held", "answer: refusal, path: .reason, equals: NotFound"),
        ("not-measured", "answer: refusal, path: .spec, equals: null"),
        ("not-measured", "answer: late, path: .data, lacks: x"),
        ("held", "object: services, namespace: kube-public, count: 0"),
        ("differs", "object: pods, path: .items, present: true"),
        ("differs", "object: gadgets/one, present: true"),
        ("not-measured", "object: gadgets/one, present: false"),
        ("differs", "answer: unserved, path: .spec, present: true"),
    ]);
    let actions = "actions:\n- create: made.yaml\n- {get: rc/typo, as: refusal, may-fail: true}\n\
                   - {get: gadgets, as: unserved, may-fail: true}\n\
                   - {wait: cm/never, until: {path: .data, present: true}, timeout: 0, as: late, may-fail: true}\n";
    let step = textwrap::indent(&format!("{actions}{checks}"), "  ");
    lab.write("exercise.yaml", format!("version: 1\nname: t\ntitle: T\nsteps:\n- title: S\n{step}"));
    assert_eq!(assert_verdicts(lab, "exercise.yaml")["predictions"][2]["observed"], "[redacted]");
}

fn of_a_commands_output(lab: &Sandbox) {
    let commands = [
        ("failed", "kubectl get svc typo"),
        ("unknown", "no-such-program"),
        ("counted", "kubectl get svc typo | wc -l"),
        ("nested", "echo $(kubectl get svc typo)"),
        ("flood", "echo start; yes | head -c 3000000; echo end"),
        ("silent", "kubectl get ns | grep absent"),
        ("denied", "kubectl auth can-i get pods --as nobody"),
        ("elsewhere", "kubectl --server https://127.0.0.1:1 get ns"),
    ];
    let script = commands.map(|(name, command)| format!("{command} # {name}\n")).concat();
    let marks = commands.map(|(name, _)| format!("- {{has: '# {name}', as: {name}}}\n")).concat();
    let checks = predictions(&[
        ("not-measured", "answer: failed, lacks: ClusterIP"),
        ("held", "answer: failed, part: stderr, contains: NotFound"),
        ("not-measured", "answer: unknown, part: stderr, contains: not found"),
        ("not-measured", "answer: counted, equals: 0"),
        ("not-measured", "answer: counted, part: exit-code, equals: 0"),
        ("not-measured", "answer: nested, equals: ''"),
        ("held", "answer: flood, contains: start"),
        ("not-measured", "answer: flood, lacks: end"),
        ("held", "answer: silent, present: false"),
        ("differs", "answer: silent, present: true"),
        ("held", "answer: denied, equals: 'no'"),
        ("not-measured", "answer: elsewhere, part: exit-code, equals: 1"),
    ]);
    write_judged(lab, &script, &format!("commands:\n{marks}{checks}"));
    let step = assert_verdicts(lab, "lab.md");
    let expected: Vec<&Value> =
        step["failed_commands"].as_array().unwrap().iter().map(|it| &it["expected"]).collect();
    assert_eq!(expected, [true, true, false, false, true]);
}

fn after_a_command_that_did_not_run(lab: &Sandbox) {
    let script = "echo early\nsudo cat /etc/hostname\necho middle\nsudo touch flag\necho late";
    let marks = ["early", "middle", "late"].map(|name| format!("- {{has: {name}, as: {name}}}\n")).concat();
    let checks = predictions(&[
        ("held", "answer: early, lacks: x"),
        ("held", "answer: middle, equals: middle"),
        ("not-measured", "answer: middle, lacks: x"),
        ("not-measured", "answer: late, equals: late"),
        ("not-measured", "object: ns/default, present: true"),
    ]);
    write_judged(lab, script, &format!("commands:\n{marks}{checks}"));
    assert_verdicts(lab, "lab.md");
}

fn failed_commands_are_counted_everywhere(lab: &Sandbox) {
    lab.write(
        "failing.md",
        format!("{}**Expect**\n\n```sh\nfalse\n```\n", exercise_of(&["true", "kubectl get x | cat\nfi"])),
    );
    lab.run(&["reset", "--exercise", "failing.md"]).success();
    lab.run(&["step", "1", "--trust", "--strict"]).success();
    lab.run(&["report", "--strict"]).exits(1).says("nothing was judged");
    lab.run(&["step", "2", "--strict"])
        .exits(1)
        .prints("Failed commands: 2.")
        .says("`kubectl` failed before the pipe");
    lab.run(&["expect"]).success().prints("Failed commands: 3").prints("Nothing was judged").omits("Claims");
    lab.run(&["report"]).success().prints("- Failed commands: 3").omits("Storage classes");
    lab.run(&["report", "--format", "junit"]).success().prints(r#"failures="4""#);
    assert_eq!(lab.run(&["report", "-o", "json"]).success().json()["failed_commands"][2]["command"], "false");
}

#[test]
fn validate_warns_of_a_check_that_cannot_fail() {
    let lab = Sandbox::new();
    let validate = |check| {
        write_judged(
            &lab,
            "ls",
            &format!("commands: [{{has: ls, as: ls}}]\n{}", predictions(&[("p", check)])),
        );
        lab.run(&["validate", "lab.md"]).success()
    };
    for vain in [
        "answer: ls, contains: ''",
        "answer: ls, matches: '.*'",
        "answer: ls, path: .a, lacks: b",
        "answer: ls, part: exit-code, present: true",
    ] {
        validate(vain).says("lab.labctl.yaml:7: this check of `p-0` cannot fail");
    }
    validate("answer: ls, matches: '^$'").omits("warning");
}
