# A drill may create and delete only what its author may, and needsAwake may resize only what its author may.
# The functions refuse a kind whose real plural is not the one that was checked here.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-backup-drill-author}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [upkeep.dev], apiVersions: ['*'], resources: [backupschedules, clusterbackupschedules], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: has-a-drill-or-wakes
    expression: has(object.spec.drill) || has(object.spec.needsAwake)
  # The author of a ClusterBackupSchedule has had the rights in all namespaces, so its copies take none.
  - name: is-no-copy
    expression: >-
      object == null || !object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'ClusterBackupSchedule') ||
      !authorizer.group('upkeep.dev').resource('clusterbackupschedules').subresource('status').check('update').allowed() ||
      !request.userInfo.username.matches('^system:serviceaccount:[^:]+:.*upkeep')
  variables:
  # A colleague may suspend a policy, or make it a dry run, without its author's rights.
  - name: doesMore
    expression: >-
      oldObject == null ||
      oldObject.spec.?dryRun.orValue(false) && !object.spec.?dryRun.orValue(false) ||
      [object.spec, oldObject.spec].exists(spec, spec.exists(field, !(field in ['suspend', 'dryRun']) &&
        !(field in object.spec && field in oldObject.spec && object.spec[field] == oldObject.spec[field])))
  - name: drillsNow
    expression: >-
      oldObject != null && object.metadata.?annotations[?'upkeep.dev/drill-now'].hasValue() &&
      object.metadata.?annotations[?'upkeep.dev/drill-now'] != oldObject.metadata.?annotations[?'upkeep.dev/drill-now']
  - name: steps
    expression: "variables.doesMore || variables.drillsNow ? object.spec.?drill.?steps.orValue([]).map(s, s.template) : []"
  - name: needed
    expression: "variables.doesMore ? object.spec.?needsAwake.orValue([]) : []"
  # The next three have the steps, and then the workloads.
  - name: all
    expression: variables.steps + variables.needed
  - name: resources
    expression: >-
      variables.all.map(o,
        has(o.resource) ? o.resource :
          o.kind.lowerAscii().endsWith('s') ? o.kind.lowerAscii() + 'es' :
          o.kind.lowerAscii().endsWith('y') ? o.kind.lowerAscii().substring(0, size(o.kind) - 1) + 'ies' :
          o.kind.lowerAscii() + 's')
  - name: checks
    expression: >-
      [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11].filter(i, i < size(variables.all)).map(i,
        authorizer.group(variables.all[i].apiVersion.contains('/') ? variables.all[i].apiVersion.split('/')[0] : '')
          .resource(variables.resources[i]).namespace(request.?namespace.orValue('')))
  # Only these two kinds are sure to sleep by their replicas, for which a right to /scale is enough.
  - name: ways
    expression: "variables.needed.map(w, w.apiVersion.startsWith('apps/') && w.kind in ['Deployment', 'StatefulSet'] ? ['', 'scale'] : [''])"
  # One validation for them all would be past the cost limit.
  validations:
  - expression: "size(variables.steps) <= 0 || ['create', 'delete'].all(verb, variables.checks[0].check(verb).allowed())"
    messageExpression: "'you may not create and delete ' + variables.resources[0] + ' yourself, as drill.steps[0] would'"
    reason: Forbidden
  - expression: "size(variables.steps) <= 1 || ['create', 'delete'].all(verb, variables.checks[1].check(verb).allowed())"
    messageExpression: "'you may not create and delete ' + variables.resources[1] + ' yourself, as drill.steps[1] would'"
    reason: Forbidden
  - expression: "size(variables.steps) <= 2 || ['create', 'delete'].all(verb, variables.checks[2].check(verb).allowed())"
    messageExpression: "'you may not create and delete ' + variables.resources[2] + ' yourself, as drill.steps[2] would'"
    reason: Forbidden
  - expression: "size(variables.steps) <= 3 || ['create', 'delete'].all(verb, variables.checks[3].check(verb).allowed())"
    messageExpression: "'you may not create and delete ' + variables.resources[3] + ' yourself, as drill.steps[3] would'"
    reason: Forbidden
  - expression: >-
      size(variables.needed) <= 0 || variables.ways[0].exists(way,
        variables.checks[size(variables.steps) + 0].subresource(way).name(variables.needed[0].name).check('patch').allowed())
    messageExpression: "'you may not resize ' + variables.needed[0].kind + ' ' + variables.needed[0].name + ', as needsAwake would'"
    reason: Forbidden
  - expression: >-
      size(variables.needed) <= 1 || variables.ways[1].exists(way,
        variables.checks[size(variables.steps) + 1].subresource(way).name(variables.needed[1].name).check('patch').allowed())
    messageExpression: "'you may not resize ' + variables.needed[1].kind + ' ' + variables.needed[1].name + ', as needsAwake would'"
    reason: Forbidden
  - expression: >-
      size(variables.needed) <= 2 || variables.ways[2].exists(way,
        variables.checks[size(variables.steps) + 2].subresource(way).name(variables.needed[2].name).check('patch').allowed())
    messageExpression: "'you may not resize ' + variables.needed[2].kind + ' ' + variables.needed[2].name + ', as needsAwake would'"
    reason: Forbidden
  - expression: >-
      size(variables.needed) <= 3 || variables.ways[3].exists(way,
        variables.checks[size(variables.steps) + 3].subresource(way).name(variables.needed[3].name).check('patch').allowed())
    messageExpression: "'you may not resize ' + variables.needed[3].kind + ' ' + variables.needed[3].name + ', as needsAwake would'"
    reason: Forbidden
  - expression: >-
      size(variables.needed) <= 4 || variables.ways[4].exists(way,
        variables.checks[size(variables.steps) + 4].subresource(way).name(variables.needed[4].name).check('patch').allowed())
    messageExpression: "'you may not resize ' + variables.needed[4].kind + ' ' + variables.needed[4].name + ', as needsAwake would'"
    reason: Forbidden
  - expression: >-
      size(variables.needed) <= 5 || variables.ways[5].exists(way,
        variables.checks[size(variables.steps) + 5].subresource(way).name(variables.needed[5].name).check('patch').allowed())
    messageExpression: "'you may not resize ' + variables.needed[5].kind + ' ' + variables.needed[5].name + ', as needsAwake would'"
    reason: Forbidden
  - expression: >-
      size(variables.needed) <= 6 || variables.ways[6].exists(way,
        variables.checks[size(variables.steps) + 6].subresource(way).name(variables.needed[6].name).check('patch').allowed())
    messageExpression: "'you may not resize ' + variables.needed[6].kind + ' ' + variables.needed[6].name + ', as needsAwake would'"
    reason: Forbidden
  - expression: >-
      size(variables.needed) <= 7 || variables.ways[7].exists(way,
        variables.checks[size(variables.steps) + 7].subresource(way).name(variables.needed[7].name).check('patch').allowed())
    messageExpression: "'you may not resize ' + variables.needed[7].kind + ' ' + variables.needed[7].name + ', as needsAwake would'"
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-backup-drill-author}
spec: {policyName: upkeep-backup-drill-author, validationActions: [Deny]}
---
# backup may create and delete volumes and databases for its drills, and the schedules of cluster policies. This keeps it away from all others.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-backup-guard}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [''], apiVersions: ['*'], resources: [persistentvolumeclaims], operations: [CREATE, DELETE]}
    - {apiGroups: [postgresql.cnpg.io], apiVersions: ['*'], resources: [clusters], operations: [CREATE, DELETE]}
    - {apiGroups: [upkeep.dev], apiVersions: ['*'], resources: [backupschedules], operations: [CREATE, UPDATE, DELETE]}
  matchConditions:
  # As for scale, an account with upkeep in its name is backup's if it has backup's role.
  - name: by-backup
    expression: >-
      request.userInfo.username.matches('^system:serviceaccount:[^:]+:upkeep-backup$') ||
      request.userInfo.username.matches('^system:serviceaccount:[^:]+:.*upkeep') &&
        [authorizer.group('upkeep.dev').resource('backupschedules').subresource('status').namespace(request.namespace)]
          .all(status, status.check('update').allowed() && !status.check('delete').allowed())
  validations:
  # The standalone account is also cleanup's, which deletes what it has announced.
  - expression: >-
      request.resource.group == 'upkeep.dev' || (object == null ? oldObject : object).metadata.?labels.orValue({}).exists(label,
        label in ['upkeep.dev/drill', 'upkeep.dev/schedule', 'upkeep.dev/announced'])
    message: backup may create and delete only its backups and the steps of its drills
    reason: Forbidden
  - expression: >-
      request.resource.group != 'upkeep.dev' || [object, oldObject].all(o,
        o == null || o.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'ClusterBackupSchedule'))
    message: backup may write only the schedules that a ClusterBackupSchedule keeps
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-backup-guard}
spec: {policyName: upkeep-backup-guard, validationActions: [Deny]}
