//! The command that a learner would type to do what an action does.

use super::{Action, Matcher, MetricQuery, Sending, Template, Test, Until, Values, Verb};
use crate::{
    base::text::shell_word,
    model::{exercise::Operation, topology::Role, tuning::Component},
};

/// With its quotes and its indent, it fills 80 columns.
const LONGEST_PATCH: usize = 76;

/// One action for each block that a reader sees: the commands of a fence make one.
pub fn blocks(actions: &[Action]) -> impl Iterator<Item = &Action> {
    actions.iter().filter(|action| action.command().is_none_or(|command| command.ends_fence))
}

impl Action {
    /// The command with its manifest in a here-document, since a shipped exercise has no files on disk.
    pub fn block_to_paste(&self, values: &Values) -> String {
        let command = self.block(values);
        let Some(Operation::Send { manifest, .. } | Operation::DryRun { manifest, .. }) = self.operation()
        else {
            let is_endless = self.command().is_none() && command.contains(" --watch ");
            return if is_endless { format!("# Ctrl-C ends this:\n{command}") } else { command };
        };
        let text = match manifest.documents(values) {
            Ok(documents) => {
                documents.iter().map(|document| document.text.trim_end()).collect::<Vec<_>>().join("\n---\n")
            }
            Err(_) => manifest.source.text.trim_end().to_owned(),
        };
        let mut end = "EOF".to_owned();
        while text.lines().any(|line| line == end) {
            end.push('_');
        }
        format!("{}- <<'{end}'\n{text}\n{end}", command.trim_end_matches(&shell_word(&manifest.file)))
    }

    pub fn typed(&self, values: &Values) -> String {
        match &self.verb {
            Verb::Api(operation) => self.kubectl(operation, values),
            Verb::Command(command) => command.shown(values),
            Verb::Script { on, script, .. } => {
                let node = if *on == Role::Worker { "worker" } else { "control plane" };
                format!("# on the {node}:\n{}", script.fill_script(values).trim_end())
            }
        }
    }

    /// The same, or for a shell command its whole fence.
    pub fn block(&self, values: &Values) -> String {
        self.command().map_or_else(|| self.typed(values), |it| it.fence_shown(values).trim_end().to_owned())
    }

    fn kubectl(&self, operation: &Operation, values: &Values) -> String {
        match operation {
            Operation::Send { how: Sending::Apply, manifest } => {
                format!("kubectl apply --server-side -f {}", shell_word(&manifest.file))
            }
            Operation::Send { how: Sending::Create, manifest } => {
                format!("kubectl create -f {}", shell_word(&manifest.file))
            }
            Operation::DryRun { manifest, .. } => {
                format!("kubectl create --dry-run=server -f {}", shell_word(&manifest.file))
            }
            Operation::Patch { object, patch } => {
                let mut patch = Template::fill_json(patch, values);
                if object.resource.starts_with("secret") {
                    crate::base::secrets::blank_secret(&mut patch);
                }
                let text = Some(patch.to_string()).filter(|line| line.len() <= LONGEST_PATCH);
                let text = shell_word(&text.unwrap_or_else(|| format!("{patch:#}")));
                format!("kubectl patch {} --type=merge -p \\\n{text}", object.fill(values).arguments())
            }
            Operation::Delete { object, .. } => format!("kubectl delete {}", object.fill(values).arguments()),
            Operation::Get { object } if self.show.is_empty() => {
                format!("kubectl get {}", object.fill(values).arguments())
            }
            Operation::Get { object } => {
                let managers = self.show.iter().any(|path| path.to_string().contains("managedFields"));
                let flag = if managers { " --show-managed-fields" } else { "" };
                format!("kubectl get {} -o yaml{flag}", object.fill(values).arguments())
            }
            Operation::Discover { group } => {
                format!("kubectl api-resources --api-group={}", shell_word(group))
            }
            Operation::Wait { object, until, .. } => {
                let object = object.fill(values).arguments();
                match until {
                    Until::Passes(test) => wait_command(&object, test, values),
                    Until::Event { .. } => format!("kubectl events --watch --for {object}"),
                    Until::Gone => format!("kubectl wait {object} --for=delete"),
                }
            }
            Operation::Metrics { query, .. } => metrics_command(query, values),
            Operation::Pause(time) => format!("sleep {}", time.as_secs()),
            Operation::Fetch { url } => format!("curl -sL {}", shell_word(&url.fill(values))),
        }
    }
}

fn wait_command(object: &str, test: &Test, values: &Values) -> String {
    let path = shell_word(&format!("{{{}}}", test.path.as_ref().map_or(".".to_owned(), ToString::to_string)));
    match test.matcher {
        Some(Matcher::Equals(_)) => {
            format!("kubectl wait {object} --for=jsonpath={path}={}", shell_word(&test.wanted(values)))
        }
        Some(Matcher::Present(true)) => format!("kubectl wait {object} --for=jsonpath={path}"),
        _ => format!("kubectl get {object} --watch -o jsonpath={path}"),
    }
}

fn metrics_command(query: &MetricQuery, values: &Values) -> String {
    let labels = query.labels.iter().map(|(name, value)| format!("{name}={:?}", value.fill(values)));
    let labels: Vec<String> = labels.collect();
    let path = match query.component {
        Component::ApiServer => "/metrics",
        Component::Kubelet => "/api/v1/nodes/NODE/proxy/metrics",
        // kubectl cannot reach these.
        component => {
            let labels: String = labels.iter().map(|label| format!("\n#   {label}")).collect();
            return format!("# {} of {component}{labels}", query.name);
        }
    };
    let filters = [format!("^{}", query.name)].into_iter().chain(labels);
    filters.fold(format!("kubectl get --raw {path}"), |line, it| format!("{line} | grep {}", shell_word(&it)))
}
