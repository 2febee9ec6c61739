//! Tasks: what stays hidden, what counts as solved, and how `test` proves one.

use std::process::Command;

use crate::support::{Ran, Sandbox, can_confine, fixtures::page, tasks::is_refused, typist::Typist};

/// Runs commands as a learner would, outside labctl.
fn by_hand(lab: &Sandbox, script: &str) {
    let download = lab.run(&["download", "-o", "json"]).success().json();
    let path =
        format!("{}:{}", download["releases"][0]["path"].as_str().unwrap(), std::env::var("PATH").unwrap());
    let mut bash: Command = lab.program("bash");
    Ran::of(bash.args(["-ec", script]).env("PATH", path).env("KUBECONFIG", lab.kubeconfig())).success();
}

#[track_caller]
fn wrong(lab: &Sandbox, script: &str, words: &str) {
    by_hand(lab, script);
    is_refused(|| lab.run(&["check"]), words);
}

#[track_caller]
fn right(lab: &Sandbox, script: &str) -> Ran {
    by_hand(lab, script);
    lab.run(&["check", "--watch", "--deadline", "120"]).success().prints("Solved")
}

#[test]
fn the_shipped_tasks_take_unusual_solutions_and_refuse_wrong_ones() {
    let lab = Sandbox::new();
    lab.run(&["up", "--exercise", "kubelet-down"]).exits(2).says("it needs a real node");
    lab.run(&["up", "--exercise", "stuck-claims"]).success().prints("Task: Three claims").omits("shelves");
    nothing_is_given_away(&lab);
    stuck_claims(&lab);
    lab.run(&["reset", "--exercise", "static-pod"]).exits(2).says("it needs a real node");
    lab.run(&["reset", "--all", "--exercise", "access-rights"]).success().prints("`deployer`");
    access_rights(&lab);
    lab.run(&["reset", "--all", "--exercise", "scheduling"]).success();
    scheduling(&lab);
    lab.run(&["teardown"]).success();
    lab.run(&["list"]).success().prints("stuck-claims any yes").prints("static-pod nodes no");
}

fn nothing_is_given_away(lab: &Sandbox) {
    for line in ["show", "show 0", "show 1", "show -o json", "show 1 -o json", "status", "up"] {
        lab.run(&line.split(' ').collect::<Vec<_>>()).success().omits("archive.yaml").omits("kubectl");
    }
    lab.run(&["hint"]).success().prints("Hint 1 of 3").omits("G and Gi");
    lab.run(&["hint"]).success().prints("Hint 2 of 3").omits("Hint 1");
    assert_eq!(lab.run(&["hint", "-o", "json"]).success().json()["left"], 0);
    lab.run(&["hint"]).success().prints("Hint 1 of 3").says("`labctl explain`");
    lab.run(&["explain"]).success().prints("kubectl patch pv ledger");
}

fn stuck_claims(lab: &Sandbox) {
    let remake = |object: &str, edit: &str| {
        format!(
            "kubectl get {object} -o yaml | sed '{edit}; /bind-completed/d; /uid:/d' >copy.yaml
             kubectl replace --force -f copy.yaml\n"
        )
    };
    let new_volume = "kubectl get pv reports -o yaml | sed 's/: shelf$/: shelves/; s/reports/other/' | kubectl create -f -";
    wrong(lab, new_volume, "the volume of reports: other");
    let elsewhere = "kubectl get pvc scans -n archive -o yaml | sed 's/namespace: archive/namespace: default/' >scans.yaml
                     kubectl delete pvc scans -n archive; kubectl create -f scans.yaml";
    wrong(lab, elsewhere, "scans does not exist in namespace archive, but there is one in default");

    let claims_name_their_volumes = [
        remake("pvc reports -n archive", "s/shelves/shelf/; s/volumeName: other/volumeName: reports/"),
        "kubectl delete pvc scans; sed 's/namespace: default/namespace: archive/; s/5Gi/1Gi/' scans.yaml | kubectl create -f -
         kubectl patch pv ledger --type=json -p '[{\"op\": \"remove\", \"path\": \"/spec/claimRef\"}]'".to_owned(),
    ];
    right(lab, &claims_name_their_volumes.concat()).prints("with 3 hints").says("next is access-rights");

    lab.run(&["reset", "--all"]).success();
    let only_volumes_change = r#"
        kubectl patch pv reports -p '{"spec": {"storageClassName": "shelves"}}'
        kubectl patch pv ledger -p '{"spec": {"claimRef": {"name": "ledger", "uid": null}}}'
        kubectl patch pv scans -p '{"spec": {"capacity": {"storage": "5Gi"}}}'"#;
    right(lab, only_volumes_change).omits("hints");
}

