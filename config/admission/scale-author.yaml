# A schedule may resize only what its author may. The function refuses a target
# whose real plural is not the one that was checked here.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-scale-author}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [upkeep.dev], apiVersions: ['*'], resources: [scaleschedules, clusterscaleschedules], operations: [CREATE, UPDATE]}
  matchConditions:
  # A colleague may suspend a policy, or make it a dry run, without its author's rights.
  - name: does-more
    expression: >-
      oldObject == null ||
      oldObject.spec.?dryRun.orValue(false) && !object.spec.?dryRun.orValue(false) ||
      [object.spec, oldObject.spec].exists(spec, spec.exists(field, !(field in ['suspend', 'dryRun']) &&
        !(field in object.spec && field in oldObject.spec && object.spec[field] == oldObject.spec[field])))
  variables:
  - name: resources
    expression: >-
      object.spec.targets.map(t,
        has(t.resource) ? t.resource :
          t.kind.lowerAscii().endsWith('s') ? t.kind.lowerAscii() + 'es' :
          t.kind.lowerAscii().endsWith('y') ? t.kind.lowerAscii().substring(0, size(t.kind) - 1) + 'ies' :
          t.kind.lowerAscii() + 's')
  - name: groups
    expression: "object.spec.targets.map(t, t.apiVersion.contains('/') ? t.apiVersion.split('/')[0] : '')"
  # Kubernetes 1.32 has no loop that gives an index, so the indexes are written out.
  - name: indexes
    expression: "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].filter(i, i < size(object.spec.targets))"
  - name: kinds
    expression: variables.indexes.map(i, variables.resources[i] + '.' + variables.groups[i])
  - name: goesToZero
    expression: object.spec.?rules.orValue([]).exists(r, r.?replicas.orValue(1) == 0 || r.?maxReplicas.orValue(1) == 0)
  # For each target, whether it has replicas, and so may have an autoscaler. Table withoutReplicas is generated.
  - name: haveReplicas
    expression: >-
      variables.indexes.map(i, !has(object.spec.targets[i].sleep) && !(variables.kinds[i] in {
        'daemonsets.apps': true,
        'horizontalpodautoscalers.autoscaling': true,
        'cronjobs.batch': true,
        'scaledobjects.keda.sh': true,
        'revisions.serving.knative.dev': true,
        'services.serving.knative.dev': true
      }))
  # The right to /scale will do only where nothing but the replicas is written. Table sleepByAnnotation is generated.
  - name: ways
    expression: >-
      variables.indexes.map(i, variables.haveReplicas[i] && !(variables.goesToZero && variables.kinds[i] in {
        'clusters.postgresql.cnpg.io': true
      }) ? ['scale', ''] : [''])
  # For some kinds it is their parts that are written, whose names cannot be known here. Table parts is generated.
  - name: targets
    expression: >-
      variables.indexes.map(i, [{
        'services.serving.knative.dev': 'revisions'
      }[?variables.kinds[i]].orValue('')].map(parts,
        authorizer.group(variables.groups[i]).resource(parts != '' ? parts : variables.resources[i])
          .namespace(request.?namespace.orValue('')).name(parts != '' ? '' : object.spec.targets[i].?name.orValue('')))[0])
  # Table rightsToParts is generated.
  - name: rights
    expression: >-
      variables.indexes.map(i, {
        'services.serving.knative.dev': 'patch on Revisions'
      }[?variables.kinds[i]].orValue('scale' in variables.ways[i] ? 'patch on it or on its /scale' : 'patch on it'))
  - name: autoscalers
    expression: authorizer.group('autoscaling').resource('horizontalpodautoscalers').namespace(request.?namespace.orValue(''))
  - name: movesBounds
    expression: >-
      object.spec.?rules.orValue([]).exists(r,
        !r.?restore.orValue(false) && r.?replicas.orValue(1) != 0 && r.?maxReplicas.orValue(1) != 0)
  validations:
  # One for each target: a loop of checks would pass the cost limit of a single expression.
  - expression: size(variables.targets) <= 0 || variables.ways[0].exists(s, variables.targets[0].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[0] yourself; that takes ' + variables.rights[0]"
    reason: Forbidden
  - expression: size(variables.targets) <= 1 || variables.ways[1].exists(s, variables.targets[1].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[1] yourself; that takes ' + variables.rights[1]"
    reason: Forbidden
  - expression: size(variables.targets) <= 2 || variables.ways[2].exists(s, variables.targets[2].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[2] yourself; that takes ' + variables.rights[2]"
    reason: Forbidden
  - expression: size(variables.targets) <= 3 || variables.ways[3].exists(s, variables.targets[3].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[3] yourself; that takes ' + variables.rights[3]"
    reason: Forbidden
  - expression: size(variables.targets) <= 4 || variables.ways[4].exists(s, variables.targets[4].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[4] yourself; that takes ' + variables.rights[4]"
    reason: Forbidden
  - expression: size(variables.targets) <= 5 || variables.ways[5].exists(s, variables.targets[5].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[5] yourself; that takes ' + variables.rights[5]"
    reason: Forbidden
  - expression: size(variables.targets) <= 6 || variables.ways[6].exists(s, variables.targets[6].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[6] yourself; that takes ' + variables.rights[6]"
    reason: Forbidden
  - expression: size(variables.targets) <= 7 || variables.ways[7].exists(s, variables.targets[7].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[7] yourself; that takes ' + variables.rights[7]"
    reason: Forbidden
  - expression: size(variables.targets) <= 8 || variables.ways[8].exists(s, variables.targets[8].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[8] yourself; that takes ' + variables.rights[8]"
    reason: Forbidden
  - expression: size(variables.targets) <= 9 || variables.ways[9].exists(s, variables.targets[9].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[9] yourself; that takes ' + variables.rights[9]"
    reason: Forbidden
  - expression: size(variables.targets) <= 10 || variables.ways[10].exists(s, variables.targets[10].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[10] yourself; that takes ' + variables.rights[10]"
    reason: Forbidden
  - expression: size(variables.targets) <= 11 || variables.ways[11].exists(s, variables.targets[11].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[11] yourself; that takes ' + variables.rights[11]"
    reason: Forbidden
  - expression: size(variables.targets) <= 12 || variables.ways[12].exists(s, variables.targets[12].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[12] yourself; that takes ' + variables.rights[12]"
    reason: Forbidden
  - expression: size(variables.targets) <= 13 || variables.ways[13].exists(s, variables.targets[13].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[13] yourself; that takes ' + variables.rights[13]"
    reason: Forbidden
  - expression: size(variables.targets) <= 14 || variables.ways[14].exists(s, variables.targets[14].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[14] yourself; that takes ' + variables.rights[14]"
    reason: Forbidden
  - expression: size(variables.targets) <= 15 || variables.ways[15].exists(s, variables.targets[15].subresource(s).check('patch').allowed())
    messageExpression: "'you may not resize spec.targets[15] yourself; that takes ' + variables.rights[15]"
    reason: Forbidden
  # An autoscaler cannot go to 0, so its workload does, which could be any. The function refuses one of another kind.
  - expression: >-
      !('horizontalpodautoscalers' in variables.resources) || !variables.goesToZero ||
      authorizer.group('apps').resource('deployments').subresource('scale').namespace(request.?namespace.orValue('')).check('patch').allowed() &&
      authorizer.group('apps').resource('statefulsets').subresource('scale').namespace(request.?namespace.orValue('')).check('patch').allowed()
    message: taking an autoscaler to 0 takes patch on deployments/scale and statefulsets/scale; or name its workload as the target
    reason: Forbidden
  - expression: >-
      !object.spec.targets.exists(t, t.?deleteVolumes.orValue(false)) ||
      authorizer.group('').resource('persistentvolumeclaims').namespace(request.?namespace.orValue('')).check('delete').allowed()
    message: deleteVolumes in spec.targets takes the right to delete PersistentVolumeClaims
    reason: Forbidden
  # Any workload may have an autoscaler, now or later.
  - expression: >-
      !variables.movesBounds || object.spec.?leaveAutoscalers.orValue(false) ||
      !(true in variables.haveReplicas) ||
      variables.autoscalers.check('patch').allowed()
    message: >-
      these rules would move the bounds of a target's autoscaler, which takes patch on HorizontalPodAutoscalers;
      or set spec.leaveAutoscalers
    reason: Forbidden
  - expression: "!has(object.spec.autoscaler) || variables.autoscalers.check('create').allowed()"
    message: spec.autoscaler takes the right to create HorizontalPodAutoscalers
    reason: Forbidden
  - expression: >-
      oldObject == null || !has(oldObject.spec.autoscaler) || !has(object.spec.autoscaler) ||
      object.spec.autoscaler == oldObject.spec.autoscaler || variables.autoscalers.check('patch').allowed()
    message: changing spec.autoscaler takes patch on HorizontalPodAutoscalers
    reason: Forbidden
  - expression: >-
      oldObject == null || !has(oldObject.spec.autoscaler) ||
      has(object.spec.autoscaler) && object.spec.targets == oldObject.spec.targets &&
        object.spec.?namespaceSelector == oldObject.spec.?namespaceSelector ||
      variables.autoscalers.check('delete').allowed()
    message: removing spec.autoscaler, or changing its targets, takes the right to delete HorizontalPodAutoscalers
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-scale-author}
spec: {policyName: upkeep-scale-author, validationActions: [Deny]}
---
# A schedule takes the autoscalers that it made with it. A new owner counts as a deletion,
# since the garbage collector would delete the schedule with that.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-scale-deletion}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [upkeep.dev], apiVersions: ['*'], resources: [scaleschedules, clusterscaleschedules], operations: [UPDATE, DELETE]}
  matchConditions:
  - name: deletes-its-autoscalers
    expression: >-
      has(oldObject.spec.autoscaler) && (object == null ? request.?options.?propagationPolicy.orValue('') != 'Orphan' :
        object.metadata.?ownerReferences.orValue([]).exists(o, !(o in oldObject.metadata.?ownerReferences.orValue([]))))
  validations:
  - expression: >-
      authorizer.group('autoscaling').resource('horizontalpodautoscalers').namespace(request.?namespace.orValue('')).check('delete').allowed()
    message: its autoscalers would go with it, and you may not delete HorizontalPodAutoscalers; use --cascade=orphan
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-scale-deletion}
spec: {policyName: upkeep-scale-deletion, validationActions: [Deny]}
