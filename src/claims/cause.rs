//! Why a claim is not simply Bound. It follows the volume controller's own order of decisions, and
//! never relies on events, which linger and expire.

use serde::{Deserialize, Serialize};

use super::{
    index::Index,
    matching::Candidate,
    objects::{Claim, Class, Pod},
    row::Phase,
    snapshot::Kind,
    some_of,
};

/// How the names of the provisioners built into Kubernetes begin.
const IN_TREE: &str = "kubernetes.io/";

/// A cause's stable name, for scripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    NoClass,
    ClassNotFound,
    WaitingForProvisioner,
    WaitingForConsumer,
    WaitingForScheduler,
    SchedulerBypassed,
    ConsumerUnschedulable,
    NoMatchingVolume,
    VolumeNotFound,
    Binding,
    Lost,
    TerminatingInUse,
    Terminating,
    NotMade,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Serialize)]
pub struct Provisioner<'a> {
    pub name: &'a str,
    /// The in-tree name that the class gives, if the request was handed to a CSI driver.
    pub migrated_from: Option<&'a str>,
    /// Whether a CSIDriver has this name, if that is known.
    pub registered: Option<bool>,
}

impl Provisioner<'_> {
    pub fn is_in_tree(&self) -> bool {
        self.name.starts_with(IN_TREE)
    }
}

