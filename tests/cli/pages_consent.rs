//! `labctl test` asks before pages reach a cluster or a machine that the user did not hand them.

use crate::support::Sandbox;

const DELETES: &str = "```sh\nkubectl delete secrets --all\n```\n";

#[test]
fn a_borrowed_cluster_is_touched_only_with_consent() {
    if !crate::support::can_confine() {
        return;
    }
    let (owner, user) = (Sandbox::with_local_lab(&[]), Sandbox::new());
    owner.kubectl(&["create", "secret", "generic", "prod"]).success();
    user.write("page.md", DELETES);
    let kubeconfig = owner.kubeconfig();
    let test = ["test", "page.md", "--offline", "--kubeconfig", &kubeconfig];
    user.run(&test).exits(2).says("delete anything").says("no terminal").says("`--yes`");
    let (asked, answered, code) = user.answer(&test.join(" "), "[y/N] ", "n\r");
    assert!(asked.contains(&kubeconfig) && answered.contains("you declined"), "{asked}{answered}");
    assert_eq!(code, Some(2));

    user.run(&["up", "--kubeconfig", &kubeconfig, "--lab", "lent", "--exercise", "page.md"]).success();
    let in_lab = ["test", "page.md", "--offline", "--lab", "lent"];
    user.run(&in_lab).exits(2).says("The lab `lent` is on a cluster that labctl did not build");
    user.run(&[&in_lab[..], &["--topology", "local"]].concat()).exits(2).says("`--yes`");
    assert_eq!(owner.names_of("secrets"), "secret/prod\n");

    assert_eq!(user.answer(&test.join(" "), "[y/N] ", "y\r").2, Some(0));
    assert_eq!(owner.names_of("secrets"), "");
    user.run(&[&in_lab[..], &["--yes"]].concat()).success();

    user.write("page.md", "```sh\nexport KUBECONFIG=cloud.yaml\nkubectl get namespace default\n```\n");
    user.run(&[&test[..], &["--yes"]].concat()).success().prints("1 held").prints("1 cluster-setup");

    // Consent is for what the page does, and it makes no namespace.
    user.write("page.md", "```sh\nkubectl -n shop create cm a\nkubectl -n shop create cm b\n```\n");
    user.run(&[&test[..], &["--yes"]].concat()).success().prints("2 assumes-namespace");
}

#[test]
fn a_topology_needs_consent_only_if_the_tree_chose_it() {
    if !crate::support::can_confine() {
        return;
    }
    let user = Sandbox::new();
    user.run(&["download"]).success();
    user.write("docs/page.md", DELETES);
    user.write("docs/labctl.yaml", "topology: own.yaml\n");
    let topology = |provider: &str, node: &str, rest: &str| {
        let nodes = format!("nodes: [{{name: a, role: control-plane{node}}}]");
        user.write("docs/own.yaml", format!("version: 1\nname: own\nprovider: {provider}\n{nodes}\n{rest}"));
    };
    // With no program to find, a question that went missing would still start nothing.
    let refused = || {
        let mut test = user.command(&["test", "docs", "--offline"]);
        crate::support::Ran::of(test.env("PATH", user.path("empty"))).exits(2).says("labctl.yaml names")
    };
    topology("kind", "", "");
    refused().says("root in a privileged container");
    topology("ssh", ", address: host.invalid", "hooks: {create: {run: ': >ran'}}");
    refused().says("logs in to host.invalid").says("as you: : >ran");
    assert!(!user.path("docs/ran").exists() && !user.path("state/labs").exists());

    let log = user.path("audit.log");
    topology(
        "local",
        "",
        &format!("kubernetes: 1.34.3\napi-server-args: {{audit-log-path: {}}}", log.display()),
    );
    user.run(&["test", "docs", "--offline"]).exits(2).says("--audit-log-path=");
    user.run(&["test", "docs", "--offline", "--topology", "docs/own.yaml"]).success();
}
