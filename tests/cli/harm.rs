//! On somebody else's cluster, a Markdown exercise owns what the server made for it, and shows no Secret.

use std::{fs, thread};

use crate::{
    local::eventually,
    support::{Sandbox, markdown::exercise_of},
};

fn borrow(owner: &Sandbox, steps: &[&str]) -> Sandbox {
    let guest = Sandbox::new();
    guest.write("lab.md", exercise_of(steps).replace("$SIGNS", guest.path("").to_str().unwrap()));
    guest.run(&["up", "--kubeconfig", &owner.kubeconfig(), "--exercise", "lab.md", "--trust"]).success();
    guest
}

#[test]
fn a_guest_takes_and_shows_nothing_of_the_owners() {
    let owner = Sandbox::with_local_lab(&[]);
    ownership_rests_on_the_servers_word(&owner);
    secrets_stay_masked_in_later_steps(&owner);
    an_everyday_value_changes_no_name(&owner);
}

fn ownership_rests_on_the_servers_word(owner: &Sandbox) {
    owner.kubectl(&["create", "configmap", "theirs"]).success();
    let guest = borrow(
        owner,
        &["kubectl create cm twin && touch $SIGNS/made && until [ -e $SIGNS/go ]; do sleep 0.05; done\n\
         for name in theirs applied; do kubectl create cm $name --dry-run=client -o yaml | kubectl apply --server-side -f -; done\n\
         kubectl create cm silent -n kube-public >/dev/null\n\
         kubectl create --kubeconfig \"$KUBECONFIG\" cm unseen\n\
         kubectl config set-credentials nobody --token=x; kubectl config set-context --current --user=nobody\n\
         kubectl create cm forbidden"],
    );
    thread::scope(|scope| {
        let step = scope.spawn(|| guest.run(&["step", "1"]));
        eventually("the step makes its object", || guest.path("made").exists());
        owner.kubectl(&["create", "configmap", "twin", "-n", "kube-public"]).success();
        guest.write("go", "");
        step.join()
            .unwrap()
            .success()
            .prints("did not see the server make configmap/unseen")
            .prints("Unauthorized");
    });
    guest.run(&["log", "1"]).success().prints("< 201 Created");
    guest.run(&["teardown"]).success().prints("were deleted: 3.");
    let names = |namespace| {
        owner.kubectl(&["get", "cm", "-n", namespace, "-o", "jsonpath={..name}"]).success().stdout
    };
    assert_eq!(
        [names("default"), names("kube-public")],
        ["kube-root-ca.crt theirs unseen", "kube-root-ca.crt twin"]
    );
}

fn secrets_stay_masked_in_later_steps(owner: &Sandbox) {
    owner.kubectl(&["create", "secret", "generic", "read", "--from-literal=a=Owners-Value1"]).success();
    owner.kubectl(&["create", "secret", "generic", "unread", "--from-literal=a=Never-Asked-For"]).success();
    let guest = borrow(
        owner,
        &[
            "made=Hidden$RANDOM$RANDOM\nkubectl create secret generic s --from-literal=a=$made --from-literal=b=Spelled-Out\n\
         name=read; kubectl get secret $name -o jsonpath={.data.a} | base64 -d >read",
            "echo $made; cat read; echo; echo Spelled-Out",
            "kubectl config view --raw -o jsonpath={..client-key-data}\nkubectl config set-credentials me --token=Hidden$RANDOM$RANDOM\n\
         kubectl config view --raw -o jsonpath={..token}",
        ],
    );
    guest.run(&["step", "1"]).success();
    guest.run(&["step", "2"]).success().prints("[redacted] [redacted] Spelled-Out");
    guest.run(&["step", "3"]).success().prints("client-key-data} [redacted]").prints("token} [redacted]");
    let stored = |file: &str| fs::read_to_string(guest.lab_dir("default").join(file)).unwrap();
    assert!(!stored("private/secrets.json").contains("Never-Asked-For"));
    let seen = stored("journal.jsonl") + &guest.run(&["report"]).success().stdout;
    assert!(!regex::Regex::new(r"Hidden\d|Owners-Value1|LS0tLS1CRUdJTi").unwrap().is_match(&seen), "{seen}");
}

fn an_everyday_value_changes_no_name(owner: &Sandbox) {
    owner.kubectl(&["create", "secret", "generic", "db", "--from-literal=schema=default"]).success();
    owner.kubectl_file(&["create"], &crate::borrowed::claim("data", ""));
    let guest =
        borrow(owner, &["kubectl get secret db -o jsonpath={.data.schema} | base64 -d\nkubectl get pvc -A"]);
    guest.run(&["step", "1"]).success().prints("base64 -d [redacted]").prints("default data Pending");
    assert_eq!(guest.run(&["expect", "-o", "json"]).success().json()["claims"][0]["namespace"], "default");
}