#[derive(Clone, Debug)]
pub enum Cause<'a> {
    NoClass,
    ClassNotFound(&'a str),
    WaitingForProvisioner(Provisioner<'a>),
    WaitingForConsumer,
    WaitingForScheduler(&'a Pod),
    SchedulerBypassed(&'a Pod),
    ConsumerUnschedulable(&'a Pod),
    NoMatchingVolume(Option<Candidate<'a>>),
    VolumeNotFound,
    /// A volume fits, and the controller has yet to act.
    Binding(Candidate<'a>),
    Lost,
    TerminatingInUse(Vec<&'a Pod>),
    Terminating,
    NoStatus,
    /// The answer depends on a kind that is not known.
    Needs(Kind),
}

impl<'a> Cause<'a> {
    /// `None` for a Bound claim.
    pub fn of(claim: &'a Claim, index: &Index<'a>) -> Option<Self> {
        let decided = match Phase::of(claim) {
            Phase::Bound => return None,
            Phase::Lost => Ok(Self::Lost),
            Phase::Unknown => Ok(Self::NoStatus),
            Phase::Terminating => terminating(claim, index),
            Phase::Pending if claim.spec.volume_name.is_empty() => pending(claim, index),
            Phase::Pending => pending_on_named_volume(claim, index),
        };
        Some(decided.unwrap_or_else(Self::Needs))
    }

    pub fn awaits_scheduling(&self) -> bool {
        matches!(
            self,
            Self::WaitingForConsumer
                | Self::WaitingForScheduler(_)
                | Self::SchedulerBypassed(_)
                | Self::ConsumerUnschedulable(_)
        )
    }

    pub fn reason(&self) -> Reason {
        match self {
            Self::NoClass => Reason::NoClass,
            Self::ClassNotFound(_) => Reason::ClassNotFound,
            Self::WaitingForProvisioner(_) => Reason::WaitingForProvisioner,
            Self::WaitingForConsumer => Reason::WaitingForConsumer,
            Self::WaitingForScheduler(_) => Reason::WaitingForScheduler,
            Self::SchedulerBypassed(_) => Reason::SchedulerBypassed,
            Self::ConsumerUnschedulable(_) => Reason::ConsumerUnschedulable,
            Self::NoMatchingVolume(_) => Reason::NoMatchingVolume,
            Self::VolumeNotFound => Reason::VolumeNotFound,
            Self::Binding(_) => Reason::Binding,
            Self::Lost => Reason::Lost,
            Self::TerminatingInUse(_) => Reason::TerminatingInUse,
            Self::Terminating => Reason::Terminating,
            Self::NoStatus | Self::Needs(_) => Reason::Unknown,
        }
    }

    /// The cause in a few words, with the claim as their subject.
    pub fn summary(&self, claim: &Claim) -> String {
        let volume = &claim.spec.volume_name;
        match self {
            Self::NoClass if claim.omits_class() => "has no class, so nothing provisions for it".into(),
            Self::NoClass => r#"asks for no class (""), so nothing provisions for it"#.into(),
            Self::ClassNotFound(class) => format!("names class {class}, which does not exist"),
            Self::WaitingForProvisioner(Provisioner { name, migrated_from, .. }) => match migrated_from {
                Some(in_tree) => format!("waits for provisioner {name}, migrated from {in_tree}"),
                None => format!("waits for provisioner {name}"),
            },
            Self::WaitingForConsumer => "waits for a consumer: no pod needs it yet".into(),
            Self::WaitingForScheduler(pod) => {
                format!("waits for the scheduler to place pod {}", pod.metadata.name)
            }
            Self::SchedulerBypassed(pod) => {
                format!("waits for the scheduler, which pod {} bypasses with nodeName", pod.metadata.name)
            }
            Self::ConsumerUnschedulable(pod) => {
                format!("waits for pod {}, which cannot be scheduled", pod.metadata.name)
            }
            Self::NoMatchingVolume(None) => "no volume matches: its class has no unbound volume".into(),
            Self::NoMatchingVolume(Some(nearest)) => {
                let which = if volume.is_empty() { "the nearest" } else { "the one it names" };
                let name = &nearest.volume.metadata.name;
                format!("no volume matches: {which}, {name}, {}", nearest.objections(claim))
            }
            Self::VolumeNotFound => format!("names volume {volume}, which does not exist"),
            Self::Binding(fitting) => {
                format!("waits for the volume controller: {} fits", fitting.volume.metadata.name)
            }
            Self::Lost if volume.is_empty() => "has lost the name of its volume".into(),
            Self::Lost => format!("has lost volume {volume}, which was deleted or went to another claim"),
            Self::TerminatingInUse(pods) => {
                let names = some_of(pods.iter().map(|pod| &pod.metadata.name));
                format!(
                    "is deleted, but still in use by {} {names}",
                    if pods.len() == 1 { "pod" } else { "pods" }
                )
            }
            Self::Terminating if claim.metadata.finalizers.is_empty() => "is being deleted".into(),
            Self::Terminating => {
                format!("is deleted, but held by finalizer {}", some_of(&claim.metadata.finalizers))
            }
            Self::NoStatus => "unknown: the object has no status".into(),
            Self::Needs(kind) => format!("unknown: the answer depends on the {kind}"),
        }
    }
}

/// A cause, or the kind that it takes to decide.
type Decided<'a> = Result<Cause<'a>, Kind>;

fn terminating<'a>(claim: &'a Claim, index: &Index<'a>) -> Decided<'a> {
    // Only a pod that has a node holds a claim back, but it does so even after it has finished.
    let users = index.users(claim).ok_or(Kind::Pods)?.iter();
    let holders: Vec<&Pod> = users.map(|user| user.pod).filter(|pod| pod.node().is_some()).collect();
    Ok(if holders.is_empty() { Cause::Terminating } else { Cause::TerminatingInUse(holders) })
}

fn pending_on_named_volume<'a>(claim: &'a Claim, index: &Index<'a>) -> Decided<'a> {
    let volumes = index.volumes.as_ref().ok_or(Kind::PersistentVolumes)?;
    let named = volumes.get(claim.spec.volume_name.as_str());
    Ok(named.map_or(Cause::VolumeNotFound, |volume| by_fit(Some(Candidate::new(claim, volume)))))
}

fn by_fit(nearest: Option<Candidate>) -> Cause {
    match nearest {
        Some(candidate) if candidate.fits() => Cause::Binding(candidate),
        nearest => Cause::NoMatchingVolume(nearest),
    }
}

fn pending<'a>(claim: &'a Claim, index: &Index<'a>) -> Decided<'a> {
    let nearest = index.stock.as_ref().and_then(|stock| stock.nearest(claim));
    let fits = nearest.as_ref().is_some_and(Candidate::fits);
    // An available volume shows that somebody means to bind without a provisioner.
    let on_offer = nearest.as_ref().is_some_and(Candidate::is_available);
    let Some(name) = claim.class() else {
        return Ok(if fits || (on_offer && !claim.omits_class()) { by_fit(nearest) } else { Cause::NoClass });
    };
    let Some(classes) = &index.classes else {
        return provisioner(claim, None, index).ok_or(Kind::StorageClasses);
    };
    let Some(&class) = classes.get(name) else {
        return Ok(if on_offer { by_fit(nearest) } else { Cause::ClassNotFound(name) });
    };
    let promised = fits && nearest.as_ref().is_some_and(|nearest| nearest.volume.is_reserved_for(claim));
    if class.waits_for_consumer() && claim.metadata.annotations.selected_node.is_none() && !promised {
        let starved = !class.provisions() && index.stock.is_some() && !fits;
        return delayed(claim, index, starved.then_some(Cause::NoMatchingVolume(nearest)));
    }
    if !class.provisions() {
        return index.stock.as_ref().map(|_| by_fit(nearest)).ok_or(Kind::PersistentVolumes);
    }
    // Provisioners refuse a claim with a selector, so it can only have a volume that exists.
    if promised || (fits && !class.waits_for_consumer()) || (on_offer && !claim.spec.selector.is_empty()) {
        return Ok(by_fit(nearest));
    }
    provisioner(claim, Some(class), index).ok_or(Kind::StorageClasses)
}

/// A claim that the scheduler must act on first. `starved` is set if it would find no volume.
fn delayed<'a>(claim: &'a Claim, index: &Index<'a>, starved: Option<Cause<'a>>) -> Decided<'a> {
    let users = index.users(claim).ok_or(Kind::Pods)?;
    let mut pods = users.iter().map(|user| user.pod).filter(|pod| !pod.has_finished());
    let Some(pod) = pods.clone().find(|pod| pod.node().is_none()) else {
        return Ok(pods.next().map_or(Cause::WaitingForConsumer, Cause::SchedulerBypassed));
    };
    Ok(match pod.scheduling_failure() {
        None => starved.unwrap_or(Cause::WaitingForScheduler(pod)),
        Some(words) => starved
            .filter(|_| words.contains("persistent volumes to bind"))
            .unwrap_or(Cause::ConsumerUnschedulable(pod)),
    })
}

/// The provisioner that the controller has asked, or else the one that it will ask.
fn provisioner<'a>(claim: &'a Claim, class: Option<&'a Class>, index: &Index) -> Option<Cause<'a>> {
    let marks = &claim.metadata.annotations;
    let asked = marks.provisioner.as_deref().or(marks.beta_provisioner.as_deref());
    let of_class = class.map(|class| class.provisioner.as_str());
    let name = marks.migrated_to.as_deref().or(asked).or(of_class)?;
    let in_tree = [asked, of_class].into_iter().flatten().find(|name| name.starts_with(IN_TREE));
    Some(Cause::WaitingForProvisioner(Provisioner {
        name,
        migrated_from: in_tree.filter(|in_tree| *in_tree != name),
        registered: index.drivers.as_ref().map(|drivers| drivers.contains(name)),
    }))
}
