apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: operator
  # The server ignores it. kustomize takes this kind for a namespaced one, and follows references only within one.
  namespace: system
spec:
  # The built-in level that kube-system's controllers use for their own Leases.
  priorityLevelConfiguration:
    name: leader-election
  # Ahead of the built-in service-accounts, which has 9000.
  matchingPrecedence: 250
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: operator
            namespace: system
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, update]
          namespaces: ["*"]
