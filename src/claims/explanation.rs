//! Everything known about one claim: the evidence, the details of its cause and what to do.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Serialize;

use super::{
    advice::{self, Advice},
    cause::{Cause, Provisioner},
    index::{Index, User},
    matching::{Candidate, Obstacle},
    objects::{ALPHA_ANNOTATION, BETA_ANNOTATION, Claim, Event, Key},
    origin::Evidence,
    row::Row,
    snapshot::Snapshot,
};

#[derive(Debug, Serialize)]
pub struct Explanation<'a> {
    #[serde(flatten)]
    pub row: Row,
    /// Such as `1Gi, ReadWriteOnce, Filesystem`.
    pub request: String,
    /// Sentences on where the class came from.
    pub evidence: Vec<String>,
    /// Sentences that add to the row's `why`.
    pub details: Vec<String>,
    pub provisioner: Option<Provisioner<'a>>,
    pub nearest: Option<Nearest<'a>>,
    pub consumers: Option<Vec<Consumer<'a>>>,
    /// Resizes and changes of attributes that have not finished.
    pub changes: Vec<String>,
    pub event: Option<NewestEvent<'a>>,
    pub advice: Vec<Advice>,
}

#[derive(Debug, Serialize)]
pub struct Nearest<'a> {
    pub volume: &'a str,
    pub obstacles: Vec<Obstacle>,
}

#[derive(Debug, Serialize)]
pub struct Consumer<'a> {
    pub pod: &'a str,
    pub phase: &'a str,
    pub node: Option<&'a str>,
    pub ephemeral: bool,
}

#[derive(Debug, Serialize)]
pub struct NewestEvent<'a> {
    #[serde(rename = "type")]
    pub severity: &'a str,
    pub reason: &'a str,
    pub message: &'a str,
    pub time: Option<Timestamp>,
}

impl Snapshot {
    /// Explains the claim of this name in each namespace that has one.
    pub fn explain(&self, name: &str) -> Vec<Explanation<'_>> {
        let index = Index::of(self);
        let mut events: HashMap<Key, Vec<&Event>> = HashMap::new();
        for event in self.events.iter().filter(|event| event.involved_object.name == name) {
            events.entry(event.involved_object.key()).or_default().push(event);
        }
        let named = self.claims.iter().filter(|claim| claim.metadata.name == name);
        let events_of = |claim: &Claim| events.get(&claim.metadata.key()).cloned().unwrap_or_default();
        named.map(|claim| Explanation::of(claim, &index, events_of(claim))).collect()
    }
}

impl<'a> Explanation<'a> {
    fn of(claim: &'a Claim, index: &Index<'a>, events: Vec<&'a Event>) -> Self {
        let cause = Cause::of(claim, index);
        let nearest = cause.as_ref().and_then(|cause| nearest(claim, cause, index));
        let shape = claim.shape();
        let modes = shape.access_modes.join(" and ");
        Self {
            row: Row::of(claim, index),
            request: format!("{}, {modes}, {}", claim.spec.resources.requests.text(), shape.volume_mode),
            evidence: evidence(claim, index),
            details: cause
                .as_ref()
                .map_or_else(Vec::new, |cause| details(claim, cause, nearest.as_ref(), index)),
            advice: advice::for_claim(claim, cause.as_ref(), index),
            provisioner: match cause {
                Some(Cause::WaitingForProvisioner(provisioner)) => Some(provisioner),
                _ => None,
            },
            nearest: nearest
                .map(|Candidate { volume, obstacles }| Nearest { volume: &volume.metadata.name, obstacles }),
            consumers: index.users(claim).map(|users| users.iter().map(consumer).collect()),
            changes: changes(claim),
            event: newest(claim, events),
        }
    }
}

fn consumer<'a>(&User { pod, ephemeral }: &User<'a>) -> Consumer<'a> {
    Consumer {
        pod: &pod.metadata.name,
        phase: &pod.status.phase,
        node: pod.node(),
        ephemeral: ephemeral.is_some(),
    }
}

