---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: backupschedules.upkeep.dev
spec:
  group: upkeep.dev
  names:
    categories:
    - upkeep
    kind: BackupSchedule
    listKind: BackupScheduleList
    plural: backupschedules
    singular: backupschedule
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Fresh")].status
      name: Fresh
      type: string
    - jsonPath: .status.conditions[?(@.type=="Verified")].status
      name: Verified
      type: string
    - jsonPath: .status.run.phase
      name: Run
      type: string
    - jsonPath: .status.lastSuccessfulTime
      name: Last Success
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
        description: BackupSchedule creates backups in its namespace on a schedule.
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
            description: BackupScheduleSpec says what to create, and when.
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
            - template
            type: object
            x-kubernetes-validations:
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
            description: BackupScheduleStatus records the slots that were taken, and
              how they ended.
            properties:
              backups:
                description: Backups counts the schedule's backups that stay.
                format: int32
                type: integer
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
              drill:
                description: Drill records the drills' slots, and the latest drill.
                properties:
                  failures:
                    description: Failures has the last failed drill of each claim,
                      for up to 100, until a drill of that claim passes.
                    items:
                      description: DrillFailure is a drill that has found a backup
                        unrestorable.
                      properties:
                        backup:
                          type: string
                        claim:
                          description: Claim is empty for a schedule without claimSelector.
                          type: string
                        message:
                          type: string
                      required:
                      - backup
                      - message
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  lastDrillNow:
                    description: LastDrillNow is the last value of upkeep.dev/drill-now
                      that was taken.
                    format: date-time
                    type: string
                  lastSlot:
                    description: 'LastSlot is the last one that was taken: of the
                      drill''s schedule or, without that, of a backup.'
                    format: date-time
                    type: string
                  run:
                    description: Run is the drill that is going on, or was last.
                    properties:
                      backup:
                        type: string
                      claimed:
                        description: Claimed is when a copy of Upkeep took on creating
                          the last of them. It is unset once that has been seen.
                        format: date-time
                        type: string
                      left:
                        description: Left are the namespaces into which Velero has
                          restored. Deleting a Restore leaves them.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      message:
                        description: Message goes with the result.
                        type: string
                      name:
                        description: Name is its $(UPKEEP_DRILL).
                        type: string
                      others:
                        description: Others name the rest of the backups that are
                          restored together with that one.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      pending:
                        description: Pending names the claims whose turn in this slot
                          is still to come.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      phase:
                        description: DrillPhase is how far a drill has come.
                        enum:
                        - Running
                        - CleaningUp
                        - Ended
                        type: string
                      problem:
                        description: Problem says why a step cannot be created, read
                          or deleted just now.
                        type: string
                      result:
                        description: DrillResult is what a drill has shown.
                        enum:
                        - Verified
                        - Unrestorable
                        - NotRun
                        - Abandoned
                        type: string
                      slot:
                        format: date-time
                        type: string
                      slotHasFailed:
                        description: SlotHasFailed says that this drill, or that of
                          an earlier claim in this slot, has not passed.
                        type: boolean
                      started:
                        format: date-time
                        type: string
                      steps:
                        description: Steps are those that it has created, or is about
                          to.
                        items:
                          description: StepObject is the object of a step.
                          properties:
                            apiVersion:
                              type: string
                            kind:
                              type: string
                            name:
                              type: string
                            others:
                              description: Others name the rest, for a step that is
                                made once for each claim.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - apiVersion
                          - kind
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - backup
                    - name
                    - phase
                    - slot
                    - started
                    type: object
                  specHash:
                    description: SpecHash covers spec.drill, and SpecTime is when
                      that last changed. Earlier slots do not count.
                    type: string
                  specTime:
                    format: date-time
                    type: string
                required:
                - specHash
                - specTime
                type: object
              droppedClaims:
                description: DroppedClaims counts those that had backups, still exist,
                  and are no longer selected.
                format: int32
                type: integer
              failingNamespaces:
                description: FailingNamespaces are those in which a cluster-wide policy
                  backs off. It is unset if they are over 100.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              freshUntil:
                description: FreshUntil is when the newest success passes freshWithin;
                  with several claims, the first such time.
                format: date-time
                type: string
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
              hooks:
                description: Hooks are those of that run, or of the last one that
                  had any.
                properties:
                  afterFailure:
                    description: AfterFailure says why after has failed. It stays
                      until after next succeeds.
                    type: string
                  claimed:
                    description: Claimed is when a copy of Upkeep took on creating
                      the last of them. It is unset once that has been seen.
                    format: date-time
                    type: string
                  cutTime:
                    description: CutTime is when all of the backups were first seen
                      to be cut.
                    format: date-time
                    type: string
                  failure:
                    description: Failure says why the hooks have failed the attempt.
                    type: string
                  hasBegun:
                    description: HasBegun says that something may have started, so
                      that after must run.
                    type: boolean
                  name:
                    description: Name is how the names of its Jobs start.
                    type: string
                  phase:
                    description: HookPhase is how far the hooks of an attempt have
                      come.
                    enum:
                    - Before
                    - Locking
                    - BackingUp
                    - Releasing
                    - After
                    - CleaningUp
                    - Ended
                    type: string
                  problem:
                    description: Problem says why a step cannot be created, read or
                      deleted just now.
                    type: string
                  retry:
                    format: int32
                    type: integer
                  since:
                    description: Since is when the timeout began to run.
                    format: date-time
                    type: string
                  slot:
                    format: date-time
                    type: string
                  specHash:
                    description: SpecHash covers spec.hooks as they were when it began.
                    type: string
                  steps:
                    description: Steps are those that it has created, or is about
                      to.
                    items:
                      description: StepObject is the object of a step.
                      properties:
                        apiVersion:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        others:
                          description: Others name the rest, for a step that is made
                            once for each claim.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - apiVersion
                      - kind
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  wasHeld:
                    description: WasHeld says that the application was held still
                      until then. Without that, the backups count for nothing.
                    type: boolean
                required:
                - name
                - phase
                - since
                - slot
                - specHash
                type: object
              kept:
                description: Kept says why, for the newest 50, if retention is set.
                items:
                  description: KeptBackup is a backup that retention wants.
                  properties:
                    name:
                      type: string
                    reason:
                      type: string
                  required:
                  - name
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
              lastBackup:
                description: LastBackup names the backup that was created last.
                type: string
              lastFailure:
                description: LastFailure is the last backup that failed, with its
                  cause.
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
              lastRunNow:
                description: LastRunNow is the last value of upkeep.dev/run-now that
                  was taken.
                format: date-time
                type: string
              lastRunNowSlot:
                description: LastRunNowSlot is the slot that it got, which is later
                  if the value was in the past.
                format: date-time
                type: string
              lastScheduleTime:
                description: LastScheduleTime is the last slot that was taken or skipped.
                format: date-time
                type: string
              lastSuccessfulTime:
                description: LastSuccessfulTime is when the newest successful backup
                  finished.
                format: date-time
                type: string
              lastVerified:
                description: LastVerified is the last backup to pass a drill.
                properties:
                  backup:
                    type: string
                  duration:
                    description: Duration is how long the drill took, and so about
                      how long a restore takes.
                    maxLength: 32
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                    type: string
                  time:
                    format: date-time
                    type: string
                required:
                - backup
                - duration
                - time
                type: object
              marked:
                description: Marked remembers the marks on Velero's backups, which
                  lose them when Velero reads them from its bucket again.
                items:
                  description: MarkedBackup is one that has upkeep.dev/keep, or is
                    the newest with upkeep.dev/verified.
                  properties:
                    keep:
                      type: boolean
                    name:
                      type: string
                    uid:
                      description: UID is that of the object on which the marks were
                        seen. Another of the same name gets them back.
                      type: string
                    verified:
                      type: boolean
                    wasHeld:
                      description: WasHeld says that it succeeded under hooks.
                      type: boolean
                  required:
                  - name
                  - uid
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              missedSlots:
                description: MissedSlots counts the slots so far that got no backup.
                format: int64
                type: integer
              needsAwake:
                description: NeedsAwake says that the spec has that field, and is
                  no dry run. scale lists only the schedules that do.
                type: boolean
              nextSlot:
                description: NextSlot is the next slot to take. It is in the past
                  while a slot waits, which no edit then drops.
                format: date-time
                type: string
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
              retention:
                description: Retention records the last edit of spec.retention, and
                  what that will prune.
                properties:
                  announced:
                    description: Announced counts the backups that stay only for that
                      notice.
                    format: int32
                    type: integer
                  pruneTime:
                    description: PruneTime is when those will be pruned.
                    format: date-time
                    type: string
                  specHash:
                    description: SpecHash covers the fields that decide what is pruned.
                    type: string
                  specTime:
                    description: SpecTime is when Upkeep saw them change. Backups
                      from before then stay until retention.notice has passed.
                    format: date-time
                    type: string
                required:
                - specHash
                type: object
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
              run:
                description: Run is the slot that is being worked on, or was last.
                properties:
                  claims:
                    description: Claims counts those that the slot must have a snapshot
                      of.
                    format: int32
                    type: integer
                  pending:
                    description: Pending names the claims whose snapshot has yet to
                      be created.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  phase:
                    description: RunPhase is how far a run has come.
                    enum:
                    - Claimed
                    - Running
                    - Succeeded
                    - Failed
                    - Lost
                    - Skipped
                    type: string
                  retry:
                    description: Retry is 0 for the first attempt.
                    format: int32
                    type: integer
                  since:
                    description: Since is when the run entered its phase.
                    format: date-time
                    type: string
                  slot:
                    format: date-time
                    type: string
                required:
                - phase
                - since
                - slot
                type: object
              specHash:
                description: SpecHash covers the fields that decide the slots.
                type: string
              specTime:
                description: SpecTime is when those last changed. Earlier slots do
                  not count.
                format: date-time
                type: string
              verifiedUntil:
                description: VerifiedUntil is when two drills in a row will have failed,
                  or not have run.
                format: date-time
                type: string
              wakeRequest:
                description: WakeRequest is set while a backup needs those workloads.
                properties:
                  since:
                    format: date-time
                    type: string
                  slot:
                    description: Slot is that of the backup.
                    format: date-time
                    type: string
                  until:
                    description: Until is when the request lapses, unless it is renewed.
                      So they sleep again even if backup never runs again.
                    format: date-time
                    type: string
                  waitingFor:
                    description: WaitingFor are those that the backup waits for, or
                      has waited for in vain.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - since
                - slot
                - until
                type: object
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
    selectableFields:
    - jsonPath: .status.needsAwake
    served: true
    storage: true
    subresources:
      status: {}
