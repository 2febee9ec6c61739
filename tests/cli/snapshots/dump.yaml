apiVersion: v1
items:
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    creationTimestamp: "2026-12-26T10:58:47Z"
    managedFields:
    - apiVersion: storage.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:parameters:
          f:type: {}
        f:provisioner: {}
      manager: labctl-36351c21
      operation: Apply
      time: "2026-12-26T10:58:47Z"
    name: fast
    resourceVersion: "228"
    uid: cbd4bb87-1b10-4275-a0ed-e08e84339736
  parameters:
    type: pd-ssd
  provisioner: kubernetes.io/gce-pd
  reclaimPolicy: Delete
  volumeBindingMode: Immediate
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    annotations:
      storageclass.kubernetes.io/is-default-class: "true"
    creationTimestamp: "2026-12-26T10:58:47Z"
    managedFields:
    - apiVersion: storage.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:provisioner: {}
        f:volumeBindingMode: {}
      manager: labctl-36351c21
      operation: Apply
      time: "2026-12-26T10:58:47Z"
    - apiVersion: storage.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:storageclass.kubernetes.io/is-default-class: {}
      manager: labctl-36351c21
      operation: Update
      time: "2026-12-26T10:58:48Z"
    name: local-storage
    resourceVersion: "252"
    uid: 223f0f46-6b81-414f-8bde-10c259e73633
  provisioner: kubernetes.io/no-provisioner
  reclaimPolicy: Delete
  volumeBindingMode: WaitForFirstConsumer
