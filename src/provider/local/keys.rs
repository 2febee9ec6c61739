//! A lab's certificates and kubeconfigs.
//!
//! etcd has an authority of its own, so that no client of the API can go round it. Neither authority's key
//! is kept.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use kube::config::{AuthInfo, Cluster};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType,
    ExtendedKeyUsagePurpose::{self, ClientAuth, ServerAuth},
    IsCa, KeyPair, KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};

use crate::{api::kubeconfig, base::files};

/// Who holds a key.
#[derive(Clone, Copy)]
pub enum Holder {
    Etcd,
    /// The API server, as etcd's client.
    EtcdClient,
    ApiServer,
    Admin,
    ControllerManager,
    Scheduler,
}

impl Holder {
    fn name(self) -> &'static str {
        match self {
            Self::Etcd => "etcd",
            Self::EtcdClient => "kube-apiserver-etcd-client",
            Self::ApiServer => "kube-apiserver",
            Self::Admin => "kubernetes-admin",
            Self::ControllerManager => "kube-controller-manager",
            Self::Scheduler => "kube-scheduler",
        }
    }

    fn subject(self) -> DistinguishedName {
        let mut subject = match self {
            Self::ControllerManager | Self::Scheduler => named(&format!("system:{}", self.name())),
            _ => named(self.name()),
        };
        // This group needs no role, so the components need not wait for the server to write theirs.
        if matches!(self, Self::Admin | Self::ControllerManager | Self::Scheduler) {
            subject.push(DnType::OrganizationName, "system:masters");
        }
        subject
    }

    fn purposes(self) -> Vec<ExtendedKeyUsagePurpose> {
        match self {
            // etcd is also a client of itself.
            Self::Etcd => vec![ServerAuth, ClientAuth],
            Self::ApiServer => vec![ServerAuth],
            _ => vec![ClientAuth],
        }
    }
}

#[derive(Clone)]
pub struct Keys {
    dir: PathBuf,
}

impl Keys {
    pub fn of(private_dir: &Path) -> Self {
        Self { dir: private_dir.join("pki") }
    }

    pub fn certificate(&self, holder: Holder) -> PathBuf {
        self.dir.join(format!("{}.crt", holder.name()))
    }

    pub fn key(&self, holder: Holder) -> PathBuf {
        self.dir.join(format!("{}.key", holder.name()))
    }

    pub fn cluster_authority(&self) -> PathBuf {
        self.dir.join("ca.crt")
    }

    pub fn etcd_authority(&self) -> PathBuf {
        self.dir.join("etcd-ca.crt")
    }

    pub fn token_signing_key(&self) -> PathBuf {
        self.dir.join("sa.key")
    }

    pub fn token_public_key(&self) -> PathBuf {
        self.dir.join("sa.pub")
    }

    pub fn exist(&self) -> bool {
        self.dir.is_dir()
    }

    /// Makes the whole set, or none of it.
    pub fn create(&self) -> Result<()> {
        use Holder::*;
        let draft = Self { dir: self.dir.with_extension("partial") };
        files::create_private_dir(&draft.dir)?;
        draft.issue("etcd-ca", &draft.etcd_authority(), &[Etcd, EtcdClient])?;
        draft.issue(
            "kubernetes",
            &draft.cluster_authority(),
            &[ApiServer, Admin, ControllerManager, Scheduler],
        )?;
        let signer = new_key()?;
        files::write_private(&draft.token_signing_key(), signer.serialize_pem())?;
        files::write_private(&draft.token_public_key(), signer.public_key_pem())?;
        fs::rename(&draft.dir, &self.dir).with_context(|| format!("cannot create {}", self.dir.display()))
    }

    fn issue(&self, authority_name: &str, authority_file: &Path, holders: &[Holder]) -> Result<()> {
        let mut params = CertificateParams::default();
        params.distinguished_name = named(authority_name);
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(params, new_key()?)?;
        files::write_private(authority_file, authority.pem())?;
        for &holder in holders {
            let mut params = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])?;
            params.distinguished_name = holder.subject();
            params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
            params.extended_key_usages = holder.purposes();
            params.use_authority_key_identifier_extension = true;
            let key = new_key()?;
            files::write_private(&self.certificate(holder), params.signed_by(&key, &authority)?.pem())?;
            files::write_private(&self.key(holder), key.serialize_pem())?;
        }
        Ok(())
    }

    /// A kubeconfig that holds all that it needs, so that a copy works too.
    pub fn kubeconfig(&self, holder: Holder, context: &str, server: &str) -> Result<String> {
        let embedded = |path: PathBuf| {
            let content = fs::read(&path).with_context(|| format!("cannot read {}", path.display()));
            content.map(|content| BASE64_STANDARD.encode(content))
        };
        let cluster = Cluster {
            server: Some(server.to_owned()),
            certificate_authority_data: Some(embedded(self.cluster_authority())?),
            ..Cluster::default()
        };
        let user = AuthInfo {
            client_certificate_data: Some(embedded(self.certificate(holder))?),
            client_key_data: Some(embedded(self.key(holder))?.into()),
            ..AuthInfo::default()
        };
        Ok(serde_yaml::to_string(&kubeconfig::single_context(context, cluster, user))?)
    }
}

/// The API server opens some sixty connections to etcd as it starts. On rcgen's default curve, P-384, their
/// handshakes take seconds.
fn new_key() -> Result<KeyPair> {
    Ok(KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?)
}

fn named(common_name: &str) -> DistinguishedName {
    let mut name = DistinguishedName::new();
    name.push(DnType::CommonName, common_name);
    name
}