fn newest<'a>(claim: &Claim, events: Vec<&'a Event>) -> Option<NewestEvent<'a>> {
    let own = events.into_iter().filter(|event| event.involved_object.is_to(&claim.metadata));
    // Times are often whole seconds, so the order of writing breaks a tie.
    let event = own.max_by_key(|event| {
        (event.last_seen().map(|time| time.as_second()), event.metadata.resource_version.parse::<u64>().ok())
    })?;
    let Event { severity, reason, message, .. } = event;
    Some(NewestEvent { severity, reason, message, time: event.last_seen() })
}

fn nearest<'a>(claim: &'a Claim, cause: &Cause<'a>, index: &Index<'a>) -> Option<Candidate<'a>> {
    let in_stock = || index.stock.as_ref()?.nearest(claim);
    match cause {
        Cause::NoMatchingVolume(nearest) => nearest.clone(),
        Cause::Binding(fitting) => Some(fitting.clone()),
        // What a provisioner made for other claims is of no interest.
        Cause::WaitingForProvisioner(_) => in_stock().filter(Candidate::is_available),
        Cause::NoClass | Cause::ClassNotFound(_) => in_stock(),
        _ if cause.awaits_scheduling() => in_stock(),
        _ => None,
    }
}

fn evidence<'a>(claim: &'a Claim, index: &Index<'a>) -> Vec<String> {
    let annotations = &claim.metadata.annotations;
    let field = claim.spec.storage_class_name.as_deref();
    let mut sentences = vec![match index.evidence(claim) {
        Evidence::Annotated => {
            let class = annotations.beta_class.as_deref().unwrap_or_default();
            let effect = match field {
                None => "It is used as it stands, and is never copied to the field.".to_owned(),
                Some(field) if field == class => {
                    "The field agrees, but the annotation is read first.".to_owned()
                }
                Some(field) => format!("It overrules the field, which says \"{field}\" and has no effect."),
            };
            format!("The annotation {BETA_ANNOTATION} is \"{class}\". {effect}")
        }
        Evidence::FieldAbsent => {
            "spec.storageClassName is absent, and no annotation names a class.".to_owned()
        }
        Evidence::NoManagedFields => {
            "spec.storageClassName is set, but there are no managedFields to say who set it.".to_owned()
        }
        Evidence::HistoryLost(manager) => format!(
            "spec.storageClassName is owned by {manager}, which stands in for writers that the server has forgotten."
        ),
        Evidence::Unowned => {
            "spec.storageClassName is set, but no manager in managedFields owns it. The request \
            left it out, and admission (the default class, or a webhook) wrote it."
                .to_owned()
        }
        Evidence::DefaultedBy(manager) => format!(
            "The claim arrived with no class. The volume controller, {manager} in managedFields, wrote the default \
             class into spec.storageClassName later."
        ),
        Evidence::TemplatedBy(manager) => format!(
            "{manager} owns spec.storageClassName in managedFields and also created the claim, so the class counts \
             as the one in the user's template. A template with no class, defaulted later, would look the same."
        ),
        Evidence::AppliedBy(manager) if index.default_classes.iter().any(|class| Some(&**class) == field) => {
            format!(
                "{manager} owns spec.storageClassName in managedFields, through server-side apply. Applying a null and \
             getting the default class would look the same."
            )
        }
        Evidence::AppliedBy(manager) | Evidence::WrittenBy(manager) => {
            format!("{manager} owns spec.storageClassName in managedFields.")
        }
    }];
    if claim.class().is_none() && !claim.omits_class() {
        sentences.push(
            r#"The class "" means no class. Unlike an absent class, it is never defaulted."#.to_owned(),
        );
    }
    if let Some(alpha) = &annotations.alpha_class {
        sentences.push(format!("The annotation {ALPHA_ANNOTATION} is \"{alpha}\". Kubernetes ignores it."));
    }
    sentences
}

