# Rolls out game servers only after their tables. Flux reads a Tcaplus resource's health as it is.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: tables
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: game
  path: ./tables
  targetNamespace: game
  interval: 10m
  prune: true
  # ./tables must change the resources with each edit, as samples/fleet does, or this takes the old Ready for the new.
  wait: true
  # Longer than all soaks together.
  timeout: 1h
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: game-servers
  namespace: flux-system
spec:
  dependsOn:
    - name: tables
  sourceRef:
    kind: GitRepository
    name: game
  path: ./servers
  targetNamespace: game
  interval: 10m
  prune: true