- apiVersion: v1
  kind: PersistentVolume
  metadata:
    annotations:
      pv.kubernetes.io/bound-by-controller: "yes"
    creationTimestamp: "2026-12-26T10:58:47Z"
    finalizers:
    - kubernetes.io/pv-protection
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:accessModes: {}
          f:capacity:
            f:storage: {}
          f:local:
            f:path: {}
          f:nodeAffinity:
            f:required: {}
          f:persistentVolumeReclaimPolicy: {}
          f:storageClassName: {}
      manager: labctl-36351c21
      operation: Apply
      time: "2026-12-26T10:58:47Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:phase: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-26T10:58:47Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:pv.kubernetes.io/bound-by-controller: {}
        f:spec:
          f:claimRef:
            .: {}
            f:apiVersion: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:resourceVersion: {}
            f:uid: {}
      manager: kube-scheduler
      operation: Update
      time: "2026-12-26T10:58:47Z"
    name: local-pv1
    resourceVersion: "244"
    uid: 70eba00f-7d7b-42f3-8cb0-ff3dfbe656c4
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: local-claim
      namespace: default
      resourceVersion: "240"
      uid: 5d069038-fbeb-4d88-a182-353bc417c733
    local:
      path: /mnt/disks/vol1
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: kubernetes.io/hostname
            operator: In
            values:
            - local-w1
    persistentVolumeReclaimPolicy: Retain
    storageClassName: local-storage
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-26T10:58:47Z"
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      volume.alpha.kubernetes.io/storage-class: anything
    creationTimestamp: "2026-12-26T10:58:47Z"
    finalizers:
    - kubernetes.io/pvc-protection
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:volume.alpha.kubernetes.io/storage-class: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              .: {}
              f:storage: {}
          f:volumeMode: {}
      manager: labctl-36351c21
      operation: Update
      time: "2026-12-26T10:58:47Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:storageClassName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-26T10:58:48Z"
    name: claim-alpha
    namespace: default
    resourceVersion: "256"
    uid: a5fba3cd-dbe1-4719-96dd-b56283dcd170
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: local-storage
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      volume.beta.kubernetes.io/storage-class: fast
      volume.beta.kubernetes.io/storage-provisioner: pd.csi.storage.gke.io
      volume.kubernetes.io/storage-provisioner: pd.csi.storage.gke.io
    creationTimestamp: "2026-12-26T10:58:47Z"
    finalizers:
    - kubernetes.io/pvc-protection
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:volume.beta.kubernetes.io/storage-class: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              f:storage: {}
      manager: labctl-36351c21
      operation: Apply
      time: "2026-12-26T10:58:47Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:volume.beta.kubernetes.io/storage-provisioner: {}
            f:volume.kubernetes.io/storage-provisioner: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-26T10:58:47Z"
    name: claim-beta
    namespace: default
    resourceVersion: "230"
    uid: f04c944b-0971-4fde-bdc1-629e2433c59a
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      volume.beta.kubernetes.io/storage-class: fast
      volume.beta.kubernetes.io/storage-provisioner: pd.csi.storage.gke.io
      volume.kubernetes.io/storage-provisioner: pd.csi.storage.gke.io
    creationTimestamp: "2026-12-26T10:58:47Z"
    finalizers:
    - kubernetes.io/pvc-protection
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:volume.beta.kubernetes.io/storage-provisioner: {}
            f:volume.kubernetes.io/storage-provisioner: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-26T10:58:47Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:volume.beta.kubernetes.io/storage-class: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              .: {}
              f:storage: {}
          f:storageClassName: {}
          f:volumeMode: {}
      manager: labctl-36351c21
      operation: Update
      time: "2026-12-26T10:58:47Z"
    name: claim-both
    namespace: default
    resourceVersion: "233"
    uid: cd092c29-8561-4f00-aed3-df48e2d87b82
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: slow-does-not-exist
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2026-12-26T10:58:48Z"
    finalizers:
    - kubernetes.io/pvc-protection
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              .: {}
              f:storage: {}
          f:volumeMode: {}
      manager: labctl-36351c21
      operation: Update
      time: "2026-12-26T10:58:48Z"
    name: claim-defaulted
    namespace: default
    resourceVersion: "253"
    uid: 13e5c177-018c-4d90-acf0-9dda655b9fda
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: local-storage
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
    creationTimestamp: "2026-12-26T10:58:47Z"
    finalizers:
    - kubernetes.io/pvc-protection
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              f:storage: {}
          f:storageClassName: {}
      manager: labctl-36351c21
      operation: Apply
      time: "2026-12-26T10:58:47Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:pv.kubernetes.io/bind-completed: {}
            f:pv.kubernetes.io/bound-by-controller: {}
        f:spec:
          f:volumeName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-26T10:58:47Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:accessModes: {}
          f:capacity:
            .: {}
            f:storage: {}
          f:phase: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-26T10:58:47Z"
    name: local-claim
    namespace: default
    resourceVersion: "246"
    uid: 5d069038-fbeb-4d88-a182-353bc417c733
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: local-storage
    volumeMode: Filesystem
    volumeName: local-pv1
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-26T10:58:47Z"
    generation: 1
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:containers:
            k:{"name":"pvuser"}:
              .: {}
              f:command: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
              f:volumeMounts:
                .: {}
                k:{"mountPath":"/data"}:
                  .: {}
                  f:mountPath: {}
                  f:name: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
          f:volumes:
            .: {}
            k:{"name":"data"}:
              .: {}
              f:name: {}
              f:persistentVolumeClaim:
                .: {}
                f:claimName: {}
      manager: labctl-36351c21
      operation: Update
      time: "2026-12-26T10:58:47Z"
    name: pvuser
    namespace: default
    resourceVersion: "250"
    uid: 77a0671a-3e0d-4bce-b987-49c18a2f1f3a
  spec:
    containers:
    - command:
      - sleep
      - "3600"
      image: busybox
      imagePullPolicy: Always
      name: pvuser
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /data
        name: data
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-6254j
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: local-w1
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Never
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: local-claim
    - name: kube-api-access-6254j
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-26T10:58:48Z"
      status: "True"
      type: PodScheduled
    phase: Pending
    qosClass: BestEffort
