---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: calendars.upkeep.dev
spec:
  group: upkeep.dev
  names:
    kind: Calendar
    listKind: CalendarList
    plural: calendars
    singular: calendar
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Calendar is a list of days, such as public holidays, that many
          policies can exclude.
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
            description: CalendarSpec holds the days. Each policy takes them in its
              own zone.
            properties:
              dates:
                description: |-
                  ExcludeDates drops every slot on these local days: 2026-12-28, 12-25 (yearly),
                  2026-12-24..2027-01-02, or a cron expression, of which only the day fields count.
                items:
                  maxLength: 256
                  type: string
                maxItems: 366
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
