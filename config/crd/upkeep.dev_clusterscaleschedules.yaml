---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: clusterscaleschedules.upkeep.dev
spec:
  group: upkeep.dev
  names:
    categories:
    - upkeep
    kind: ClusterScaleSchedule
    listKind: ClusterScaleScheduleList
    plural: clusterscaleschedules
    singular: clusterscaleschedule
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.targets
      name: Targets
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
        description: ClusterScaleSchedule resizes workloads in many namespaces on
          a schedule.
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
            description: ClusterScaleScheduleSpec is a ScaleScheduleSpec for many
              namespaces.
            properties:
              autoscaler:
                description: Autoscaler keeps a HorizontalPodAutoscaler for each target.
                  Rules move its bounds.
                properties:
                  behavior:
                    description: |-
                      HorizontalPodAutoscalerBehavior configures the scaling behavior of the target
                      in both Up and Down directions (scaleUp and scaleDown fields respectively).
                    properties:
                      scaleDown:
                        description: |-
                          scaleDown is scaling policy for scaling Down.
                          If not set, the default value is to allow to scale down to minReplicas pods, with a
                          300 second stabilization window (i.e., the highest recommendation for
                          the last 300sec is used).
                        properties:
                          policies:
                            description: |-
                              policies is a list of potential scaling polices which can be used during scaling.
                              If not set, use the default values:
                              - For scale up: allow doubling the number of pods, or an absolute change of 4 pods in a 15s window.
                              - For scale down: allow all pods to be removed in a 15s window.
                            items:
                              description: HPAScalingPolicy is a single policy which
                                must hold true for a specified past interval.
                              properties:
                                periodSeconds:
                                  description: |-
                                    periodSeconds specifies the window of time for which the policy should hold true.
                                    PeriodSeconds must be greater than zero and less than or equal to 1800 (30 min).
                                  format: int32
                                  type: integer
                                type:
                                  description: type is used to specify the scaling
                                    policy.
                                  type: string
                                value:
                                  description: |-
                                    value contains the amount of change which is permitted by the policy.
                                    It must be greater than zero
                                  format: int32
                                  type: integer
                              required:
                              - periodSeconds
                              - type
                              - value
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          selectPolicy:
                            description: |-
                              selectPolicy is used to specify which policy should be used.
                              If not set, the default value Max is used.
                            type: string
                          stabilizationWindowSeconds:
                            description: |-
                              stabilizationWindowSeconds is the number of seconds for which past recommendations should be
                              considered while scaling up or scaling down.
                              StabilizationWindowSeconds must be greater than or equal to zero and less than or equal to 3600 (one hour).
                              If not set, use the default values:
                              - For scale up: 0 (i.e. no stabilization is done).
                              - For scale down: 300 (i.e. the stabilization window is 300 seconds long).
                            format: int32
                            type: integer
                          tolerance:
                            anyOf:
                            - type: integer
                            - type: string
                            description: |-
                              tolerance is the tolerance on the ratio between the current and desired
                              metric value under which no updates are made to the desired number of
                              replicas (e.g. 0.01 for 1%). Must be greater than or equal to zero. If not
                              set, the default cluster-wide tolerance is applied (by default 10%).

                              For example, if autoscaling is configured with a memory consumption target of 100Mi,
                              and scale-down and scale-up tolerances of 5% and 1% respectively, scaling will be
                              triggered when the actual consumption falls below 95Mi or exceeds 101Mi.

                              This is an beta field and requires the HPAConfigurableTolerance feature
                              gate to be enabled.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                        type: object
                      scaleUp:
                        description: |-
                          scaleUp is scaling policy for scaling Up.
                          If not set, the default value is the higher of:
                            * increase no more than 4 pods per 60 seconds
                            * double the number of pods per 60 seconds
                          No stabilization is used.
                        properties:
                          policies:
                            description: |-
                              policies is a list of potential scaling polices which can be used during scaling.
                              If not set, use the default values:
                              - For scale up: allow doubling the number of pods, or an absolute change of 4 pods in a 15s window.
                              - For scale down: allow all pods to be removed in a 15s window.
                            items:
                              description: HPAScalingPolicy is a single policy which
                                must hold true for a specified past interval.
                              properties:
                                periodSeconds:
                                  description: |-
                                    periodSeconds specifies the window of time for which the policy should hold true.
                                    PeriodSeconds must be greater than zero and less than or equal to 1800 (30 min).
                                  format: int32
                                  type: integer
                                type:
                                  description: type is used to specify the scaling
                                    policy.
                                  type: string
                                value:
                                  description: |-
                                    value contains the amount of change which is permitted by the policy.
                                    It must be greater than zero
                                  format: int32
                                  type: integer
                              required:
                              - periodSeconds
                              - type
                              - value
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          selectPolicy:
                            description: |-
                              selectPolicy is used to specify which policy should be used.
                              If not set, the default value Max is used.
                            type: string
                          stabilizationWindowSeconds:
                            description: |-
                              stabilizationWindowSeconds is the number of seconds for which past recommendations should be
                              considered while scaling up or scaling down.
                              StabilizationWindowSeconds must be greater than or equal to zero and less than or equal to 3600 (one hour).
                              If not set, use the default values:
                              - For scale up: 0 (i.e. no stabilization is done).
                              - For scale down: 300 (i.e. the stabilization window is 300 seconds long).
                            format: int32
                            type: integer
                          tolerance:
                            anyOf:
                            - type: integer
                            - type: string
                            description: |-
                              tolerance is the tolerance on the ratio between the current and desired
                              metric value under which no updates are made to the desired number of
                              replicas (e.g. 0.01 for 1%). Must be greater than or equal to zero. If not
                              set, the default cluster-wide tolerance is applied (by default 10%).

                              For example, if autoscaling is configured with a memory consumption target of 100Mi,
                              and scale-down and scale-up tolerances of 5% and 1% respectively, scaling will be
                              triggered when the actual consumption falls below 95Mi or exceeds 101Mi.

                              This is an beta field and requires the HPAConfigurableTolerance feature
                              gate to be enabled.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  maxReplicas:
                    format: int32
                    maximum: 1000000
                    minimum: 1
                    type: integer
                  metrics:
                    items:
                      description: |-
                        MetricSpec specifies how to scale based on a single metric
                        (only `type` and one other matching field should be set at once).
                      properties:
                        containerResource:
                          description: |-
                            containerResource refers to a resource metric (such as those specified in
                            requests and limits) known to Kubernetes describing a single container in
                            each pod of the current scale target (e.g. CPU or memory). Such metrics are
                            built in to Kubernetes, and have special scaling options on top of those
                            available to normal per-pod metrics using the "pods" source.
                          properties:
                            container:
                              description: container is the name of the container
                                in the pods of the scaling target
                              type: string
                            name:
                              description: name is the name of the resource in question.
                              type: string
                            target:
                              description: target specifies the target value for the
                                given metric
                              properties:
                                averageUtilization:
                                  description: |-
                                    averageUtilization is the target value of the average of the
                                    resource metric across all relevant pods, represented as a percentage of
                                    the requested value of the resource for the pods.
                                    Currently only valid for Resource metric source type
                                  format: int32
                                  type: integer
                                averageValue:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: |-
                                    averageValue is the target value of the average of the
                                    metric across all relevant pods (as a quantity)
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  description: type represents whether the metric
                                    type is Utilization, Value, or AverageValue
                                  type: string
                                value:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: value is the target value of the metric
                                    (as a quantity).
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - container
                          - name
                          - target
                          type: object
                        external:
                          description: |-
                            external refers to a global metric that is not associated
                            with any Kubernetes object. It allows autoscaling based on information
                            coming from components running outside of cluster
                            (for example length of queue in cloud messaging service, or
                            QPS from loadbalancer running outside of cluster).
                          properties:
                            metric:
                              description: metric identifies the target metric by
                                name and selector
                              properties:
                                name:
                                  description: name is the name of the given metric
                                  type: string
                                selector:
                                  description: |-
                                    selector is the string-encoded form of a standard kubernetes label selector for the given metric
                                    When set, it is passed as an additional parameter to the metrics server for more specific metrics scoping.
                                    When unset, just the metricName will be used to gather metrics.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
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
                              required:
                              - name
                              type: object
                            target:
                              description: target specifies the target value for the
                                given metric
                              properties:
                                averageUtilization:
                                  description: |-
                                    averageUtilization is the target value of the average of the
                                    resource metric across all relevant pods, represented as a percentage of
                                    the requested value of the resource for the pods.
                                    Currently only valid for Resource metric source type
                                  format: int32
                                  type: integer
                                averageValue:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: |-
                                    averageValue is the target value of the average of the
                                    metric across all relevant pods (as a quantity)
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  description: type represents whether the metric
                                    type is Utilization, Value, or AverageValue
                                  type: string
                                value:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: value is the target value of the metric
                                    (as a quantity).
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - metric
                          - target
                          type: object
                        object:
                          description: |-
                            object refers to a metric describing a single kubernetes object
                            (for example, hits-per-second on an Ingress object).
                          properties:
                            describedObject:
                              description: describedObject specifies the descriptions
                                of a object,such as kind,name apiVersion
                              properties:
                                apiVersion:
                                  description: apiVersion is the API version of the
                                    referent
                                  type: string
                                kind:
                                  description: 'kind is the kind of the referent;
                                    More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds'
                                  type: string
                                name:
                                  description: 'name is the name of the referent;
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            metric:
                              description: metric identifies the target metric by
                                name and selector
                              properties:
                                name:
                                  description: name is the name of the given metric
                                  type: string
                                selector:
                                  description: |-
                                    selector is the string-encoded form of a standard kubernetes label selector for the given metric
                                    When set, it is passed as an additional parameter to the metrics server for more specific metrics scoping.
                                    When unset, just the metricName will be used to gather metrics.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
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
                              required:
                              - name
                              type: object
                            target:
                              description: target specifies the target value for the
                                given metric
                              properties:
                                averageUtilization:
                                  description: |-
                                    averageUtilization is the target value of the average of the
                                    resource metric across all relevant pods, represented as a percentage of
                                    the requested value of the resource for the pods.
                                    Currently only valid for Resource metric source type
                                  format: int32
                                  type: integer
                                averageValue:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: |-
                                    averageValue is the target value of the average of the
                                    metric across all relevant pods (as a quantity)
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  description: type represents whether the metric
                                    type is Utilization, Value, or AverageValue
                                  type: string
                                value:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: value is the target value of the metric
                                    (as a quantity).
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - describedObject
                          - metric
                          - target
                          type: object
                        pods:
                          description: |-
                            pods refers to a metric describing each pod in the current scale target
                            (for example, transactions-processed-per-second).  The values will be
                            averaged together before being compared to the target value.
                          properties:
                            metric:
                              description: metric identifies the target metric by
                                name and selector
                              properties:
                                name:
                                  description: name is the name of the given metric
                                  type: string
                                selector:
                                  description: |-
                                    selector is the string-encoded form of a standard kubernetes label selector for the given metric
                                    When set, it is passed as an additional parameter to the metrics server for more specific metrics scoping.
                                    When unset, just the metricName will be used to gather metrics.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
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
                              required:
                              - name
                              type: object
                            target:
                              description: target specifies the target value for the
                                given metric
                              properties:
                                averageUtilization:
                                  description: |-
                                    averageUtilization is the target value of the average of the
                                    resource metric across all relevant pods, represented as a percentage of
                                    the requested value of the resource for the pods.
                                    Currently only valid for Resource metric source type
                                  format: int32
                                  type: integer
                                averageValue:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: |-
                                    averageValue is the target value of the average of the
                                    metric across all relevant pods (as a quantity)
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  description: type represents whether the metric
                                    type is Utilization, Value, or AverageValue
                                  type: string
                                value:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: value is the target value of the metric
                                    (as a quantity).
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - metric
                          - target
                          type: object
                        resource:
                          description: |-
                            resource refers to a resource metric (such as those specified in
                            requests and limits) known to Kubernetes describing each pod in the
                            current scale target (e.g. CPU or memory). Such metrics are built in to
                            Kubernetes, and have special scaling options on top of those available
                            to normal per-pod metrics using the "pods" source.
                          properties:
                            name:
                              description: name is the name of the resource in question.
                              type: string
                            target:
                              description: target specifies the target value for the
                                given metric
                              properties:
                                averageUtilization:
                                  description: |-
                                    averageUtilization is the target value of the average of the
                                    resource metric across all relevant pods, represented as a percentage of
                                    the requested value of the resource for the pods.
                                    Currently only valid for Resource metric source type
                                  format: int32
                                  type: integer
                                averageValue:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: |-
                                    averageValue is the target value of the average of the
                                    metric across all relevant pods (as a quantity)
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  description: type represents whether the metric
                                    type is Utilization, Value, or AverageValue
                                  type: string
                                value:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: value is the target value of the metric
                                    (as a quantity).
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - name
                          - target
                          type: object
                        type:
                          description: |-
                            type is the type of metric source.  It should be one of "ContainerResource", "External",
                            "Object", "Pods" or "Resource", each mapping to a matching field in the object.
                          type: string
                      required:
                      - type
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  minReplicas:
                    format: int32
                    minimum: 1
                    type: integer
                required:
                - maxReplicas
                type: object
                x-kubernetes-validations:
                - message: minReplicas must not be above maxReplicas
                  rule: '!has(self.minReplicas) || self.minReplicas <= self.maxReplicas'
              dryRun:
                description: DryRun makes the policy report what it would do, and
                  change nothing but its own status.
                type: boolean
              enforce:
                description: Enforce applies the rule in force at once, whatever its
                  age, and undoes changes by others.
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
              gracePeriod:
                description: GracePeriod is how long enforce leaves a new target alone.
                maxLength: 32
                pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                type: string
              leaveAutoscalers:
                description: |-
                  LeaveAutoscalers keeps the rules from moving the bounds of a target's HorizontalPodAutoscaler,
                  so that the author needs no right on those. A rule can still take such a target to 0.
                type: boolean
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
              overridable:
                description: Overridable leaves a target to any ScaleSchedule that
                  names or selects it.
                type: boolean
              rules:
                description: Rules give the sizes. The one with the latest slot is
                  applied, once, however late.
                items:
                  description: ScaleRule is a size, and when to apply it.
                  properties:
                    afterJob:
                      description: AfterJob gives a slot whenever a matching Job in
                        this namespace finishes.
                      properties:
                        name:
                          maxLength: 63
                          minLength: 1
                          type: string
                        outcome:
                          description: Outcome is how the Job must have ended. The
                            default is Succeeded.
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
                    atLeast:
                      description: AtLeast raises the size, or an autoscaler's minimum,
                        to this, and never lowers it.
                      format: int32
                      maximum: 1000000
                      minimum: 1
                      type: integer
                    excludeCalendars:
                      description: ExcludeCalendars drops every slot on the days of
                        these Calendars. One that is missing excludes nothing.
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
                    holdFor:
                      description: HoldFor makes the rule outrank those without it
                        for this long after its slot.
                      maxLength: 32
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                      type: string
                    maxReplicas:
                      description: MaxReplicas lowers the original size, or an autoscaler's
                        maximum, to this.
                      format: int32
                      maximum: 1000000
                      minimum: 0
                      type: integer
                    minReplicas:
                      description: MinReplicas raises a plain workload's original
                        size to this. It sets an autoscaler's minimum, even to a lower
                        one.
                      format: int32
                      maximum: 1000000
                      minimum: 0
                      type: integer
                    name:
                      description: Name identifies the rule in the status and in events.
                      maxLength: 63
                      minLength: 1
                      type: string
                    once:
                      description: Once gives the rule no more slots after one has
                        been applied without a failure.
                      type: boolean
                    percent:
                      description: Percent is the share of the original size to set,
                        or of both original bounds, rounded up.
                      format: int32
                      maximum: 1000
                      minimum: 1
                      type: integer
                    pingSource:
                      description: PingSource names a Knative PingSource in this namespace,
                        whose schedule and zone give the slots.
                      maxLength: 253
                      minLength: 1
                      type: string
                    replicas:
                      description: Replicas is the size to set.
                      format: int32
                      maximum: 1000000
                      minimum: 0
                      type: integer
                    restore:
                      description: Restore puts back the original size.
                      type: boolean
                    schedule:
                      description: |-
                        Schedule is five cron fields, or six with seconds first; @daily and its kin;
                        "@every 90m", counted from the policy's creation; or "@date 2027-11-11 08:00:00".
                      maxLength: 512
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: 'set exactly one of: replicas; minReplicas, maxReplicas
                      or both; percent; atLeast; restore'
                    rule: '[has(self.replicas), has(self.minReplicas) || has(self.maxReplicas),
                      has(self.percent), has(self.atLeast), has(self.restore) && self.restore].exists_one(x,
                      x)'
                  - message: minReplicas must not be above maxReplicas
                    rule: '!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas
                      <= self.maxReplicas'
                  - message: set exactly one of schedule, pingSource and afterJob
                    rule: '[has(self.schedule), has(self.pingSource), has(self.afterJob)].exists_one(x,
                      x)'
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: give each rule a name of its own
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
                - message: a rule's afterJob.selector.matchLabels is empty, as a blank
                    value leaves it, and would select everything; give each label
                    a value, or write {} for the whole selector
                  optionalOldSelf: true
                  rule: '!(self.exists(r, has(r.afterJob) && has(r.afterJob.selector)
                    && has(r.afterJob.selector.matchLabels) && size(r.afterJob.selector.matchLabels)
                    == 0 && (!has(r.afterJob.selector.matchExpressions) || size(r.afterJob.selector.matchExpressions)
                    == 0))) || oldSelf.hasValue() && oldSelf.value() == self'
              stageTimeout:
                description: StageTimeout is the longest that a stage waits for the
                  one before it. The default is 5m.
                maxLength: 32
                pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d|w))+)$
                type: string
              suspend:
                description: Suspend stops the policy from changing anything.
                type: boolean
              targets:
                description: Targets are the objects to resize.
                items:
                  description: |-
                    Target names objects to resize: anything with /scale, HorizontalPodAutoscalers, CronJobs, DaemonSets,
                    KEDA ScaledObjects, Knative Services, or a custom kind with sleep.
                  properties:
                    apiVersion:
                      description: APIVersion gives the group; the version is whichever
                        the cluster prefers.
                      maxLength: 253
                      pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$
                      type: string
                    deleteVolumes:
                      description: |-
                        DeleteVolumes lets a StatefulSet with whenScaled: Delete go below its original size, which deletes the PVCs
                        of the pods that go. It takes the right to delete PersistentVolumeClaims.
                      type: boolean
                    except:
                      description: Except leaves out some of what the selector picks.
                      items:
                        description: Exception picks objects that a target leaves
                          out.
                        properties:
                          name:
                            maxLength: 253
                            minLength: 1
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
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    kind:
                      maxLength: 63
                      pattern: ^[A-Za-z][A-Za-z0-9]*$
                      type: string
                    name:
                      maxLength: 253
                      minLength: 1
                      type: string
                    optional:
                      description: Optional makes it neither a failure nor a warning
                        if nothing is found, or the kind is not installed.
                      type: boolean
                    resource:
                      description: Resource is the kind's plural, where that is not
                        its name with s, es or ies.
                      maxLength: 63
                      pattern: ^[a-z][-a-z0-9]*$
                      type: string
                    selector:
                      description: Selector picks objects by label, less those that
                        a controller owns.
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
                    sleep:
                      description: Sleep says how a custom kind goes to 0, in place
                        of /scale.
                      properties:
                        path:
                          description: Path is that of a field in the spec, such as
                            .spec.paused. The install must declare it for the kind.
                          maxLength: 253
                          type: string
                        value:
                          description: Value is true, false, a number or a string.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - path
                      - value
                      type: object
                    stage:
                      description: Stage orders the targets of a namespace. They wake
                        from the lowest stage up, and go to 0 from the highest down.
                      format: int32
                      maximum: 9
                      minimum: 0
                      type: integer
                  required:
                  - apiVersion
                  - kind
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of name and selector
                    rule: has(self.name) != has(self.selector)
                  - message: except goes with selector
                    rule: '!has(self.except) || has(self.selector)'
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: an entry's selector.matchLabels is empty, as a blank value
                    leaves it, and would select everything; give each label a value,
                    or write {} for the whole selector
                  optionalOldSelf: true
                  rule: '!(self.exists(t, has(t.selector) && has(t.selector.matchLabels)
                    && size(t.selector.matchLabels) == 0 && (!has(t.selector.matchExpressions)
                    || size(t.selector.matchExpressions) == 0))) || oldSelf.hasValue()
                    && oldSelf.value() == self'
                - message: a selector.matchLabels in except is empty, as a blank value
                    leaves it, and would select everything; give each label a value,
                    or write {} for the whole selector
                  optionalOldSelf: true
                  rule: '!(self.exists(t, has(t.except) && t.except.exists(e, has(e.selector)
                    && has(e.selector.matchLabels) && size(e.selector.matchLabels)
                    == 0 && (!has(e.selector.matchExpressions) || size(e.selector.matchExpressions)
                    == 0)))) || oldSelf.hasValue() && oldSelf.value() == self'
              timeZone:
                description: TimeZone is the IANA zone of the rules and excluded days.
                  The default is UTC.
                maxLength: 64
                type: string
            required:
            - namespaceSelector
            - targets
            type: object
            x-kubernetes-validations:
            - message: pingSource and afterJob name objects in a policy's own namespace;
                use schedule, or a ScaleSchedule
              rule: '!has(self.rules) || self.rules.all(r, has(r.schedule))'
            - message: set rules, autoscaler or both
              rule: has(self.autoscaler) || has(self.rules) && size(self.rules) >
                0
            - message: leaveAutoscalers goes neither with autoscaler nor with a HorizontalPodAutoscaler
                as a target
              rule: '!has(self.leaveAutoscalers) || !self.leaveAutoscalers || !has(self.autoscaler)
                && !self.targets.exists(t, t.kind == ''HorizontalPodAutoscaler'')'
            - message: gracePeriod goes with enforce; without that, a new target waits
                for its next slot anyway
              rule: '!has(self.gracePeriod) || has(self.enforce) && self.enforce'
          status:
            default:
              observedGeneration: -1
            description: ScaleScheduleStatus says what was applied, and what comes
              next.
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
                description: Failed counts the targets that are missing, or could
                  not be resized.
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
                  description: TargetFailure is one target's fault.
                  properties:
                    message:
                      type: string
                    reason:
                      type: string
                    since:
                      description: Since is when it began. It is set in a policy with
                        stages, whose timeout counts from then.
                      format: date-time
                      type: string
                    target:
                      type: string
                  required:
                  - message
                  - reason
                  - target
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
              resizedKinds:
                description: |-
                  ResizedKinds are those of the workloads that the policy has resized, and not yet restored.
                  By them it finds the targets of an entry that has been removed from the spec.
                items:
                  description: ResizedKind is a kind of target, and the way in which
                    it sleeps.
                  properties:
                    apiVersion:
                      type: string
                    kind:
                      type: string
                    resource:
                      type: string
                    sleep:
                      description: Sleep is a field, and the value that it has while
                        the object sleeps.
                      properties:
                        path:
                          description: Path is that of a field in the spec, such as
                            .spec.paused. The install must declare it for the kind.
                          maxLength: 253
                          type: string
                        value:
                          description: Value is true, false, a number or a string.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - path
                      - value
                      type: object
                  required:
                  - apiVersion
                  - kind
                  - resource
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
              rules:
                description: Rules has an entry for each rule.
                items:
                  description: RuleStatus is the state of one rule.
                  properties:
                    lastSlot:
                      format: date-time
                      type: string
                    name:
                      type: string
                    nextSlot:
                      format: date-time
                      type: string
                    outcome:
                      description: Outcome is what came of the last slot.
                      enum:
                      - Applied
                      - Pending
                      - Failed
                      - Skipped
                      - DryRun
                      type: string
                    spent:
                      description: Spent is set when a rule with once is used up.
                        It is a hash of the rule, so that an edit renews it.
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              savings:
                description: Savings are what a scale policy has freed. What it has
                  added counts as negative. They are requests, and not a bill.
                properties:
                  current:
                    description: Current is what it frees now. That is added to the
                      days when it changes, so that an idle policy is never written.
                    properties:
                      cpu:
                        description: CPU is in cores.
                        type: number
                      memoryGiB:
                        type: number
                      replicas:
                        format: int64
                        type: integer
                      since:
                        format: date-time
                        type: string
                    required:
                    - cpu
                    - memoryGiB
                    - replicas
                    - since
                    type: object
                  days:
                    description: Days are those of the last 35 on which it freed or
                      added anything, up to current.since.
                    items:
                      description: SavingsDay is the sum of one day.
                      properties:
                        cpuHours:
                          type: number
                        date:
                          description: Date is in UTC, like 2027-01-31.
                          type: string
                        memoryGiBHours:
                          type: number
                        replicaHours:
                          type: number
                      required:
                      - cpuHours
                      - date
                      - memoryGiBHours
                      - replicaHours
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              specHash:
                description: SpecHash covers the fields that decide the slots and
                  the targets.
                type: string
              specTime:
                description: SpecTime is when those last changed. Earlier slots do
                  not count.
                format: date-time
                type: string
              strictTargets:
                description: |-
                  StrictTargets says that a custom resource goes to 0 only if it is a target itself, and not through its
                  autoscaler alone. It is unset for a spec that was stored before that rule, until the spec is edited.
                type: boolean
              targets:
                description: Targets counts the objects that were found.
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
