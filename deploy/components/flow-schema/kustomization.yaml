# Gives the Lease a priority level of its own, so that a resync under load cannot cost the leader its Lease.
# A FlowSchema is cluster-wide, even beside single-namespace.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - flow-schema.yaml
configurations:
  - references.yaml
replacements:
  - source: {kind: ServiceAccount, fieldPath: metadata.name}
    targets:
      - select: {kind: FlowSchema}
        fieldPaths: [metadata.name, spec.rules.0.subjects.0.serviceAccount.name]
  - source: {kind: ServiceAccount, fieldPath: metadata.namespace}
    targets:
      - select: {kind: FlowSchema}
        fieldPaths: [metadata.namespace, spec.rules.0.subjects.0.serviceAccount.namespace]
