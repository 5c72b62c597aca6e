# A CI runner's Pod as a kubelet leaves it. With its managed fields, it is 6 to 7 KiB of JSON.
metadata:
  labels:
    app.kubernetes.io/name: runner
    app.kubernetes.io/part-of: integration-tests
    ci.example.com/branch: main
    ci.example.com/project: storefront
  annotations:
    ci.example.com/commit: 3f1c9a7be0d2485a96c1f07e5b3d8a24c6e9f013
    ci.example.com/url: https://ci.example.com/storefront/pipelines/48213/jobs/902114
spec:
  restartPolicy: Never
  serviceAccountName: runner
  nodeName: pool-ci-7d9f8c-x2k4p
  securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
  containers:
  - name: tests
    image: registry.example.com/ci/runner:2026.12.1
    command: [/bin/sh, -ec, make integration-tests]
    env:
    - {name: CI, value: "true"}
    - {name: CI_PROJECT, value: storefront}
    - {name: CACHE_URL, value: "http://cache.ci.svc.cluster.local:8080"}
    - {name: DATABASE_URL, valueFrom: {secretKeyRef: {name: test-database, key: url}}}
    - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    resources:
      requests: {cpu: 500m, memory: 1Gi}
      limits: {memory: 2Gi}
    volumeMounts:
    - {name: workspace, mountPath: /workspace}
    - {name: api-access, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  volumes:
  - {name: workspace, emptyDir: {}}
  - name: api-access
    projected:
      sources:
      - serviceAccountToken: {path: token, expirationSeconds: 3607}
      - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
status:
  phase: Succeeded
  hostIP: 10.0.3.17
  podIP: 10.244.12.83
  startTime: "$TIME"
  conditions:
  - {type: PodReadyToStartContainers, status: "False", lastTransitionTime: "$TIME"}
  - {type: Initialized, status: "True", reason: PodCompleted, lastTransitionTime: "$TIME"}
  - {type: Ready, status: "False", reason: PodCompleted, lastTransitionTime: "$TIME"}
  - {type: ContainersReady, status: "False", reason: PodCompleted, lastTransitionTime: "$TIME"}
  - {type: PodScheduled, status: "True", lastTransitionTime: "$TIME"}
  containerStatuses:
  - name: tests
    image: registry.example.com/ci/runner:2026.12.1
    imageID: registry.example.com/ci/runner@sha256:9b2f6c1d4e8a7035b1c2d3e4f5a60718293a4b5c6d7e8f90a1b2c3d4e5f60718
    containerID: containerd://5c7e1a90b3d24f68a1c2e3d4f5061728394a5b6c7d8e9f00a1b2c3d4e5f60719
    state:
      terminated: {exitCode: 0, reason: Completed, startedAt: "$TIME", finishedAt: "$TIME"}
