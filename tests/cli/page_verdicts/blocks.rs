//! Which command of a code block a shown output belongs to.

use super::{Cases, NOTE, assert_codes, console, script};

const MANAGED: &str = "apiVersion: v1
kind: ConfigMap
metadata:
  name: note
  managedFields:
  - {manager: kubectl, operation: Apply}";

#[test]
fn each_page_gets_its_codes() {
    assert_codes(cases());
}

fn cases() -> Cases {
    let note = &NOTE[2..];
    let pod_and_note = |output: &str| {
        script(&["kubectl run box --image=nginx", note, "kubectl get pod box", "kubectl get cm note"], output)
    };
    let two_tables = |ready: &str, data: &str| {
        pod_and_note(&format!("NAME   READY\nbox    {ready}\nNAME   DATA\nnote   {data}"))
    };
    let deleted = |first: &str| {
        let commands = [note, "kubectl create sa bot", "kubectl delete cm note", "kubectl delete sa bot"];
        let output = format!(
            "configmap/note created\nserviceaccount/bot created\nconfigmap \"{first}\" deleted\nserviceaccount \"bot\" deleted"
        );
        script(&commands, &output)
    };
    let gone = |name: &str| format!("Error from server (NotFound): configmaps \"{name}\" not found");
    let both_gone = |first: &str| {
        let removed = console(&[NOTE, "$ kubectl create cm memo", "$ kubectl delete cm note memo"]);
        removed
            + &script(
                &["kubectl get cm note", "kubectl get cm memo"],
                &format!("{}\n{}", gone(first), gone("memo")),
            )
    };
    let replayed = |data: &str| {
        let transcript = [
            NOTE,
            "configmap/note created",
            "$ kubectl get cm note",
            "NAME   DATA",
            data,
            "$ kubectl delete cm note",
        ];
        format!(
            "```sh\n{note}\n```\n\n```sh\nkubectl get cm note\n```\n\n```\n{}\n```\n",
            transcript.join("\n")
        )
    };
    let after_rollout = |name: &str, count: &str| {
        let commands = [
            "kubectl create deployment web --image=nginx",
            "kubectl rollout status deployment web",
            "kubectl get deployment web -o jsonpath='{.spec.replicas}'",
        ];
        script(
            &commands,
            &format!("deployment.apps/{name} created\ndeployment \"web\" successfully rolled out\n{count}"),
        )
    };
    let commented = |comment: &str| format!("```sh\necho -n a | base64\n# Output: {comment}\n```\n");
    let cleaned_up = |name: &str| {
        let commands = [
            NOTE,
            "$ kubectl create cm nosy",
            "$ kubectl delete cm note",
            &format!("$ kubectl get cm {name}"),
        ];
        format!("## Clean up\n\n{}", console(&commands))
    };
    let refused_under = |heading: &str| {
        let manifest = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: A_b}";
        format!("{heading}\n\n```yaml\n{manifest}\n```\n\n```sh\nkubectl apply -f bad.yaml\n```\n")
    };
    let second_way = |heading: &str| {
        let patch =
            r#"$ kubectl patch deployment web -p '{"spec": {"selector": {"matchLabels": {"a": "b"}}}}'"#;
        format!(
            "{}{heading}\n\n{}",
            console(&["$ kubectl create deployment web --image=nginx"]),
            console(&[patch])
        )
    };
    let removed = |name: &str| {
        console(&["$ touch a.yaml", "$ vi a.yaml", "$ rm --verbose a.yaml", &format!("removed '{name}'")])
    };
    let before_empty_list = |active: &str| {
        let made = console(&["$ kubectl create cronjob tick --image=busybox --schedule='0 0 1 1 *'"]);
        let table = format!(
            "NAME   SCHEDULE    TIMEZONE   SUSPEND   ACTIVE   LAST SCHEDULE   AGE\n\
             tick   0 0 1 1 *   <none>     {active}   <none>          1s"
        );
        made + &script(&["kubectl get cronjob tick", "kubectl get jobs"], &table)
    };
    let manifest =
        |name: &str| format!("```yaml\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n```\n\n");
    let in_parts = |second: &str, lead: &str, after: &str, receipts: &str| {
        let (first, second) = (manifest("a"), manifest(second));
        let apply = console(&["$ kubectl apply -f all.yaml -o name", receipts]);
        format!("Add this to your `all.yaml`:\n\n{first}{lead}\n\n{second}{after}\n\n{apply}")
    };
    let (append, both) = ("Append this to `all.yaml`:", "configmap/a\nconfigmap/b");
    let listed = |path: &str| {
        let listing = format!("$ cat {path}\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}");
        console(&[&listing, &format!("$ kubectl apply -f {path}"), "configmap/a created"])
    };
    let in_order = |second: &str| {
        let sent = [
            "$ kubectl apply -f x.yaml",
            "configmap/a created",
            "$ kubectl apply -f y.yaml",
            "configmap/b created",
        ];
        format!("One:\n\n{}Two:\n\n{}{}", manifest("a"), manifest(second), console(&sent))
    };
    let assumed = |namespace: &str| {
        let sent = format!("$ kubectl apply -f a.yaml -n {namespace}");
        manifest("a") + &console(&[&sent, "configmap/a configured"])
    };
    let prompt_twice = |name: &str| {
        console(&["me@pc:~$ me@pc:~$ kubectl create cm a", &format!("configmap/{name} created")])
    };
    let lost_table = |name: &str| {
        let made =
            ["$ kubectl create sa bot", NOTE, "$ kubectl label cm note own=", "$ kubectl get cm,sa -l own"];
        let tables = format!(
            "NAME   DATA\nconfigmap/note   1\n\nNAME   AGE\nserviceaccount/given   1s\nserviceaccount/{name}   1s"
        );
        console(&[&made.join("\n"), &tables])
    };
    vec![
        (lost_table("other"), "assumes-object"),
        (lost_table("bot"), "output-differs"),
        (in_order("b"), ""),
        (in_order("c"), "output-differs"),
        (assumed("default"), "output-differs"),
        (assumed("earlier-lesson"), "assumes-namespace"),
        (prompt_twice("a"), ""),
        (prompt_twice("b"), "output-differs"),
        (in_parts("b", append, "", both), ""),
        (in_parts("b", "One more:", "Add both to the `all.yaml` file.", both), ""),
        (in_parts("c", append, "", both), "output-differs"),
        (in_parts("a", "Add a label to `all.yaml`:", "", "configmap/a"), ""),
        (in_parts("b", "Add a label to `all.yaml`:", "", "configmap/b"), ""),
        (
            format!(
                "{}Add it to `kustomization.yaml`.\n\n{}",
                manifest("a"),
                console(&["$ kubectl apply -f a.yaml"])
            ),
            "",
        ),
        (in_parts("b", "Save this as `all.yaml`:", "", "configmap/b"), ""),
        (listed("labs/a.yaml"), ""),
        (before_empty_list("False     1     "), "timing"),
        (before_empty_list("True      0     "), "output-differs"),
        (two_tables("1/1", "1"), "needs-kubelet"),
        (two_tables("1/1", "2"), "needs-kubelet output-differs"),
        (two_tables("2/2", "1"), "output-differs"),
        (pod_and_note("NAME   READY   STATUS\nbox    1/1     Running"), "needs-kubelet"),
        (pod_and_note("NAME   READY   STATUS\nbox    1/1     Walking"), "output-differs"),
        (pod_and_note("NAME   READY   STATE\nbox    1/1     Running"), "column-gone"),
        (deleted("note"), ""),
        (deleted("nose"), "output-differs"),
        (both_gone("note"), ""),
        (both_gone("nose"), "output-differs"),
        (replayed("note   1"), ""),
        (replayed("note   2"), "output-differs"),
        (after_rollout("web", "1"), "needs-kubelet needs-kubelet"),
        (after_rollout("web", "2"), "needs-kubelet output-differs"),
        (after_rollout("wob", "1"), "needs-kubelet output-differs"),
        (script(&["kubectl get ns default"], "configmap/note created"), "unplaced-output"),
        (console(&[NOTE, "$ kubectl get cm note", "NAME   DATA", "# one key so far", "note   1"]), ""),
        (script(&["echo a"], "# Warning: old\na"), "output-differs"),
        (cleaned_up("note"), ""),
        (cleaned_up("nose"), "wrong-name"),
        (refused_under("## Try to break the name"), ""),
        (refused_under("## Send it"), "refused"),
        (refused_under("## When a rollout fails"), "refused"),
        (refused_under("Set `max_fails` in it."), "refused"),
        (
            script(
                &[
                    note,
                    "kubectl delete cm note >/dev/null",
                    "kubectl label cm note a=b",
                    "kubectl get cm note",
                ],
                &gone("note"),
            ),
            "command-failed",
        ),
        (script(&["echo port=80"], "# Managed by hand\nport=80"), "output-differs"),
        (format!("```sh\necho x >>log\n```\n\n{}", console(&["$ echo x >>log", "$ wc -l <log", "2"])), ""),
        (commented("YAML"), ""),
        (format!("```sh\n{note}\n```\n\nExpected:\n\n```\nconfigmap/note built\n```\n"), "output-differs"),
        (format!("```\nkubectl\n  |\n  v\nAPI server\n```\n\n{}", console(&[NOTE])), ""),
        (
            script(
                &["kubectl get ns default -o yaml \\\n  --as 'a' --as-group system:masters >ns.yaml"],
                "apiVersion: v1\nkind: Namespace",
            ),
            "unplaced-output",
        ),
        (format!("```sh\n{note}\n```\n\nIt shows the flow:\n\n```text\nkubectl\n ↓\netcd\n```\n"), ""),
        (
            script(&["kubectl cordon local-w1", "kubectl uncordon local-w1"], "NAME   AGE\nbox    1s"),
            "unplaced-output",
        ),
        (
            script(&["kubectl cordon local-w1", "kubectl uncordon local-w1"], "node/local-w1 opened"),
            "output-differs",
        ),
        (
            format!("```yaml\n{MANAGED}\n```\n\n```sh\nkubectl apply --server-side -f note.yaml\n```\n"),
            "assumes-file",
        ),
        (format!("```PowerShell\n{note}\n```\n\n{}", console(&["$ kubectl get cm nota"])), "wrong-name"),
        (format!("```pwsh\n$ {note}\nconfigmap/note made\n```\n"), "output-differs"),
        (format!("```powershell\nPS C:\\> {note}\nconfigmap/note made\n```\n"), "output-differs"),
        (format!("```pwsh\n$ {note}\n```\n\nOn Linux:\n\n```console\n$ {note}\n```\n"), ""),
        (format!("```sh\n{note}\n```\n\nOn Windows:\n\n```powershell\n{note}\n```\n"), ""),
        (format!("```powershell\n{note}\n```\n\nOn Linux:\n\n```sh\n{note}\n```\n"), ""),
        (format!("```powershell\nkubectl apply -f .\\a.yaml\n```\n\n{}", console(&[NOTE])), ""),
        (format!("```\n{note}\nkubectl delete cm note\nconfigmap \"note\" gone\n```\n"), "output-differs"),
        ("```azurecli\nkubectl get pods --export\n```\n".to_owned(), "bad-usage"),
        (second_way("## Method 2"), "alternative"),
        (second_way("## Next"), "refused"),
        (removed("a.yaml"), "needs-editor"),
        (removed("b.yaml"), "needs-editor output-differs"),
        (commented("YQ=="), ""),
        (commented("Yg=="), "output-differs"),
        (commented("the letter in base64"), ""),
        ("```sh\necho -n a | base64  # Output: Yg==\n```\n".to_owned(), "output-differs"),
        (format!("```\n[ Step 1 ]   [ Step 2 ]\nmake it  ->  read it\n```\n\n{}", console(&[NOTE])), ""),
    ]
}
