version: 1
name: dynamic-provisioning
title: Where a claim's storage class comes from
about: >
  A 2016 Kubernetes blog post introduced StorageClass. Its claim picked a class
  with an annotation. This exercise replays the post on your cluster, and ends
  with five claims that got their class in different ways. The predictions are
  those of the exercise's text, right or wrong. Nothing is ever provisioned.

variables:
  tutorial_url: https://k8s.io/examples/application/zookeeper/zookeeper.yaml

requires:
  no-default-class: true
  # With this driver, the class `fast` would buy real disks.
  absent: [csidriver/pd.csi.storage.gke.io]

steps:
  - title: Apply the 2016 class as it was printed
    about: The post wrote its StorageClass against storage.k8s.io/v1beta1.
    actions:
      - apply: manifests/fast-v1beta1.yaml
        as: old-class
        may-fail: true
      - discover: storage.k8s.io
    predictions:
      - id: v1beta1-refused
        says: The server refuses the class.
        checks:
          - {answer: old-class, part: outcome, equals: refused}
    question: Is it the kind or the group-version that is refused?
    explanation: >
      The group-version. StorageClass is still served, under storage.k8s.io/v1.
      Release 1.22 stopped serving it under v1beta1, so that URL leads nowhere
      and the answer is 404. kubectl would not even send the request: it fails
      earlier, when discovery shows no such version.

  - title: Apply the same class as v1
    about: >
      Only the apiVersion changes. The provisioner is still Google's in-tree
      disk plugin, which this cluster does not run.
    actions:
      - apply: manifests/fast.yaml
        as: class
        show: [.]
    predictions:
      - id: absent-provisioner-accepted
        says: The class is accepted, although its provisioner is absent.
        checks:
          - {answer: class, part: outcome, equals: accepted}
    question: Where is `provisioner` validated?
    explanation: >
      Nowhere, beyond its spelling. The API server checks that it is a qualified
      name. The name matters only when a claim needs a volume, and then a
      provisioner either answers to it or does not.

  - title: Pick the class with the beta annotation
    about: >
      The post's claim has no storageClassName field. It names `fast` in the
      annotation volume.beta.kubernetes.io/storage-class.
    actions:
      - apply: manifests/claim-beta.yaml
        as: claim
        show: [.spec.storageClassName]
    predictions:
      - id: beta-annotation-warning
        says: Does the server warn about the annotation?
        checks:
          - {answer: claim, part: warnings}
      - id: beta-annotation-fills-field
        says: The field comes back as `fast`.
        checks:
          - {answer: claim, path: .spec.storageClassName, equals: fast}
    question: Was the annotation translated, or only stored?
    explanation: >
      Only stored. Nothing copies it into the field. Each component that needs
      a claim's class reads the annotation first and the field second, so the
      annotation works while the field stays absent.

  - title: Let the annotation and the field disagree
    about: The annotation says `fast`. The field says `slow-does-not-exist`.
    actions:
      - create: manifests/claim-both.yaml
        show: [.spec.storageClassName]
      - get: pvc/claim-both
    predictions:
      - id: annotation-outranks-field
        says: The effective class is `fast`.
        checks:
          - {claim: claim-both, path: .class, equals: fast, label: effective class}
    question: Which one wins?
    explanation: >
      The annotation. The field keeps its value and has no effect, which is why
      `kubectl get pvc` and the claim's own spec can show different classes.

  - title: Try the alpha annotation
    about: >
      volume.alpha.kubernetes.io/storage-class is the annotation that the post
      said would be removed.
    actions:
      - create: manifests/claim-alpha.yaml
        as: claim
        show: [.metadata.annotations, .spec.storageClassName]
    predictions:
      - id: alpha-annotation-ignored
        says: The annotation is stored, with no error, and gives the claim no class.
        checks:
          - answer: claim
            path: .metadata.annotations.volume\.alpha\.kubernetes\.io/storage-class
            equals: anything
            label: annotation
          - {claim: claim-alpha, path: .class, present: false, label: effective class}
    question: How does it differ from step 3?
    explanation: >
      Both annotations are stored and neither fills the field, so the objects
      look alike. But the beta annotation is still read, and no code reads the
      alpha one. This claim has no class at all.

  - title: Compare a tutorial with its own manifest
    about: >
      The ZooKeeper tutorial prints a claim template with the alpha annotation
      and 20Gi. This fetches the manifest that the tutorial tells you to apply.
    actions:
      - fetch: ${{ tutorial_url }}
        as: manifest
        show: ["..volumeClaimTemplates[*]"]
    predictions:
      - id: tutorial-drifted
        says: The real file has no such annotation, and asks for 10Gi.
        checks:
          - answer: manifest
            path: ..volumeClaimTemplates[*].metadata.annotations.volume\.alpha\.kubernetes\.io/storage-class
            present: false
            label: annotation
          - answer: manifest
            path: ..volumeClaimTemplates[*].spec.resources.requests.storage
            equals: 10Gi
            label: size
    question: Which difference harms a reader more?
    explanation: >
      The annotation. A wrong size is visible and easy to change. Someone who
      copies the annotation believes that they chose a class, gets no error, and
      ends up with the default class or with none.

  - title: Make a class that provisions nothing
    about: Its volumes are made by hand, and bound only when a pod needs one.
    actions:
      - apply: manifests/local-storage.yaml
        as: class
        show: [.]
    predictions:
      - id: no-provisioner-class-accepted
        says: The class is accepted.
        checks:
          - {answer: class, part: outcome, equals: accepted}
    question: What is the required `provisioner` field doing here?
    explanation: >
      Filling a required field. kubernetes.io/no-provisioner is an agreed name
      for "nobody". The class exists for its name, which groups volumes, and for
      its binding mode.

  - title: Make a volume on the worker, and claim it
    about: The volume is a folder on one node, and its node affinity says which.
    actions:
      - shell: sudo mkdir -p /mnt/disks/vol1
        on: worker
      - apply: manifests/local-pv1.yaml
      # The scheduler can miss a volume that turns Available as it places a pod, and then waits five minutes.
      - wait: pv/local-pv1
        until: {path: .status.phase, equals: Available}
        timeout: 10
        may-fail: true
      - apply: manifests/local-claim.yaml
      - wait: pvc/local-claim
        event: WaitForFirstConsumer
        as: events
        timeout: 30
        may-fail: true
      - get: pvc/local-claim
        as: claim
    predictions:
      - id: claim-waits-for-consumer
        says: The claim is Pending, with the event WaitForFirstConsumer.
        checks:
          - {answer: claim, path: .status.phase, equals: Pending, label: status}
          - {answer: events, path: "[*].reason", contains: WaitForFirstConsumer, label: event}
    question: Why Pending, when nothing is missing?
    explanation: >
      The class says WaitForFirstConsumer. Binding this volume would also fix
      the node of every pod that uses the claim, so the choice is left to the
      scheduler, and the scheduler needs a pod.

  - title: Give the claim a consumer
    about: A pod mounts the claim. Its node and its volume are chosen together.
    actions:
      - create: manifests/pvuser.yaml
      - wait: pvc/local-claim
        until: {path: .status.phase, equals: Bound}
        as: claim
      - wait: pod/pvuser
        until: {path: .spec.nodeName, present: true}
        as: scheduled
      - wait: pod/pvuser
        until: {path: .status.phase, equals: Running}
        as: started
        # Without step 8's folder, the pod cannot start.
        needs: node
        timeout: 300
        may-fail: true
    predictions:
      - id: binds-on-volume-node
        says: The claim binds to local-pv1, and the pod lands on the worker.
        checks:
          - {answer: claim, path: .spec.volumeName, equals: local-pv1, label: volume}
          - {answer: scheduled, path: .spec.nodeName, equals: "${{ worker }}", label: node}
      - id: pod-runs
        says: The pod is Running.
        checks:
          - {answer: started, path: .status.phase, equals: Running}
    question: What would `Immediate` binding have risked?
    explanation: >
      The claim would have taken any matching volume before a pod existed. Had
      that volume been on a node that the pod cannot use, the pod would never be
      scheduled. The exercise `binding-modes` makes that happen.

  - title: Let admission choose the class
    about: With local-storage marked as the default, a claim names no class.
    actions:
      - patch: storageclass/local-storage
        with: {metadata: {annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}
      - get: storageclass
      # Admission reads classes from a cache, which a claim sent at once can outrun.
      - dry-run: manifests/claim-defaulted.yaml
        until: {path: .spec.storageClassName, present: true}
        timeout: 10
        may-fail: true
      - create: manifests/claim-defaulted.yaml
        as: claim
        show: [.spec.storageClassName, .metadata.annotations]
      # No such line is an answer too, but no such file is not.
      - shell: |
          file=/etc/kubernetes/manifests/kube-apiserver.yaml
          sudo grep enable-admission-plugins $file || sudo test -r $file
        on: control-plane
        as: flag
    predictions:
      - id: admission-writes-field
        says: The server's answer already has `local-storage` in the field.
        checks:
          - {answer: claim, path: .spec.storageClassName, equals: local-storage}
      - id: admission-adds-annotation
        says: Admission adds the beta annotation, as the 2016 post has it.
        checks:
          - answer: claim
            path: .metadata.annotations.volume\.beta\.kubernetes\.io/storage-class
            equals: local-storage
            label: beta annotation
      - id: default-plugin-not-listed
        says: The flag does not list DefaultStorageClass, so that is on by default.
        checks:
          - {answer: flag, part: stdout, lacks: DefaultStorageClass, label: the flag}
    question: Did admission add the annotation or the field?
    explanation: >
      The field. The DefaultStorageClass plugin wrote the annotation until the
      field arrived in 1.6. It runs after the server has noted who sent which
      fields, so no manager owns this one, and that is how labctl can tell.

expect:
  predictions:
    - id: one-bound-four-pending
      says: One claim is Bound and four are Pending.
      checks:
        - {claims: true, path: "[?(@.phase=='Bound')]", count: 1, label: Bound}
        - {claims: true, path: "[?(@.phase=='Pending')]", count: 4, label: Pending}
    - id: three-pending-reasons
      says: The Pending claims wait for an absent provisioner, for a missing class, or have no class.
      checks:
        - claims: true
          path: "[?(@.phase=='Pending')].reason"
          set: [waiting-for-provisioner, class-not-found, no-class]
          label: reasons
    - id: alpha-stays-classless
      says: claim-alpha has no class.
      checks:
        - {claim: claim-alpha, path: .class, present: false, label: effective class}

read-on:
  question: Which component bound the claim in step 9, and why would `nodeName` in the pod have prevented it?
  explanation: >
    Two did. The scheduler picked the volume along with the node and wrote the
    volume's claimRef. The controller manager saw that and wrote the claim's
    volumeName. A pod with nodeName never passes through the scheduler, so nobody
    takes the first step. The exercise `binding-modes` shows both.
