version: 1
name: provisioners
title: Who makes a volume, and what if that fails
about: >
  The controller manager provisions a volume by itself, and then you take a
  provisioner's part by hand. Its metrics and events put statements from
  Kubernetes's changelog to the test.

requires:
  # The first release with no in-tree driver for GCE's disks.
  kubernetes: "1.28"
  absent: [csidriver/pd.csi.storage.gke.io]
  control-plane:
    controller-manager-args:
      enable-hostpath-provisioner: true
      # Claims are looked at again each second, so any longer gap between two tries is backoff.
      pvclaimbinder-sync-period: 1s

steps:
  - title: Let the controller provision
    about: The class names `kubernetes.io/host-path`, a plugin that is built into the controller manager.
    actions:
      - apply: manifests/built-in.yaml
      - apply: manifests/quick.yaml
      - wait: pvc/quick
        until: {path: .status.phase, equals: Bound}
        as: claim
      - get: pv
        as: volumes
    predictions:
      - id: controller-provisions
        says: A volume appears, named after the claim's UID, with a folder behind it.
        checks:
          - {answer: claim, path: .spec.volumeName, matches: "^pvc-[-0-9a-f]{36}$", label: volume}
          - answer: volumes
            path: .items[?(@.spec.claimRef.name=="quick")].spec.hostPath.path
            contains: /tmp/hostpath_pv/
            label: folder
    question: On which machine is that folder?
    explanation: >
      Wherever the controller manager runs, which is why this plugin is only for
      tests. A local lab gives it a /tmp/hostpath_pv of its own, inside the lab's folder.

  - title: Delete the claim
    actions:
      - delete: pvc/quick
      - wait: pv
        until: {path: '.items[?(@.spec.claimRef.name=="quick")]', count: 0}
        as: volumes
        may-fail: true
    predictions:
      - id: controller-deletes
        says: The volume goes with its claim.
        checks:
          - {answer: volumes, path: '.items[?(@.spec.claimRef.name=="quick")]', count: 0, label: volumes left}
    question: Nothing here says Delete. Where did that policy come from?
    explanation: >
      A class's reclaimPolicy is Delete unless it says otherwise, and a provisioned
      volume inherits it. A volume that you write yourself has Retain.

  - title: Ask a provisioner that does not run
    about: The class names `example.com/by-hand`. That will be you.
    actions:
      - metrics: controller-manager
        name: volume_operation_total_seconds
        labels: {operation_name: provision, plugin_name: example.com/by-hand}
        as: unprovisioned
      - apply: manifests/by-hand.yaml
      - wait: pvc/handmade
        event: ExternalProvisioning
      - get: pvc/handmade
        as: claim
        show: [.metadata.annotations]
      - pause: 3
    predictions:
      - id: annotation-calls-provisioner
        says: The controller writes the provisioner's name on the claim, and waits.
        checks:
          - answer: claim
            path: .metadata.annotations.volume\.kubernetes\.io/storage-provisioner
            equals: example.com/by-hand
            label: annotation
          - {object: pvc/handmade, path: .status.phase, equals: Pending, label: claim}
    question: How does a real provisioner learn of the claim?
    explanation: >
      Nobody calls it. It watches all claims, and takes those whose annotation has its name.

  - title: Provision it yourself
    about: Make a volume that is reserved for the claim, and sign it with `provisioned-by`.
    actions:
      - apply: manifests/handmade-volume.yaml
      - wait: pvc/handmade
        until: {path: .status.phase, equals: Bound}
        as: claim
      - metrics: controller-manager
        name: volume_operation_total_seconds
        labels: {operation_name: provision, plugin_name: example.com/by-hand}
        until: {path: .count, at-least: 1}
        timeout: 10
        may-fail: true
        as: whole
      - metrics: controller-manager
        name: storage_operation_duration_seconds
        labels: {operation_name: volume_provision}
        as: inner
    predictions:
      - id: hand-made-volume-binds
        says: The claim binds to your volume.
        checks:
          - {answer: claim, path: .spec.volumeName, equals: handmade-volume}
      - id: total-covers-the-wait
        says: volume_operation_total_seconds covers the operation to its end, your seconds included.
        checks:
          - {answer: whole, path: .sum, minus: unprovisioned, at-least: 3, label: seconds}
      - id: duration-misses-the-wait
        says: storage_operation_duration_seconds does not. It times only the calls of built-in plugins.
        checks:
          - {answer: inner, path: .count, at-least: 1, label: calls}
          - {answer: inner, path: .sum, at-most: 1, label: seconds}
    question: Which of the two would you alert on?
    explanation: >
      The total, since that is what a user waits. It gets its sample only when the
      claim binds, though, so a provisioner that never answers shows in neither.

  - title: Delete it yourself
    actions:
      - delete: pvc/handmade
      - wait: pv/handmade-volume
        until: {path: .status.phase, equals: Released}
      - pause: 2
      - get: pv/handmade-volume
        as: left
      - delete: pv/handmade-volume
    predictions:
      - id: provisioner-must-delete
        says: Although its policy is Delete, the volume stays Released until its provisioner deletes it.
        checks:
          - {answer: left, path: .status.phase, equals: Released}
    question: Why does the controller not delete the object itself?
    explanation: >
      The object is the only record of the storage behind it, and only the provisioner can free that.

  - title: Make provisioning fail
    about: >
      The host-path plugin cannot make a block device, so every try fails. Count the
      tries in the first four seconds, and in the four after the sixth try. Then edit
      the claim, and at last delete it and make it again.
    actions:
      - metrics: controller-manager
        name: storage_operation_duration_seconds
        labels: {operation_name: volume_provision, status: fail-unknown}
        as: start
      - apply: manifests/doomed.yaml
      - {wait: pvc/doomed, event: ProvisioningFailed}
      - pause: 4
      - metrics: controller-manager
        name: storage_operation_duration_seconds
        labels: {operation_name: volume_provision, status: fail-unknown}
        as: early
      - wait: pvc/doomed
        event: ProvisioningFailed
        until: {path: "[*].count", at-least: 6}
      - metrics: controller-manager
        name: storage_operation_duration_seconds
        labels: {operation_name: volume_provision, status: fail-unknown}
        as: sixth
      - pause: 4
      - metrics: controller-manager
        name: storage_operation_duration_seconds
        labels: {operation_name: volume_provision, status: fail-unknown}
        as: late
      - patch: pvc/doomed
        with: {metadata: {labels: {try: again}}}
      - pause: 2
      - metrics: controller-manager
        name: storage_operation_duration_seconds
        labels: {operation_name: volume_provision, status: fail-unknown}
        as: edited
      - delete: pvc/doomed
      - apply: manifests/doomed.yaml
      - {wait: pvc/doomed, event: ProvisioningFailed, timeout: 3, may-fail: true}
      - metrics: controller-manager
        name: storage_operation_duration_seconds
        labels: {operation_name: volume_provision, status: fail-unknown}
        as: remade
    predictions:
      - id: failures-back-off
        says: A failing operation backs off exponentially.
        checks:
          - {answer: early, path: .count, minus: start, at-least: 2, label: tries in the first 4 s}
          - {answer: late, path: .count, minus: sixth, equals: 0, label: tries in 4 s after the sixth}
      - id: edit-resets-backoff
        says: Does editing the claim bring the next try forward?
        checks:
          - {answer: edited, path: .count, minus: late, label: tries after the edit}
      - id: other-operation-starts-at-once
        says: A different operation does not wait out the backoff, here for a new claim of the same name.
        checks:
          - {answer: remade, path: .count, minus: edited, at-least: 1, label: tries for the new claim}
    question: You have mended a broken provisioner. How do you get a waiting claim tried again now?
    explanation: >
      Delete it and make it again. The controller keeps a backoff for each operation
      and UID, from half a second up to about two minutes. The changelog's words about
      another operation on the same volume are about the kubelet's mounts and unmounts,
      which this step does not reach.

  - title: Name a plugin that does not exist
    actions:
      - apply: manifests/lost.yaml
      - {wait: pvc/lost, event: ProvisioningFailed}
      - pause: 5
      - {wait: pvc/lost, event: ProvisioningFailed, as: events}
    predictions:
      - id: errors-do-not-flood-events
        says: Repeated errors do not flood the events. One Event counts them.
        checks:
          - {answer: events, path: '[?(@.reason=="ProvisioningFailed")]', count: 1, label: events}
          - {answer: events, path: '[?(@.reason=="ProvisioningFailed")].count', at-least: 2, label: its count}
      - id: every-failure-backs-off
        says: Does this failure back off too? In five seconds, that would allow three tries.
        checks:
          - {answer: events, path: '[?(@.reason=="ProvisioningFailed")].count', label: tries}
    question: Why is this claim tried each second, unlike the last?
    explanation: >
      It fails while the controller looks for a plugin, before any operation starts,
      and only operations back off.

  - title: Use a class that has moved to CSI
    about: >
      The class names the in-tree plugin `kubernetes.io/gce-pd`, whose code has left
      Kubernetes. Beside a new claim stands a volume that the plugin once made.
    actions:
      - apply: manifests/migrated.yaml
      - {wait: pvc/migrated, event: ExternalProvisioning}
      - wait: pv/old-disk
        until: {path: .status.phase, equals: Available}
      - get: pv/old-disk
        as: volume
        show: [.metadata.annotations]
      - get: pvc/migrated
        as: claim
        show: [.metadata.annotations]
    predictions:
      - id: migrated-to-csi
        says: The class stays as written, and annotations hand the claim and the old volume to the CSI driver.
        checks:
          - {object: sc/in-tree, path: .provisioner, equals: kubernetes.io/gce-pd, label: class}
          - answer: claim
            path: .metadata.annotations.volume\.kubernetes\.io/storage-provisioner
            equals: pd.csi.storage.gke.io
            label: storage-provisioner
          - answer: volume
            path: .metadata.annotations.pv\.kubernetes\.io/migrated-to
            equals: pd.csi.storage.gke.io
            label: migrated-to
    question: What happens to such a claim on a cluster without that driver?
    explanation: >
      It waits for ever, as yours did in step 3. No built-in code is left to fall back on.

  - title: Write in one pod, and read in another
    about: Both pods run on the same node, since a host path is only there.
    actions:
      - apply: manifests/shared.yaml
      - wait: pvc/shared
        until: {path: .status.phase, equals: Bound}
      - {apply: manifests/writer.yaml, needs: kubelet}
      - wait: pod/writer
        until: {path: .status.phase, equals: Succeeded}
        timeout: 180
        needs: kubelet
      - {delete: pod/writer, needs: kubelet}
      - {apply: manifests/reader.yaml, needs: kubelet}
      - wait: pod/reader
        until: {path: .status.phase, one-of: [Succeeded, Failed]}
        needs: kubelet
        as: reader
    predictions:
      - id: data-outlives-pod
        says: The second pod reads what the first wrote.
        checks:
          - answer: reader
            path: .status.containerStatuses[0].state.terminated.message
            contains: left by the writer
            label: it read
    question: The claim's folder was made where the controller manager runs. Did the pods use that one?
    explanation: >
      No. The kubelet made a folder of the same path on its own node. That one stays
      when the claim is deleted, since the controller removes only its own.

expect:
  claims: [doomed, lost, migrated, shared]
