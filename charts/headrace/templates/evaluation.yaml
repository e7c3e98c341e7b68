{{- if .Values.evaluation.enabled }}
{{- $v := .Values }}
{{- $secret := printf "%s-evaluation" (include "headrace.name" .) }}
{{- $keys := include "headrace.stored" (list .Release.Namespace $secret) | fromYaml }}
{{- range list "postgresql-password" "nats-token" "s3-access-key-id" "s3-secret-access-key" "qdrant-api-key" }}
{{- $_ := set $keys . (get $keys . | default (include "headrace.random" $)) }}
{{- end }}
{{- $_ := set $keys "database-url" (printf "postgres://headrace:%s@%s:5432/headrace?sslmode=disable" (get $keys "postgresql-password") (include "headrace.host" (list . "postgresql"))) }}
{{- $_ = set $keys "nats-url" (printf "nats://%s@%s:4222" (get $keys "nats-token") (include "headrace.host" (list . "nats"))) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "headrace.metadata" (list . "evaluation") | nindent 2 }}
  annotations:
    # The stores' volumes outlive the release, and PostgreSQL's holds its password.
    helm.sh/resource-policy: keep
data:
  {{- range $key, $value := $keys }}
  {{ $key }}: {{ b64enc $value | quote }}
  {{- end }}
{{- range $store, $s := .Files.Get "files/evaluation-stores.yaml" | fromYaml }}
{{- $me := list $ $store }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "headrace.metadata" $me | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "headrace.selector" $me | nindent 4 }}
  ports: [{name: client, port: {{ $s.port }}, targetPort: client}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "headrace.metadata" $me | nindent 2 }}
spec:
  serviceName: {{ include "headrace.name" $ }}-{{ $store }}
  selector:
    matchLabels:
      {{- include "headrace.selector" $me | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "headrace.selector" $me | nindent 8 }}
    spec:
      {{- include "headrace.podSecurity" $s.user | nindent 6 }}
      {{- include "headrace.placement" (list $ $v.defaults) | indent 6 }}
      containers:
        - name: {{ $store }}
          image: {{ get $v.evaluation.images $store | quote }}
          {{- toYaml $s.container | nindent 10 }}
          env:
            {{- range $variable, $value := $s.env }}
            - {name: {{ $variable }}, value: {{ quote $value }}}
            {{- end }}
            {{- range $variable, $key := $s.secrets }}
            {{- include "headrace.variable" (dict "variable" $variable "secret" $secret "key" $key) | nindent 12 }}
            {{- end }}
          ports: [{name: client, containerPort: {{ $s.port }}}]
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            {{- include "headrace.containerSecurity" $ | nindent 12 }}
          volumeMounts:
            {{- range $i, $path := $s.scratch }}
            - {name: scratch-{{ $i }}, mountPath: {{ $path }}}
            {{- end }}
            {{- with $s.data }}
            - {name: data, mountPath: {{ . }}}
            {{- end }}
      volumes:
        {{- range $i, $_ := $s.scratch }}
        - {name: scratch-{{ $i }}, emptyDir: {}}
        {{- end }}
  {{- if $s.data }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $v.evaluation.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources: {requests: {storage: {{ $v.evaluation.storageSize }}}}
  {{- end }}
{{- if $v.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "headrace.metadata" $me | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "headrace.selector" $me | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ $s.port }}}]
      from:
        {{- range $s.clients }}
        {{- include "headrace.peer" (list $ .) | nindent 8 }}
        {{- end }}
{{- end }}
{{- end }}
{{- end }}
