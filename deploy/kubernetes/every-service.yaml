apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      enableServiceLinks: false # They would set variables like MOORAGE_GATEWAY_PORT.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: moorage
          image: moorage
          envFrom:
            - configMapRef: {name: moorage}
            - secretRef: {name: moorage-kafka, optional: true} # the variables of docs/security.md
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
      volumes: [{name: tmp, emptyDir: {}}]
