version: 1
name: claim-lifecycle
title: What a claim outlives, and what outlives it
about: >
  Claims are tuned, owned and deleted. The volumes here name a CSI driver that
  does not exist, so nothing is stored, changed or deleted anywhere: you see
  what Kubernetes itself does, and where it would hand over to a driver.

requires:
  # The first release that serves VolumeAttributesClass by default.
  kubernetes: "1.34"

steps:
  - title: Ask for volume attributes
    about: The claim wants the attributes class `silver`. The one free volume fits it in every other way.
    actions:
      - apply: manifests/classes.yaml
      - apply: manifests/tuned.yaml
      - wait: pvc/tuned
        until: {path: .status.phase, equals: Bound}
        timeout: 2
        may-fail: true
    predictions:
      - id: attributes-restrict-matching
        says: The claim does not take a volume that lacks its attributes class.
        checks:
          - {object: pvc/tuned, path: .status.phase, equals: Pending, label: claim}
          - {object: pv/plain-disk, path: .status.phase, equals: Available, label: volume}
    question: Why not bind first, and tune the volume afterwards?
    explanation: >
      The binder cannot know that the volume's driver could deliver those
      attributes, so it takes only a volume that has them already.

  - title: Change your mind too early
    actions:
      - patch: pvc/tuned
        with: {spec: {volumeAttributesClassName: gold}}
        as: change
        may-fail: true
    predictions:
      - id: attributes-fixed-while-pending
        says: The attributes class of an unbound claim cannot change.
        checks:
          - {answer: change, part: outcome, equals: refused}
    question: What could go wrong if it were allowed?
    explanation: >
      A provisioner may be making a volume from the old spec at this very moment.
      That is why an unbound claim's spec is frozen, its size included.

  - title: Bind, then change it
    actions:
      - apply: manifests/silver-disk.yaml
      - wait: pvc/tuned
        until: {path: .status.phase, equals: Bound}
        as: claim
      - patch: pvc/tuned
        with: {spec: {volumeAttributesClassName: gold}}
        as: change
        may-fail: true
        show: [.spec.volumeAttributesClassName, .status.currentVolumeAttributesClassName]
    predictions:
      - id: attributes-change-once-bound
        says: The claim takes the matching volume, and now the change is accepted.
        checks:
          - {answer: claim, path: .spec.volumeName, equals: silver-disk, label: volume}
          - {answer: change, part: outcome, equals: accepted}
    question: Is the volume gold now?
    explanation: >
      No. The spec is a request. A driver's resizer would carry it out and then
      set status.currentVolumeAttributesClassName, and no driver runs here.

  - title: Give a pod an ephemeral claim, then delete the pod
    about: A controller makes the claim from a template inside the pod.
    actions:
      - apply: manifests/no-volumes.yaml
      - create: manifests/scratch.yaml
        makes: [pvc/scratch-data]
      - wait: pvc/scratch-data
        until: {path: ".metadata.ownerReferences[0].kind", present: true}
        as: claim
      - delete: pod/scratch
      - wait: pvc/scratch-data
        gone: true
        timeout: 30
        may-fail: true
    predictions:
      - id: ephemeral-claim-goes-with-pod
        says: The pod owns the claim, and the claim goes with it.
        checks:
          - {answer: claim, path: ".metadata.ownerReferences[0].kind", equals: Pod, label: owner}
          - {object: pvc/scratch-data, path: .metadata.name, present: false, label: claim afterwards}
    question: Which component deleted the claim?
    explanation: The garbage collector, as for any object whose owner is gone. Storage code plays no part.

  - title: Delete two StatefulSets
    about: "`keeper` has the default retention policy. `tidy` has whenDeleted: Delete."
    actions:
      - create: manifests/keeper.yaml
        makes: [pvc/data-keeper-0]
      - create: manifests/tidy.yaml
        makes: [pvc/data-tidy-0]
      - wait: pvc/data-keeper-0
        until: {path: .status.phase, present: true}
      - wait: pvc/data-tidy-0
        until: {path: ".metadata.ownerReferences[0].kind", equals: StatefulSet}
      - delete: statefulset/keeper
      - delete: statefulset/tidy
      - wait: pod/keeper-0
        gone: true
      - wait: pvc/data-tidy-0
        gone: true
        timeout: 30
        may-fail: true
    predictions:
      - id: statefulset-keeps-claims
        says: By default, a StatefulSet's claims outlive it.
        checks:
          - {object: pvc/data-keeper-0, path: .metadata.name, present: true, label: keeper's claim}
          - {object: pvc/data-keeper-0, path: .metadata.ownerReferences, present: false, label: its owners}
      - id: retention-policy-deletes-claims
        says: With whenDeleted set to Delete, they go with it.
        checks:
          - {object: pvc/data-tidy-0, path: .metadata.name, present: false, label: tidy's claim}
    question: How does the policy take effect?
    explanation: >
      As in the last step, through ownership. With Delete, the controller makes the
      StatefulSet the owner of its claims. With Retain, they have no owner.

  - title: Release a Retain volume and a Delete volume
    actions:
      - create: manifests/policies.yaml
      - wait: pvc/retained
        until: {path: .status.phase, equals: Bound}
      - wait: pvc/deleted
        until: {path: .status.phase, equals: Bound}
      - delete: pvc/retained
      - delete: pvc/deleted
      - wait: pv/retained-disk
        until: {path: .status.phase, equals: Released}
        as: retained
        show: [.spec.claimRef.name]
      - wait: pv/deleted-disk
        until: {path: .status.phase, equals: Released}
        show: [.spec.persistentVolumeReclaimPolicy]
      - wait: pv/deleted-disk
        gone: true
        timeout: 2
        may-fail: true
    predictions:
      - id: retain-releases
        says: The Retain volume is Released, and still names its old claim.
        checks:
          - {answer: retained, path: .spec.claimRef.name, equals: retained, label: claimRef}
      - id: delete-needs-a-deleter
        says: The Delete volume is Released too. Deleting it is its driver's job, and none runs.
        checks:
          - {object: pv/deleted-disk, path: .status.phase, equals: Released, label: status}
    question: What would have happened to the Delete volume with a driver?
    explanation: >
      Had a provisioner made the volume, it would have deleted the disk and then
      the PersistentVolume. Deleting a claim under Delete destroys its data.

  - title: Claim the retained volume again
    actions:
      - create: manifests/second.yaml
      - wait: pvc/second
        until: {path: .status.phase, equals: Bound}
        as: before
        timeout: 2
        may-fail: true
      - patch: pv/retained-disk
        with: {spec: {claimRef: null}}
      - wait: pvc/second
        until: {path: .status.phase, equals: Bound}
        as: after
    predictions:
      - id: released-needs-an-administrator
        says: A Released volume is offered to nobody until its claimRef is cleared.
        checks:
          - {answer: before, path: .status.phase, equals: Pending, label: before}
          - {answer: after, path: .spec.volumeName, equals: retained-disk, label: after}
    question: Why is this left to a person?
    explanation: The old claim's data is still on the volume, and the next claim would get it.

expect:
  claims: [tuned, data-keeper-0, second]
