# A minimal stand-in, for when UPKEEP_UPSTREAM_SCHEMAS does not name the real CRD. It has /scale, and refuses 0.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dsworkers.ds.apache.dolphinscheduler.dev}
spec:
  group: ds.apache.dolphinscheduler.dev
  scope: Namespaced
  names: {kind: DSWorker, plural: dsworkers}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties: {replicas: {type: integer, minimum: 1}}