- apiVersion: v1
  count: 2
  eventTime: null
  firstTimestamp: "2026-12-26T10:58:47Z"
  involvedObject:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: claim-alpha
    namespace: default
    resourceVersion: "235"
    uid: a5fba3cd-dbe1-4719-96dd-b56283dcd170
  kind: Event
  lastTimestamp: "2026-12-26T10:58:47Z"
  message: no persistent volumes available for this claim and no storage class is
    set
  metadata:
    creationTimestamp: "2026-12-26T10:58:47Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:count: {}
        f:firstTimestamp: {}
        f:involvedObject: {}
        f:lastTimestamp: {}
        f:message: {}
        f:reason: {}
        f:reportingComponent: {}
        f:source:
          f:component: {}
        f:type: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-26T10:58:47Z"
    name: claim-alpha.18f4c89ceef64b40
    namespace: default
    resourceVersion: "248"
    uid: ea7b2970-e4fa-4bee-a2b6-0f60d6443d45
  reason: FailedBinding
  reportingComponent: persistentvolume-controller
  reportingInstance: ""
  source:
    component: persistentvolume-controller
  type: Normal
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2026-12-26T10:58:48Z"
  involvedObject:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: claim-alpha
    namespace: default
    resourceVersion: "256"
    uid: a5fba3cd-dbe1-4719-96dd-b56283dcd170
  kind: Event
  lastTimestamp: "2026-12-26T10:58:48Z"
  message: waiting for first consumer to be created before binding
  metadata:
    creationTimestamp: "2026-12-26T10:58:48Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:count: {}
        f:firstTimestamp: {}
        f:involvedObject: {}
        f:lastTimestamp: {}
        f:message: {}
        f:reason: {}
        f:reportingComponent: {}
        f:source:
          f:component: {}
        f:type: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-26T10:58:48Z"
    name: claim-alpha.18f4c89d3d29341e
    namespace: default
    resourceVersion: "259"
    uid: 3a324c78-57a2-4409-b068-c31397396576
  reason: WaitForFirstConsumer
  reportingComponent: persistentvolume-controller
  reportingInstance: ""
  source:
    component: persistentvolume-controller
  type: Normal
- apiVersion: v1
  count: 3
  eventTime: null
  firstTimestamp: "2026-12-26T10:58:47Z"
  involvedObject:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: claim-beta
    namespace: default
    resourceVersion: "230"
    uid: f04c944b-0971-4fde-bdc1-629e2433c59a
  kind: Event
  lastTimestamp: "2026-12-26T10:58:48Z"
  message: Waiting for a volume to be created either by the external provisioner 'pd.csi.storage.gke.io'
    or manually by the system administrator. If volume creation is delayed, please
    verify that the provisioner is running and correctly registered.
  metadata:
    creationTimestamp: "2026-12-26T10:58:47Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:count: {}
        f:firstTimestamp: {}
        f:involvedObject: {}
        f:lastTimestamp: {}
        f:message: {}
        f:reason: {}
        f:reportingComponent: {}
        f:source:
          f:component: {}
        f:type: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-26T10:58:48Z"
    name: claim-beta.18f4c89ce9dae626
    namespace: default
    resourceVersion: "257"
    uid: 7b1cf8bf-5f42-4c6c-afa3-e6104d934e95
  reason: ExternalProvisioning
  reportingComponent: persistentvolume-controller
  reportingInstance: ""
  source:
    component: persistentvolume-controller
  type: Normal
- apiVersion: v1
  count: 3
  eventTime: null
  firstTimestamp: "2026-12-26T10:58:47Z"
  involvedObject:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: claim-both
    namespace: default
    resourceVersion: "233"
    uid: cd092c29-8561-4f00-aed3-df48e2d87b82
  kind: Event
  lastTimestamp: "2026-12-26T10:58:48Z"
  message: Waiting for a volume to be created either by the external provisioner 'pd.csi.storage.gke.io'
    or manually by the system administrator. If volume creation is delayed, please
    verify that the provisioner is running and correctly registered.
  metadata:
    creationTimestamp: "2026-12-26T10:58:47Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:count: {}
        f:firstTimestamp: {}
        f:involvedObject: {}
        f:lastTimestamp: {}
        f:message: {}
        f:reason: {}
        f:reportingComponent: {}
        f:source:
          f:component: {}
        f:type: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-26T10:58:48Z"
    name: claim-both.18f4c89ceb4626e5
    namespace: default
    resourceVersion: "255"
    uid: 8de239f6-2a4f-42ed-9699-8736069916d2
  reason: ExternalProvisioning
  reportingComponent: persistentvolume-controller
  reportingInstance: ""
  source:
    component: persistentvolume-controller
  type: Normal
