//! Values that a command cuts out or counts, and what follows from pods that never run.

use super::{Cases, NOTE, assert_codes, console};

#[test]
fn each_page_gets_its_codes() {
    assert_codes([picked(), sorted(), empty_or_missing(), without_a_kubelet(), of_the_cluster()].concat());
}

const POD: &str = "$ kubectl run shop --image=nginx";

fn picked() -> Cases {
    let cut = |shown: &str| {
        console(&[POD, "pod/shop created", "$ kubectl get pods | awk 'NR>1 {print $1, $3}'", shown])
    };
    let service = "$ kubectl create service nodeport shop --tcp=80";
    let port = "$ echo \"Port $(kubectl get svc shop -o jsonpath='{.spec.ports[0].nodePort}')\"";
    let version = "$ kubectl get cm note -o custom-columns=NAME:.metadata.name,AT:.metadata.resourceVersion";
    let word =
        |shown: &str| console(&[NOTE, "$ kubectl get cm note -o yaml", "data:", &format!("  word: {shown}")]);
    let hash = "$ kubectl get rs -o jsonpath={.items[0].metadata.labels.pod-template-hash}";
    let phase = "$ PHASE=$(kubectl get pod shop -o jsonpath={.status.phase})";
    let both = "$ kubectl get pod shop -o jsonpath='{.metadata.generation} {.status.observedGeneration}'";
    let count =
        |flags: &str| console(&[POD, &format!("$ kubectl get pods --no-headers {flags} | wc -l"), "12"]);
    vec![
        (cut("shop Running"), "needs-kubelet"),
        (cut("till Running"), "output-differs"),
        (console(&[service, port, "Port 30001"]), ""),
        (console(&[service, port, "Port 80"]), "output-differs"),
        (console(&[NOTE, version, "NAME   AT", "note   48213"]), ""),
        (console(&["$ kubectl create deployment shop --image=nginx"]) + &console(&[hash, "77cc89f59f"]), ""),
        (word("REDACTED"), "placeholder"),
        (word("****"), "placeholder"),
        (word("ENABLED"), "output-differs"),
        (console(&[POD, phase]) + &console(&["$ echo $PHASE", "Running"]), "after-missed-write"),
        (console(&[POD, both, "1 1"]), "needs-kubelet"),
        (count("--field-selector=status.phase=Running"), "needs-kubelet"),
        (count("-A"), "cluster-setup"),
        (count(""), "output-differs"),
    ]
}

fn sorted() -> Cases {
    let listed = |flags: &str, rows: &str| {
        let made = ["$ kubectl create cm memo", NOTE, "$ kubectl label cm note memo own="];
        console(&made) + &console(&[&format!("$ kubectl get cm -l own {flags}"), rows])
    };
    let (by_name, by_age) = ("--sort-by=.metadata.name", "--sort-by=.metadata.creationTimestamp");
    vec![
        (listed(by_name, "NAME   DATA\nmemo   0\nnote   1"), ""),
        (listed(by_name, "NAME   DATA\nnote   1\nmemo   0"), "output-differs"),
        (listed(&format!("{by_name} -o name"), "configmap/note\nconfigmap/memo"), "output-differs"),
        (listed(by_age, "NAME   DATA\nnote   1\nmemo   0"), "timing"),
        (listed("", "NAME   DATA\nnote   1\nmemo   0"), ""),
    ]
}

