---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: overrides.upkeep.dev
spec:
  group: upkeep.dev
  names:
    categories:
    - upkeep
    kind: Override
    listKind: OverrideList
    plural: overrides
    singular: override
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.effect
      name: Effect
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .status.until
      name: Until
      type: string
    - jsonPath: .spec.reason
      name: Reason
      type: string
    - jsonPath: .metadata.annotations.upkeep\.dev/requested-by
      name: By
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Override sets its namespace's policies aside for a while. Upkeep
          deletes it a day after it ends.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: OverrideSpec says what is to hold, and for how long.
            properties:
              effect:
                description: |-
                  Effect is what an Override does. Awake holds workloads at their original size, and Asleep takes those to 0 that a
                  rule takes to 0. Keep puts off expiry by age. Under Freeze nothing shrinks, is deleted or is pruned.
                enum:
                - Awake
                - Asleep
                - Keep
                - Freeze
                type: string
              reason:
                description: Reason is for the people who come across it.
                maxLength: 256
                type: string
              until:
                description: Until is when it ends, in RFC 3339. A cluster policy's
                  maxOverride can end it sooner.
                maxLength: 40
                type: string
                x-kubernetes-validations:
                - message: this is not stored, and changes nothing; write a time with
                    its zone, like 2027-01-05T02:00:00Z or 2027-01-05T03:00:00+01:00
                  rule: self.matches('^[0-9-]{10}T[0-9:.]{8,}(Z|[+-][0-9:]{5})$')
                    && timestamp(self) > timestamp('1970-01-01T00:00:00Z')
            required:
            - effect
            type: object
            x-kubernetes-validations:
            - message: set until; only Asleep can do without, and then lasts until
                the next wake
              rule: has(self.until) || self.effect == 'Asleep'
          status:
            default:
              observedGeneration: -1
            description: OverrideStatus says what it holds, and until when in truth.
            properties:
              conditions:
                description: Conditions holds Ready, whose message names the cause
                  of a fault and its mend.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              failingNamespaces:
                description: FailingNamespaces are those in which a cluster-wide policy
                  backs off. It is unset if they are over 100.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              history:
                description: History has the last 20 things that it did, newest first.
                items:
                  description: Action is something that a policy did.
                  properties:
                    message:
                      type: string
                    time:
                      format: date-time
                      type: string
                  required:
                  - message
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              lastAction:
                description: LastAction is the last thing that the policy did.
                properties:
                  message:
                    type: string
                  time:
                    format: date-time
                    type: string
                required:
                - message
                - time
                type: object
              nextTime:
                description: NextTime is when something is next due.
                format: date-time
                type: string
              observedGeneration:
                description: |-
                  ObservedGeneration is the generation of the spec that this status describes.
                  It is -1 until Upkeep has seen the object, so that no deploy tool takes it for healthy before then.
                format: int64
                type: integer
              retry:
                description: Retry is set while the policy backs off from a failure.
                properties:
                  attempts:
                    description: Attempts counts the failures in a row.
                    format: int32
                    type: integer
                  lastTime:
                    description: LastTime is when the last attempt failed.
                    format: date-time
                    type: string
                  time:
                    description: Time is when the next attempt is due.
                    format: date-time
                    type: string
                required:
                - attempts
                - lastTime
                - time
                type: object
              specTime:
                description: SpecTime is when the spec was last edited. maxOverride
                  counts from then.
                format: date-time
                type: string
              targets:
                description: Targets are the first 100 workloads that it wakes or
                  puts to sleep. Those that are not Held come first.
                items:
                  description: OverrideTarget is how far an Override has got with
                    one workload.
                  properties:
                    kind:
                      type: string
                    message:
                      description: Message says why it is not Held.
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    state:
                      description: TargetState is that of one workload under an Override.
                      enum:
                      - Pending
                      - Failed
                      - Outranked
                      - Held
                      type: string
                  required:
                  - kind
                  - name
                  - namespace
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              until:
                description: Until is when it ends. For a freeze that cluster policies
                  limit in different ways, it is when the first part does.
                format: date-time
                type: string
              warnings:
                description: Warnings are the first few things that work, but perhaps
                  not as meant.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
