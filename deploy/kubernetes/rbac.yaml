apiVersion: v1
kind: ServiceAccount
metadata: {name: moorage-executor, namespace: moorage}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: moorage-mirror}
rules:
  # The pods of all namespaces take room on the nodes.
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: moorage-mirror}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: moorage-mirror}
subjects: [{kind: ServiceAccount, name: moorage-executor, namespace: moorage}]
---
# It is bound in each --namespace, and never for the whole cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: moorage-tasks}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, create, patch, delete]}
  - {apiGroups: [""], resources: [pods/binding, events, services], verbs: [create]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [""], resources: [namespaces, persistentvolumeclaims, pods/log], verbs: [get]}
  - {apiGroups: [kueue.x-k8s.io], resources: [localqueues], verbs: [get]}
  - {apiGroups: [scheduling.x-k8s.io], resources: [podgroups], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: moorage-tasks, namespace: moorage-jobs}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: moorage-tasks}
subjects: [{kind: ServiceAccount, name: moorage-executor, namespace: moorage}]
