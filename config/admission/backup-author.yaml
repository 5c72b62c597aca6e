# A schedule may create and delete only what its author may, and the same goes for whoever triggers or deletes it.
# The function refuses a template whose real plural is not the one that was checked here.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-backup-author}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [upkeep.dev], apiVersions: ['*'], resources: [backupschedules, clusterbackupschedules], operations: [CREATE, UPDATE, DELETE]}
  matchConditions:
  # The first release had a narrower condition of this name. Helm leaves behind whatever it does not overwrite.
  - name: does-more
    expression: >-
      object == null || oldObject == null || object.spec != oldObject.spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations ||
      object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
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
      object != null && (oldObject == null ||
      oldObject.spec.?dryRun.orValue(false) && !object.spec.?dryRun.orValue(false) ||
      [object.spec, oldObject.spec].exists(spec, spec.exists(field, !(field in ['suspend', 'dryRun']) &&
        !(field in object.spec && field in oldObject.spec && object.spec[field] == oldObject.spec[field]))))
  - name: runsNow
    expression: >-
      object != null && oldObject != null && object.metadata.?annotations[?'upkeep.dev/run-now'].hasValue() &&
      object.metadata.?annotations[?'upkeep.dev/run-now'] != oldObject.metadata.?annotations[?'upkeep.dev/run-now']
  - name: getsAnOwner
    expression: >-
      oldObject != null &&
      object.metadata.?ownerReferences.orValue([]).exists(o, !(o in oldObject.metadata.?ownerReferences.orValue([])))
  # Each of the next four is a pair: for the new spec, and for the old. Where there is only one, both are that.
  - name: specs
    expression: "[object == null ? oldObject.spec : object.spec, oldObject == null ? object.spec : oldObject.spec]"
  - name: groups
    expression: "variables.specs.map(s, s.template.apiVersion.contains('/') ? s.template.apiVersion.split('/')[0] : '')"
  - name: resources
    expression: >-
      variables.specs.map(s, s.template).map(t,
        has(t.resource) ? t.resource :
          t.kind.lowerAscii().endsWith('s') ? t.kind.lowerAscii() + 'es' :
          t.kind.lowerAscii().endsWith('y') ? t.kind.lowerAscii().substring(0, size(t.kind) - 1) + 'ies' :
          t.kind.lowerAscii() + 's')
  - name: backups
    expression: "[0, 1].map(i, authorizer.group(variables.groups[i]).resource(variables.resources[i]).namespace(request.?namespace.orValue('')))"
  - name: prunes
    expression: variables.doesMore && size(object.spec.?retention.orValue({})) > 0
  # A backup that is past its timeout is deleted, except for these kinds. Table leftToRun is generated.
  - name: deletesOverdue
    expression: >-
      variables.doesMore && has(object.spec.timeout) && !(variables.resources[0] + '.' + variables.groups[0] in {
        'volumesnapshots.snapshot.storage.k8s.io': true,
        'volumegroupsnapshots.groupsnapshot.storage.k8s.io': true,
        'backups.velero.io': true
      })
  - name: ownsBackups
    expression: variables.specs.map(s, s.?deletionPolicy.orValue('') == 'Delete')
  validations:
  - expression: "!variables.doesMore && !variables.runsNow || variables.backups[0].check('create').allowed()"
    messageExpression: "'you may not create ' + variables.resources[0] + ' yourself, so you may not have a schedule do it'"
    reason: Forbidden
  - expression: >-
      !(variables.prunes || variables.deletesOverdue || variables.doesMore && variables.ownsBackups[0]) ||
      variables.backups[0].check('delete').allowed()
    messageExpression: >-
      'you may not delete ' + variables.resources[0] + ' yourself, so your schedule may have no retention, timeout or deletionPolicy'
    reason: Forbidden
  # An edit counts too, or one could drop deletionPolicy and delete the schedule before it has let go of its backups.
  # So does a new owner, with which the garbage collector would delete the schedule.
  - expression: >-
      !variables.ownsBackups[1] ||
      (object == null ? request.?options.?propagationPolicy.orValue('') == 'Orphan' : !variables.doesMore && !variables.getsAnOwner) ||
      variables.backups[1].check('delete').allowed()
    messageExpression: >-
      'this schedule takes its backups with it, and you may not delete ' + variables.resources[1] +
      '; to keep them, delete it with --cascade=orphan'
    reason: Forbidden
  - expression: >-
      !variables.doesMore || !has(object.spec.hooks) ||
      ['create', 'delete'].all(verb, authorizer.group('batch').resource('jobs').namespace(request.?namespace.orValue('')).check(verb).allowed())
    message: you may not create and delete Jobs yourself, as hooks would
    reason: Forbidden
  - expression: >-
      !variables.prunes || variables.groups[0] != 'velero.io' ||
      authorizer.group('velero.io').resource('deletebackuprequests').namespace(request.?namespace.orValue('')).check('create').allowed()
    message: pruning Velero backups takes the right to create DeleteBackupRequests
    reason: Forbidden
  - expression: >-
      !variables.prunes && !variables.deletesOverdue || variables.groups[0] != 'postgresql.cnpg.io' ||
      !variables.specs.exists(s, s.template.?spec.?method.orValue('') == 'volumeSnapshot') ||
      authorizer.group('snapshot.storage.k8s.io').resource('volumesnapshots').namespace(request.?namespace.orValue('')).check('delete').allowed()
    message: deleting backups that have, or had, method volumeSnapshot takes the right to delete VolumeSnapshots
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-backup-author}
spec: {policyName: upkeep-backup-author, validationActions: [Deny]}
