//! The command line of each component.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use indexmap::IndexMap;

use super::{
    CLAIM_RESYNC,
    component::Component,
    keys::{Holder, Keys},
    ports::{self, Ports},
};
use crate::{
    base::{error::Failure, input::Source, release::Release},
    provider::topology::Topology,
};

/// The API server's flags that tie it to the rest of the lab.
const RESERVED: [&str; 9] = [
    "bind-address",
    "secure-port",
    "tls-cert-file",
    "tls-private-key-file",
    "client-ca-file",
    "etcd-servers",
    "etcd-cafile",
    "etcd-certfile",
    "etcd-keyfile",
];

/// All but those that serve a kubelet. `nodelifecycle` would taint the nodes for their silence.
const CONTROLLERS: &str =
    "*,-nodelifecycle,-attachdetach,-ttl,-horizontalpodautoscaling,-csrsigning,-csrapproving,-csrcleaner";

/// The last release in which a component serves plain HTTP on a fixed port unless told not to.
const LAST_WITH_INSECURE_PORT: u16 = 22;

pub fn check(topology: &Topology, source: &Source) -> Result<(), Failure> {
    match topology.api_server_args.iter().find(|(name, _)| RESERVED.contains(&name.as_str())) {
        Some((name, value)) => Err(source
            .error(value.line, format!("the local provider sets `{name}` itself"))
            .hint("remove it from `api-server-args`")),
        None => Ok(()),
    }
}

pub fn kubeconfig_of(component: Component, private_dir: &Path) -> PathBuf {
    private_dir.join(format!("{component}.kubeconfig"))
}

pub struct Settings<'a> {
    pub topology: &'a Topology,
    pub release: Release,
    pub ports: Ports,
    pub private_dir: &'a Path,
}

#[derive(Default)]
struct Flags(IndexMap<String, OsString>);

impl Flags {
    fn set(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }
}

impl Settings<'_> {
    pub fn arguments(&self, component: Component) -> Vec<OsString> {
        let keys = Keys::of(self.private_dir);
        let flags = match component {
            Component::Etcd => self.etcd(&keys),
            Component::ApiServer => self.api_server(&keys),
            Component::ControllerManager => self.controller_manager(&keys),
            Component::Scheduler => self.api_client(component),
        };
        let gates = self.topology.feature_gates.iter().filter(|_| component != Component::Etcd);
        let gates = gates.map(|(gate, on)| format!("--feature-gates={gate}={}", on.value).into());
        let flags = flags
            .0
            .into_iter()
            .map(|(name, value)| [format!("--{name}=").into(), value].join(OsStr::new("")));
        flags.chain(gates).collect()
    }

    fn etcd(&self, keys: &Keys) -> Flags {
        // etcd insists on listening for peers. It has none, so any free port will do.
        let peer_url = ports::url(0);
        let flags = Flags::default()
            .set("data-dir", self.private_dir.join("etcd"))
            .set("listen-client-urls", ports::url(self.ports.etcd))
            .set("advertise-client-urls", ports::url(self.ports.etcd))
            .set("listen-peer-urls", &peer_url)
            .set("initial-advertise-peer-urls", &peer_url)
            .set("initial-cluster", format!("default={peer_url}"))
            .set("logger", "zap")
            // A lone member still waits out an election, by default for up to a second.
            .set("heartbeat-interval", "20")
            .set("election-timeout", "100");
        ["", "peer-"].into_iter().fold(flags, |flags, side| {
            flags
                .set(&format!("{side}client-cert-auth"), "true")
                .set(&format!("{side}trusted-ca-file"), keys.etcd_authority())
                .set(&format!("{side}cert-file"), keys.certificate(Holder::Etcd))
                .set(&format!("{side}key-file"), keys.key(Holder::Etcd))
        })
    }

    fn api_server(&self, keys: &Keys) -> Flags {
        let flags = Flags::default()
            .set("bind-address", "127.0.0.1")
            .set("secure-port", self.ports.api.to_string())
            .set("advertise-address", "127.0.0.1")
            // An Endpoints object may not hold a loopback address.
            .set("endpoint-reconciler-type", "none")
            .set("tls-cert-file", keys.certificate(Holder::ApiServer))
            .set("tls-private-key-file", keys.key(Holder::ApiServer))
            .set("client-ca-file", keys.cluster_authority())
            .set("anonymous-auth", "false")
            .set("etcd-servers", ports::url(self.ports.etcd))
            .set("etcd-cafile", keys.etcd_authority())
            .set("etcd-certfile", keys.certificate(Holder::EtcdClient))
            .set("etcd-keyfile", keys.key(Holder::EtcdClient))
            .set("service-account-key-file", keys.token_public_key())
            .set("service-account-signing-key-file", keys.token_signing_key())
            // The rest is as kubeadm sets it.
            .set("service-account-issuer", "https://kubernetes.default.svc.cluster.local")
            .set("service-cluster-ip-range", "10.96.0.0/12")
            .set("authorization-mode", "Node,RBAC")
            .set("enable-admission-plugins", "NodeRestriction")
            .set("allow-privileged", "true");
        self.topology.api_server_args.iter().fold(flags, |flags, (name, value)| flags.set(name, &value.value))
    }

    fn controller_manager(&self, keys: &Keys) -> Flags {
        self.api_client(Component::ControllerManager)
            .set("controllers", CONTROLLERS)
            .set("pvclaimbinder-sync-period", format!("{}ms", CLAIM_RESYNC.as_millis()))
            .set("root-ca-file", keys.cluster_authority())
            .set("service-account-private-key-file", keys.token_signing_key())
            // It creates this folder, by default under /usr.
            .set("flex-volume-plugin-dir", self.private_dir.join("volume-plugins"))
            // At the stock 20 a second, the garbage collector's first lists alone take seconds.
            .set("kube-api-qps", "500")
            .set("kube-api-burst", "1000")
    }

    fn api_client(&self, component: Component) -> Flags {
        let flags = Flags::default()
            .set("kubeconfig", kubeconfig_of(component, self.private_dir))
            .set("leader-elect", "false")
            .set("secure-port", "0");
        if self.release.minor <= LAST_WITH_INSECURE_PORT { flags.set("port", "0") } else { flags }
    }
}
