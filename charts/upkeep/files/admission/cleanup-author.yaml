# A policy may delete only what its author may.
# The function refuses an entry whose real plural is not the one that was checked here.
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
  variables:
  - name: entries
    expression: object.spec.?resources.orValue([])
  - name: resources
    expression: >-
      variables.entries.map(e,
        has(e.resource) ? e.resource :
          e.kind.lowerAscii().endsWith('s') ? e.kind.lowerAscii() + 'es' :
          e.kind.lowerAscii().endsWith('y') ? e.kind.lowerAscii().substring(0, size(e.kind) - 1) + 'ies' :
          e.kind.lowerAscii() + 's')
  - name: kinds
    expression: >-
      [0, 1, 2, 3, 4, 5, 6, 7].filter(i, i < size(variables.entries)).map(i,
        authorizer.group(variables.entries[i].apiVersion.contains('/') ? variables.entries[i].apiVersion.split('/')[0] : '')
          .resource(variables.resources[i]).namespace(request.?namespace.orValue('')))
  # What an outcome finds in an object shows in the status.
  - name: verbs
    expression: "variables.entries.map(e, has(e.outcome) ? ['list', 'delete'] : ['delete'])"
  validations:
  - expression: >-
      !has(object.spec.succeeded) && !has(object.spec.failed) ||
      authorizer.group('batch').resource('jobs').namespace(request.?namespace.orValue('')).check('delete').allowed()
    message: you may not delete the Jobs that this policy would delete
    reason: Forbidden
  # One validation for all entries would be past the cost limit.
  - expression: "size(variables.entries) <= 0 || variables.verbs[0].all(verb, variables.kinds[0].check(verb).allowed())"
    messageExpression: "'you may not ' + variables.verbs[0].join(' and ') + ' ' + variables.resources[0] + ', as resources[0] would'"
    reason: Forbidden
  - expression: "size(variables.entries) <= 1 || variables.verbs[1].all(verb, variables.kinds[1].check(verb).allowed())"
    messageExpression: "'you may not ' + variables.verbs[1].join(' and ') + ' ' + variables.resources[1] + ', as resources[1] would'"
    reason: Forbidden
  - expression: "size(variables.entries) <= 2 || variables.verbs[2].all(verb, variables.kinds[2].check(verb).allowed())"
    messageExpression: "'you may not ' + variables.verbs[2].join(' and ') + ' ' + variables.resources[2] + ', as resources[2] would'"
    reason: Forbidden
  - expression: "size(variables.entries) <= 3 || variables.verbs[3].all(verb, variables.kinds[3].check(verb).allowed())"
    messageExpression: "'you may not ' + variables.verbs[3].join(' and ') + ' ' + variables.resources[3] + ', as resources[3] would'"
    reason: Forbidden
  - expression: "size(variables.entries) <= 4 || variables.verbs[4].all(verb, variables.kinds[4].check(verb).allowed())"
    messageExpression: "'you may not ' + variables.verbs[4].join(' and ') + ' ' + variables.resources[4] + ', as resources[4] would'"
    reason: Forbidden
  - expression: "size(variables.entries) <= 5 || variables.verbs[5].all(verb, variables.kinds[5].check(verb).allowed())"
    messageExpression: "'you may not ' + variables.verbs[5].join(' and ') + ' ' + variables.resources[5] + ', as resources[5] would'"
    reason: Forbidden
  - expression: "size(variables.entries) <= 6 || variables.verbs[6].all(verb, variables.kinds[6].check(verb).allowed())"
    messageExpression: "'you may not ' + variables.verbs[6].join(' and ') + ' ' + variables.resources[6] + ', as resources[6] would'"
    reason: Forbidden
  - expression: "size(variables.entries) <= 7 || variables.verbs[7].all(verb, variables.kinds[7].check(verb).allowed())"
    messageExpression: "'you may not ' + variables.verbs[7].join(' and ') + ' ' + variables.resources[7] + ', as resources[7] would'"
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-cleanup-author}
spec: {policyName: upkeep-cleanup-author, validationActions: [Deny]}
