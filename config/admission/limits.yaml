# The limits of the fields that the schemas leave open. They are here, and not in the schemas,
# so that a policy which was stored before a limit existed keeps working, with a warning.
# internal/policy/limits.go has the same figures.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-limits}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [upkeep.dev], apiVersions: ['*'], resources: ['*'], operations: [CREATE, UPDATE]}
  matchConditions:
  # A stored policy may still be applied as it is, suspended, or made a dry run.
  - name: is-new-spec
    expression: >-
      oldObject == null ||
      object.spec.exists(field, !(field in ['suspend', 'dryRun']) &&
        !(field in oldObject.spec && object.spec[field] == oldObject.spec[field]))
  variables:
  - name: spec
    expression: object.spec
  - name: selectors
    expression: >-
      [variables.spec.?selector.orValue({}), variables.spec.?namespaceSelector.orValue({}),
       variables.spec.?claimSelector.orValue({}), variables.spec.?afterJob.?selector.orValue({})] +
      variables.spec.?targets.orValue([]).map(t, t.?selector.orValue({})) +
      variables.spec.?resources.orValue([]).map(r, r.?selector.orValue({})) +
      variables.spec.?rules.orValue([]).map(r, r.?afterJob.?selector.orValue({}))
  # A schedule has a template and an outcome, and so has each step of its drill. An entry of resources has an outcome.
  - name: parts
    expression: "[variables.spec] + variables.spec.?drill.?steps.orValue([]) + variables.spec.?resources.orValue([])"
  validations:
  - expression: >-
      variables.selectors.all(s,
        ([2 * size(s.?matchLabels.orValue({}))] +
         s.?matchExpressions.orValue([]).map(e, 1 + size(e.?values.orValue([])))).sum() <= 1000)
    message: a selector may have at most 1000 keys and values in all
  - expression: >-
      variables.spec.?targets.orValue([]).all(t, t.?except.orValue([]).map(x, x.?selector.orValue({})).all(s,
        ([2 * size(s.?matchLabels.orValue({}))] +
         s.?matchExpressions.orValue([]).map(e, 1 + size(e.?values.orValue([])))).sum() <= 1000))
    message: a selector may have at most 1000 keys and values in all
  - expression: >-
      variables.parts.all(p,
        size(p.?template.?metadata.?labels.orValue({})) <= 256 && size(p.?template.?metadata.?annotations.orValue({})) <= 256)
    message: a template's metadata may have at most 256 labels and 256 annotations
  - expression: >-
      variables.parts.map(p, p.?outcome.orValue({})).all(o,
        o.?succeeded.?values.orValue([]).all(v, size(v) <= 256) && o.?failed.?values.orValue([]).all(v, size(v) <= 256))
    message: a value in an outcome may have at most 256 characters
  - expression: >-
      size(variables.spec.?autoscaler.?behavior.?scaleUp.?policies.orValue([])) <= 64 &&
      size(variables.spec.?autoscaler.?behavior.?scaleDown.?policies.orValue([])) <= 64
    message: spec.autoscaler.behavior may have at most 64 policies in each direction
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-limits}
spec: {policyName: upkeep-limits, validationActions: [Deny]}