fn empty_or_missing() -> Cases {
    let picked = |path: &str, shown: &str| {
        console(&[NOTE, &format!("$ kubectl get cm note -o jsonpath={{{path}}}"), shown])
    };
    let named_by =
        |command: &str| console(&[&format!("$ export NAME=$({command})"), "$ kubectl create cm $NAME"]);
    let filled_by = |command: &str| {
        let made = format!("$ kubectl create cm note --from-literal=word=$({command})");
        console(&[&made]) + &console(&["$ kubectl get cm note -o jsonpath={.data.word}", "hello"])
    };
    vec![
        (picked(".metadata.labels", "(no output)"), ""),
        (picked(".metadata.labels", "   (empty: it has none)"), ""),
        (picked(".data.word", "(no output)"), "output-differs"),
        (picked(".data.word", "<no output>"), "output-differs"),
        (named_by("cloudtool name"), "needs-program after-missed-write"),
        (named_by("kubctl config current-context"), "bad-usage after-missed-write"),
        (named_by("cloudtool name || echo note"), ""),
        (named_by("cat name.txt"), "assumes-file after-missed-write"),
        (named_by("base64 <name.txt"), "assumes-file after-missed-write"),
        (named_by("git rev-parse HEAD"), "other-tool after-missed-write"),
        (named_by("true"), "bad-usage"),
        (console(&["$ kubectl create cm $(cat name.txt)"]), "assumes-file"),
        (console(&["$ kubectl create cm note --from-literal=a=$(cat a.txt) --export"]), "bad-usage"),
        (filled_by("cat word.txt"), "assumes-file after-missed-write"),
        (filled_by("kubectl get cm given -o name"), "assumes-object after-missed-write"),
        (filled_by("echo other"), "output-differs"),
        (console(&[r#"$ test "$(kubectl config current-context)" = mine"#]), "cluster-setup"),
        (console(&[NOTE, r#"$ test "$(kubectl get cm note -o name)" = mine"#]), "command-failed"),
    ]
}

fn without_a_kubelet() -> Cases {
    let after_pod = |lines: &[&str]| console(&[POD]) + &console(lines);
    let full_quota = |first: &str| {
        let made = "$ sleep 1; kubectl get pods -o name >/dev/null";
        console(&["$ kubectl create quota pods --hard=pods=1", made, first, made]) + &console(&[POD])
    };
    let evicted = |before: &str| {
        let eviction = r#"{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"shop"}}"#;
        let evict = format!(
            "$ echo '{eviction}' | kubectl create --raw /api/v1/namespaces/default/pods/shop/eviction -f -"
        );
        after_pod(&[before])
            + &console(&[&evict, "Error from server: it would violate the disruption budget"])
    };
    let ending = "NAME   STATUS\nshop   Terminating";
    let deleted = |flag: &str| {
        after_pod(&[&format!("$ kubectl delete pod shop{flag}"), "$ kubectl get pod shop", ending])
    };
    vec![
        (after_pod(&["$ kubectl logs shop -c app", "app"]), "wrong-name"),
        (after_pod(&["$ kubectl top pod shop --sort-by=mem"]), "bad-usage"),
        (after_pod(&["$ kubectl port-forward pod/shop 8080:http"]), "wrong-name"),
        (after_pod(&["$ kubectl debug shop --image=busybox --target=web -- true"]), "refused"),
        (after_pod(&["$ kubectl wait --for=condition=Ready pod -l run=till"]), "wrong-name"),
        (after_pod(&["$ kubectl wait --for=condition=Ready pod -l run=shop"]), "needs-kubelet"),
        (full_quota("$ kubectl create job once --image=busybox"), "needs-kubelet"),
        (full_quota("$ kubectl run till --image=nginx"), "refused"),
        (deleted(" --wait=false; sleep 2"), "timing"),
        (deleted(""), "command-failed"),
        (
            evicted("$ kubectl create pdb shop --selector=run=shop --min-available=1")
                + &console(&["$ kubectl get pod shop"]),
            "needs-kubelet needs-kubelet",
        ),
        (evicted("$ true"), "did-not-fail"),
    ]
}

fn of_the_cluster() -> Cases {
    let version = |shown: &str| console(&["$ kubectl version --client", shown]);
    let running = |who: &str| {
        console(&["$ kubectl cluster-info", &format!("Kubernetes {who} is running at https://a")])
    };
    let context = "$ kubectl config use-context $(kubectl config current-context)";
    let label = "$ kubectl get node $NODE -o jsonpath={.metadata.labels.disk}";
    let labelled = |shown: &str| {
        let node = "$ NODE=$(kubectl get nodes -o jsonpath={.items[0].metadata.name})";
        console(&[node, "$ kubectl label node $NODE disk=ssd"]) + &console(&[label, shown])
    };
    vec![
        (version("Client Version: v1.20.1"), "cluster-setup"),
        (version(r#"Client Version: version.Info{Major:"1", Minor:"20"}"#), "output-differs"),
        (running("control plane"), ""),
        (running("master"), "output-differs"),
        (console(&[context]) + &console(&["$ kubectl config current-context", "minikube"]), "cluster-setup"),
        (console(&["$ kubectl config set-context ann", "Context \"ann\" modified."]), "cluster-setup"),
        (
            console(&["$ kubectl config set-context dev", "$ kubectl config use-context dev"])
                + &console(&["$ kubectl config current-context", "development"]),
            "output-differs",
        ),
        (labelled("hdd"), "output-differs"),
        (
            console(&["$ kubectl auth can-i get pods --as=ann --quiet && echo allowed", "allowed"]),
            "output-differs",
        ),
    ]
}
