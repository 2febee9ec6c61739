//! What to do about a claim. The commands only read: what to change is the owner's decision.

use serde::Serialize;

use super::{
    cause::{Cause, Provisioner},
    index::Index,
    matching::Candidate,
    objects::{Claim, Pod},
    origin::{Evidence, Origin},
};
use crate::base::{error::suggest, text::shell_word};

#[derive(Debug, Serialize)]
pub struct Advice {
    pub text: String,
    pub command: Option<String>,
}

impl Advice {
    fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), command: None }
    }

    fn kubectl(self, words: &[&str]) -> Self {
        let words: Vec<String> = words.iter().map(|word| shell_word(word)).collect();
        Self { command: Some(format!("kubectl {}", words.join(" "))), ..self }
    }

    fn describing(self, pod: &Pod) -> Self {
        self.kubectl(&["describe", "pod", &pod.metadata.name, "-n", &pod.metadata.namespace])
    }
}

pub fn for_claim<'a>(claim: &'a Claim, cause: Option<&Cause>, index: &Index<'a>) -> Vec<Advice> {
    let mut advice: Vec<Advice> = cause.map(|cause| for_cause(claim, cause, index)).into_iter().collect();
    let evidence = index.evidence(claim);
    if evidence.origin() == Origin::Annotation {
        advice.push(Advice::new(
            "In the manifest, name the class in spec.storageClassName and drop the annotation.",
        ));
    }
    if evidence == Evidence::NoManagedFields {
        let (namespace, name) = claim.metadata.key();
        let text = "To learn the origin, save the claim with its managedFields. If they were cleared on the server, \
                    only its audit log can tell.";
        advice.push(Advice::new(text).kubectl(&[
            "get",
            "pvc",
            name,
            "-n",
            namespace,
            "-o",
            "yaml",
            "--show-managed-fields",
        ]));
    }
    advice
}

fn for_cause(claim: &Claim, cause: &Cause, index: &Index) -> Advice {
    match cause {
        Cause::NoClass if claim.omits_class() => Advice::new(
            "Give the claim a class, or mark a class as the default (before Kubernetes 1.26, recreate the claim as \
             well), or create a volume with no class.",
        )
        .kubectl(&["get", "storageclass"]),
        Cause::NoClass => Advice::new("Create a volume with no class, or recreate the claim with one."),
        Cause::ClassNotFound(class) => {
            let mut known: Vec<&str> = index.classes.iter().flat_map(|classes| classes.keys().copied()).collect();
            known.sort_unstable();
            Advice::new(format!(
                "Create class {class}, or recreate the claim with a class that exists ({}). A claim's class cannot \
                 be changed.",
                suggest(class, known)
            ))
        }
        Cause::WaitingForProvisioner(provisioner) => for_provisioner(provisioner),
        Cause::WaitingForConsumer => Advice::new("Nothing is wrong. Create a pod that mounts the claim."),
        Cause::WaitingForScheduler(pod) => {
            Advice::new("If this lasts, check that the pod's scheduler is running.").describing(pod)
        }
        Cause::SchedulerBypassed(pod) => Advice::new(format!(
            "Recreate pod {} without nodeName. A nodeSelector on kubernetes.io/hostname pins it to a node through \
             the scheduler.",
            pod.metadata.name
        )),
        Cause::ConsumerUnschedulable(pod) => {
            Advice::new("Remove what keeps the pod from every node. The claim binds once it has one.").describing(pod)
        }
        Cause::NoMatchingVolume(nearest) => for_mismatch(nearest.as_ref()),
        Cause::VolumeNotFound => Advice::new(format!(
            "Create volume {}, or recreate the claim without spec.volumeName.",
            claim.spec.volume_name
        )),
        Cause::Binding(_) => Advice::new("If this lasts, check that the controller manager is running."),
        Cause::Lost => Advice::new(
            "If the data still exists, recreate the volume under the same name, with a claimRef to this claim. \
             Otherwise delete the claim and make a new one.",
        ),
        Cause::TerminatingInUse(_) => Advice::new(
            "Delete the pods that use it, finished ones too, and the claim goes by itself. Its volume's reclaim \
             policy then decides whether the data is kept.",
        ),
        Cause::Terminating => Advice::new("If this lasts, check the controller that each finalizer belongs to."),
        Cause::NoStatus => Advice::new("This looks like a manifest. Explain the claim as the server holds it."),
        Cause::Needs(kind) => Advice::new(format!("Run this again where the {kind} can be seen.")),
    }
}

fn for_provisioner(provisioner: &Provisioner) -> Advice {
    let name = provisioner.name;
    Advice::new(match provisioner.registered {
        _ if provisioner.is_in_tree() => {
            "Read the controller manager's log, or recreate the claim with a class that names a CSI driver."
                .into()
        }
        Some(true) => {
            format!("Check that the controller of {name} is running, and read its provisioner's log.")
        }
        _ => format!(
            "Install {name} if it is missing and read its log if it is not, or recreate the claim with a class \
             whose provisioner runs in this cluster."
        ),
    })
}

fn for_mismatch(nearest: Option<&Candidate>) -> Advice {
    let Some(Candidate { volume, obstacles }) = nearest else {
        return Advice::new("Create a volume of this class that meets the request.");
    };
    let name = &volume.metadata.name;
    let advice = Advice::new(if volume.status.phase == "Released" && obstacles.len() == 1 {
        format!(
            "{name} still holds its last claim's data. To reuse it, data and all, remove its spec.claimRef."
        )
    } else {
        format!("Create a volume that meets the request, or recreate the claim to suit {name}.")
    });
    advice.kubectl(&["describe", "pv", name])
}
