apiVersion: v1
kind: Namespace
metadata:
  name: moorage
  labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}
---
# Whoever can submit a job can have any pod made here that this level allows.
apiVersion: v1
kind: Namespace
metadata:
  name: moorage-jobs
  labels: {pod-security.kubernetes.io/enforce: baseline}
