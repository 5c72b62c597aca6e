# Two annotations make Upkeep do more to an object than whoever may patch it could do. A third names a user.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-cleanup-ttl}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [batch], apiVersions: ['*'], resources: [jobs], operations: [UPDATE]}
  matchConditions:
  - name: changes-a-ttl
    expression: >-
      ['upkeep.dev/ttl-succeeded', 'upkeep.dev/ttl-failed'].exists(key,
        object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
  validations:
  - expression: authorizer.requestResource.check('delete').allowed()
    message: changing the TTL of a Job takes the right to delete it
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-cleanup-ttl}
spec: {policyName: upkeep-cleanup-ttl, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-scale-awake}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [autoscaling], apiVersions: ['*'], resources: [horizontalpodautoscalers], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: wakes-a-workload
    expression: >-
      object.metadata.?annotations[?'upkeep.dev/awake-until'].hasValue() && (oldObject == null ||
        object.spec.scaleTargetRef != oldObject.spec.scaleTargetRef ||
        object.metadata.?annotations[?'upkeep.dev/awake-until'] != oldObject.metadata.?annotations[?'upkeep.dev/awake-until'])
  variables:
  - name: apiVersion
    expression: object.spec.scaleTargetRef.?apiVersion.orValue('')
  - name: kind
    expression: object.spec.scaleTargetRef.kind.lowerAscii()
  - name: workload
    expression: >-
      authorizer.group(variables.apiVersion.contains('/') ? variables.apiVersion.split('/')[0] : '')
        .resource(variables.kind.endsWith('s') ? variables.kind + 'es' :
          variables.kind.endsWith('y') ? variables.kind.substring(0, size(variables.kind) - 1) + 'ies' : variables.kind + 's')
        .namespace(request.namespace).name(object.spec.scaleTargetRef.name)
  validations:
  - expression: "['scale', ''].exists(s, variables.workload.subresource(s).check('patch').allowed())"
    message: upkeep.dev/awake-until would resize this autoscaler's workload, which you may not; annotate the workload
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-scale-awake}
spec: {policyName: upkeep-scale-awake, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-override-author}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [upkeep.dev], apiVersions: ['*'], resources: [overrides, clusteroverrides], operations: [CREATE, UPDATE]}
  variables:
  - name: author
    expression: object.metadata.?annotations['upkeep.dev/requested-by'].orValue('')
  validations:
  # An administrator may restore another user's Override from a backup.
  - expression: >-
      variables.author in ['', request.userInfo.username] ||
      oldObject != null && variables.author == oldObject.metadata.?annotations['upkeep.dev/requested-by'].orValue('') ||
      authorizer.group('').resource('users').check('impersonate').allowed()
    message: annotation upkeep.dev/requested-by can name only yourself; remove it
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-override-author}
spec: {policyName: upkeep-override-author, validationActions: [Deny]}