fn access_rights(lab: &Sandbox) {
    let roles = |kind: &str| {
        format!(
            "kubectl create {kind} a -n shop --verb=get,list --resource=pods,pods/log
             kubectl create {kind} b -n shop --verb=get,patch --resource=deployments\n"
        )
    };
    let bind = |how: &str| format!("for role in a b; do kubectl create {how}; done\n");
    let to_the_account = bind("rolebinding $role -n shop --role $role --serviceaccount shop:deployer");
    wrong(lab, &(roles("role") + &to_the_account), "NO It may not read Secrets");
    let everywhere = bind("clusterrolebinding $role --clusterrole $role --serviceaccount shop:deployer");
    let everywhere =
        format!("kubectl delete rolebinding --all -n shop\n{}{everywhere}", roles("clusterrole"));
    wrong(lab, &everywhere, "list pods in default: allowed");

    let to_the_group =
        bind("rolebinding $role -n shop --clusterrole $role --group system:serviceaccounts:shop");
    right(lab, &format!("kubectl delete clusterrolebinding a b\n{to_the_group}"));
    wrong(lab, "kubectl delete rolebinding --all -n shop", "get pods in shop: refused");
    let rule = |group, resource, verb| {
        format!("{{apiGroups: ['{group}'], resources: [{resource}], verbs: [{verb}]}}")
    };
    let rules = [
        ("", "pods", "get"),
        ("", "pods", "list"),
        ("", "pods/log", "get"),
        ("apps", "deployments", "get, patch"),
    ];
    let split = format!(
        "echo \"{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: split}}, rules: [{}]}}\" | sed '1i ---' |
           kubectl create -n shop -f -
         kubectl create rolebinding split -n shop --role split --user system:serviceaccount:shop:deployer",
        rules.map(|(group, resource, verb)| rule(group, resource, verb)).join(", ")
    );
    right(lab, &split);
}

fn scheduling(lab: &Sandbox) {
    let patch = |spec: &str| {
        let small = "containers: [{name: backup, resources: {requests: {cpu: 0.05}}}]";
        format!(
            "kubectl patch deployment backup -n batch -p 'spec: {{template: {{spec: {{{small}, {spec}}}}}}}'\n"
        )
    };
    let role = "node-role.kubernetes.io/control-plane";
    let node = format!("node=$(kubectl get nodes -l {role} -o jsonpath='{{.items[0].metadata.name}}')\n");
    wrong(lab, &(node.clone() + &patch("nodeName: '$node'")), "NO The scheduler chose the node");
    let labelled = format!("{node}kubectl label node $node node-role.kubernetes.io/master=\n");
    let untainted = format!("{labelled}kubectl taint node $node {role}-\n{}", patch("nodeName: null"));
    wrong(lab, &untainted, "3 of 4 checks pass");
    lab.run(&["check"]).exits(1).says("NO The node still keeps other pods off");

    right(
        lab,
        &format!(
            "{node}kubectl taint node $node {role}:NoSchedule\n{}",
            patch("tolerations: [{operator: Exists}]")
        ),
    );
    wrong(lab, &patch("nodeSelector: {disk: none}"), "NO Both pods");
    let affinity = format!(
        "nodeSelector: null, affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: \
         {{nodeSelectorTerms: [{{matchExpressions: [{{key: {role}, operator: Exists}}]}}]}}}}}}"
    );
    right(lab, &patch(&affinity)).says("it needs real nodes");
}

/// The example of docs/tasks.md.
fn example() -> String {
    let manual = include_str!("../../docs/tasks.md");
    manual.split("````markdown\n").nth(1).unwrap().split("````").next().unwrap().to_owned()
}