- apiVersion: v1
  count: 2
  eventTime: null
  firstTimestamp: "2026-12-26T10:58:48Z"
  involvedObject:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: claim-defaulted
    namespace: default
    resourceVersion: "253"
    uid: 13e5c177-018c-4d90-acf0-9dda655b9fda
  kind: Event
  lastTimestamp: "2026-12-26T10:58:48Z"
  message: waiting for first consumer to be created before binding
  metadata:
    creationTimestamp: "2026-12-26T10:58:48Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:count: {}
        f:firstTimestamp: {}
        f:involvedObject: {}
        f:lastTimestamp: {}
        f:message: {}
        f:reason: {}
        f:reportingComponent: {}
        f:source:
          f:component: {}
        f:type: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-26T10:58:48Z"
    name: claim-defaulted.18f4c89d3a543b74
    namespace: default
    resourceVersion: "258"
    uid: 2b53ac69-8978-4c08-a96d-d97111dd1c10
  reason: WaitForFirstConsumer
  reportingComponent: persistentvolume-controller
  reportingInstance: ""
  source:
    component: persistentvolume-controller
  type: Normal
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2026-12-26T10:58:47Z"
  involvedObject:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: local-claim
    namespace: default
    resourceVersion: "240"
    uid: 5d069038-fbeb-4d88-a182-353bc417c733
  kind: Event
  lastTimestamp: "2026-12-26T10:58:47Z"
  message: waiting for first consumer to be created before binding
  metadata:
    creationTimestamp: "2026-12-26T10:58:47Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:count: {}
        f:firstTimestamp: {}
        f:involvedObject: {}
        f:lastTimestamp: {}
        f:message: {}
        f:reason: {}
        f:reportingComponent: {}
        f:source:
          f:component: {}
        f:type: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-26T10:58:47Z"
    name: local-claim.18f4c89cf6bdfd7a
    namespace: default
    resourceVersion: "241"
    uid: 3bc85bf7-8a35-4f32-960b-83bd56996c2d
  reason: WaitForFirstConsumer
  reportingComponent: persistentvolume-controller
  reportingInstance: ""
  source:
    component: persistentvolume-controller
  type: Normal
- action: Binding
  apiVersion: v1
  eventTime: "2026-12-26T10:58:48.787429Z"
  firstTimestamp: null
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: pvuser
    namespace: default
    resourceVersion: "242"
    uid: 77a0671a-3e0d-4bce-b987-49c18a2f1f3a
  kind: Event
  lastTimestamp: null
  message: Successfully assigned default/pvuser to local-w1
  metadata:
    creationTimestamp: "2026-12-26T10:58:48Z"
    managedFields:
    - apiVersion: events.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:action: {}
        f:eventTime: {}
        f:note: {}
        f:reason: {}
        f:regarding: {}
        f:reportingController: {}
        f:reportingInstance: {}
        f:type: {}
      manager: kube-scheduler
      operation: Update
      time: "2026-12-26T10:58:48Z"
    name: pvuser.18f4c89d37197165
    namespace: default
    resourceVersion: "251"
    uid: e5edf78b-bb77-4baa-8d80-5cfc78351942
  reason: Scheduled
  reportingComponent: default-scheduler
  reportingInstance: default-scheduler-vm
  source: {}
  type: Normal
kind: List
metadata:
  resourceVersion: ""
