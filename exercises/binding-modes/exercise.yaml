version: 1
name: binding-modes
title: Who chooses the volume, and when
about: >
  A local volume ties its pods to one node. This exercise offers the same choice
  of volumes under both binding modes: a small one on the tainted control plane,
  and a larger one on the worker. It is about binding and scheduling only, so the
  volumes' folders are never made and no container needs to start.

requires:
  workers: 1

steps:
  - title: Bind at once
    about: The class `eager` binds Immediate. The claim asks for 1Gi, and has no pod yet.
    actions:
      - apply: manifests/eager-volumes.yaml
      - apply: manifests/eager-claim.yaml
      - wait: pvc/eager
        until: {path: .status.phase, equals: Bound}
        as: claim
        show: [.spec.volumeName]
    predictions:
      - id: immediate-takes-the-best-fit
        says: The claim takes the smallest volume that fits, on the control plane.
        checks:
          - {answer: claim, path: .spec.volumeName, equals: eager-on-cp}
    question: What did the binder know about nodes?
    explanation: >
      Nothing. The volume controller compares class, size, access mode, volume
      mode and labels. Node affinity and taints mean something only for a pod.

  - title: Use the eagerly bound claim
    about: The pod has no toleration for the control plane's taint.
    actions:
      - create: manifests/eager-pod.yaml
      - wait: pod/eager
        until: {path: '.status.conditions[?(@.type=="PodScheduled")].status', present: true}
        as: pod
        show: ['.status.conditions[?(@.type=="PodScheduled")].message']
    predictions:
      - id: immediate-strands-the-pod
        says: No node will do, although a free volume waits on the worker.
        checks:
          - answer: pod
            path: .status.conditions[?(@.type=="PodScheduled")].reason
            equals: Unschedulable
            label: pod
          - {object: pv/eager-on-worker, path: .status.phase, equals: Available, label: the worker's volume}
    question: Which rule excludes each node, and what would free the pod?
    explanation: >
      The taint excludes the control plane, and the bound volume's node affinity
      excludes the worker. A binding is final, so only a toleration or a new claim
      would help.

  - title: Let the pod go first
    about: The class `patient` has the same choice of volumes, and waits for a consumer.
    actions:
      - apply: manifests/patient-volumes.yaml
      - wait: pv/patient-on-worker
        until: {path: .status.phase, equals: Available}
        timeout: 10
        may-fail: true
      - apply: manifests/patient-claim.yaml
      - wait: pvc/patient
        event: WaitForFirstConsumer
      - create: manifests/patient-pod.yaml
      - wait: pvc/patient
        until: {path: .status.phase, equals: Bound}
        as: claim
        show: [.spec.volumeName]
      - wait: pod/patient
        until: {path: .spec.nodeName, present: true}
        as: pod
    predictions:
      - id: waiting-takes-a-usable-volume
        says: The claim passes over the best fit, for a volume where the pod can run.
        checks:
          - {answer: claim, path: .spec.volumeName, equals: patient-on-worker, label: volume}
          - {answer: pod, path: .spec.nodeName, equals: "${{ worker }}", label: node}
    question: Why was the smaller volume left?
    explanation: >
      The scheduler looks for a volume node by node, among the nodes that the pod
      may use. The taint had already ruled out the control plane.

  - title: See who bound what
    about: managedFields record which component last wrote each field.
    actions:
      - get: pv/eager-on-cp
        as: eager
        show: [&claim-ref-writer ".metadata.managedFields[?(@.fieldsV1.f:spec.f:claimRef)].manager"]
      - get: pv/patient-on-worker
        as: patient
        show: [*claim-ref-writer]
      - get: pvc/patient
        as: claim
        show: [&volume-name-writer ".metadata.managedFields[?(@.fieldsV1.f:spec.f:volumeName)].manager"]
    predictions:
      - id: controller-binds-immediate
        says: Under Immediate, the controller manager reserved the volume.
        checks:
          - {answer: eager, path: *claim-ref-writer, equals: kube-controller-manager, label: claimRef}
      - id: scheduler-binds-waiting
        says: Under WaitForFirstConsumer, the scheduler reserved it and the controller manager finished.
        checks:
          - {answer: patient, path: *claim-ref-writer, equals: kube-scheduler, label: claimRef}
          - {answer: claim, path: *volume-name-writer, equals: kube-controller-manager, label: volumeName}
    question: What does that mean for a pod that the scheduler never sees?
    explanation: >
      Nobody writes the claimRef. The controller manager leaves such a claim alone
      until a volume points at it. The next step tries it.

  - title: Name the node yourself
    about: This pod has nodeName, and a free volume waits on that very node.
    actions:
      - create: manifests/pinned.yaml
      - wait: pvc/pinned
        until: {path: .status.phase, equals: Bound}
        timeout: 3
        may-fail: true
    predictions:
      - id: node-name-leaves-claim-pending
        says: The claim stays Pending, and the volume stays free.
        checks:
          - {object: pvc/pinned, path: .status.phase, equals: Pending, label: claim}
          - {object: pv/patient-spare, path: .status.phase, equals: Available, label: volume}
    question: How can a pod choose its node and still get its volume?
    explanation: >
      With a nodeSelector or node affinity on kubernetes.io/hostname. Those leave
      the scheduler one candidate, where nodeName leaves it out altogether.

expect:
  predictions:
    - id: pinned-bypassed-the-scheduler
      says: Two claims are Bound, and `pinned` waits on a pod that bypassed the scheduler.
      checks:
        - {claims: true, path: "[?(@.phase=='Bound')].name", set: [eager, patient], label: Bound}
        - {claim: pinned, path: .reason, equals: scheduler-bypassed, label: pinned}
