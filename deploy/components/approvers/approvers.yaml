apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tcaplus-approvers
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [example.blazehu.com]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [tcaplus]
  # Only a change counts. So anyone can clear an approval, or edit a resource that has one, as the operators do.
  variables:
    - name: mayApprove
      expression: authorizer.requestResource.check('approve').allowed()
    - name: approval
      expression: object.?spec.?approvedPlan.orValue('').trim()
    - name: oldApproval
      expression: "oldObject == null ? '' : oldObject.?spec.?approvedPlan.orValue('').trim()"
    - name: policy
      expression: object.?spec.?target.?deletionPolicy.orValue('Retain')
    - name: oldPolicy
      expression: "oldObject == null ? 'Retain' : oldObject.?spec.?target.?deletionPolicy.orValue('Retain')"
    # One loss has one id in every realm, so an approval must not be carried to other tables, or from a release to the bin.
    - name: reachesFurther
      expression: >-
        oldObject != null && has(object.spec.target) && (!has(oldObject.spec.target)
        || variables.policy != 'Retain' && variables.oldPolicy == 'Retain'
        || object.spec.target.region != oldObject.spec.target.region
        || object.spec.target.clusterId != oldObject.spec.target.clusterId
        || object.spec.target.tableGroupId != oldObject.spec.target.tableGroupId
        || object.spec.target.?adopt.orValue(false) && !oldObject.spec.target.?adopt.orValue(false)
        || has(object.spec.target.adoptFrom) && object.spec.target.adoptFrom != oldObject.spec.target.?adoptFrom.orValue(''))
  validations:
    - expression: variables.approval in ['', variables.oldApproval] || variables.mayApprove
      message: setting spec.approvedPlan needs the verb approve on this resource
      reason: Forbidden
    - expression: variables.policy != 'Ephemeral' || variables.oldPolicy == 'Ephemeral' || variables.mayApprove
      message: setting deletionPolicy to Ephemeral needs the verb approve on this resource
      reason: Forbidden
    - expression: variables.approval == '' || !variables.reachesFurther || variables.mayApprove
      message: this change to spec.target widens spec.approvedPlan, which needs the verb approve on this resource; or clear the approval
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tcaplus-approvers
spec:
  policyName: tcaplus-approvers
  validationActions: [Deny]
---
# All that `kubectl tcaplus approve` needs. It extends no built-in role: bind it to people, and to the tool that deploys from Git.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tcaplus-approvers
rules:
  - apiGroups: [example.blazehu.com]
    resources: [tcaplus]
    verbs: [get, list, watch, patch, approve]
