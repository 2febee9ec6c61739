//! Small YAML exercises, written in place.

use super::Sandbox;

pub const DEFINITION: &str = "---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {plural: gadgets, singular: gadget, kind: Gadget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
";

/// A document of a manifest. `metadata` and `rest` are the insides of flow mappings.
pub fn object(kind: &str, metadata: &str, rest: &str) -> String {
    let api_version = match kind {
        "Gadget" => "example.org/v1",
        "Deployment" | "StatefulSet" => "apps/v1",
        _ => "v1",
    };
    format!("---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{{metadata}}}, {rest}}}\n")
}

impl Sandbox {
    /// Writes `NAME/exercise.yaml`. Each step is the inside of a flow mapping, without a title.
    pub fn write_exercise(&self, name: &str, steps: &[&str]) {
        let steps: String = steps.iter().map(|step| format!("  - {{title: A step, {step}}}\n")).collect();
        self.write(
            &format!("{name}/exercise.yaml"),
            format!("version: 1\nname: {name}\ntitle: T\nsteps:\n{steps}"),
        );
    }

    /// Makes that the default lab's exercise.
    pub fn switch_to(&self, name: &str, steps: &[&str]) {
        self.write_exercise(name, steps);
        self.run(&["reset", "--exercise", name]).success();
    }

    /// The names of the ConfigMaps in `default`, without the one that Kubernetes puts there.
    pub fn config_maps(&self) -> Vec<String> {
        let names = self.names_of("configmap").replace("configmap/", "");
        names.lines().filter(|name| *name != "kube-root-ca.crt").map(str::to_owned).collect()
    }
}
