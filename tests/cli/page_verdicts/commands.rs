//! Commands with their failures and outputs, one after another.

use super::{Cases, NOTE, assert_codes, console, script};

const MANIFEST: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: note}";

const STATEFUL_SET: &str = "$ kubectl apply -f - <<EOF
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: nginx}]}}
  volumeClaimTemplates:
    - metadata: {name: www}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
EOF";

const BOUND_CLAIM: &str = "$ kubectl apply -f - <<EOF
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /disk}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
EOF";

const POLICY: &str = r#"$ kubectl apply -f - <<EOF
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: closed}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [services]}]
  validations: [{expression: "object.metadata.name != 'closed'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: closed}
spec: {policyName: closed, validationActions: [Deny]}
EOF"#;

const VIOLATION: &str = r#"Warning: would violate PodSecurity "restricted:latest": runAsNonRoot != true"#;

const NO_RIGHTS: &str =
    r#"Error from server (Forbidden): nodes is forbidden: User "ann" cannot list resource "nodes""#;

const TEMPLATE: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels:
      app: {{ .Values.name }}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: nginx}]}}";

#[test]
fn each_page_gets_its_codes() {
    assert_codes(cases());
}

fn cases() -> Cases {
    let pod = "$ kubectl run box --image=nginx:1.27";
    let columns =
        "$ kubectl get pod box -o custom-columns=STATE:.status.phase,IMAGE:.spec.containers[0].image";
    let remove = console(&["$ kubectl delete configmap note"]);
    let read = console(&["$ kubectl get configmap note"]);
    let secret = "$ kubectl apply -f - <<EOF\napiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {key: REPLACE_WITH_KEY}\nEOF";
    let claims = console(&[STATEFUL_SET, "$ kubectl delete statefulset web"]);
    let create_note = console(&["$ kubectl create -f note.yaml", "configmap/note created"]);
    let edited = |receipt| {
        let generate = "$ kubectl create configmap note --dry-run=client -o yaml >note.yaml";
        console(&[generate, "$ vi note.yaml", "$ kubectl apply -f note.yaml", receipt])
    };
    let unseen = "$ kubectl create -f https://example.invalid/pair.yaml";
    let unlabel = "$ kubectl label cm note a-\nconfigmap/note labeled";
    let claim = |status| format!("$ kubectl get pvc data\nNAME   STATUS\ndata   {status}");
    let old_notice =
        "kubectl run --generator=deployment/apps.v1 is DEPRECATED and will be removed.\npod/box created";
    let pair = "$ kubectl run pair --image=nginx:1.27";
    let only_pair = "$ kubectl get pods\nNAME   STATUS\npair   Pending";
    let all_pods = "$ kubectl get all\nNAME       STATUS\npod/pair   Pending";
    let with_loose_claim = |volume: &str| {
        let create = r#"$ echo '{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "loose"}, "spec": {"accessModes": ["ReadOnlyMany"], "resources": {"requests": {"storage": "9Ti"}}}}' | kubectl create -f -"#;
        console(&[
            BOUND_CLAIM,
            create,
            "$ kubectl get pvc loose",
            "NAME    STATUS   VOLUME",
            &format!("loose   Bound    {volume}"),
        ])
    };
    let applied_twice = |prose: &str| {
        format!(
            "```yaml\n{MANIFEST}\n```\n\n{}{prose}\n\n```yaml\ndata:\n  a: c\n```\n\n{}",
            console(&["$ kubectl apply -f note.yaml"]),
            console(&["$ kubectl apply -f note.yaml", "configmap/note configured"]),
        )
    };
    let two_tables = |first: &str| {
        script(&[&NOTE[2..], "kubectl get cm note", "kubectl get ns default"], first)
            + "\nThe namespace is there too:\n\n```\nNAME      STATUS\ndefault   Active\n```\n"
    };
    let evicted = |kind: &str| {
        let body =
            format!(r#"{{"apiVersion": "policy/v1", "kind": "{kind}", "metadata": {{"name": "box"}}}}"#);
        let url = "localhost:8001/api/v1/namespaces/default/pods/box/eviction";
        let evict = format!("$ curl -s -H 'Content-type: application/json' -d '{body}' {url}");
        let budget = "$ kubectl create pdb all --selector=run=box --min-available=1";
        console(&[pod, budget, "$ kubectl proxy", &evict, r#"{"code": 429}"#])
    };
    let listed = |name: &str| {
        let line = format!("-rw-r--r-- 1 ann staff 0 Oct 28 22:01 {name}");
        console(&["$ cat >pod.yaml <<EOF\na\nEOF", "$ ls -l", "total 16", &line])
    };
    let replayed = |prose: &str, output: &str| {
        format!("```sh\n{}\n```\n\n{prose}\n\n```\n{NOTE}\n{output}\n```\n", &NOTE[2..])
    };
    let quoted = |error: &str| format!("{}It answers:\n\n`error: {error}`\n", console(&[NOTE]).repeat(2));
    let two_manifests = |receipts: &str| {
        let blocks =
            ["memo", "note"].map(|name| format!("```yaml\n{}\n```\n\n", MANIFEST.replace("note", name)));
        blocks.concat() + &console(&["$ kubectl create -f both.yaml", receipts])
    };
    let patched_claim = |spec: &str| {
        let claim = BOUND_CLAIM.split_once("---\n").unwrap().1;
        console(&[
            "$ kubectl apply -f - <<EOF",
            claim,
            &format!("$ kubectl patch pvc data -p '{{\"spec\": {spec}}}'"),
        ])
    };
    let none_listed =
        |create| console(&[create, "$ kubectl get jobs,pods", "No resources found in default namespace."]);
    let warned_of = |namespace: &str| {
        console(&[
            NOTE,
            "$ kubectl label --dry-run=server ns default kube-system pod-security.kubernetes.io/enforce=baseline",
            "namespace/default labeled (server dry run)",
            &format!(
                "Warning: existing pods in namespace \"{namespace}\" violate the new PodSecurity enforce level"
            ),
            "Warning: proxy-7t26w: host namespaces",
            "namespace/kube-system labeled (server dry run)",
        ])
    };
    vec![
        (console(&[pod, columns, "STATE     IMAGE", "Running   nginx:1.27"]), "needs-kubelet"),
        (console(&[pod, columns, "STATE     IMAGE", "Running   nginx:1.26"]), "output-differs"),
        (console(&[NOTE, "$ kubectl get cm note -o jsonpath='{.data.word}'", "enabled"]), "output-differs"),
        (console(&["$ kubectl get namespace default -o name", "namespace/standard"]), "output-differs"),
        (console(&[NOTE, "$ for name in note nose; do kubectl get cm $name; true; done"]), "wrong-name"),
        (console(&["$ kubectl get cm note || kubectl create cm note"]), ""),
        (console(&["$ kubectl auth can-i create pods --as nobody", "no"]), ""),
        (console(&[NOTE, "$ kubectl get cm note", "NAME   DATA", "note   1      <-- one key"]), ""),
        (console(&[pod, "$ kubectl exec box date"]), "bad-usage"),
        (
            console(&["$ kubectl drain $(kubectl get pod box --template '{{.spec.nodeName}}')"]),
            "assumes-object",
        ),
        (console(&[NOTE, "NAME    READY", "web-0   1/1"]), "unplaced-output"),
        (console(&[NOTE, "secret/memo created"]), "output-differs"),
        (console(&[NOTE, "secret/memo configured"]), "output-differs"),
        (console(&[NOTE, "NAME   DATA", "note   1"]), "output-differs"),
        (console(&[NOTE, "Warning: this form is old"]), "output-differs"),
        (console(&["$ kubectl proxy"]).repeat(2), "undecided"),
        (format!("{claims}{}", console(&["$ kubectl delete pvc www-web-1"])), "needs-kubelet"),
        (format!("{claims}{}", console(&["$ kubectl delete pvc data-web-0"])), "wrong-name"),
        (console(&[secret]), "placeholder"),
        (console(&["$ kubectl config use-context"]), "placeholder"),
        (console(&["$ kubectl get confgmaps"]), "bad-usage"),
        (console(&[NOTE]) + &remove + &read, "command-failed"),
        (
            console(&[
                "$ kubectl create token robot",
                "$ kubectl create secret generic key --type=kubernetes.io/service-account-token --dry-run=client -o yaml |",
                "> kubectl annotate --local -f - -o yaml kubernetes.io/service-account.name=robot | kubectl create -f -",
                "$ kubectl wait --for=delete secret/key",
                "$ kubectl get secret key",
            ]),
            "assumes-object after-missed-write",
        ),
        (format!("{}## Clean up\n\n{remove}## Another way\n\n{read}", console(&[NOTE])), "assumes-object"),
        (
            format!("Run:\n\n    {}\n\nThe output is:\n\n    configmap/memo created\n", &NOTE[2..]),
            "output-differs",
        ),
        (format!("```\nnote.yaml\n\n{MANIFEST}\n```\n\n{create_note}"), ""),
        (console(&["$ cat note.yaml", MANIFEST]) + &create_note, ""),
        (console(&["$ vim note.yaml", "$ cat note.yaml", MANIFEST]) + &create_note, "needs-editor"),
        (format!("```yaml\n{MANIFEST}\n```\n\n{}", create_note.replace("$ ", "> ")), ""),
        (console(&["$ cat note.yaml", MANIFEST, "$ kubectl create -f a/note.yaml"]), "assumes-file"),
        (console(&["$ cat note.yaml", MANIFEST, "$ cd ~/labs/note"]), "assumes-file"),
        (console(&["labs (main) $ kubectl create cm note", "configmap/memo created"]), "output-differs"),
        (console(&["$ kubectl get pods -n [USER]-lab"]), "placeholder"),
        (console(&[NOTE, "---", "configmap/note created"]), ""),
        (format!("`Filename: labs/note.yaml`\n\n```\n{MANIFEST}\n```\n\n## Send\n\n{create_note}"), ""),
        (console(&["$ kubectl rollout history deploy/web --revision=xx"]), "placeholder"),
        (console(&["$ minikube ssh", "$ exit", "logout"]), "needs-machine needs-machine"),
        (console(&[unseen, "$ kubectl apply -f note.yaml"]), "needs-network assumes-file"),
        (edited("configmap/note made"), "needs-editor output-differs"),
        (console(&["$ kubectl get jobs", "No resources found in shop namespace."]), "output-differs"),
        (
            console(&["$ kubectl create cm Note -n kube-public", "error: the name is too long"]),
            "output-differs",
        ),
        (edited("configmap/memo created"), "needs-editor after-missed-write"),
        (edited("configmap \"note\" created"), "needs-editor output-differs"),
        (console(&["$ echo YQ== | base64 -D"]), "needs-machine"),
        (script(&["echo no such file", "kubectl exec box -- ls"], "file"), "assumes-object"),
        (script(&["echo no such file", "echo other"], "file"), "output-differs"),
        (script(&[&NOTE[2..], "echo not enabled"], "enabled"), "output-differs"),
        (script(&[&NOTE[2..], "kubectl get cm nose"], "configmap/note created"), "wrong-name"),
        (script(&[&NOTE[2..], "kubectl label cm note a=b"], "configmap/note created"), ""),
        (script(&["echo yes", "echo no"], "yes\nno"), ""),
        (script(&["echo not enabled", &NOTE[2..]], "enabled\nconfigmap/note created"), "output-differs"),
        (script(&[&NOTE[2..], "echo ready false"], "configmap/note created\nready"), "output-differs"),
        (script(&["echo yes && echo not enabled"], "enabled"), "output-differs"),
        (script(&["echo yes", "echo not enabled"], "yes\nnot\nenabled"), ""),
        (console(&[POLICY, "$ kubectl create service clusterip closed --tcp=80"]), "refused"),
        (format!("```sh\n{}\n```\n\nIt prints:\n\n```\n{old_notice}\n```\n", &pod[2..]), "output-differs"),
        (
            console(&["$ grace=500 && sleep $grace && kubectl create cm note"]) + &read,
            "timing after-missed-write",
        ),
        (console(&["$ grace=10m; sleep $grace"]), "timing"),
        (
            script(
                &[&NOTE[2..], "kubectl get cm note", "kubectl get cm note -o yaml"],
                "NAME   DATA\nnote   1",
            ),
            "",
        ),
        (
            script(
                &[&NOTE[2..], "kubectl get cm note", "kubectl get cm note -o yaml"],
                "NAME   DATA\nnote   2",
            ),
            "output-differs",
        ),
        (console(&[NOTE, "configmap/note created", "", "## This will fail", "$ kubectl create cm A_b"]), ""),
        (console(&[NOTE, "# This will fail", "$ kubectl create cm memo"]), "did-not-fail"),
        (
            format!("```yaml\n{MANIFEST}\n```\n\n{}", console(&["$ kubectl create cm nose"])) + &read,
            "assumes-object",
        ),
        (console(&["$ kubectl create cm nose"]) + &read, "wrong-name"),
        (
            console(&[
                "$ kubectl create -f unseen.yaml",
                pod,
                "$ kubectl get pods",
                "NAME     READY   STATUS",
                "unseen   1/1     Running",
                "box      1/1     StartError",
            ]),
            "assumes-file after-missed-write",
        ),
        (applied_twice("If you change:"), "manual-step"),
        (console(&["me@box ~$ kubectl create cm note", "configmap/note created", "me@box ~$"]), ""),
        (
            console(&[
                "my lab: $ cat note.yaml",
                MANIFEST,
                "my lab: $ kubectl create -f note.yaml",
                "my lab: $",
            ]),
            "",
        ),
        (two_tables("NAME   DATA\nnote   1"), ""),
        (two_tables("NAME   DATA\nnote   2"), "output-differs"),
        (console(&["$ kubectl get jobs", "No things found in default namespace."]), "output-differs"),
        (
            console(&[
                "$ kubectl get pods -n kube-system --as nobody",
                "Error from server (Forbidden): pods is closed",
            ]),
            "output-differs",
        ),
        (console(&["$ openssl x509 -in ~/.minikube/ca.crt"]), "needs-machine"),
        (console(&["$ cat note.yaml", "---", MANIFEST, "..."]) + &create_note, ""),
        (console(&["root@cp:~# kubectl create cm note", "configmap/memo created"]), "output-differs"),
        (console(&["root@cp:~# kubectl create cm note", "root@cp:~# rm a"]), "needs-machine"),
        (
            console(&[
                NOTE,
                "configmap/note created",
                "# This fails the next time",
                "$ kubectl create cm memo",
            ]),
            "",
        ),
        (applied_twice("Data has this form:"), "output-differs"),
        (with_loose_claim("pvc-1c1b2a3d-0000-4000-8000-123456789abc"), "needs-provisioner"),
        (with_loose_claim("disk"), "output-differs"),
        (evicted("Eviction"), "needs-kubelet"),
        (evicted("Expulsion"), "output-differs"),
        (
            console(&[
                "me@box:~$ kubectl create cm a",
                "kubectl create cm b",
                "configmap/a created",
                "configmap/b created",
            ]),
            "",
        ),
        (
            console(&[
                "$ kubectl create cm a",
                "kubectl create cm b",
                "configmap/a created",
                "configmap/c created",
            ]),
            "output-differs",
        ),
        (listed("pod.yaml"), "needs-machine"),
        (listed("pod.yml"), "output-differs"),
        (listed("README"), "assumes-file"),
        (replayed("", "configmap/note created"), ""),
        (replayed("", "configmap/memo created"), "output-differs"),
        (replayed("The second time, it is there:", "configmap/note created"), "refused"),
        (console(&[&NOTE[2..], "", "It says", NOTE, "configmap/note created"]), ""),
        (quoted("failed to create configmap: configmaps \"note\" already exists"), ""),
        (quoted("failed to create"), "refused"),
        (
            console(&[
                &NOTE[2..],
                NOTE,
                r#"error: failed to create configmap: configmaps "note" already exists"#,
            ]),
            "",
        ),
        (console(&[&NOTE[2..], "configmap/memo created", NOTE]), "output-differs refused"),
        (replayed("If it is there, you will see:", "error: it is there"), ""),
        (console(&["/ $ rm a", "/ $ exit", "kubectl create cm note"]), "needs-kubelet needs-kubelet"),
        (console(&["$ A=b", "c"]), "unplaced-output"),
        (console(&[pod, "$ kubectl delete pod box", r#"pod "crate" deleted"#]), "output-differs"),
        (console(&["$ kubectl api-versions | grep ^net", "netwroking.k8s.io/v1"]), "output-differs"),
        (console(&["$ echo a | base64 -b0"]), "needs-machine"),
        (console(&["$ history", "    1  vi pod.yaml"]), "needs-machine"),
        (console(&["$ kubectl get pod <your-pod> --export"]), "placeholder bad-usage"),
        (console(&["$ kubectl get psp <your-policy>"]), "placeholder not-served"),
        (console(&["$ kubectl get pod <your-pod> -o jsonpath={.spek}"]), "placeholder unknown-field"),
        (
            console(&["$ export KUBECONFIG=<your-file>", "$ kubectl config current-context", "shop"]),
            "placeholder cluster-setup",
        ),
        (
            format!(
                "```sh\n{}\nkubectl delete cm note\n# Or:\ntrue\nkubectl delete cm/note\n```\n",
                &NOTE[2..]
            ),
            "alternative",
        ),
        (console(&[NOTE, "configmap/note created", "", "kubectl delete cm note"]) + &read, "command-failed"),
        (two_manifests("configmap/memo created\nconfigmap/note created"), "assumes-object"),
        (two_manifests("configmap/memo created\nconfigmap/note made"), "output-differs"),
        (none_listed("$ kubectl create job once --image=busybox"), "needs-kubelet"),
        (none_listed(pod), "output-differs"),
        (warned_of("kube-system"), "cluster-setup"),
        (warned_of("default"), "output-differs"),
        (console(&[pod, VIOLATION, "pod/box created"]), "cluster-setup"),
        (
            console(&[
                "$ kubectl label ns kube-public pod-security.kubernetes.io/audit=baseline",
                pod,
                VIOLATION,
            ]),
            "output-differs",
        ),
        (console(&["$ kubectl get nodes", NO_RIGHTS]), "cluster-setup"),
        (console(&["$ kubectl get nodes --as ann --as-group system:masters", NO_RIGHTS]), "did-not-fail"),
        (
            console(&[pod, r#"Error from server: admission webhook "gate" denied the request"#]),
            "assumes-object",
        ),
        (patched_claim(r#"{"resources": {"requests": {"storage": "2Gi"}}}"#), "needs-provisioner"),
        (patched_claim(r#"{"accessModes": ["ReadOnlyMany"]}"#), "refused"),
        (
            format!(
                "```sh\nA=$(date)\nkubectl get ns default \\\n  -o yaml >a\n```\n\n```yaml\n{MANIFEST}\n```\n"
            ),
            "",
        ),
        (console(&["$ sleep 500 &", "$ grace=2 && sleep $grace && kubectl create cm note"]) + &read, ""),
        (console(&["$ kubectl kubectl get pods"]), "bad-usage"),
        (console(&["controlplane ~ ➜  k create cm note", "configmap/memo created"]), "output-differs"),
        (console(&["➜  labs git:(main) ✗ k create cm note", "configmap/memo created"]), "output-differs"),
        (console(&[pod, "$ kubectl describe pod box", "Name:    box", "...", "Events:  <none>"]), "timing"),
        (console(&["$ kubectl get clusterroles --no-headers | wc -l", "5"]), "cluster-setup"),
        (console(&[pod, "$ kubectl get pods --no-headers | wc -l", "5"]), "output-differs"),
        (console(&[r"PS D:\labs> kubectl create cm note", "configmap/memo created"]), "output-differs"),
        (console(&[NOTE, "$ kubectl get cm note", "NAME   DATA   AGE", "note   1      3min"]), ""),
        (console(&[BOUND_CLAIM, &claim("Pending"), &claim("Bound")]), "timing"),
        (console(&[BOUND_CLAIM, &claim("Pending")]), "output-differs"),
        (format!("```yaml\n{TEMPLATE}\n```\n"), ""),
        (console(&[pod, "$ kubectl get pod pair"]), "wrong-name"),
        (console(&[pod, unseen, "$ kubectl get pod pair"]), "needs-network after-missed-write"),
        (console(&[unseen, pod, "$ kubectl get deployment box"]), "needs-network wrong-name"),
        (console(&[unseen, all_pods]), "needs-network after-missed-write"),
        (
            format!("{}Then run `kubectl delete pod box`.\n\n{}", console(&[pod]), console(&[pod])),
            "manual-step",
        ),
        (
            format!("Either way works.\n\n{}", console(&[NOTE, "$ kubectl label cm note a=b", unlabel])),
            "output-differs",
        ),
        (format!("{}## Another pod\n\n{}", console(&[pod]), console(&[pair, only_pair])), "left-over"),
        (format!("{}## Look\n\n{}", console(&[pod, pair]), console(&[only_pair])), "output-differs"),
        (format!("```sh\n{}\n# Output:\n# configmap/memo created\n```\n", &NOTE[2..]), "output-differs"),
    ]
}
