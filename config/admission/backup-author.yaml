# A schedule may create and delete only what its author may. The function refuses
# a template whose real plural is not the one that was checked here.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-backup-author}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [upkeep.dev], apiVersions: ['*'], resources: [backupschedules], operations: [CREATE, UPDATE]}
  matchConditions:
  # A colleague may suspend a policy, or make it a dry run, without its author's rights.
  - name: does-more
    expression: >-
      oldObject == null ||
      oldObject.spec.?dryRun.orValue(false) && !object.spec.?dryRun.orValue(false) ||
      [object.spec, oldObject.spec].exists(spec, spec.exists(field, !(field in ['suspend', 'dryRun']) &&
        !(field in object.spec && field in oldObject.spec && object.spec[field] == oldObject.spec[field])))
  variables:
  - name: template
    expression: object.spec.template
  - name: group
    expression: "variables.template.apiVersion.contains('/') ? variables.template.apiVersion.split('/')[0] : ''"
  - name: resource
    expression: >-
      has(variables.template.resource) ? variables.template.resource :
        variables.template.kind.lowerAscii().endsWith('s') ? variables.template.kind.lowerAscii() + 'es' :
        variables.template.kind.lowerAscii().endsWith('y') ? variables.template.kind.lowerAscii().substring(0, size(variables.template.kind) - 1) + 'ies' :
        variables.template.kind.lowerAscii() + 's'
  - name: backups
    expression: authorizer.group(variables.group).resource(variables.resource).namespace(request.namespace)
  - name: prunes
    expression: size(object.spec.?retention.orValue({})) > 0
  validations:
  - expression: variables.backups.check('create').allowed()
    messageExpression: "'you may not create ' + variables.resource + ' yourself, so neither may your schedule'"
    reason: Forbidden
  - expression: >-
      !variables.prunes && object.spec.?deletionPolicy.orValue('') != 'Delete' || variables.backups.check('delete').allowed()
    messageExpression: "'you may not delete ' + variables.resource + ' yourself, so your schedule may have no retention or deletionPolicy'"
    reason: Forbidden
  - expression: >-
      !variables.prunes || variables.group != 'velero.io' ||
      authorizer.group('velero.io').resource('deletebackuprequests').namespace(request.namespace).check('create').allowed()
    message: pruning Velero backups takes the right to create DeleteBackupRequests
    reason: Forbidden
  - expression: >-
      !variables.prunes || variables.group != 'postgresql.cnpg.io' || variables.template.?spec.?method.orValue('') != 'volumeSnapshot' ||
      authorizer.group('snapshot.storage.k8s.io').resource('volumesnapshots').namespace(request.namespace).check('delete').allowed()
    message: pruning backups with method volumeSnapshot takes the right to delete VolumeSnapshots
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-backup-author}
spec: {policyName: upkeep-backup-author, validationActions: [Deny]}