#[test]
fn test_proves_a_task_and_finds_one_that_proves_nothing() {
    if !can_confine() {
        return;
    }
    let sandbox = Sandbox::with_local_lab(&[]);
    sandbox.write("t/sound.md", format!("\u{feff}{}", example().replace('\n', "\r\n")));
    let task = |setup: &str, solution: &str| {
        format!(
            "version: 1\nname: t\ntitle: T\ntask:\n  goal: g\n  timeout: 1\n  setup: [{{run: '{setup}'}}]\n  \
             solution: [{{run: '{solution}'}}]\n  done-when:\n  - {{id: made, says: s, checks: [{{run: \"kubectl get cm a\"}}]}}\n"
        )
    };
    sandbox.write("t/unsolved/exercise.yaml", task("true", "kubectl create cm b"));
    sandbox.write("t/solved/exercise.yaml", task("kubectl create cm a", "true"));
    let pages = ["t", "stuck-claims", "access-rights", "scheduling", "static-pod"];
    let report =
        sandbox.run(&[&["test", "--lab", "default", "-o", "json"], &pages[..]].concat()).exits(1).json();
    let unheld = |path: &str| -> Vec<String> {
        let statements = page(&report, path)["statements"].as_array().unwrap();
        assert!(statements.iter().any(|it| it["kind"] == "prediction"), "{statements:#?}");
        let unheld = statements.iter().filter(|it| it["verdict"] != "held");
        unheld.map(|it| format!("{}: {}", it["verdict"], it["detail"]).replace('"', "")).collect()
    };
    for sound in ["t/sound.md", "stuck-claims", "access-rights", "scheduling"] {
        assert_eq!(unheld(sound), [""; 0], "{sound}");
    }
    assert_eq!(unheld("t/unsolved/exercise.yaml"), ["differs: it fails after the solution"]);
    assert_eq!(unheld("t/solved/exercise.yaml"), ["differs: every check passes without the solution"]);
    assert_eq!(unheld("static-pod"), ["not measured: it needs a real node, and a local lab has none"; 2]);
}

#[test]
fn a_markdown_task_is_solved_in_the_shell_which_keeps_its_history() {
    let lab = Sandbox::with_local_lab(&[]);
    lab.write("quota.md", example());
    lab.run(&["reset", "--exercise", "quota.md"]).exits(2).says("`--trust`");
    lab.run(&["check"]).exits(2).says("`--trust`");
    let (asked, posed, _) = lab.answer("up", "Run them? [y/N] ", "y\r");
    assert!(asked.contains("create quota") && !asked.contains("patch"), "{asked}");
    assert!(posed.contains("Task: A quota is in the way") && !posed.contains("kubectl"), "{posed}");
    lab.run(&["step", "1"]).exits(2).says("`--trust`");

    let mut learner = Typist::at(lab.terminal("shell"));
    // The checks have a kubeconfig of their own.
    learner.enter("kubectl config unset current-context");
    learner.sees("labctl check", "1 of 2 checks pass");
    learner.enter("kubectl config use-context labctl-default");
    learner.sees("labctl hint", "Hint 1 of 2");
    learner.press("kubectl -n team patch quota limit -p 'spec: {hard: {pods: 3}}'; exit\r");
    learner.leaves();
    lab.run(&["log", "1"]).success().prints("resourcequota/limit patched").prints("$ exit");

    let mut learner = Typist::at(lab.terminal("shell"));
    learner.sees("history", "patch quota limit");
    learner.enter("kubectl -n team scale deployment web --replicas 0; kubectl -n team scale deployment web --replicas 3");
    learner.sees("labctl check --watch", "Solved, with 1 hint.");
    learner.sees("true", "[task solved");
    learner.leave();
    assert_eq!(lab.run(&["list", "-o", "json"]).success().json()["own"][0]["done"], 1);

    let refused = "version: 1\nname: x\ntitle: X\nrequires: {control-plane: {scheduler-args: {nonsense: 1}}}\nsteps: [{title: A}]";
    lab.write("x/exercise.yaml", refused);
    lab.run(&["reset", "--keep", "--exercise", "x"]).exits(3).says("nonsense");
    lab.run(&["status"]).success().prints("(up)");
    lab.run(&["check"]).success();
}

#[test]
fn a_task_that_could_not_be_judged_is_refused_at_its_line() {
    let sandbox = Sandbox::new();
    let refuses = |check: &str, words: &str| {
        let head =
            "version: 1\nname: t\ntitle: T\ntask:\n  goal: g\n  solution: [{pause: 1}]\n  done-when:\n";
        sandbox.write("t.yaml", format!("{head}  - {{id: a, says: s, checks: [{{{check}}}]}}\n"));
        sandbox.run(&["validate", "t.yaml"]).exits(2).says("t.yaml:8:").says(words);
    };
    refuses("object: pod/a", "cannot fail");
    refuses("can: get pods", "whose right");
    refuses("can: pods, as: a", "a verb and a resource");
    refuses("object: pod/a, present: true, on: worker", "`on` goes only with `run`");
    refuses("run: 'true', object: pod/a", "exactly one subject");
    sandbox.write("t.md", example().replace("## Solution", "## Soluton"));
    sandbox.run(&["validate", "t.md"]).exits(2).says("did you mean `Solution`?");
}
