apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coverset
spec:
  serviceName: coverset-instances
  replicas: 3
  # Otherwise a pod that never gets ready would hold up its own rollback. Updates still go one pod at a time.
  podManagementPolicy: Parallel
  updateStrategy:
    type: RollingUpdate
  # A pod that fails soon after its start halts the rollout.
  minReadySeconds: 30
  selector:
    matchLabels:
      app.kubernetes.io/name: coverset
  template:
    metadata:
      labels:
        app.kubernetes.io/name: coverset
    spec:
      # A Service named coverset would set COVERSET_PORT to a URL, and that is the variable of --port.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: coverset
      containers:
        - name: coverset
          image: coverset
          args:
            - run
            - --config=/etc/coverset/coverset.yaml
            - --state-dir=/var/lib/coverset
            - --host=0.0.0.0
            - --port=9464
          ports:
            - name: http
              containerPort: 9464
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          # It does not depend on Kafka. It is patient, because restoring a large window holds the one thread.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 12
          lifecycle:
            # Requests go on coming until the Service has dropped the pod.
            preStop:
              exec:
                command: [sleep, "5"]
          # See "Sizing" in docs/operations.md, for the volume too.
          resources:
            requests: { cpu: "1", memory: 1536Mi }
            limits: { memory: 1536Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: state, mountPath: /var/lib/coverset }
            - { name: options, mountPath: /etc/coverset, readOnly: true }
            - { name: secrets, mountPath: /run/secrets/coverset, readOnly: true }
      volumes:
        - name: options
          configMap:
            name: coverset
        - name: secrets
          secret:
            secretName: coverset
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi
