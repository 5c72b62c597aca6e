---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: clusterbackupschedules.upkeep.dev
spec:
  group: upkeep.dev
  names:
    categories:
    - upkeep
    kind: ClusterBackupSchedule
    listKind: ClusterBackupScheduleList
    plural: clusterbackupschedules
    singular: clusterbackupschedule
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.schedules
      name: Schedules
      type: integer
    - jsonPath: .status.failed
      name: Failed
      type: integer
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
        description: ClusterBackupSchedule keeps a BackupSchedule of its name in each
          matching namespace that has something to back up.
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
            description: ClusterBackupScheduleSpec is a BackupScheduleSpec for many
              namespaces.
            properties:
              afterJob:
                description: AfterJob gives a slot whenever a matching Job in this
                  namespace finishes.
                properties:
                  name:
                    maxLength: 63
                    minLength: 1
                    type: string
                  outcome:
                    description: Outcome is how the Job must have ended. The default
                      is Succeeded.
                    enum:
                    - Succeeded
                    - Failed
                    - Any
                    type: string
                  selector:
                    description: |-
                      A label selector is a label query over a set of resources. The result of matchLabels and
                      matchExpressions are ANDed. An empty label selector matches all objects. A null
                      label selector matches no objects.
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
                type: object
                x-kubernetes-validations:
                - message: set exactly one of name and selector
                  rule: has(self.name) != has(self.selector)
              claimSelector:
                description: ClaimSelector makes one VolumeSnapshot for each matching
                  PersistentVolumeClaim.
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
              deletionPolicy:
                description: DeletionPolicy says whether the backups go with the schedule.
                  The default is Retain.
                enum:
                - Retain
                - Delete
                type: string
              drill:
                description: Drill proves that the backups can be restored.
                properties:
                  schedule:
                    description: Schedule is as the backups', in the same zone. Without
                      it, a drill follows every success.
                    maxLength: 512
                    type: string
                  steps:
                    description: Steps are created in order, each once the one before
                      has succeeded.
                    items:
                      description: DrillStep is an object named $(UPKEEP_DRILL)-<name>,
                        in the schedule's namespace.
                      properties:
                        name:
                          maxLength: 24
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        outcome:
                          description: Outcome says how to tell that the step has
                            ended. A kind that is not built in needs it.
                          properties:
                            failed:
                              description: 'Failed may be left out: a backup then
                                fails only by its timeout.'
                              properties:
                                jsonPath:
                                  description: 'JSONPath picks the field as kubectl
                                    does: .status.phase, with or without braces.'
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
                            succeeded:
                              description: FieldMatch holds when a field of an object
                                has one of some values.
                              properties:
                                jsonPath:
                                  description: 'JSONPath picks the field as kubectl
                                    does: .status.phase, with or without braces.'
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
                          - succeeded
                          type: object
                        template:
                          description: |-
                            Template has $(UPKEEP_BACKUP), $(UPKEEP_DRILL), $(UPKEEP_CLAIM), $(UPKEEP_RESTORE_SIZE)
                            and $(UPKEEP_BACKUP_ID) replaced in its string values.
                          properties:
                            apiVersion:
                              maxLength: 253
                              pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$
                              type: string
                            kind:
                              maxLength: 63
                              pattern: ^[A-Za-z][A-Za-z0-9]*$
                              type: string
                            metadata:
                              description: TemplateMetadata is copied to each backup.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            resource:
                              description: Resource is the kind's plural, where that
                                is not its name with s, es or ies.
                              maxLength: 63
                              pattern: ^[a-z][-a-z0-9]*$
                              type: string
                            spec:
                              description: Spec is the backup's spec, as its own kind
                                defines it.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - apiVersion
                          - kind
                          type: object
                      required:
                      - name
                      - template
                      type: object
                    maxItems: 4
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  timeout:
                    description: Timeout is for all the steps for one backup. The
                      default is 1h.
                    maxLength: 32
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                    type: string
                  together:
                    description: |-
                      Together restores all the claims of one slot in one drill. A step that is a PersistentVolumeClaim is then
                      made once for each, as $(UPKEEP_DRILL)-<name>-<claim>. A VolumeGroupSnapshot is always restored in this way.
                    type: boolean
                required:
                - steps
                type: object
              dryRun:
                description: DryRun makes the policy report what it would do, and
                  change nothing but its own status.
                type: boolean
              excludeCalendars:
                description: ExcludeCalendars drops every slot on the days of these
                  Calendars. One that is missing excludes nothing.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 8
                type: array
              excludeDates:
                description: |-
                  ExcludeDates drops every slot on these local days: 2026-12-28, 12-25 (yearly),
                  2026-12-24..2027-01-02, or a cron expression, of which only the day fields count.
                items:
                  maxLength: 256
                  type: string
                maxItems: 366
                type: array
              freshWithin:
                description: FreshWithin is the age of the newest success at which
                  condition Fresh turns false.
                maxLength: 32
                pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                type: string
              hooks:
                description: Hooks keep the application still while it is backed up.
                properties:
                  after:
                    description: After always runs, if anything before it has begun.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  before:
                    description: Before must complete before the backup is created.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  during:
                    description: During holds a lock. The backup is created once its
                      pod is ready, and it is deleted once the backup has been cut.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  timeout:
                    description: Timeout is for each hook, so the lock is never held
                      for longer. The default is 5m.
                    maxLength: 32
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                    type: string
                type: object
              maxOverride:
                description: |-
                  MaxOverride is the longest that an Override lasts in the policy's namespaces, from its last edit.
                  The default is 7d, and 0s allows none. A ClusterOverride has no limit.
                maxLength: 32
                pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                type: string
              namespaceSelector:
                description: |-
                  NamespaceSelector picks the namespaces; {} is all. Those named kube-* and
                  knative-*, and Upkeep's own, count only if picked by kubernetes.io/metadata.name.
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
              needsAwake:
                description: NeedsAwake are workloads that are woken for each backup
                  if Upkeep has put them to sleep, and sleep again afterwards.
                items:
                  description: WorkloadRef names a workload in the same namespace.
                  properties:
                    apiVersion:
                      maxLength: 253
                      pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$
                      type: string
                    kind:
                      maxLength: 63
                      pattern: ^[A-Za-z][A-Za-z0-9]*$
                      type: string
                    name:
                      maxLength: 253
                      minLength: 1
                      type: string
                    resource:
                      description: Resource is the kind's plural, where that is not
                        its name with s, es or ies.
                      maxLength: 63
                      pattern: ^[a-z][-a-z0-9]*$
                      type: string
                  required:
                  - apiVersion
                  - kind
                  - name
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              outcome:
                description: Outcome says how to tell that a backup has ended. A kind
                  that is not built in needs it.
                properties:
                  failed:
                    description: 'Failed may be left out: a backup then fails only
                      by its timeout.'
                    properties:
                      jsonPath:
                        description: 'JSONPath picks the field as kubectl does: .status.phase,
                          with or without braces.'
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
                  succeeded:
                    description: FieldMatch holds when a field of an object has one
                      of some values.
                    properties:
                      jsonPath:
                        description: 'JSONPath picks the field as kubectl does: .status.phase,
                          with or without braces.'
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
                - succeeded
                type: object
              pingSource:
                description: PingSource names a Knative PingSource in this namespace,
                  whose schedule and zone give the slots.
                maxLength: 253
                minLength: 1
                type: string
              retention:
                description: Retention says which backups stay. Without it, all do.
                properties:
                  keepDaily:
                    description: KeepDaily keeps the last success of each of the last
                      N days that have one.
                    format: int32
                    maximum: 1000000
                    minimum: 0
                    type: integer
                  keepFailed:
                    description: KeepFailed keeps the newest N failures. The default
                      is 3.
                    format: int32
                    maximum: 1000000
                    minimum: 0
                    type: integer
                  keepHourly:
                    description: KeepHourly keeps the last success of each of the
                      last N hours that have one.
                    format: int32
                    maximum: 1000000
                    minimum: 0
                    type: integer
                  keepLast:
                    description: KeepLast keeps the newest N successes.
                    format: int32
                    maximum: 1000000
                    minimum: 0
                    type: integer
                  keepMonthly:
                    description: KeepMonthly keeps the last success of each of the
                      last N months that have one.
                    format: int32
                    maximum: 1000000
                    minimum: 0
                    type: integer
                  keepWeekly:
                    description: KeepWeekly keeps the last success of each of the
                      last N weeks that have one.
                    format: int32
                    maximum: 1000000
                    minimum: 0
                    type: integer
                  keepWithin:
                    description: KeepWithin keeps the successes that are at most this
                      much older than the newest.
                    maxLength: 32
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                    type: string
                  keepYearly:
                    description: KeepYearly keeps the last success of each of the
                      last N years that have one.
                    format: int32
                    maximum: 1000000
                    minimum: 0
                    type: integer
                  notice:
                    description: |-
                      Notice is how long the backups that exist stay when the schedule is created, or its retention edited.
                      The default is 24h, and it may be 0s.
                    maxLength: 32
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                    type: string
                type: object
              retries:
                description: Retries is how often a failed backup is tried again before
                  the next slot.
                format: int32
                maximum: 20
                minimum: 0
                type: integer
              schedule:
                description: |-
                  Schedule is five cron fields, or six with seconds first; @daily and its kin;
                  "@every 90m", counted from the policy's creation; or "@date 2027-11-11 08:00:00".
                maxLength: 512
                type: string
              startingDeadline:
                description: StartingDeadline skips a slot whose backup could not
                  be started this long after it.
                maxLength: 32
                pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                type: string
              suspend:
                description: Suspend stops the policy from changing anything.
                type: boolean
              template:
                description: Template is the object to create for each slot.
                properties:
                  apiVersion:
                    maxLength: 253
                    pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$
                    type: string
                  kind:
                    maxLength: 63
                    pattern: ^[A-Za-z][A-Za-z0-9]*$
                    type: string
                  metadata:
                    description: TemplateMetadata is copied to each backup.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  resource:
                    description: Resource is the kind's plural, where that is not
                      its name with s, es or ies.
                    maxLength: 63
                    pattern: ^[a-z][-a-z0-9]*$
                    type: string
                  spec:
                    description: Spec is the backup's spec, as its own kind defines
                      it.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - apiVersion
                - kind
                type: object
              timeZone:
                description: TimeZone is the IANA zone of the schedule and excluded
                  days. The default is UTC.
                maxLength: 64
                type: string
              timeout:
                description: Timeout is how long a backup may run before it counts
                  as failed. The default is 24h.
                maxLength: 32
                pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                type: string
            required:
            - namespaceSelector
            - template
            type: object
            x-kubernetes-validations:
            - message: a namespace that left the selector would lose its backups;
                remove deletionPolicy, and use retention
              rule: '!has(self.deletionPolicy) || self.deletionPolicy != ''Delete'''
            - message: claimSelector needs a VolumeSnapshot as the template
              rule: '!has(self.claimSelector) || self.template.kind == ''VolumeSnapshot''
                && self.template.apiVersion.startsWith(''snapshot.storage.k8s.io/'')'
            - message: Velero re-creates a backup that its owner takes with it; remove
                deletionPolicy, and use retention
              rule: '!has(self.deletionPolicy) || self.deletionPolicy != ''Delete''
                || !self.template.apiVersion.startsWith(''velero.io/'')'
            - message: afterJob.selector.matchLabels is empty, as a blank value leaves
                it, and would select everything; give each label a value, or write
                {} for the whole selector
              optionalOldSelf: true
              rule: '!(has(self.afterJob) && has(self.afterJob.selector) && has(self.afterJob.selector.matchLabels)
                && size(self.afterJob.selector.matchLabels) == 0 && (!has(self.afterJob.selector.matchExpressions)
                || size(self.afterJob.selector.matchExpressions) == 0)) || oldSelf.hasValue()
                && has(oldSelf.value().afterJob) && has(oldSelf.value().afterJob.selector)
                && has(oldSelf.value().afterJob.selector.matchLabels) && size(oldSelf.value().afterJob.selector.matchLabels)
                == 0 && (!has(oldSelf.value().afterJob.selector.matchExpressions)
                || size(oldSelf.value().afterJob.selector.matchExpressions) == 0)'
            - message: set exactly one of schedule, pingSource and afterJob
              rule: '[has(self.schedule), has(self.pingSource), has(self.afterJob)].exists_one(x,
                x)'
          status:
            default:
              observedGeneration: -1
            description: ClusterBackupScheduleStatus sums up the health of its BackupSchedules.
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
              failed:
                description: Failed counts the namespaces whose schedule is unhealthy,
                  or cannot be written.
                format: int32
                type: integer
              failingNamespaces:
                description: FailingNamespaces are those in which a cluster-wide policy
                  backs off. It is unset if they are over 100.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              failures:
                description: Failures are the first few of those.
                items:
                  description: NamespaceFailure says what is wrong in one namespace.
                  properties:
                    message:
                      type: string
                    namespace:
                      type: string
                    reason:
                      type: string
                  required:
                  - message
                  - namespace
                  - reason
                  type: object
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
              schedules:
                description: Schedules counts the BackupSchedules that it keeps.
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
