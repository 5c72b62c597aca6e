# A policy may delete Jobs only where its author may.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-cleanup-author}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [upkeep.dev], apiVersions: ['*'], resources: [cleanuppolicies, clustercleanuppolicies], operations: [CREATE, UPDATE]}
  matchConditions:
  # A colleague may suspend a policy, or make it a dry run, without its author's rights.
  - name: does-more
    expression: >-
      oldObject == null ||
      oldObject.spec.?dryRun.orValue(false) && !object.spec.?dryRun.orValue(false) ||
      [object.spec, oldObject.spec].exists(spec, spec.exists(field, !(field in ['suspend', 'dryRun']) &&
        !(field in object.spec && field in oldObject.spec && object.spec[field] == oldObject.spec[field])))
  validations:
  - expression: authorizer.group('batch').resource('jobs').namespace(request.?namespace.orValue('')).check('delete').allowed()
    message: you may not delete the Jobs that this policy would delete
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-cleanup-author}
spec: {policyName: upkeep-cleanup-author, validationActions: [Deny]}
