version: 1
name: class-defaults
title: Named, empty, unset and default classes
about: >
  Many Helm charts take a value persistence.storageClass. A name goes into the
  claim, "-" renders storageClassName: "", and no value leaves the field out.
  Another value, existingClaim, renders no claim at all. This exercise applies
  what each would render, then lets a default class arrive late, and then a second.

requires:
  no-default-class: true
  kubernetes: "1.26"

steps:
  - title: Name a class
    about: The chart was given storageClass=special.
    actions:
      - apply: manifests/special.yaml
      - create: manifests/named.yaml
        show: [.spec.storageClassName]
    predictions:
      - id: named-is-the-users
        says: The claim has the class, and the user wrote it.
        checks:
          - {claim: named, path: .class, equals: special, label: class}
          - {claim: named, path: .origin, equals: user field, label: origin}
    question: Would the server have refused a class that does not exist?
    explanation: No. The claim would be stored, and wait until such a class or volume appears.

  - title: Say "-", and say nothing
    about: There is no default class yet. One claim has an empty class, and one has no field.
    actions:
      - create: manifests/dash.yaml
        as: dash
        show: [.spec.storageClassName]
      - create: manifests/unset.yaml
        as: unset
        show: [.spec.storageClassName]
    predictions:
      - id: empty-is-not-absent
        says: The server keeps "" apart from no field.
        checks:
          - {answer: dash, path: .spec.storageClassName, equals: "", label: dash}
          - {answer: unset, path: .spec.storageClassName, present: false, label: unset}
    question: Why does a chart need "-" to say ""?
    explanation: >
      A template's `if` cannot tell an empty string from no value, so the chart
      uses a stand-in. To Kubernetes, "" means "no class, and I mean it", and no
      field means "whatever the default is".

  - title: Use an existing claim
    about: With existingClaim=named, the chart renders only its pod.
    actions:
      - create: manifests/existing-claim.yaml
        as: pod
        show: [".spec.volumes[0]"]
    predictions:
      - id: existing-claim-keeps-its-class
        says: The pod names a claim, and has no say in its class.
        checks:
          - {answer: pod, path: ".spec.volumes[0].persistentVolumeClaim.claimName", equals: named, label: claim}
          - {claim: named, path: .class, equals: special, label: class}
    question: What happens to storageClass when existingClaim is set too?
    explanation: Nothing reads it. The class belongs to the claim, and the chart made none.

  - title: Let a default arrive late
    about: Both claims of step 2 are still unbound when `house` becomes the default.
    actions:
      - apply: manifests/house.yaml
      - patch: storageclass/house
        with: {metadata: {annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}
      - wait: pvc/unset
        until: {path: .spec.storageClassName, present: true}
        timeout: 45
        may-fail: true
    predictions:
      - id: late-default-fills-unset
        says: The claim with no field is given the default afterwards.
        checks:
          - {claim: unset, path: .class, equals: house, label: class}
          - {claim: unset, path: .retroactive, equals: true, label: retroactive}
      - id: late-default-spares-empty
        says: The claim with "" is left alone.
        checks:
          - {claim: dash, path: .field, equals: "", label: field}
    question: Who wrote the field, since admission had long finished with this claim?
    explanation: >
      The volume controller, at its next look at unbound claims. It has done so by
      default since 1.26. Before that, the claim had to be deleted and made again.

  - title: Repeat both with a default in place
    actions:
      - dry-run: manifests/unset-later.yaml
        until: {path: .spec.storageClassName, present: true}
        timeout: 10
      - create: manifests/unset-later.yaml
        show: [.spec.storageClassName]
      - create: manifests/dash-later.yaml
        as: dash
        show: [.spec.storageClassName]
    predictions:
      - id: admission-fills-unset-only
        says: Admission fills the missing field, and respects "".
        checks:
          - {claim: unset-later, path: .origin, equals: admission field, label: unset-later}
          - {answer: dash, path: .spec.storageClassName, equals: "", label: dash-later}
    question: "`unset` and `unset-later` now have the same spec. What tells them apart?"
    explanation: >
      managedFields. The controller manager owns the field of the first. Nobody owns
      the second's, because admission wrote it after ownership was recorded.

  - title: Add a second default
    about: The class `fresh` is marked as the default too.
    actions:
      # Creation times count whole seconds. On a tie the first name wins, which is `fresh` too.
      - apply: manifests/fresh.yaml
      - dry-run: manifests/unset-last.yaml
        until: {path: .spec.storageClassName, equals: fresh}
        timeout: 10
        may-fail: true
      - create: manifests/unset-last.yaml
        as: claim
        show: [.spec.storageClassName]
    predictions:
      - id: newest-default-wins
        says: Two defaults are no error, and a new claim gets the newer class.
        checks:
          - {answer: claim, path: .spec.storageClassName, equals: fresh, label: unset-last}
      - id: defaulting-happens-once
        says: Claims that were defaulted before keep their class.
        checks:
          - {claim: unset-later, path: .class, equals: house, label: unset-later}
    question: Why allow two defaults at all?
    explanation: >
      So that a cluster can move from one default to another with no moment in which
      claims are refused or get none. Up to 1.25, admission refused such a claim.

expect:
  predictions:
    - id: dashes-have-no-class
      says: Only the claims with "" end without a class.
      checks:
        - {claims: true, path: "[?(@.reason=='no-class')].name", set: [dash, dash-later], label: no class}