fn details(claim: &Claim, cause: &Cause, nearest: Option<&Candidate>, index: &Index) -> Vec<String> {
    let mut details = Vec::new();
    if cause.awaits_scheduling() {
        details.push(format!(
            "Class {} binds with WaitForFirstConsumer: the scheduler picks a volume when it picks a node for a pod.",
            claim.class().unwrap_or_default()
        ));
    }
    match cause {
        Cause::NoClass if claim.omits_class() && index.classes.is_some() => {
            details.push(index.default_classes.first().map_or("No class is marked as the default.".into(), |class| {
                format!("{class} is the default class. From Kubernetes 1.26 the claim gets it at the next resync.")
            }));
        }
        Cause::WaitingForProvisioner(provisioner) => details.extend(about_provisioner(claim, provisioner)),
        Cause::ConsumerUnschedulable(pod) => {
            details.extend(pod.scheduling_failure().map(|words| format!("The scheduler says: {words}")));
        }
        Cause::SchedulerBypassed(pod) => details.push(format!(
            "Pod {} has node {} already, so the scheduler never looks at it.",
            pod.metadata.name,
            pod.node().unwrap_or_default()
        )),
        _ => {}
    }
    if let Some(nearest) =
        nearest.filter(|_| !matches!(cause, Cause::NoMatchingVolume(_) | Cause::Binding(_)))
    {
        let name = &nearest.volume.metadata.name;
        details.push(if nearest.fits() {
            format!("Volume {name} fits, if the pod can run where the volume is.")
        } else {
            format!("No volume matches: the nearest, {name}, {}.", nearest.objections(claim))
        });
    }
    details
}

fn about_provisioner(claim: &Claim, provisioner: &Provisioner) -> Vec<String> {
    let Provisioner { name, migrated_from, registered } = provisioner;
    let migration = match migrated_from {
        Some(in_tree) => Some(format!(
            "The class names the in-tree plugin {in_tree}. The claim's annotations show that Kubernetes handed the \
             request to the CSI driver {name}."
        )),
        None if provisioner.is_in_tree() => {
            Some(format!("{name} is an in-tree name, and no annotation shows a migration to CSI."))
        }
        None => None,
    };
    let driver = (!provisioner.is_in_tree()).then(|| match registered {
        Some(true) => format!("The CSIDriver {name} is registered."),
        Some(false) if migrated_from.is_some() => format!("No CSIDriver {name} is registered."),
        Some(false) => {
            format!("No CSIDriver {name} is registered. A provisioner that is not CSI needs none.")
        }
        None => format!("Whether a CSIDriver {name} is registered is unknown."),
    });
    let node = claim.metadata.annotations.selected_node.as_ref();
    let node = node.map(|node| format!("The scheduler has chosen node {node} for the volume."));
    [migration, driver, node].into_iter().flatten().collect()
}

fn changes(claim: &Claim) -> Vec<String> {
    let (status, requests) = (&claim.status, &claim.spec.resources.requests);
    let in_brackets = |state: Option<&String>| state.map_or_else(String::new, |state| format!(" ({state})"));
    let mut changes = Vec::new();
    if status.capacity.storage.is_some() && status.capacity.bytes() < requests.bytes() {
        let state = in_brackets(status.allocated_resource_statuses.storage.as_ref());
        changes.push(format!("resize from {} to {}{state}", status.capacity.text(), requests.text()));
    }
    let current = status.current_volume_attributes_class_name.as_deref();
    if let Some(wanted) = claim.shape().attributes_class
        && status.phase == "Bound"
        && current != Some(wanted)
    {
        let state = in_brackets(status.modify_volume_status.as_ref().map(|modify| &modify.status));
        changes.push(format!("attributes class from {} to {wanted}{state}", current.unwrap_or("none")));
    }
    changes
}
