# A broker's own image, unchanged, with Sluice added. Put in your two images, and the folder of the broker's data.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sluice-policy
data:
  qos.yaml: |
    report: {http: "${POD_IP:-127.0.0.1}:9404"}
    capacity: {dispatch: "${DISPATCH_RATE:-100 MB/s}"}
    policies:
      - {name: alerts, when: {destination: alerts}, importance: high}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: broker
spec:
  serviceName: broker
  selector:
    matchLabels: {app: broker}
  template:
    metadata:
      labels: {app: broker}
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 1001, fsGroup: 1001}
      initContainers:
        - name: sluice
          image: sluice-agent:0.2.0
          command: [cp, /sluice/sluice-agent.jar, /opt/sluice/sluice-agent.jar]
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
          volumeMounts:
            - {name: sluice, mountPath: /opt/sluice}
      containers:
        - name: broker
          image: your-broker:1.0
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: DISPATCH_RATE, value: 50 MB/s}
            - name: JAVA_TOOL_OPTIONS
              value: -javaagent:/opt/sluice/sluice-agent.jar=policy=/etc/sluice/qos.yaml,name=$(POD_NAME)
          ports:
            - {name: jms, containerPort: 61616}
            - {name: sluice-metrics, containerPort: 9404}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: sluice, mountPath: /opt/sluice, readOnly: true}
            - {name: policy, mountPath: /etc/sluice, readOnly: true}
            - {name: data, mountPath: /var/lib/broker}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: sluice, emptyDir: {}}
        - {name: policy, configMap: {name: sluice-policy}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
