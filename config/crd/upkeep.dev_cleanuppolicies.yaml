---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: cleanuppolicies.upkeep.dev
spec:
  group: upkeep.dev
  names:
    categories:
    - upkeep
    kind: CleanupPolicy
    listKind: CleanupPolicyList
    plural: cleanuppolicies
    singular: cleanuppolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.deleted
      name: Deleted
      type: integer
    - jsonPath: .status.waiting
      name: Waiting
      type: integer
    - jsonPath: .status.kept
      name: Kept
      type: integer
    - jsonPath: .status.lastAction.time
      name: Last
      type: date
    - jsonPath: .status.nextTime
      name: Next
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
        description: CleanupPolicy deletes finished work, and objects that have expired,
          in its namespace.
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
            description: CleanupPolicySpec says what goes, and when.
            properties:
              dryRun:
                description: DryRun makes the policy report what it would do, and
                  change nothing but its own status.
                type: boolean
              failed:
                description: Failed applies to Jobs that are Failed.
                properties:
                  keepLast:
                    description: KeepLast spares the newest N of each CronJob, pipeline
                      or the like, and of each namespace's other matching objects.
                    format: int32
                    maximum: 1000000
                    minimum: 0
                    type: integer
                  ttl:
                    description: TTL runs from when the work finished. Without it,
                      the work goes as soon as keepLast lets it.
                    maxLength: 32
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set ttl, keepLast or both
                  rule: has(self.ttl) || has(self.keepLast)
              managedJobs:
                description: |-
                  ManagedJobs says what becomes of Jobs, and other objects, that a controller, Argo CD, Flux or Helm
                  would create again. The default is Keep.
                enum:
                - Keep
                - Delete
                type: string
              namePattern:
                description: NamePattern limits the policy to objects whose name matches
                  this glob.
                maxLength: 253
                type: string
              propagationPolicy:
                description: PropagationPolicy says whether an object goes before
                  its dependents (Background, the default) or after them.
                enum:
                - Background
                - Foreground
                type: string
              resources:
                description: Resources are further kinds to clean up. The install
                  must grant each.
                items:
                  description: 'CleanupResource says when the objects of one kind
                    go: some time after they have finished, or by their age.'
                  properties:
                    annotated:
                      description: |-
                        Annotated takes only objects with upkeep.dev/expires, janitor/ttl or janitor/expires,
                        and so hands their deletion to whoever may patch them.
                      type: boolean
                    apiVersion:
                      maxLength: 253
                      pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$
                      type: string
                    failed:
                      description: Failed applies to work that has failed.
                      properties:
                        keepLast:
                          description: KeepLast spares the newest N of each CronJob,
                            pipeline or the like, and of each namespace's other matching
                            objects.
                          format: int32
                          maximum: 1000000
                          minimum: 0
                          type: integer
                        ttl:
                          description: TTL runs from when the work finished. Without
                            it, the work goes as soon as keepLast lets it.
                          maxLength: 32
                          pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set ttl, keepLast or both
                        rule: has(self.ttl) || has(self.keepLast)
                    kind:
                      maxLength: 63
                      pattern: ^[A-Za-z][A-Za-z0-9]*$
                      type: string
                    maxAge:
                      description: MaxAge counts from an object's creation. Its annotations
                        can only put that off.
                      maxLength: 32
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                      type: string
                    maxDeletions:
                      description: |-
                        MaxDeletions is the most objects that may be due at once. With more, none is deleted.
                        The default is 10 for Namespaces, and else 100.
                      format: int32
                      maximum: 1000000
                      minimum: 1
                      type: integer
                    maxIdle:
                      description: 'MaxIdle counts from the last deploy into a Namespace:
                        a new workload, or a new pod template. With maxAge, the earlier
                        counts.'
                      maxLength: 32
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                      type: string
                    namePattern:
                      description: NamePattern narrows the policy's own for this entry.
                      maxLength: 253
                      type: string
                    notice:
                      description: |-
                        Notice is how long an object stays once its deletion has been announced.
                        The default is a quarter of maxAge or maxIdle, from 1h to 24h. For a PersistentVolumeClaim, it is maxAge.
                      maxLength: 32
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                      type: string
                    outcome:
                      description: Outcome says how to tell that the work has finished.
                        A kind that is not built in needs it.
                      properties:
                        failed:
                          description: FieldMatch holds when a field of an object
                            has one of some values.
                          properties:
                            jsonPath:
                              description: 'JSONPath picks the field as kubectl does:
                                .status.phase, with or without braces.'
                              maxLength: 256
                              minLength: 1
                              type: string
                            values:
                              items:
                                type: string
                              maxItems: 32
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - jsonPath
                          - values
                          type: object
                        finishedAt:
                          description: FinishedAt is the JSONPath of a time in RFC
                            3339, from which the TTL runs.
                          maxLength: 256
                          minLength: 1
                          type: string
                        succeeded:
                          description: FieldMatch holds when a field of an object
                            has one of some values.
                          properties:
                            jsonPath:
                              description: 'JSONPath picks the field as kubectl does:
                                .status.phase, with or without braces.'
                              maxLength: 256
                              minLength: 1
                              type: string
                            values:
                              items:
                                type: string
                              maxItems: 32
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - jsonPath
                          - values
                          type: object
                      required:
                      - finishedAt
                      - succeeded
                      type: object
                    resource:
                      description: Resource is the kind's plural, where that is not
                        its name with s, es or ies.
                      maxLength: 63
                      pattern: ^[a-z][-a-z0-9]*$
                      type: string
                    selector:
                      description: Selector narrows the policy's own for this entry.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    succeeded:
                      description: Succeeded applies to work that has succeeded.
                      properties:
                        keepLast:
                          description: KeepLast spares the newest N of each CronJob,
                            pipeline or the like, and of each namespace's other matching
                            objects.
                          format: int32
                          maximum: 1000000
                          minimum: 0
                          type: integer
                        ttl:
                          description: TTL runs from when the work finished. Without
                            it, the work goes as soon as keepLast lets it.
                          maxLength: 32
                          pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set ttl, keepLast or both
                        rule: has(self.ttl) || has(self.keepLast)
                  required:
                  - apiVersion
                  - kind
                  type: object
                  x-kubernetes-validations:
                  - message: set succeeded or failed for finished work, or else maxAge
                      or annotated
                    rule: (has(self.succeeded) || has(self.failed)) != (has(self.maxAge)
                      || has(self.maxIdle) || has(self.annotated) && self.annotated)
                  - message: maxIdle is for Namespaces; use maxAge
                    rule: '!has(self.maxIdle) || self.apiVersion == ''v1'' && self.kind
                      == ''Namespace'''
                  - message: outcome goes with succeeded or failed
                    rule: '!has(self.outcome) || has(self.succeeded) || has(self.failed)'
                  - message: notice and maxDeletions go with maxAge or annotated
                    rule: '!has(self.notice) && !has(self.maxDeletions) || !has(self.succeeded)
                      && !has(self.failed)'
                maxItems: 8
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: an entry's selector.matchLabels is empty, as a blank value
                    leaves it, and would select everything; give each label a value,
                    or write {} for the whole selector
                  optionalOldSelf: true
                  rule: '!(self.exists(r, has(r.selector) && has(r.selector.matchLabels)
                    && size(r.selector.matchLabels) == 0 && (!has(r.selector.matchExpressions)
                    || size(r.selector.matchExpressions) == 0))) || oldSelf.hasValue()
                    && oldSelf.value() == self'
              selector:
                description: Selector limits the policy to objects with these labels,
                  of whatever kind.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: matchLabels is empty, as a blank value leaves it, and would
                    select everything; give each label a value, or write {} for the
                    whole selector
                  optionalOldSelf: true
                  rule: '!(has(self.matchLabels) && size(self.matchLabels) == 0 &&
                    (!has(self.matchExpressions) || size(self.matchExpressions) ==
                    0)) || oldSelf.hasValue() && has(oldSelf.value().matchLabels)
                    && size(oldSelf.value().matchLabels) == 0 && (!has(oldSelf.value().matchExpressions)
                    || size(oldSelf.value().matchExpressions) == 0)'
              succeeded:
                description: Succeeded applies to Jobs that are Complete.
                properties:
                  keepLast:
                    description: KeepLast spares the newest N of each CronJob, pipeline
                      or the like, and of each namespace's other matching objects.
                    format: int32
                    maximum: 1000000
                    minimum: 0
                    type: integer
                  ttl:
                    description: TTL runs from when the work finished. Without it,
                      the work goes as soon as keepLast lets it.
                    maxLength: 32
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set ttl, keepLast or both
                  rule: has(self.ttl) || has(self.keepLast)
              suspend:
                description: Suspend stops the policy from changing anything.
                type: boolean
            type: object
            x-kubernetes-validations:
            - message: only a ClusterCleanupPolicy may name kind Namespace
              rule: '!has(self.resources) || self.resources.all(r, r.apiVersion !=
                ''v1'' || r.kind != ''Namespace'')'
            - message: set succeeded, failed or both, or resources
              rule: has(self.succeeded) || has(self.failed) || has(self.resources)
          status:
            default:
              observedGeneration: -1
            description: CleanupPolicyStatus counts the objects that the policy deals
              with.
            properties:
              byKind:
                description: ByKind splits the counts by kind, for a policy with resources.
                items:
                  description: KindCounts are a policy's counts for one kind.
                  properties:
                    announced:
                      description: Announced counts those of the waiting that have
                        upkeep.dev/deleting-at.
                      format: int32
                      type: integer
                    deleted:
                      format: int64
                      type: integer
                    group:
                      type: string
                    kept:
                      format: int32
                      type: integer
                    kind:
                      type: string
                    waiting:
                      format: int32
                      type: integer
                  required:
                  - announced
                  - deleted
                  - kept
                  - kind
                  - waiting
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
              deleted:
                description: Deleted counts the objects that the policy has deleted
                  so far.
                format: int64
                type: integer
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
              kept:
                description: Kept counts the objects that stay for as long as nothing
                  changes.
                format: int32
                type: integer
              keptBy:
                description: KeptBy splits those by reason.
                items:
                  description: KeptJobs are the Jobs, and other objects, that stay
                    for one reason.
                  properties:
                    count:
                      format: int32
                      type: integer
                    example:
                      description: Example names the first of them, and says why in
                        full.
                      type: string
                    reason:
                      type: string
                  required:
                  - count
                  - example
                  - reason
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
              upcoming:
                description: Upcoming are the first 20 objects that will go, for a
                  policy with resources, a dry run, or more than 20 waiting.
                items:
                  description: Deletion is one that is to come, or in a dry run, would
                    be.
                  properties:
                    object:
                      description: Object is like "Pod ci/build-7".
                      type: string
                    reason:
                      type: string
                    time:
                      format: date-time
                      type: string
                  required:
                  - object
                  - reason
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              waiting:
                description: Waiting counts the objects whose time will come.
                format: int32
                type: integer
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
